"""The `ast:` patterns, through ast-grep: the one module that imports it."""

import re
from contextlib import suppress

from ast_grep_py import SgNode, SgRoot

from reflectgit.base.errors import MalformedError

_ENDINGS = {
    "python": "py pyi pyw",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    "go": "go",
    "rust": "rs",
    "java": "java",
    "kotlin": "kt kts",
    "scala": "scala sc",
    "c": "c",
    "cpp": "cc cpp cxx h hh hpp hxx",
    "csharp": "cs",
    "ruby": "rb rake",
    "php": "php",
    "swift": "swift",
    "lua": "lua",
    "elixir": "ex exs",
    "css": "css",
    "bash": "sh bash",
}
_LANGUAGES = {end: language for language, endings in _ENDINGS.items() for end in endings.split()}
# Outside a function, these read `f(x)` as a conversion or a declaration.
_AROUND_A_CALL = {"go": "func f() { %s }", "c": "void f() { %s; }", "cpp": "void f() { %s; }"}
_LONGEST = 1_000


def validate(pattern: str) -> None:
    """Refuse a pattern that is not one whole piece of code in any language."""
    code = re.sub(r"\$\$\$[A-Z_0-9]*|\$[A-Z_][A-Z_0-9]*", "x", pattern)
    # A shell takes any words for a command, and PHP any text outside its tags.
    for language in [name for name in _ENDINGS if name not in ("bash", "php")]:
        if len(pattern) <= _LONGEST and _is_whole(SgRoot(code, language).root()):
            with suppress(RuntimeError):
                SgRoot("", language).root().find(pattern=pattern)
                return
    raise MalformedError(
        "is not one whole piece of code in any language that ast-grep reads",
        "Write one expression or statement, with $NAME for a part and $$$ for several",
    )


def find(path: str, text: str, patterns: list[str]) -> list[list[tuple[int, int]]]:
    """For each pattern, list the first and last line of each match in a file's text."""
    language = _LANGUAGES.get(path.rpartition(".")[2].lower())
    if language is None:
        return [[] for _ in patterns]
    root = SgRoot(text.encode("utf-8", "replace").decode(), language).root()
    ranges = ([node.range() for node in _matches(root, language, each)] for each in patterns)
    return [[(at.start.line + 1, at.end.line + 1) for at in places] for places in ranges]


def _matches(root: SgNode, language: str, pattern: str) -> list[SgNode]:
    try:
        if language in _AROUND_A_CALL and re.fullmatch(r"[\w.$:>-]+\(.*\)", pattern):
            context = _AROUND_A_CALL[language] % pattern
            return root.find_all(pattern={"context": context, "selector": "call_expression"})  # type: ignore[call-overload,no-any-return]
        return root.find_all(pattern=pattern)
    except RuntimeError:  # it is a pattern of another language
        return []


def _is_whole(root: SgNode) -> bool:
    nodes = [root]
    while nodes:
        node = nodes.pop()
        is_missing = not node.text() and node.kind() != ";"
        if node.kind() == "ERROR" or is_missing:
            return False
        nodes += node.children()
    return True
