"""The languages whose lines are read, and how to tell them."""

from typing import Literal

Language = Literal[
    "python", "js", "go", "java", "ruby", "php", "csharp", "rust", "c", "shell", "sql", "yaml",
    "terraform", "json",
]  # fmt: skip

# Endings and whole names. A language also stands for those that are written much like it.
_NAMES: dict[Language, str] = {
    "python": "py pyw",
    "js": "js jsx mjs cjs ts tsx mts cts vue svelte",
    "go": "go",
    "java": "java kt kts scala groovy gradle jenkinsfile",
    "ruby": "rb rake rakefile",
    "php": "php",
    "csharp": "cs",
    "rust": "rs",
    "c": "c h cc cpp cxx hpp",
    "shell": "sh bash zsh ksh mk makefile justfile dockerfile containerfile",
    "sql": "sql psql ddl",
    "yaml": "yml yaml toml ini cfg conf properties env npmrc",
    "terraform": "tf tfvars hcl",
    "json": "json",
}
_BY_NAME = {name: language for language, names in _NAMES.items() for name in names.split()}
_INTERPRETERS: dict[bytes, Language] = {
    b"python": "python",
    b"node": "js",
    b"ruby": "ruby",
    b"php": "php",
    b"sh": "shell",
}


def language_of(path: str, data: bytes = b"") -> Language | None:
    name = path.rpartition("/")[2].lower()
    if language := _BY_NAME.get(name.rpartition(".")[2]):
        return language
    if name.startswith(("dockerfile.", ".env.")):
        return "shell"
    first = data[:100].partition(b"\n")[0] if data.startswith(b"#!") else b""
    return next((language for word, language in _INTERPRETERS.items() if word in first), None)


def is_decorator(line: str) -> bool:
    """Whether a line is a decorator, an annotation or an attribute."""
    return line.lstrip().startswith(("@", "[", "#["))


def may_be_code(path: str) -> bool:
    """Whether a file is worth opening. One with no ending may be a script."""
    return "." not in path.rpartition("/")[2] or language_of(path) is not None
