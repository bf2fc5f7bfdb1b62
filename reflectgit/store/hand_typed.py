"""Put in quotes what people type in front matter, and what YAML would take for its own syntax."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from reflectgit.base.text import indent_of
from reflectgit.base.values import key_name, shown, split_list

_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')(?:\s+#.*)?"""
_BLOCK = r"[|>][-+\d]*(?:\s+#.*)?"
_KEY_LINE = re.compile(r"([A-Za-z][\w -]{0,30}:)(.*)")
_ITEM_LINE = re.compile(r"(\s*-)(\s.*)")
_ANY_LINE = re.compile(r"(\s*(?:- +)?[\w-]+:|\s*-)[ \t]+(\S.*)")
_FORBID_MAPPING = re.compile(r"""(?i)\{?\s*["']?(?:regex|pattern|text|literal)["']?:\s""")

# One text, in which nothing is a comment.
_PROSE = ("title", "claim", "reason")
# Code, commands and globs, which are full of YAML's own marks.
_TEXTS = ("forbid", "forbid_message", "require_message")
_COMMANDS = ("forbid_command", "require_command", "forbid_tool", "unless", "stops", "allows")
_PATTERNS = (*_TEXTS, *_COMMANDS, "protect", "require_change", "forbid_read", "except", "branch")
# Lists in which `#12` and `#billing` are text.
_WORDS = ("tags", "tag", "source", "sources", "warnings", "entities", "conditions", "signals")


class Ambiguity(NamedTuple):
    """A line (from 0) that may not mean what was intended."""

    line: int
    message: str


class Prepared(NamedTuple):
    lines: list[str]  # as many as were typed
    ambiguities: list[Ambiguity]


def quoted(text: str) -> str:
    return "".join(
        char if char.isprintable() else f"\\U{ord(char):08x}".replace("U0000", "u")
        for char in json.dumps(text, ensure_ascii=False)
    )


def prepared(text: str) -> Prepared:
    """Quote the values of the keys whose text is known to trip YAML."""
    lines = text.split("\n")
    result = Prepared(list(lines), [])
    # `&mut` and `*args` are code, unless one refers to the other.
    aliased = set(re.findall(r"&([\w-]+)", text)) & set(re.findall(r"\*([\w-]+)", text))
    for key, number, head, value, below in _values(lines):
        is_alias = value[:1] in ("&", "*") and re.split(r"\s", value[1:])[0] in aliased
        head = head.replace("\xa0", " ")
        if key in _PROSE and not head.endswith("-"):
            _quote_prose(result, number, head, value, below)
        elif key not in (*_PATTERNS, *_WORDS) or is_alias or re.match(r"!!\w", value):
            continue
        elif below:
            result.ambiguities.extend(_folded(key, number, value, below))
        elif value and not re.fullmatch(f"{_QUOTED}|{_BLOCK}", value):
            typed, comment = _without_comment(key, value)
            if key in _WORDS:
                written = _words(key, typed)
            else:
                written = _patterns(key, typed, is_item=head.endswith("-"))
            result.lines[number] = f"{head} {written} {comment}"
            if comment and not typed.endswith("]") and (key in _PATTERNS or key == "source"):
                message = f"{shown(comment)} is read as a comment, not as part of {key}"
                result.ambiguities.append(Ambiguity(number, f"{message}. Put the value in quotes"))
    return result


def repaired(line: str) -> str:
    """Mend a line of front matter that is not YAML as it stands."""
    indent = indent_of(line)
    line = line[:indent].replace("\t", "  ").replace("\xa0", " ") + line[indent:]
    line = re.sub(r"^( *(?:[\w-]+:|-))\xa0", r"\1 ", line)  # as pasted from a web page
    line = re.sub(r"^([A-Za-z_]+):(?=[^\s:/])", r"\1: ", line)
    match = _ANY_LINE.fullmatch(line.rstrip())
    if not match or re.fullmatch(_QUOTED, match[2]) or match[2][0] == "{":
        return line
    if match[2][0] == "[":
        unquoted = rf"(?<!\\){_QUOTED}|(?<=[\[, ])([*`@][^,\]]*)"
        return re.sub(unquoted, lambda item: quoted(item[1].strip()) if item[1] else item[0], line)
    if match[2][0] in "`*@%" or ": " in match[2]:
        return f"{match[1]} {quoted(match[2])}"
    return line


class _Value(NamedTuple):
    key: str
    line: int
    head: str  # `key:`, or the dash of an item
    text: str
    below: list[str]  # the lines that carry it on


