"""YAML with every scalar read as text, so that `0123`, `1.10` and `no` stay what was typed.

What people type, and YAML would take for its own syntax, is put in quotes before it is parsed.
"""

import json
import re
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import takewhile
from typing import Any

import yaml

from reflectgit.base import MalformedError, limits
from reflectgit.base.text import indent_of
from reflectgit.base.values import key_name, shown, split_list

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
_COMMENT = re.compile(r"(?<!\S)#.*")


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

Ambiguity = tuple[int, str]  # a line (from 0) that may not mean what was intended, and why


class Fields(dict[str, Any]):
    """A mapping under normalised keys, which knows the line (from 0) where each one starts."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: dict[str, int] = {}
        self.typed_keys: dict[str, str] = {}
        self.ambiguities: list[Ambiguity] = []
        self.comments: dict[int, str] = {}  # by line


def load(text: str) -> Fields:
    """Read a mapping, forgiving the unquoted `: `, ` #`, backticks and globs that people type."""
    lines = text.split("\n")
    ambiguities = list(_quote_known(lines))
    fields = _parsed(lines)
    fields.ambiguities = ambiguities
    return fields


def _parsed(lines: list[str]) -> Fields:
    try:
        return _Builder().document("\n".join(lines))
    except yaml.YAMLError as error:
        try:
            return _Builder().document("\n".join(map(_repaired, lines)))
        except yaml.YAMLError:
            if "nesting" in str(error):  # the parser looks ahead, and met its own limit first
                _Builder().check_limits(limits.FRONT_MATTER_DEPTH + 1, 1)
            mark = getattr(error, "problem_mark", None)
            problem = getattr(error, "problem", "it has a control character")
            hint = "Check its indentation, quotes and brackets"
            if "\\" in "".join(lines):
                hint += ". A backslash needs single quotes"
            message = f"the front matter is not valid YAML: {problem}"
            raise MalformedError(message, hint, mark.line + 1 if mark else 1) from None


def dump(fields: Mapping[str, Any]) -> str:
    typed = fields.typed_keys if isinstance(fields, Fields) else {}
    return "\n".join(line for key in fields for line in _lines(typed.get(key, key), fields[key]))


def _lines(key: str, value: Any) -> Iterator[str]:
    if isinstance(value, Mapping) and value:
        yield f"{_scalar(key)}:"
        yield from (f"  {line}" for line in dump(value).split("\n"))
    elif not isinstance(value, list | tuple):
        yield f"{_scalar(key)}: {_scalar(value, quoted=key in ('id', 'blob', 'digest'))}"
    elif key in ("tags", "supersedes") or not value:
        yield f"{_scalar(key)}: [{', '.join(_scalar(item, in_list=True) for item in value)}]"
    else:
        yield f"{_scalar(key)}:"
        for item in value:
            first, *rest = dump(item).split("\n") if isinstance(item, Mapping) else [_scalar(item)]
            yield f"  - {first}"
            yield from (f"    {line}" for line in rest)


def _scalar(value: object, *, quoted: bool = False, in_list: bool = False) -> str:
    """Write a value, unquoted only where every YAML reader would give the same text back."""
    if not isinstance(value, str):
        return json.dumps(value)
    plain = (
        re.fullmatch(r"(?:[^\W\d]|\.[a-z]+/)[^:#]*(?<! )|\d{4}-\d\d-\d\d", value)
        and value.isprintable()
        and value.lower() not in ("null", "true", "false", "yes", "no", "on", "off", "y", "n")
        and not (in_list and re.search(r"[,\[\]{}?]", value))
    )
    return value if plain and not quoted else _quoted(value)


class _Builder:
    """Builds values from the parser's events, which lets it stop at a limit before any harm."""

    def __init__(self) -> None:
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.aliases = self.size = 0
        self.text_ends: dict[int, int] = {}  # by line, the column at which its last text ends

    def document(self, text: str) -> Fields:
        self.events = yaml.parse(text, Loader=_LOADER)
        value = None
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                value = self._value(event, 1)
        if value is not None and not isinstance(value, Fields):
            raise MalformedError("the front matter is not a list of `key: value` lines")
        fields = value or Fields()
        for number, line in enumerate(text.split("\n")):
            if comment := _COMMENT.search(line, self.text_ends.get(number, 0)):
                fields.comments[number] = comment[0].rstrip()
        return fields

    def _value(self, event: Any, depth: int) -> Any:
        before, start, end = self.size, event.start_mark, event.end_mark
        self.size += 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise yaml.MarkedYAMLError(problem="unknown alias", problem_mark=start)
            value, size = self.anchors[event.anchor]
            self.aliases += 1
            self.size += size
        self.check_limits(depth, start.line + 1)
        if isinstance(event, yaml.AliasEvent):
            return value
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in _NULLS else event.value
            self.text_ends |= dict.fromkeys(range(start.line, end.line), limits.FILE_BYTES)
            self.text_ends[end.line] = end.column
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._children()]
        else:
            value = self._mapping(depth)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - before
        return value

    def _mapping(self, depth: int) -> Fields:
        fields = Fields()
        for event in self._children():
            typed, line = str(self._value(event, depth + 1)), event.start_mark.line
            fields.typed_keys[key := key_name(typed)] = typed
            if key in fields:
                raise MalformedError(f"`{key}` appears twice", "Keep one", line + 1)
            fields[key], fields.lines[key] = self._value(next(self.events), depth + 1), line
        return fields

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def check_limits(self, depth: int, line: int) -> None:
        for amount, limit, what in (
            (depth, limits.FRONT_MATTER_DEPTH, "levels of nesting"),
            (self.aliases, limits.FRONT_MATTER_ALIASES, "aliases"),
            (self.size, limits.FRONT_MATTER_VALUES, "values, with aliases expanded"),
        ):
            if amount > limit:
                message = f"the front matter is over the limit of {limit:,} {what}"
                raise MalformedError(message, "Simplify it", line)


