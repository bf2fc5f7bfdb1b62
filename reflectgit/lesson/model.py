"""A lesson and its parts."""

from collections.abc import Collection
from typing import NamedTuple

TYPES = ("fact", "decision", "preference", "correction", "workflow", "guardrail", "strategy")
CONFIDENCES = ("single-incident", "verified", "user-confirmed")
STATUSES = ("active", "retired")


class Anchor(NamedTuple):
    """The code that a lesson is about: a path, folder or glob, narrowed to lines or a symbol.

    `blob` and `digest` remember the file and the passage as they were when it was anchored.
    """

    path: str
    symbol: str = ""
    lines: tuple[int, int] | None = None
    blob: str = ""
    digest: str = ""

    def __str__(self) -> str:
        if self.symbol:
            return f"{self.path}::{self.symbol}"
        if self.lines:
            return f"{self.path}:{self.lines[0]}-{self.lines[1]}"
        return self.path

    @property
    def narrow(self) -> bool:
        """Whether it names a passage of a file."""
        return bool(self.symbol or self.lines)


class Located(NamedTuple):
    """Where an anchor's code is now: `state` is fresh, moved, changed or gone."""

    anchor: Anchor
    state: str
    path: str
    lines: tuple[int, int] | None = None
    symbol: str = ""  # if it was renamed

    def __str__(self) -> str:
        return str(self.now)

    @property
    def now(self) -> Anchor:
        """The anchor as one would type it today."""
        if self.anchor.symbol:
            return Anchor(self.path, self.symbol or self.anchor.symbol)
        return Anchor(self.path, lines=self.lines or self.anchor.lines)

    @property
    def is_file(self) -> bool:
        return not self.path.endswith("/") and "*" not in self.path

    @property
    def stale(self) -> bool:
        return self.state in ("changed", "gone")


class Lesson(NamedTuple):
    id: str
    title: str
    body: str = ""
    type: str = TYPES[0]
    tags: tuple[str, ...] = ()
    confidence: str = CONFIDENCES[0]
    status: str = STATUSES[0]
    created: str = ""
    anchors: tuple[Anchor, ...] = ()
    supersedes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    source: str = ""
    reason: str = ""
    forbid: tuple[str, ...] = ()
    entities: tuple[tuple[str, str], ...] = ()  # name, type
    relations: tuple[tuple[str, str, str], ...] = ()  # source, type, target

    @property
    def text(self) -> str:
        return f"{self.title}\n{self.body}"

    def fits(self, tags: Collection[str], types: Collection[str]) -> bool:
        """Whether it has all of `tags`, and one of `types` if there are any."""
        return set(tags) <= set(self.tags) and (not types or self.type in types)
