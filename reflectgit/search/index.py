"""The index as one branch sees it: postings and lengths of the visible lessons, and no others."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain

from reflectgit.base.errors import NotIndexedError
from reflectgit.base.progress import Progress, quietly
from reflectgit.git.repo import Repo
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.parse_cache import HOOK_LESSONS
from reflectgit.search import terms
from reflectgit.search.segments import Segment, Segments
from reflectgit.search.whoosh_reader import SegmentReader
from reflectgit.store.locks import locked

_LOCK_WAIT_SECONDS = 120
# A segment joins the new one unless it holds this many times more lessons, so that the number
# of segments grows with the logarithm of the store's size.
_MERGE_RATIO = 8
_MOST_SEGMENTS = 12
_ELSEWHERE = -1  # the position of a lesson that only other branches have


class Index:
    """The visible lessons' postings. A lesson is known by its position in `entries`."""

    def __init__(
        self,
        repo: Repo,
        entries: Iterable[Entry],
        progress: Progress = quietly,
        wait_for_index: bool = True,
    ) -> None:
        self.entries: list[Entry] = []
        self._positions: dict[str, int] = {}  # by blob id
        for entry in entries:
            if entry.blob not in self._positions:
                self._positions[entry.blob] = len(self.entries)
                self.entries.append(entry)
        self.lengths = [0] * len(self.entries)
        self._segments = Segments(repo)
        self._open: list[tuple[SegmentReader, list[int]]] = []
        self._in_memory: dict[int, Counter[str]] = {}

        missing = self._attach()
        if len(missing) > HOOK_LESSONS and not wait_for_index:
            raise NotIndexedError
        if missing:
            wait = _LOCK_WAIT_SECONDS if wait_for_index else 0
            # With a full or read-only disk, what is missing is searched in memory.
            with suppress(OSError), locked(self._segments.lock, wait):
                if missing := self._attach():
                    self._extend(missing, progress, merge=wait_for_index)
                    missing = self._attach()
        for position in missing:
            self._in_memory[position] = terms.of_lesson(self.entries[position].lesson)
            self.lengths[position] = terms.length(self._in_memory[position])

    def postings(self, term: str) -> dict[int, float]:
        """How often each visible lesson holds the term."""
        frequency: dict[int, float] = {}
        for reader, positions in self._open:
            for numbers, counts in reader.postings(term):
                frequency.update(zip(map(positions.__getitem__, numbers), counts, strict=True))
        frequency.pop(_ELSEWHERE, None)
        return frequency | {at: held[term] for at, held in self._in_memory.items() if term in held}

    def terms_from(self, prefix: str) -> set[str]:
        """The indexed terms that start with `prefix`. Some may be in no visible lesson."""
        held = {term for term in chain(*self._in_memory.values()) if term.startswith(prefix)}
        return held.union(*(reader.terms_from(prefix) for reader, _ in self._open))

    def close(self) -> None:
        for reader, _ in self._open:
            reader.close()
        self._open = []

    def _attach(self) -> list[int]:
        """Open the segments that hold visible lessons, and return the lessons that none holds."""
        self.close()
        wanted = self._positions.copy()
        for segment in self._segments.listed():
            is_needed = not wanted.keys().isdisjoint(segment.blobs)
            if is_needed and (reader := self._segments.open(segment)):
                positions = [wanted.pop(blob, _ELSEWHERE) for blob in segment.blobs]
                for position, length in zip(positions, segment.lengths, strict=True):
                    if position != _ELSEWHERE:
                        self.lengths[position] = length
                self._open.append((reader, positions))
        return list(wanted.values())

    def _extend(self, missing: list[int], progress: Progress, merge: bool) -> None:
        """Index what is missing, with the visible lessons of the segments not worth keeping.

        Another branch's lesson that goes with such a segment is indexed again when next seen.
        """
        visible = {entry.blob: entry for entry in self.entries}
        batch = {self.entries[position].blob: self.entries[position] for position in missing}
        kept: list[Segment] = []
        whole = list(filter(self._segments.is_whole, self._segments.listed()))
        for number, segment in enumerate(sorted(whole, key=lambda segment: len(segment.blobs))):
            live = [blob for blob in segment.blobs if blob in visible]
            size = len(segment.blobs)
            small = size <= _MERGE_RATIO * len(batch) and 2 * len(live) > size
            small &= merge or len(batch) + len(live) <= HOOK_LESSONS
            if small or len(whole) - number >= _MOST_SEGMENTS:
                batch |= {blob: visible[blob] for blob in live}
            else:
                kept.append(segment)
        self.close()
        entries = progress("Indexing lessons", list(batch.values()))
        self._segments.publish([*reversed(kept), self._segments.build(entries)])
