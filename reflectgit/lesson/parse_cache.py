"""Parsed lessons by blob id, so that YAML is read once for each version of a file."""

import marshal
import time
from collections.abc import Collection
from typing import Any, NamedTuple

from reflectgit.base.errors import MalformedError, NotIndexedError
from reflectgit.git.repo import Repo
from reflectgit.lesson.model import Lesson
from reflectgit.lesson.packing import plain, unpack
from reflectgit.store import files, places
from reflectgit.store import mapped_cache as cache

HOOK_LESSONS = 200  # as many as a hook will stop to parse, or to index
_HOOK_SECONDS = 0.5
# Versions that only other branches have are kept until there are this many.
_SPARE_SUMMARIES = 1_000


class LessonSummary(NamedTuple):
    """What a pass over every lesson needs. It is saved as a plain tuple."""

    id: str
    retired: bool = False
    supersedes: tuple[str, ...] = ()
    anchors: tuple[tuple[Any, ...], ...] = ()
    faults: tuple[tuple[int, str], ...] = ()  # each a line and a message
    # The whole lesson, or how far its start and end are from the end of the cache's file.
    # It is empty if the lesson is broken.
    packed: bytes | tuple[int, int] = b""
    has_rules: bool = False
    held: bool = False


def catalog_file(repo: Repo) -> str:
    return places.private(repo, "tmp", "catalog")


class ParseCache:
    def __init__(self, repo: Repo, wait_for_index: bool = True) -> None:
        """Without `wait_for_index`, a long run of new lessons raises `NotIndexedError`."""
        self._wait_for_index = wait_for_index
        self._parsing_seconds = 0.0
        self._file = catalog_file(repo)
        saved, self._saved_bytes = cache.load_mapped(self._file)
        self.summaries: dict[str, tuple[Any, ...]] = saved or {}
        self.grown = False

    def expect(self, lessons: int) -> None:
        """Give up before reading any, if it is plain that a hook would have too many to read."""
        if not self._wait_for_index and lessons - len(self.summaries) > HOOK_LESSONS:
            raise NotIndexedError

    def add(self, blob: str, data: bytes) -> None:
        if blob in self.summaries:
            return
        if not self._wait_for_index and self._parsing_seconds > _HOOK_SECONDS:
            raise NotIndexedError
        started = time.monotonic()
        self.summaries[blob] = summarise(data)
        self._parsing_seconds += time.monotonic() - started
        self.grown = True

    def lesson(self, summary: LessonSummary) -> Lesson:
        return unpack(self.packed(summary))

    def save(self, in_use: Collection[str]) -> None:
        """Write the cache. Writers may overwrite each other: what is lost is only parsed again."""
        spare = [blob for blob in self.summaries if blob not in in_use]
        dropped = set(spare[: -max(_SPARE_SUMMARIES, len(in_use) // 4)] if in_use else ())
        summaries, lessons, end = {}, [], 0
        for blob, saved in self.summaries.items():
            if blob not in dropped:
                summary = LessonSummary._make(saved)
                lessons.append(packed := self.packed(summary))
                extent = (end + len(packed), end) if packed else b""
                summaries[blob] = tuple(summary._replace(packed=extent))
                end += len(packed)
        cache.save(self._file, summaries, b"".join(reversed(lessons)))

    def packed(self, summary: LessonSummary) -> bytes | memoryview:
        if isinstance(summary.packed, bytes):
            return summary.packed
        (start, end), size = summary.packed, len(self._saved_bytes)
        return self._saved_bytes[size - start : size - end]


def summarise(data: bytes) -> LessonSummary:
    """Parse a lesson's file. A credential in it is a fault, and is left out of the result."""
    from reflectgit.lesson import lesson_file
    from reflectgit.safety import credentials
    from reflectgit.safety.credentials import scrubbed

    faults = []
    try:
        text = files.decode(data)
        for span in credentials.find_credentials(text):
            faults.append((span.line(text), credentials.credential_fault(span.kind)))
        lesson, errors = lesson_file.parse(text)
    except MalformedError as error:
        return LessonSummary("", faults=(*faults, (error.line, scrubbed(str(error)))))
    fields = scrubbed(plain(lesson)) if faults else plain(lesson)
    faults += [(error.line, scrubbed(str(error))) for error in errors]
    packed = marshal.dumps(fields, 4)
    lesson = unpack(packed)
    return LessonSummary(
        id=lesson.id,
        retired=lesson.status == "retired",
        supersedes=lesson.supersedes,
        anchors=plain(lesson.anchors),
        faults=tuple(faults),
        packed=packed,
        has_rules=bool(lesson.rules),
        held=lesson.held,
    )
