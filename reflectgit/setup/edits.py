"""Edit a team's files and leave their other lines byte for byte: by marked lines, or as JSON."""

import json
import re
from typing import Any, NamedTuple

from reflectgit.base.json_text import parse_json

_START = ">>> reflectgit"
_END = "<<< reflectgit"
_NEW_FILE = " (made this file)"
_NEW_LINE = " (ended the line above)"
_BLOCK = re.compile(
    rf"(?ms)(\r?\n)?^[ \t]*(#|//) {_START}(?P<note>[^\r\n]*)\r?$.*?^[ \t]*\2 {_END}\r?\n?"
)

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
_SEPARATORS = re.compile(r"[\s,:]*")


def has_block(text: str) -> bool:
    return _START in text


def made_the_file(text: str) -> bool:
    return _START + _NEW_FILE in text


def with_block(
    text: str, lines: list[str], at: int | None = None, indent: str = "", comment: str = "#"
) -> str:
    """Insert a block of our marked lines before line number `at`, or at the end."""
    existing = text.splitlines(keepends=True)
    at = len(existing) if at is None else at
    head, newline = "".join(existing[:at]), newline_of(text)
    unended = bool(head) and not head.endswith("\n")
    note = _NEW_LINE if unended else "" if text else _NEW_FILE
    marked = (f"{comment} {_START}{note}", *lines, f"{comment} {_END}")
    block = "".join(f"{indent}{line}{newline}" for line in marked)
    return f"{head}{newline if unended else ''}{block}{''.join(existing[at:])}"


def without_blocks(text: str) -> str:
    while match := _BLOCK.search(text):
        after = text[match.end() :]
        newline = "" if _NEW_LINE in match["note"] and not after else match[1] or ""
        text = text[: match.start()] + newline + after
    return text


class Layout(NamedTuple):
    """How the team lays JSON out, for what the file itself does not show."""

    columns: int = 80  # the most that a list may take on one line
    indent: str = "  "
    tab_columns: int = 2
    last_comma: bool = False


class _Member(NamedTuple):
    key: str | int  # in a list, its position
    value: Any
    start: int
    value_start: int
    end: int


def read_json(text: str) -> object:
    """Read JSON that may have comments and trailing commas."""
    return parse_json(_plain(text)) if text.strip() else {}


def comments(text: str) -> list[str]:
    return list(filter(None, re.findall(f"{_STRING}|({_COMMENT})", text)))


def edit_json(text: str, wanted: object, layout: Layout) -> str:
    """Change the text as little as it takes to have it read as `wanted`."""
    text = text if text.strip() else "{}\n"
    layout = layout._replace(indent=indent_of(text, layout.indent))
    return _edit(text, len(text) - len(_plain(text).lstrip()), wanted, layout)


def what_remains(text: str, rest: object, layout: Layout) -> str:
    """Edit the text down to `rest`. Empty if that leaves neither a setting nor a comment."""
    return edit_json(text, rest, layout) if rest or comments(text) else ""