def _quoted(text: str) -> str:
    return "".join(
        char if char.isprintable() else f"\\U{ord(char):08x}".replace("U0000", "u")
        for char in json.dumps(text, ensure_ascii=False)
    )


def _quote_known(lines: list[str]) -> Iterator[Ambiguity]:
    """Quote, in place, the values of the keys whose text is known to trip YAML."""
    text = "\n".join(lines)
    # `&mut` and `*args` are code, unless one refers to the other.
    aliased = set(re.findall(r"&([\w-]+)", text)) & set(re.findall(r"\*([\w-]+)", text))
    for key, number, match, below in _values(list(lines)):
        head, value = match[1].replace("\xa0", " "), match[2].strip()
        is_alias = value[:1] in ("&", "*") and re.split(r"\s", value[1:])[0] in aliased
        is_bare = value and not re.fullmatch(f"{_QUOTED}|{_BLOCK}", value)
        if key in _PROSE and not head.endswith("-"):
            yield from _quote_prose(lines, number, head, value) if is_bare else ()
        elif key not in (*_PATTERNS, *_WORDS) or is_alias or re.match(r"!!\w", value):
            continue
        elif below:
            yield from _folded(key, number, value, below)
        elif is_bare:
            typed, comment = _without_comment(key, value)
            is_item = head.endswith("-")
            written = (
                _words(key, typed) if key in _WORDS else _patterns(key, typed, is_item=is_item)
            )
            lines[number] = f"{head} {written} {comment}"
            if comment and not typed.endswith("]") and (key in _PATTERNS or key == "source"):
                message = f"{shown(comment)} is read as a comment, not as part of {key}"
                yield number, f"{message}. Put the value in quotes"


def _repaired(line: str) -> str:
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
        return re.sub(unquoted, lambda item: _quoted(item[1].strip()) if item[1] else item[0], line)
    if match[2][0] in "`*@%" or ": " in match[2]:
        return f"{match[1]} {_quoted(match[2])}"
    return line


