"""Events: immutable files that are added up whenever they are read."""

import time
from contextlib import suppress
from typing import Any, Literal, NamedTuple, cast

from reflectgit.base import MalformedError, MalformedFileError, Problem, dates
from reflectgit.base.json_text import first_text, parse_json, strings, typed_record
from reflectgit.base.layout import EVENTS
from reflectgit.base.limits import FILE_BYTES
from reflectgit.git import Repo, objects
from reflectgit.store import cache, files, places, state

SCHEMA = "event.v1"

Kind = Literal["confirm", "dispute", "resolution", "execution", "batch", "goal", "replay", "cycle"]


class Event(NamedTuple):
    """Something that happened. One of a kind that this version does not know is kept, and unused."""

    kind: Kind
    subject: str
    timestamp: str
    by: str = "person"  # or an agent's name
    note: str = ""
    details: dict[str, Any] = {}  # noqa: RUF012

    @property
    def key(self) -> tuple[str, str, str]:
        """What tells it from other events, in the order in which they are added up."""
        return self.timestamp, self.kind, self.subject

    def text(self, key: str) -> str:
        """Read a detail. Anyone may have written the file, so one of another type is empty."""
        return first_text(self.details, key)

    def texts(self, key: str) -> list[str]:
        return strings(self.details.get(key))

    def to_json(self) -> dict[str, Any]:
        return {"schema": SCHEMA, **self._asdict()}

    @classmethod
    def from_json(cls, data: object) -> "Event":
        if not isinstance(data, dict) or data.get("schema") != SCHEMA:
            raise MalformedFileError(f"is not an {SCHEMA} record")
        return typed_record(data, _BLANK)


_BLANK = Event(cast(Kind, ""), "", "")


def by_subject(events: list[Event]) -> dict[str, list[Event]]:
    """Group events by their lower-case subject."""
    grouped: dict[str, list[Event]] = {}
    for event in events:
        grouped.setdefault(event.subject.lower(), []).append(event)
    return grouped


def new(kind: Kind, subject: str, by: str = "person", note: str = "", **details: Any) -> Event:
    # With microseconds, since the order of two events decides what they add up to.
    now = time.time()
    timestamp = dates.timestamp(now).replace("Z", f".{int(now % 1 * 1e6):06}Z")
    return Event(kind, subject, timestamp, by, note, details)


def load(repo: Repo, commit: str = "", problems: list[Problem] | None = None) -> list[Event]:
    """List this clone's events, or a commit's, oldest first. A name is a hash, so it is read once."""
    if commit:
        private, on_disk, blobs = [], [], objects.files_in(repo, commit, EVENTS)
    else:
        private, blobs = state.records(repo, "event", _BLANK), objects.skipped_files(repo, EVENTS)
        on_disk = places.files_under(repo, EVENTS, ".json")
    if not (paths := dict.fromkeys([*blobs, *on_disk])):
        return private
    known = cache.load(repo, "events") or {}
    if unread := [path for path in paths if path not in known]:
        from reflectgit.safety.credentials import without_credentials

        contents = objects.read_files(repo, {p: blobs[p] for p in unread if p in blobs}, FILE_BYTES)
        for path in unread:
            with suppress(MalformedError, OSError):
                data = contents.get(path) if path in blobs else files.read_bytes(repo.path(path))
                text = without_credentials(files.decode(data or b""))
                known[path] = tuple(Event.from_json(parse_json(text)))
        cache.save(repo, "events", known)
    if problems is not None:
        fault = "cannot be read. See `git reflect check`"
        problems += (Problem(path, 1, fault) for path in paths if path not in known)
    events = (Event._make(known[path]) for path in paths if path in known)
    return sorted((*events, *private), key=lambda event: event.key)
