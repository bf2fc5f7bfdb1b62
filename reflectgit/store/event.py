"""The `event.v1` record: something that someone said about a lesson or a prediction."""

from typing import Any, NamedTuple

from reflectgit.base.errors import MalformedError

SCHEMA = "event.v1"


class Event(NamedTuple):
    """docs/formats.md lists the kinds. `by` is person or an agent's name."""

    kind: str
    subject: str
    timestamp: str
    by: str = "person"
    note: str = ""
    details: dict[str, Any] = {}  # noqa: RUF012

    def text(self, key: str) -> str:
        """A detail. Anyone may have written the file, so one of another type counts as missing."""
        value = self.details.get(key)
        return value if isinstance(value, str) else ""

    def texts(self, key: str) -> list[str]:
        value = self.details.get(key)
        return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []

    def to_json(self) -> dict[str, Any]:
        return {"schema": SCHEMA, **self._asdict()}

    @classmethod
    def from_json(cls, data: object) -> "Event":
        if not isinstance(data, dict) or data.get("schema") != SCHEMA:
            raise MalformedError(f"is not an {SCHEMA} record")
        blank = cls("", "", "")
        event = cls._make(data.get(name, value) for name, value in blank._asdict().items())
        if list(map(type, event)) != list(map(type, blank)):
            raise MalformedError(f"is not an {SCHEMA} record: a field has the wrong type")
        return event