def _values(lines: list[str]) -> Iterator[_Value]:
    """Yield what follows each outermost key, and each dash of that key's list."""
    key, item_indent = "", None
    for number, line in enumerate(lines):
        if match := _KEY_LINE.fullmatch(line):
            key = key_name(match[1][:-1])
            # Only a key with no value of its own has a list.
            item_indent = -1 if match[2].strip()[:1] not in ("", "#") else None
        elif (match := _ITEM_LINE.fullmatch(line)) and item_indent in (None, indent_of(line)):
            item_indent = indent_of(line)
        else:
            if item_indent is None and line.strip()[:1] not in ("", "#"):
                item_indent = -1
            key = key if line[:1] in ("", " ", "\t", "#") else ""
            continue
        end = number + 1
        while end < len(lines) and _carries_on(lines[end], line):
            end += 1
        below = [each.strip() for each in lines[number + 1 : end]]
        if key not in _PROSE:
            below = [each for each in below if each[:1] not in ("", "#")]
        yield _Value(key, number, match[1], match[2].strip(), below)


def _carries_on(later: str, line: str) -> bool:
    is_item_of_key = later.startswith("- ") and not line.lstrip().startswith("-")
    return later.strip()[:1] in ("", "#") or indent_of(later) > indent_of(line) or is_item_of_key


def _quote_prose(result: Prepared, number: int, head: str, value: str, below: list[str]) -> None:
    if not value or re.fullmatch(f"{_QUOTED}|{_BLOCK}", value):
        return
    parts = [value]
    for at, line in enumerate(below, number + 1):
        if not line or not indent_of(result.lines[at]):
            break
        parts.append(line)
    if re.fullmatch(_QUOTED, text := " ".join(parts)):
        return
    result.lines[number : number + len(parts)] = [
        f"{head} {quoted(text)}",
        *[""] * (len(parts) - 1),
    ]
    for at, line in enumerate(parts[1:], number + 1):
        if re.match(r"[a-z_]+:(?: |$)", line):
            message = f"{shown(line)} is indented, so it is read as part of the {head[:-1]}"
            result.ambiguities.append(Ambiguity(at, f"{message}. Start it at the margin"))


def _folded(key: str, number: int, value: str, below: list[str]) -> Iterator[Ambiguity]:
    """Notice lines that look like a list, and that YAML joins into one pattern."""
    parts = below if value[:1] in ("", "#") else [value, *below]
    is_plain = not re.match(r"""["'\[{|>]|-\s|[\w ]+:(?:\s|$)""", parts[0])
    if key in _PATTERNS and is_plain and (len(parts) > 1 or parts[0].startswith("-")):
        message = f"{key} is read as one pattern, {shown(' '.join(parts))}"
        yield Ambiguity(number, f"{message}. Start each of a list with `- `, at the same indent")


def _without_comment(key: str, value: str) -> tuple[str, str]:
    # Such as a linter's directive, with nothing else to mean.
    if value.startswith("#") and key in _TEXTS:
        return value, ""
    is_list = value.startswith("[") and "]" in value
    mark = r"(?:^|(?<=\s))#(?!\S)" if key in _WORDS else r"(?:^|(?<=\s))#"
    closed = re.search(r"\](?=\s+#|$)", value) if is_list else None
    comment = re.compile(mark).search(value, closed.end() if closed else 0)
    if not comment:
        return value, ""
    return value[: comment.start()].rstrip(), value[comment.start() :]


def _words(key: str, value: str) -> str:
    if not re.search(r"(?:^|[\s\[,])#", value):
        return value
    if (items := _flow_items(value)) is not None:
        return _flow_list(items)
    if value.startswith(("[", "{")):
        return value
    if key in ("tags", "tag"):
        return quoted(re.sub(r",?\s+#", ", #", value))
    return quoted(value)


def _patterns(key: str, value: str, *, is_item: bool) -> str:
    is_mapping = _FORBID_MAPPING.match(value) and (is_item or value.startswith("{"))
    is_nothing = not value or (value in ("~", "null", "{}") and not is_item)
    if is_nothing or (key in _TEXTS and is_mapping):
        return value
    if not is_item and (items := _flow_items(value)) is not None:
        return _flow_list(items)
    is_unclosed = value[0] in "\"'" and value.count(value[0]) == 1
    is_unclosed |= value[0] == "[" and "]" not in value and not is_item
    return value if is_unclosed else quoted(value)


def _flow_items(value: str) -> list[str] | None:
    """Split `[a, f(b, c)]`, in which only a comma outside brackets and quotes ends an item."""
    if not (value.startswith("[") and value.endswith("]")):
        return None
    is_closed_early = re.match(r"""\[[^\["']*\].""", value)  # as in `[a-z]+[0-9]`
    return None if is_closed_early else split_list(value[1:-1])


def _flow_list(items: list[str]) -> str:
    kept = (
        item
        if re.fullmatch(_QUOTED, item) or (item.startswith("{") and re.search(r":\s", item))
        else quoted(item)
        for item in items
    )
    return f"[{', '.join(kept)}]"
