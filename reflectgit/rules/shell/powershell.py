"""Read PowerShell: respell a line for the shell's grammar, and list what a cmdlet writes."""

import os
import re
from collections.abc import Iterator, Sequence

from reflectgit.base import words
from reflectgit.rules.shell.runs import Run, Target

_TOKEN = r"""(?msx)
      (?P<comment> <\#.*?\#> | (?<![^\s;])\#[^\n]* | `\n )
    | @' [ \t]*\n (?P<literal_lines>.*?) \n?^'@
    | @" [ \t]*\n (?P<lines>.*?) \n?^"@
    | ' (?P<literal>(?:[^']|'')*) '?
    | " (?P<string>(?:[^"`]|`.|"")*) "?
    | (?P<passed> [;\n]\s* (?i:if) \s*\(\s* (?:\$\?|\$(?i:lastexitcode\s+-eq)\s+0) \s*\) \s*)
    | (?i: \[(?:system\.)?io\.file\]::(?P<method>write|append)all\w+\( )
    | (?P<open> [$@]?\( | @?\{ )
    | (?P<close> [)}] )
    | (?P<redirect> [\d*]?>(?:&\d|>)? )
    | (?P<separator> (?:&&|\|\|?)\s* | [;\n] )
    | (?P<comma> [ \t]*,\s* )
    | (?P<space> [ \t]+ )
    | (?P<variable> \$[\w:]+ ) [ \t]*=[ \t]* (?P<is_text>(?=@?['"]))?
    | (?P<word> (?:`.|\$\{\w+\}|[^\s'"`(){};|,>&])+ | . )
"""
_SIGNS = r"(?:^|[;|(\s])[A-Z][a-z]+-[A-Z][a-z]|\$env:|(?:^|[\s>])[\w.:]+\\[\w.*]|::"

# Each cmdlet's names, and its parameters in the order in which they may be left unnamed.
CMDLETS = {
    name: (names.split()[0], tuple(order.split()))
    for names, order in {
        "remove-item ri rm del erase rd rmdir": "path",
        "copy-item cpi cp copy": "path destination",
        "move-item mi mv move": "path destination",
        "rename-item rni ren": "path newname",
        "set-content sc": "path value",
        "add-content ac": "path value",
        "clear-content clc": "path",
        "new-item ni": "path",
        "out-file": "path",
        "tee-object tee": "path",
        "start-process saps start": "path argumentlist",
    }.items()
    for name in names.split()
}
_SAME_AS = {"literalpath": "path", "filepath": "path", "inputobject": "value"}
# A parameter may be shortened to its start. One that is not here is a switch.
_TAKE_A_VALUE = """path literalpath filepath destination newname name value inputobject argumentlist
    encoding itemtype type include exclude width variable workingdirectory windowstyle verb
    erroraction ea filter""".split()  # noqa: SIM905
_SWITCHES = words("f a w")  # which would pass for the start of one above


def is_likely(line: str) -> bool:
    """Whether a line that came with no shell's name has a cmdlet or a bare path with backslashes."""
    return "<<" not in line and bool(re.search(_SIGNS, re.sub(r"'[^']*'|\"[^\"]*\"", "", line)))


def respelled(line: str) -> str:
    """Write a line as sh would have it. Any block or bracket becomes a command substitution."""
    pieces: list[str] = []
    commas = [","]  # what one means inside each open bracket
    starts = True  # a statement
    for token in re.finditer(_TOKEN, line.replace("\r\n", "\n")):
        kind, text = token.lastgroup or "", token[0]
        if kind in ("space", "comment"):
            pieces.append(" ")
            continue
        if kind == "method":
            commas.append(" ")
            text = '"$(set-content ' if token[kind].lower() == "write" else '"$(add-content '
        elif kind == "open":
            commas.append(",")
            text = '"$(:\n'
        elif kind == "close":
            text = '\n)"' if len(commas) > 1 and commas.pop() else ""
        elif kind == "comma":
            text = commas[-1]
        else:
            text = _respelled(token, starts)
        pieces.append(text)
        starts = kind in ("open", "separator", "passed", "variable")
    return "".join(pieces) + '\n)"' * (len(commas) - 1)


