"""Turn the code, a command or a path that an instruction names into a rule's pattern."""

import re
from collections.abc import Sequence

from reflectgit.base.text import words
from reflectgit.lesson import command_pattern
from reflectgit.rules.stated import programs
from reflectgit.rules.stated.instruction import Exists
from reflectgit.rules.stated.programs import LIBRARIES

_LIBRARIES_IF_QUOTED = words("requests moment mock unittest click logging subprocess")
_CALLS = words("""
    print eval exec alert printf console.log console.debug console.error fmt.Println os.system
    System.out.println var_dump breakpoint
""")
_STANDARD_MODULES = words("""
    os sys time datetime random json yaml pickle subprocess logging asyncio console process document
    window Math Date JSON fmt log ioutil System Thread
""")
_EXAMPLE = r"\b(?:[Ff]oo|[Bb]ar|[Bb]az|xxx)\b|(?<![\w.%-])[A-Z](?![\w.])"
_KNOWN = {
    "any": r"re:(:\s*any\s*([;,)=>|\[{]|$)|\bas any\b\s*([;,).]|$)|<any>)",
    "as any": r"re:\bas any\b\s*([;,).\]}]|$)",
    "var": r"re:^\s*var\s+\w+\s*=",
    "unwrap": ".unwrap()",
    "unwrap()": ".unwrap()",
    "Optional": "word:Optional[",
    "Union": "word:Union[",
    "assert": r"re:^\s*assert\b",
    "debugger": r"re:^\s*debugger\b",
}

_PLACEHOLDER = r"<.*>|\[.*\]|\{.*\}|\.\.\.|\u2026|\$\w+"
_SCRIPT = r"\./\S+|\S+\.(?:sh|bash)|(?:bin|scripts?)/\S+"

_LOCK_FILES = (
    "uv.lock", "poetry.lock", "Pipfile.lock", "package-lock.json", "pnpm-lock.yaml", "yarn.lock",
    "bun.lock", "Cargo.lock", "Gemfile.lock", "composer.lock", "go.sum",
)  # fmt: skip
_MIGRATIONS = ("migrations/", "**/migrations/", "db/migrate/", "alembic/versions/")
_NICKNAMES = {
    "lockfile": _LOCK_FILES,
    "lockfiles": _LOCK_FILES,
    "lock": _LOCK_FILES,
    "changelog": ("CHANGELOG.md", "CHANGELOG.rst", "CHANGELOG"),
    "readme": ("README.md",),
    "makefile": ("Makefile",),
    "dockerfile": ("Dockerfile",),
}
_FILE = (
    r"\.[\w.*-]+|[\w.*-]+\.(?:md|rst|txt|json|ya?ml|toml|lock|sum|ini|cfg|xml|sql|csv|env|proto|snap"
    r"|py|[jt]sx?|go|rs|rb|java|kt|swift|c|h|cpp|cs|php|sh|tf|css|html)"
)


def is_well_known(code: str) -> bool:
    """Whether teams often ban it, so that a ban is unlikely to be about one edit."""
    name = code.partition("(")[0]
    if name.partition(".")[0] in _STANDARD_MODULES:
        return True
    return name.lstrip(".") in _CALLS | LIBRARIES | _LIBRARIES_IF_QUOTED | _KNOWN.keys()


def for_code(code: str, replacements: Sequence[str], *, imported: bool = False) -> str:
    """Make a pattern that spares the replacements. It is empty if there is none."""
    name = code.partition("(")[0]
    longer = [
        other for other in replacements if re.search(rf"(?<![\w.]){re.escape(name)}\b", other)
    ]
    if longer:
        is_narrower = code.endswith("()") and all(f"{name}(" in o and code not in o for o in longer)
        return f"ast:{code}" if is_narrower else ""
    if code in _KNOWN:
        return _KNOWN[code]
    if imported or code.lower() in LIBRARIES | _LIBRARIES_IF_QUOTED:
        return _import_of(code if imported else code.lower())
    if code in _CALLS or re.fullmatch(r"\w[\w.]*\((?:\.\.\.|\u2026)?\)", code):
        return f"ast:{name}($$$)"
    if re.search(_EXAMPLE, code):  # no real code has these very words
        generic = re.fullmatch(r"([\w.]+\[).*\]", code)
        is_kept = not generic or any(generic[1] in other for other in replacements)
        return f"word:{generic[1]}" if generic and not is_kept else ""
    is_plain = re.fullmatch(r"[A-Za-z][a-z]*(?:[ -][A-Za-z][a-z]*)*(?: \.)?|\$\w+", code)
    if is_plain or len(code) < 4 or not re.search(r"[A-Za-z]{2}", code):
        return ""
    return "" if any(code in other for other in replacements) else f"word:{code}"


def is_command(text: str, *, is_run: bool = False) -> bool:
    """Whether it is a command. After "run", a program need not be one that we know."""
    first = text.partition(" ")[0]
    if first in programs.PROGRAMS or first in programs.OWNERS or re.fullmatch(_SCRIPT, first):
        return True
    has_option = re.search(r" --?[a-z]", text)
    return bool((is_run or has_option) and re.fullmatch(r"[a-z][\w./-]*", first))


