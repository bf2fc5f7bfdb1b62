"""The part of a diff that is judged and recorded, and the result of judging it."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypedDict, cast

from reflectgit.base import ids
from reflectgit.base.layout import CONFIG, in_store
from reflectgit.git.change import BLOB_DIGITS, NO_BLOB, FileChange

Blobs = Mapping[str, str]


class SignalJson(TypedDict):
    surface: str
    weight: float
    path: str
    line: int
    reason: str
    name: str


class Signal(NamedTuple):
    """Something that a line does. A removed line has the number that it had before."""

    surface: str
    weight: float
    path: str
    line: int
    reason: str
    name: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line} {self.reason}"

    def to_json(self) -> SignalJson:
        return cast(SignalJson, self._asdict())


class Risk(NamedTuple):
    needs_review: bool
    score: float
    surface: str
    reason: str
    signals: tuple[Signal, ...] = ()  # heaviest first


def counted_paths(change: FileChange) -> list[str]:
    """List the paths of a change that the floor and the record see."""
    added = change.path if change.status in "AR" else None
    return [p for p in change.paths if not in_store(p) or (p == CONFIG and p != added)]


def counted(changes: Iterable[FileChange]) -> list[FileChange]:
    return [change for change in changes if counted_paths(change)]


def blobs_of(changes: Iterable[FileChange]) -> dict[str, str]:
    """Map each counted path to its new content. A deleted path has `NO_BLOB`."""
    return {
        path: change.blob[:BLOB_DIGITS] if path == change.path else NO_BLOB
        for change in changes
        for path in counted_paths(change)
    }


def fingerprint(blobs: Blobs) -> str:
    """Identify exactly these paths with these contents, however many there are."""
    return ids.digest("".join(f"{path}\0{blobs[path]}\0" for path in sorted(blobs)))
