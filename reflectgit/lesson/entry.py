"""One lesson file, and whose it is."""

import os
from collections.abc import Callable
from typing import Any

from reflectgit.base.errors import Problem
from reflectgit.lesson.model import Anchor, Confidence, Lesson, Origin
from reflectgit.lesson.parse_cache import LessonSummary


class Entry:
    """A lesson file. `path` is from the repository's root, or absolute for a private file.

    `store` is the origin as users read it, which for a subscribed source is that source's name.
    """

    __slots__ = ("_lesson", "_read", "blob", "id", "origin", "path", "store", "summary")

    def __init__(
        self,
        path: str,
        blob: str,
        origin: Origin,
        store: str,
        summary: tuple[Any, ...],
        read: Callable[[LessonSummary], Lesson],
    ) -> None:
        self.path = path
        self.blob = blob
        self.origin: Origin = origin
        self.store = store
        self._read = read
        # `_make` would check the length, which adds a millisecond to a recall in a large store.
        self.summary: LessonSummary = _wrap(LessonSummary, summary)
        self.id = self.summary.id or os.path.basename(path).rpartition(".")[0]
        self._lesson: Lesson | None = None

    @property
    def key(self) -> str:
        """The id as it is compared, in lower case."""
        return self.id.lower()

    @property
    def lesson(self) -> Lesson:
        if self._lesson is None:
            self._lesson = self._read(self.summary)._replace(id=self.id)
        return self._lesson

    def with_confidence(self, confidence: Confidence) -> "Entry":
        """Copy the entry, with another confidence in its lesson."""
        copy = Entry(self.path, self.blob, self.origin, self.store, self.summary, self._read)
        copy._lesson = self.lesson._replace(confidence=confidence)
        return copy

    @property
    def stated_confidence(self) -> Confidence:
        return self._read(self.summary).confidence

    @property
    def is_shared(self) -> bool:
        """Whether it is the team's: approved, and in this repository."""
        return self.origin == "repo"

    @property
    def is_about_this_repo(self) -> bool:
        """Whether it was written here, so that its anchors can be followed."""
        return self.origin in ("repo", "draft")

    @property
    def is_editable(self) -> bool:
        return self.origin != "source"

    @property
    def is_private(self) -> bool:
        """Whether its file is outside the work tree."""
        return os.path.isabs(self.path)

    @property
    def link(self) -> str:
        """How another lesson names it."""
        return self.id if self.is_about_this_repo else f"{self.store}:{self.id}"

    @property
    def provenance(self) -> str:
        """What a reader is told about a lesson that is not the team's."""
        labels = {"repo": "", "draft": "unreviewed draft", "user": "personal"}
        return labels.get(self.origin, f"from {self.store}")

    @property
    def anchors(self) -> list[Anchor]:
        return list(map(Anchor._make, self.summary.anchors))

    @property
    def is_anchored(self) -> bool:
        return bool(self.summary.anchors)

    @property
    def has_rules(self) -> bool:
        return self.summary.has_rules

    @property
    def broken(self) -> bool:
        return not self.summary.packed

    @property
    def problems(self) -> list[Problem]:
        return [Problem(self.path, line, message) for line, message in self.summary.faults]


_wrap: Any = tuple.__new__
