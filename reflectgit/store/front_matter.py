"""YAML with every scalar read as text, so that `0123`, `1.10` and `no` stay what was typed."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from reflectgit.base import limits
from reflectgit.base.errors import MalformedError
from reflectgit.base.values import key_name
from reflectgit.store import hand_typed

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
_COMMENT = re.compile(r"(?<!\S)#.*")


class Fields(dict[str, Any]):
    """A mapping under normalised keys, which knows the line (from 0) where each one starts."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: dict[str, int] = {}
        self.typed_keys: dict[str, str] = {}
        self.ambiguities: list[hand_typed.Ambiguity] = []
        self.comments: dict[int, str] = {}  # by line

    def as_typed(self) -> dict[str, Any]:
        return {self.typed_keys[key]: value for key, value in self.items()}


def load(text: str) -> Fields:
    """Read a mapping, forgiving the unquoted `: `, ` #`, backticks and globs that people type."""
    lines, ambiguities = hand_typed.prepared(text)
    fields = _parsed(lines)
    fields.ambiguities = ambiguities
    return fields


def _parsed(lines: list[str]) -> Fields:
    try:
        return _Builder().document("\n".join(lines))
    except yaml.YAMLError as error:
        try:
            return _Builder().document("\n".join(map(hand_typed.repaired, lines)))
        except yaml.YAMLError:
            if "nesting" in str(error):  # the parser looks ahead, and met its own limit first
                _Builder().check_limits(limits.FRONT_MATTER_DEPTH + 1, 1)
            mark = getattr(error, "problem_mark", None)
            problem = getattr(error, "problem", "it has a control character")
            raise MalformedError(
                f"the front matter is not valid YAML: {problem}",
                "Check its indentation, quotes and brackets. A backslash needs single quotes"
                if "\\" in "".join(lines)
                else "Check its indentation, quotes and brackets",
                mark.line + 1 if mark else 1,
            ) from None


def dump(fields: Mapping[str, Any]) -> str:
    typed = fields.as_typed() if isinstance(fields, Fields) else fields
    return "\n".join(line for key, value in typed.items() for line in _lines(key, value))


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
    return value if plain and not quoted else hand_typed.quoted(value)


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
            self._note_text(event.start_mark, event.end_mark)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._children()]
        else:
            value = self._mapping(depth)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - before
        return value

    def _note_text(self, start: Any, end: Any) -> None:
        self.text_ends |= dict.fromkeys(range(start.line, end.line), limits.FILE_BYTES)
        self.text_ends[end.line] = end.column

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