def banned(command: str, replacements: Sequence[str]) -> list[str]:
    """Make the widest patterns for a command that stop none of its replacements."""
    if command.startswith("-"):
        owners = programs.OWNERS.get(command, ())
        return [each for owner in owners for each in banned(f"{owner} {command}", replacements)]
    said = _words(command)
    if not said:
        return []
    for pattern in (_widened(said), " ".join(said)):
        if not any(_would_stop(pattern, other.split()) for other in replacements):
            return [pattern]
    return []


def required(command: str) -> list[str]:
    """Make a pattern for each command of `a && b`, or none if one of them has none."""
    steps = [_words(step) for step in command.split("&&")]
    if command.startswith("-") or not all(steps):
        return []
    return [" ".join(word for word in step if word not in (".", "./...")) for step in steps]


def rivals(chosen: Sequence[str]) -> list[str]:
    """List the commands that the choice of a package manager rules out."""
    groups = [group for group in programs.RIVALS if group.keys() & set(chosen)]
    return [
        rival for group in groups for name, rival in group.items() if name not in chosen and rival
    ]


def is_path(text: str) -> bool:
    """Whether a text is shaped like a path."""
    return bool(re.fullmatch(rf"[\w.*~-]*/\S*|{_FILE}", text))


def for_path(named: str, exists: Exists) -> list[str]:
    """Find what a name stands for. One that the repository lacks has to look like a path."""
    path = named.removeprefix("./")
    if path.lower() in _NICKNAMES:
        return [name for name in _NICKNAMES[path.lower()] if exists(name)]
    if path in ("migration", "migrations"):
        return [name for name in _MIGRATIONS if exists(name)][:1]
    if not re.fullmatch(r"[\w.*][\w.*/@\[\]{},-]*", path) or ".." in path or not path.strip("./*"):
        return []
    if exists(path):
        is_folder = "*" not in path and not path.endswith("/") and exists(f"{path}/")
        return [f"{path}/" if is_folder else path]
    is_file = re.fullmatch(_FILE, path.rpartition("/")[2])
    if not (is_file or path.endswith(("/", "*")) or path.startswith(".")):
        return []
    return [f"**/{path}" if "*" not in path and exists(f"**/{path}") else path]


def _import_of(library: str) -> str:
    if not re.fullmatch(r"@?[\w./-]+", library):
        return ""
    name = library.replace(".", r"\.")
    python = rf"^\s*(import {name}\s*($|[.,#]|as )|from {name}(\.\S+)? import )"
    return rf"""re:{python}|\b(from |import |require\()['"]{name}['"/]"""


def _words(command: str) -> list[str]:
    said = [word for word in command.split() if not re.fullmatch(_PLACEHOLDER, word)]
    if any(re.search(r"[|;&<>'\"`$()#]", word) for word in said) or "=" in "".join(said[:1]):
        return []
    return said


def _widened(said: list[str]) -> str:
    """Add the other spellings of the program and of its words."""
    program, *rest = said
    names = next((same for same in programs.SAME_PROGRAMS if program in same), (program,))
    command = " ".join((names[0], *rest, ""))
    choices = [
        choice
        for start, listed in programs.SAME_WORDS.items()
        if command.startswith(f"{start} ")
        for choice in listed
    ]
    same = {word: choice for choice in choices for word in choice.split("|")}
    if program == "rm" or command.startswith("git clean "):
        rest = [single for word in rest for single in _unjoined(word)]
    return " ".join(("|".join(names), *(same.get(word, word) for word in rest)))


def _unjoined(word: str) -> list[str]:
    return [f"-{letter}" for letter in word[1:]] if re.fullmatch(r"-[a-zA-Z]+", word) else [word]


def _would_stop(pattern: str, command: list[str]) -> bool:
    """Whether a pattern could match a command, or what the command is there to run."""
    wanted = command_pattern.parse(pattern)
    names = [command_pattern.program_name(word) for word in command]
    is_manager = not programs.PACKAGE_MANAGERS.isdisjoint(wanted.programs)
    if command in (["uv"], ["poetry"], ["pipenv"], ["npx"]) or command[1:] in (["run"], ["exec"]):
        runs_it = not is_manager and not {"virtualenv", "pipx"} & set(wanted.programs)
        if runs_it and command[0] not in ("npm", "pnpm", "yarn", "bun", "mise"):
            return True
    for at, name in enumerate(names):
        is_wrapped = names[0] in programs.WRAPPERS and names[: at + 1] != ["uv", "pip"]
        if (at == 0 or is_wrapped) and command_pattern.fits(wanted.programs, name):
            rest = [each for word in command[at + 1 :] for each in (word, *_unjoined(word))]
            choices = (*wanted.arguments, *wanted.options)
            if all(any(command_pattern.fits(choice, word) for word in rest) for choice in choices):
                return True
    return False
