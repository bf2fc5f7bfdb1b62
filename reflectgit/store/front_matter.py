"""YAML with every scalar read as text, so that `0123`, `1.10` and `no` stay what was typed."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from reflectgit.base import limits
from reflectgit.base.errors import MalformedError
from reflectgit.base.values import key_name

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')(?:\s+#.*)?"""
_PROSE_LINE = re.compile(r"(?i)((?:title|claim|reason)\s*:)[ \t]*(\S.*)")
_ANY_LINE = re.compile(r"(\s*(?:- +)?[\w-]+:|\s*-)[ \t]+(\S.*)")


class Fields(dict[str, Any]):
    """A mapping under normalised keys, which knows the line (from 0) where each one starts."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: dict[str, int] = {}
        self.typed_keys: dict[str, str] = {}


def load(text: str) -> Fields:
    """Read a mapping, forgiving the unquoted `: `, ` #`, backticks and globs that people type."""
    lines = _quote_prose(text.split("\n"))
    try:
        return _Builder().document("\n".join(lines))
    except yaml.YAMLError as error:
        try:
            return _Builder().document("\n".join(map(_repair, lines)))
        except yaml.YAMLError:
            if "nesting" in str(error):  # the parser looks ahead, and met its own limit first
                _Builder().check_limits(limits.FRONT_MATTER_DEPTH + 1, 1)
            mark = getattr(error, "problem_mark", None)
            raise MalformedError(
                f"the front matter is not valid YAML: {getattr(error, 'problem', 'bad character')}",
                "Check its indentation, quotes and brackets",
                mark.line + 1 if mark else 1,
            ) from None


def dump(fields: Mapping[str, Any]) -> str:
    return "\n".join(line for key, value in fields.items() for line in _lines(key, value))


def _lines(key: str, value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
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
    if plain and not quoted:
        return value
    return "".join(
        char if char.isprintable() else f"\\U{ord(char):08x}".replace("U0000", "u")
        for char in json.dumps(value, ensure_ascii=False)
    )


def _quote_prose(lines: list[str]) -> list[str]:
    lines = list(lines)
    for number, line in enumerate(lines):
        match = _PROSE_LINE.fullmatch(line.rstrip(" \t"))
        if not match or re.fullmatch(rf"{_QUOTED}|[|>][-+\d]*", match[2]):
            continue
        parts, end = [match[2]], number + 1
        while end < len(lines) and lines[end][:1] in (" ", "\t") and lines[end].strip():
            parts.append(lines[end].strip())
            end += 1
        if not re.fullmatch(_QUOTED, text := " ".join(parts)):
            quoted = f"{match[1]} {_scalar(text, quoted=True)}"
            lines[number:end] = [quoted, *[""] * (end - number - 1)]
    return lines


def _repair(line: str) -> str:
    indent = len(line) - len(line.lstrip())
    line = line[:indent].replace("\t", "  ") + line[indent:]
    line = re.sub(r"^([A-Za-z_]+):(?=[^\s:/])", r"\1: ", line)
    match = _ANY_LINE.fullmatch(line.rstrip())
    if not match or re.fullmatch(_QUOTED, match[2]) or match[2][0] == "{":
        return line
    if match[2][0] == "[":
        return re.sub(r"(?<=[\[, ])[*`@][^,\]]*", lambda item: _scalar(item[0].strip()), line)
    if match[2][0] in "`*@%" or ": " in match[2]:
        return f"{match[1]} {_scalar(match[2], quoted=True)}"
    return line


class _Builder:
    """Builds values from the parser's events, which lets it stop at a limit before any harm."""

    def __init__(self) -> None:
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.aliases = self.size = 0

    def document(self, text: str) -> Fields:
        self.events = yaml.parse(text, Loader=_LOADER)
        value = None
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                value = self._value(event, 1)
        if value is not None and not isinstance(value, Fields):
            raise MalformedError("the front matter is not a list of `key: value` lines")
        return value or Fields()

    def _value(self, event: Any, depth: int) -> Any:
        before = self.size
        self.size += 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise yaml.MarkedYAMLError(problem="unknown alias", problem_mark=event.start_mark)  # type: ignore[arg-type]
            value, size = self.anchors[event.anchor]
            self.aliases += 1
            self.size += size
        self.check_limits(depth, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            return value
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in _NULLS else event.value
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