def _respelled(token: re.Match[str], starts: bool) -> str:
    kind, text = token.lastgroup or "", token[0]
    echo = "echo " if starts else ""  # at the start of a statement, a string is printed, not run
    if kind in ("string", "lines"):
        return echo + _quoted(token[kind].replace('""', '`"') if kind == "string" else token[kind])
    if kind in ("literal", "literal_lines"):
        text = token[kind].replace("''", "'") if kind == "literal" else token[kind]
        return echo + "'" + text.replace("'", "'\\''") + "'"
    if kind == "word":
        is_call = text == "&" or (starts and text == ".")
        return "" if is_call else _quoted(text.replace("\\", "/"))
    if kind == "is_text":
        return f"{token['variable'][1:].replace(':', '_').upper()}="
    if kind == "redirect":
        return f" {text.lstrip('*')}"
    if kind == "separator":
        return text.strip(" \t\n;") or "\n"
    return " && " if kind == "passed" else ""  # or it is an assignment of what a command prints


def _quoted(text: str) -> str:
    """Put text in sh's double quotes, with its escapes read and its variables left to expand."""

    def replace(match: re.Match[str]) -> str:
        if match[1]:
            return f"${{{match[1].replace(':', '_').upper()}}}"
        character = {"`n": "\n", "`t": "\t", "`r": ""}.get(match[0], match[0][-1])
        return f"\\{character}" if character in ("\\", '"', "$", "`") else character

    return '"' + re.sub(r'(?s)`.|\$((?:env:)?\w+)|\$(?!\()|[\\"`]', replace, text) + '"'


def started(program: str, given: Sequence[str]) -> list[str]:
    """List the words of the command that `Start-Process` runs; none for another program."""
    name, order = CMDLETS.get(program, ("", ()))
    if name != "start-process":
        return []
    bound = _bound(given, order)
    return [bound.get("path", ""), *bound.get("argumentlist", "").replace(",", " ").split()]


def targets(run: Run, stdin: str) -> Iterator[Target]:
    """List what a cmdlet writes, with the paths as they were typed."""
    name, order = CMDLETS[run.program]
    bound = _bound(run.arguments, order)
    if "whatif" in bound or name == "start-process":
        return
    typed = bound.get("path", "." if "name" in bound else "")
    for path in filter(None, typed.replace("\\", "/").split(",")):
        if name in ("remove-item", "move-item", "rename-item"):
            yield Target(path, "remove")
        if name == "rename-item":
            yield Target(os.path.join(os.path.dirname(path), bound.get("newname", "")))
        elif name in ("copy-item", "move-item"):
            to = bound.get("destination", ".").replace("\\", "/")
            is_folder = to.endswith("/") or os.path.isdir(os.path.join(run.folder, to))
            yield Target(os.path.join(to, os.path.basename(path)) if is_folder else to)
        elif name != "remove-item":
            appends = name == "add-content" or "append" in bound
            file = os.path.join(path, bound["name"]) if "name" in bound else path
            yield Target(file, "append" if appends else "replace", bound.get("value", stdin))


def _bound(given: Sequence[str], order: Sequence[str]) -> dict[str, str]:
    """Give each argument its parameter's name, as PowerShell does."""
    bound, unnamed, rest = {}, [], iter(given)
    for word in rest:
        if option := re.fullmatch(r"(?s)-([A-Za-z]+)(?::(.*))?", word):
            typed = option[1].lower()
            name = next((each for each in _TAKE_A_VALUE if each.startswith(typed)), "")
            if name and typed not in _SWITCHES:
                bound[_SAME_AS.get(name, name)] = option[2] or next(rest, "")
            else:
                bound[typed] = ""
        elif not re.fullmatch(r"/[A-Za-z]", word):  # a switch of cmd's `del` or `copy`
            unnamed.append(word)
    return bound | dict(zip((name for name in order if name not in bound), unnamed, strict=False))