def _values(lines: list[str]) -> Iterator[tuple[str, int, re.Match[str], list[str]]]:
    """Yield each outermost key, and each dash of its list, with the lines that carry it on."""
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
        below = map(str.strip, takewhile(partial(_carries_on, line), lines[number + 1 :]))
        yield key, number, match, [each for each in below if each[:1] not in ("", "#")]


def _carries_on(line: str, later: str) -> bool:
    is_item_of_key = later.startswith("- ") and not line.lstrip().startswith("-")
    return later.strip()[:1] in ("", "#") or indent_of(later) > indent_of(line) or is_item_of_key


def _quote_prose(lines: list[str], at: int, head: str, value: str) -> Iterator[Ambiguity]:
    """Put a text and the indented lines that follow it on its first line, in quotes."""
    indented = takewhile(lambda line: line.strip() and indent_of(line), lines[at + 1 :])
    rest = [line.strip() for line in indented]
    if re.fullmatch(_QUOTED, text := " ".join([value, *rest])):
        return
    lines[at : at + 1 + len(rest)] = [f"{head} {_quoted(text)}", *[""] * len(rest)]
    for number, line in enumerate(rest, at + 1):
        if re.match(r"[a-z_]+:(?: |$)", line):
            message = f"{shown(line)} is indented, so it is read as part of the {head[:-1]}"
            yield number, f"{message}. Start it at the margin"


def _folded(key: str, number: int, value: str, below: list[str]) -> Iterator[Ambiguity]:
    """Notice lines that look like a list, and that YAML joins into one pattern."""
    parts = below if value[:1] in ("", "#") else [value, *below]
    is_plain = not re.match(r"""["'\[{|>]|-\s|[\w ]+:(?:\s|$)""", parts[0])
    if key in _PATTERNS and is_plain and (len(parts) > 1 or parts[0].startswith("-")):
        message = f"{key} is read as one pattern, {shown(' '.join(parts))}"
        yield number, f"{message}. Start each of a list with `- `, at the same indent"


def _without_comment(key: str, value: str) -> tuple[str, str]:
    # Such as a linter's directive, with nothing else to mean.
    if value.startswith("#") and key in _TEXTS:
        return value, ""
    is_list = value.startswith("[") and "]" in value
    mark = r"(?:^|(?<=\s))#(?!\S)" if key in _WORDS else r"(?:^|(?<=\s))#"
    closed = re.search(r"\](?=\s+#|$)", value) if is_list else None
    comment = re.compile(mark).search(value, closed.end() if closed else 0)
    start = comment.start() if comment else len(value)
    return value[:start].rstrip(), value[start:]


def _words(key: str, value: str) -> str:
    if not re.search(r"(?:^|[\s\[,])#", value):
        return value
    if value.startswith(("[", "{")):
        return _flow_list(value) or value
    return _quoted(re.sub(r",?\s+#", ", #", value) if key in ("tags", "tag") else value)


def _patterns(key: str, value: str, *, is_item: bool) -> str:
    is_mapping = _FORBID_MAPPING.match(value) and (is_item or value.startswith("{"))
    is_nothing = not value or (value in ("~", "null", "{}") and not is_item)
    if is_nothing or (key in _TEXTS and is_mapping):
        return value
    if not is_item and (listed := _flow_list(value)):
        return listed
    is_unclosed = value[0] in "\"'" and value.count(value[0]) == 1
    is_unclosed |= value[0] == "[" and "]" not in value and not is_item
    return value if is_unclosed else _quoted(value)


def _flow_list(value: str) -> str:
    """Quote the items of a list such as `[a, f(b, c)]`. Any other text gives an empty one."""
    is_closed_early = re.match(r"""\[[^\["']*\].""", value)  # as in `[a-z]+[0-9]`
    if not (value.startswith("[") and value.endswith("]")) or is_closed_early:
        return ""
    as_typed = rf"{_QUOTED}|\{{.*:\s.*"  # a text in quotes, or a mapping
    items = (
        item if re.fullmatch(as_typed, item) else _quoted(item) for item in split_list(value[1:-1])
    )
    return f"[{', '.join(items)}]"
