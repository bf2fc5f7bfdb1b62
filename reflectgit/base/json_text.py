"""JSON: read with a clear error, and written safe for a terminal.

`json` is imported late, since a plain recall needs none.
"""

import re
from typing import Any, NamedTuple, Self, TypeVar

from reflectgit.base.errors import MalformedError, MalformedFileError
from reflectgit.base.text import HIDDEN_CHARS, UNICODE_LINE_ENDS

Json = dict[str, Any]
_Record = TypeVar("_Record", bound=NamedTuple)


def json_text(data: object) -> str:
    """Write indented JSON, with a final newline and hidden characters escaped."""
    import json

    return f"{escaped_json(json.dumps(data, indent=2, ensure_ascii=False))}\n"


def escaped_json(text: str) -> str:
    """Escape the hidden characters that a JSON text may hold as they are."""
    import json

    if text.isascii() and "\x7f" not in text:
        return text
    hidden = f"[{HIDDEN_CHARS}{UNICODE_LINE_ENDS}]"
    return re.sub(hidden, lambda match: json.dumps(match[0])[1:-1], text)


def json_or_none(text: str | bytes) -> Any:
    """Read JSON for which damage means only that there is no value."""
    try:
        return parse_json(text)
    except MalformedError:
        return None


def parse_json(text: str | bytes) -> object:
    import json

    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise json_fault(error) from None


def json_fault(error: ValueError | RecursionError) -> MalformedFileError:
    import json

    if isinstance(error, json.JSONDecodeError):
        return MalformedFileError(f"is not valid JSON: {error.msg}", line=error.lineno)
    return MalformedFileError("is JSON that is nested too deeply or has too long a number")


def first_text(data: Json, *keys: str) -> str:
    """The value of the first of these keys that holds some text."""
    return next((text for text in map(data.get, keys) if isinstance(text, str) and text), "")


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Json]:
    """The objects in what should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def strings(value: Any) -> list[str]:
    """The texts in what should be a list of them."""
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def typed_field(data: Json, key: str, *kinds: type, optional: bool = False) -> Any:
    """Read a value that anyone may have written, and refuse one of another type."""
    value = data.get(key)
    if type(value) in kinds or (optional and value is None):
        return value
    raise MalformedError(f"`{key}` is missing or has the wrong type")


def typed_record(data: Json, blank: _Record) -> _Record:
    """Fill `blank` with the fields that `data` has. Each must be of its blank value's type."""
    fields = {}
    for key, default in blank._asdict().items():
        if key in data and type(default) is tuple:
            fields[key] = tuple(typed_field(data, key, list))
        elif key in data:
            fields[key] = typed_field(data, key, type(default))
    return blank._replace(**fields)


def record_or_blank(value: object, blank: _Record) -> _Record:
    """Fill `blank` from a value of our own. One that is missing or damaged gives `blank`."""
    try:
        return typed_record(mapping(value), blank)
    except MalformedError:
        return blank


class SavedState:
    """A small object that is kept as JSON. A subclass sets each blank value in `__init__`."""

    @classmethod
    def from_json(cls, saved: object) -> Self:
        """Take the saved values that have the right type, and leave the others blank."""
        state = cls()
        if isinstance(saved, dict):
            blank = vars(state)
            blank |= {key: saved[key] for key in blank if type(saved.get(key)) is type(blank[key])}
        return state

    def to_json(self) -> Json:
        return vars(self)
