"""The index as one branch sees it: postings and lengths of the visible lessons, and no others."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from reflectgit.base.errors import NotIndexedError
from reflectgit.base.progress import Progress, quietly
from reflectgit.git.repo import Repo
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.parse_cache import HOOK_LESSONS
from reflectgit.search import terms
from reflectgit.search.segments import Part, Parts
from reflectgit.search.whoosh_reader import Segment
from reflectgit.store.locks import locked

_LOCK_WAIT_SECONDS = 120
# A part joins the new one unless it holds this many times more lessons, so that the number of
# parts grows with the logarithm of the store's size.
_MERGE_RATIO = 8
_MOST_PARTS = 12
_ELSEWHERE = -1  # the place of a lesson that only other branches have


class Index:
    """A lesson is known by its place in `entries`."""

    def __init__(
        self,
        repo: Repo,
        entries: Iterable[Entry],
        progress: Progress = quietly,
        wait_for_index: bool = True,
    ) -> None:
        self.entries: list[Entry] = []
        self._places: dict[str, int] = {}  # by blob id
        for entry in entries:
            if entry.blob not in self._places:
                self._places[entry.blob] = len(self.entries)
                self.entries.append(entry)
        self.lengths = [0] * len(self.entries)
        self._parts = Parts(repo)
        self._open: list[tuple[Segment, list[int]]] = []
        self._in_memory: dict[int, Counter[str]] = {}

        missing = self._attach()
        if len(missing) > HOOK_LESSONS and not wait_for_index:
            raise NotIndexedError
        if missing:
            # With a full or read-only disk, what is missing is searched in memory.
            with suppress(OSError), locked(self._parts.lock, _LOCK_WAIT_SECONDS * wait_for_index):
                if missing := self._attach():
                    self._extend(missing, progress, merge=wait_for_index)
                    missing = self._attach()
        for place in missing:
            self._in_memory[place] = terms.of_lesson(self.entries[place].lesson)
            self.lengths[place] = terms.length(self._in_memory[place])

    def postings(self, term: str) -> dict[int, float]:
        """How often each visible lesson holds the term."""
        found: dict[int, float] = {}
        for reader, places in self._open:
            for numbers, counts in reader.postings(term):
                found.update(zip(map(places.__getitem__, numbers), counts, strict=True))
        found.pop(_ELSEWHERE, None)
        found |= {place: held[term] for place, held in self._in_memory.items() if term in held}
        return found

    def terms_from(self, prefix: str) -> set[str]:
        """Some may be in no visible lesson."""
        held = {
            term
            for counts in self._in_memory.values()
            for term in counts
            if term.startswith(prefix)
        }
        return held.union(*(reader.terms_from(prefix) for reader, _ in self._open))

    def close(self) -> None:
        for reader, _ in self._open:
            reader.close()
        self._open = []

    def _attach(self) -> list[int]:
        """Open the parts that hold visible lessons, and return the lessons that none holds."""
        self.close()
        wanted = self._places.copy()
        for part in self._parts.listed():
            if not wanted.keys().isdisjoint(part.blobs) and (reader := self._parts.open(part)):
                places = [wanted.pop(blob, _ELSEWHERE) for blob in part.blobs]
                for place, length in zip(places, part.lengths, strict=True):
                    if place != _ELSEWHERE:
                        self.lengths[place] = length
                self._open.append((reader, places))
        return list(wanted.values())

    def _extend(self, missing: list[int], progress: Progress, merge: bool) -> None:
        """Index what is missing, with the visible lessons of the parts not worth keeping.

        A lesson of another branch that goes with such a part is indexed again when it is next seen.
        """
        visible = {entry.blob: entry for entry in self.entries}
        batch = {self.entries[place].blob: self.entries[place] for place in missing}
        kept: list[Part] = []
        whole = list(filter(self._parts.is_whole, self._parts.listed()))
        for number, part in enumerate(sorted(whole, key=lambda part: len(part.blobs))):
            live = [blob for blob in part.blobs if blob in visible]
            small = len(part.blobs) <= _MERGE_RATIO * len(batch) and 2 * len(live) > len(part.blobs)
            small &= merge or len(batch) + len(live) <= HOOK_LESSONS
            if small or len(whole) - number >= _MOST_PARTS:
                batch |= {blob: visible[blob] for blob in live}
            else:
                kept.append(part)
        self.close()
        documents = (
            (e.blob, terms.of_lesson(e.lesson))
            for e in progress("Indexing lessons", list(batch.values()))
        )
        self._parts.publish([*reversed(kept), self._parts.build(documents)])