def joined(theirs: Any, ours: Any) -> Any:
    """Add our keys and list items to some settings. Where the two differ in type, theirs stay."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return theirs | {key: joined(theirs.get(key, ours[key]), ours[key]) for key in ours}
    if isinstance(theirs, list) and isinstance(ours, list):
        return theirs + [item for item in ours if item not in theirs]
    return theirs


def parted(both: Any, ours: Any) -> Any:
    """Undo `joined`, and leave out the keys that this empties."""
    if isinstance(both, dict) and isinstance(ours, dict):
        rest = {key: parted(value, ours.get(key)) for key, value in both.items()}
        return {key: value for key, value in rest.items() if value or key not in ours}
    if isinstance(both, list) and isinstance(ours, list):
        return [item for item in both if item not in ours]
    return None if both == ours else both


def indent_of(text: str, default: str = "  ") -> str:
    found = re.search(r"(?m)^[ \t]+(?=[^\s*/#])", text)
    return found[0] if found else default


def _plain(text: str) -> str:
    """Blank out what JSON does not allow, so that all else keeps its place."""
    for extra in (f"{_COMMENT}|\\A\ufeff", r",(?=\s*[]}])"):
        text = re.sub(f"({_STRING})|{extra}", lambda m: m[1] or re.sub(".", " ", m[0]), text)
    return text


def _edit(text: str, start: int, wanted: Any, layout: Layout) -> str:
    """Make the value at `start` read as `wanted`."""
    old, end = json.JSONDecoder().raw_decode(_plain(text), start)
    if old == wanted:
        return text
    if not _is_nested(wanted):
        return text[:start] + _dumps(wanted) + text[end:]
    if type(old) is not type(wanted):
        return _edit(text[:start] + _dumps(type(wanted)()) + text[end:], start, wanted, layout)
    is_one_line = "\n" not in text[start:end]
    is_flat = isinstance(wanted, list) and not any(map(_is_nested, wanted))
    if is_flat and (is_one_line or len(wanted) < len(old)) and not comments(text[start:end]):
        folded = text[:start] + _dumps(wanted) + text[end:]
        columns = len(_line_at(folded, start).expandtabs(layout.tab_columns))
        if not wanted or columns <= layout.columns:
            return folded
    while surplus := _surplus(_members(text, start)[0], wanted):
        text = _without(text, start, surplus[-1])
    if is_one_line and len(wanted) >= len(old):
        text = _unfolded(text, start, layout)
    for key, value in wanted.items() if isinstance(wanted, dict) else enumerate(wanted):
        if key not in {member.key for member in _members(text, start)[0]}:
            text = _appended(text, start, key, layout)
        places = {member.key: member.value_start for member in _members(text, start)[0]}
        text = _edit(text, places[key], value, layout)
    return text


def _members(text: str, start: int) -> tuple[list[_Member], int]:
    """List what the object or list at `start` holds, and say where its closing bracket is."""
    plain, decode = _plain(text), json.JSONDecoder().raw_decode
    members: list[_Member] = []
    end = start + 1
    while plain[at := _skip(plain, end)] not in "]}":
        key, after_key = decode(plain, at) if plain[start] == "{" else (len(members), at)
        value_start = _skip(plain, after_key)
        value, end = decode(plain, value_start)
        members.append(_Member(key, value, at, value_start, end))
    return members, at


def _surplus(members: list[_Member], wanted: Any) -> list[_Member]:
    if isinstance(wanted, dict):
        return [member for member in members if member.key not in wanted]
    unwanted = [member for member in members if member.value not in wanted]
    return unwanted or members if len(members) > len(wanted) else []


def _without(text: str, start: int, member: _Member) -> str:
    """Take a member out, with one comma. The comments around it stay."""
    members, close = _members(text, start)
    comma = re.compile(rf"((?:\s|{_COMMENT})*+),")
    head, tail = text[: member.start], text[member.end :]
    if len(members) == 1 and not comments(text[start:close]):
        return text[: start + 1] + text[close:]
    if after := comma.match(tail):
        tail = after[1] + tail[after.end() :]
    elif len(members) > 1 and (before := comma.match(head, members[-2].end)):
        head = head[: before.end(1)] + head[before.end() :]
    if tail.lstrip(" \t").startswith(("\r", "\n")):  # its line goes with it
        return re.sub(r"(?:\r?\n)?[ \t]*\Z", "", head) + tail
    return head + tail.lstrip(" ")


def _unfolded(text: str, start: int, layout: Layout) -> str:
    """Give each member of a one-line object or list a line of its own."""
    members, close = _members(text, start)
    margin = _margin(text, start)
    ends = {close: "," * (layout.last_comma and bool(members)) + margin}
    for at in (close, *(member.start for member in reversed(members))):
        head = text[:at].rstrip(", " if at == close else " ")
        text = head + ends.get(at, margin + layout.indent) + text[at:]
    return text


def _appended(text: str, start: int, key: object, layout: Layout) -> str:
    """Add a last member, below any comment on the one before."""
    members, close = _members(text, start)
    at = len(text[:close].rstrip())
    item = f"{_dumps(key)}: null" if isinstance(key, str) else "null"
    if not members:
        line = _margin(text, start) + layout.indent + item + "," * layout.last_comma
        return text[:at] + line + text[at:]
    last = members[-1]
    if "\n" not in text[at:close]:
        return f"{text[: last.end]}, {item}{text[last.end :]}"
    between, line = text[last.end : at], _margin(text, last.start) + item
    has_comma = "," in re.sub(_COMMENT, "", between)
    added = f"{between}{line}," if has_comma else f",{between}{line}"
    return text[: last.end] + added + text[at:]


def _margin(text: str, at: int) -> str:
    """Return a line break, and the indent of the line that `at` is in."""
    line = _line_at(text, at)
    return newline_of(text) + line.removesuffix(line.lstrip(" \t"))


def _line_at(text: str, at: int) -> str:
    return text[text.rfind("\n", 0, at) + 1 :].partition("\n")[0].rstrip()


def _skip(plain: str, at: int) -> int:
    return next(_SEPARATORS.finditer(plain, at)).end()


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _is_nested(value: object) -> bool:
    return isinstance(value, dict | list)


def _dumps(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
