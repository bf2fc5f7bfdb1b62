"""The index: immutable segments on disk, keyed by blob id, and one branch's view of them.

Readers take no lock. A writer adds a segment and then replaces the list of them in the cache, so
a kill at any moment leaves the old index or the new one.
"""

import os
import zlib
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from struct import pack
from typing import Any, NamedTuple

from reflectgit.git import Repo
from reflectgit.lesson.entry import HOOK_LESSONS, Entry
from reflectgit.lesson.library import Library
from reflectgit.search import terms
from reflectgit.search.whoosh_reader import SegmentReader
from reflectgit.store import cache, places
from reflectgit.store.files import locked

_LESSONS_A_SECOND = 100  # the least that another process indexes, unless it hangs
# A segment joins the new one unless it holds this many times more lessons, so that the number
# of segments grows with the logarithm of the store's size.
_MERGE_RATIO = 8
_MOST_SEGMENTS = 12
_HIDDEN = -1
_LARGE_BYTES = 1 << 18


class Segment(NamedTuple):
    name: str
    checksum: int
    stamp: int  # a checksum that is quick to work out, for every search
    blobs: list[str]  # by document number
    lengths: list[int]


class Holders:
    """How often each lesson holds a term, as two arrays by position: quicker than a dict."""

    def __init__(self) -> None:
        self.positions, self.counts = array("i"), array("d")

    def __len__(self) -> int:
        return len(self.positions)

    def extend(self, positions: Sequence[int], counts: Sequence[float]) -> None:
        # `pack` converts numbers faster than the arrays themselves do.
        self.positions.frombytes(pack(f"{len(positions)}i", *positions))
        self.counts.frombytes(pack(f"{len(counts)}d", *counts))

    def get(self, position: int) -> float | None:
        at = bisect_left(self.positions, position)
        is_held = at < len(self.positions) and self.positions[at] == position
        return self.counts[at] if is_held else None

    def items(self) -> Iterable[tuple[int, float]]:
        return zip(self.positions, self.counts, strict=True)


class Index:
    """The visible lessons' postings.

    A lesson is known by its position among the documents of the open segments, so postings are
    used as they are read. A position whose lesson is not visible is in no postings, and has no
    length. For lessons that have a key, who is at each position is saved too.
    """

    def __init__(self, library: Library) -> None:
        self._entries, self._patience, self._repo = library.served, library.patience, library.repo
        self._postings: dict[str, Holders] = {}
        self._open: list[tuple[SegmentReader, int]] = []  # each with its first position
        self._places: list[tuple[str, int, int]] = []  # their names, stamps and first positions
        self._in_memory: dict[int, Counter[str]] = {}
        self.numbers = array("i")  # by position, the lesson's index in `library.served`
        self.lengths = array("i")
        self._hidden: set[int] = set()

        key = self._entries.key
        if not (key and self._restore(cache.load(self._repo, "positions"), key)):
            self._gather()
            if key and not self._in_memory:
                saved = key, self._places, self.numbers, self.lengths, self._hidden
                cache.save(self._repo, "positions", saved)

    def __len__(self) -> int:
        return len(self.numbers) - len(self._hidden)

    def entry(self, position: int) -> Entry:
        return self._entries[self.numbers[position]]

    @cached_property
    def positions(self) -> dict[int, int]:
        """Map each visible lesson's index in `library.served` to its position."""
        positions = dict(zip(self.numbers, range(len(self.numbers)), strict=True))
        positions.pop(_HIDDEN, None)
        return positions

    def positions_of(self, entries: Iterable[Entry]) -> list[int]:
        """List some lessons' positions, in the order that the index was given them."""
        numbers = sorted(set(map(self._entries.index_of, entries)))
        return [self.positions[number] for number in numbers if number in self.positions]

    def postings(self, term: str) -> Holders:
        """How often each visible lesson holds the term."""
        if term in self._postings:
            return self._postings[term]
        holders = self._postings[term] = Holders()
        for reader, first in self._open:
            for positions, counts in reader.postings(term, first):
                for position in self._hidden.intersection(positions) if self._hidden else ():
                    at = bisect_left(positions, position)
                    del positions[at], counts[at]
                holders.extend(positions, counts)
        for position, held in self._in_memory.items():
            if term in held:
                holders.extend([position], [held[term]])
        return holders

    def terms_from(self, prefix: str) -> set[str]:
        """The indexed terms that start with `prefix`. Some may be in no visible lesson."""
        held = {term for term in chain(*self._in_memory.values()) if term.startswith(prefix)}
        return held.union(*(reader.terms_from(prefix) for reader, _ in self._open))

    def close(self) -> None:
        for reader, _ in self._open:
            reader.close()
        self._open = []

    def _restore(self, saved: Any, key: str) -> bool:
        """Open the segments that held these very lessons last time, if they are all still there."""
        if not saved or saved[0] != key:
            return False
        _, opened, numbers, lengths, self._hidden = saved
        self.numbers, self.lengths = array("i", numbers), array("i", lengths)
        return all(self._open_segment(*place) for place in opened)

    def _open_segment(self, name: str, stamp: int, first: int) -> bool:
        """Open a segment, unless it is damaged or was merged away a moment ago."""
        folder = places.private(self._repo, "terms", name)
        with suppress(OSError):
            if _checksum(folder, quick=True) == stamp:
                (file,) = (each for each in os.listdir(folder) if each.endswith(".seg"))
                self._open.append((SegmentReader(os.path.join(folder, file)), first))
                self._places.append((name, stamp, first))
                return True
        return False

    def _gather(self) -> None:
        """Find each lesson in the segments, and index those that none holds."""
        visible: dict[str, int] = {}
        for number, entry in enumerate(self._entries):
            visible.setdefault(entry.blob, number)
        missing = self._attach(visible)
        self._patience.require_time_for(len(missing))
        if missing:
            wait = 1 + len(missing) / _LESSONS_A_SECOND if self._patience.is_endless else 0
            # With a full or read-only disk, what is missing is searched in memory.
            with suppress(OSError), locked(places.private(self._repo, "locks", "index"), wait):
                if missing := self._attach(visible):
                    try:
                        self._extend(visible, missing)
                    finally:
                        missing = self._attach(visible)
        for number, entry in zip(missing.values(), self._paced(missing), strict=True):
            counts = terms.of_lesson(entry.lesson)
            self._in_memory[len(self.numbers)] = counts
            self.numbers.append(number)
            self.lengths.append(terms.length(counts))

    def _paced(self, numbers: dict[str, int]) -> Iterator[Entry]:
        return self._patience.pace("Indexing lessons", [self._entries[n] for n in numbers.values()])

    def _attach(self, visible: dict[str, int]) -> dict[str, int]:
        """Open the segments that hold visible lessons, and return the lessons that none holds."""
        self.close()
        self._places, self.numbers, self.lengths = [], array("i"), array("i")
        wanted = visible.copy()
        for name, _, stamp, blobs, lengths in segments(self._repo):
            is_needed = not wanted.keys().isdisjoint(blobs)
            if is_needed and self._open_segment(name, stamp, len(self.numbers)):
                self.numbers.fromlist([wanted.pop(blob, _HIDDEN) for blob in blobs])
                self.lengths.fromlist(lengths)
        self._hidden = {at for at, number in enumerate(self.numbers) if number == _HIDDEN}
        for position in self._hidden:
            self.lengths[position] = 0
        return wanted

    def _extend(self, visible: dict[str, int], missing: dict[str, int]) -> None:
        """Index what is missing, with the visible lessons of the segments not worth keeping.

        Another branch's lesson that goes with such a segment is indexed again when next seen.
        The caller holds the lock.
        """
        from shutil import rmtree

        batch = missing.copy()
        kept: list[Segment] = []
        whole = [segment for segment in segments(self._repo) if _is_whole(self._repo, segment)]
        for number, segment in enumerate(sorted(whole, key=lambda segment: len(segment.blobs))):
            live = [blob for blob in segment.blobs if blob in visible]
            size = len(segment.blobs)
            small = size <= _MERGE_RATIO * len(batch) and 2 * len(live) > size
            small &= self._patience.is_endless or len(batch) + len(live) <= HOOK_LESSONS
            if small or len(whole) - number >= _MOST_SEGMENTS:
                batch |= {blob: visible[blob] for blob in live}
            else:
                kept.append(segment)
        self.close()
        kept = [*reversed(kept), _build_segment(self._repo, self._paced(batch))]
        cache.save(self._repo, "segments", [tuple(segment) for segment in kept])
        folder = places.private(self._repo, "terms")
        for name in set(os.listdir(folder)) - {segment.name for segment in kept}:
            rmtree(os.path.join(folder, name), ignore_errors=True)


def segments(repo: Repo) -> list[Segment]:
    return [Segment(*segment) for segment in cache.load(repo, "segments") or ()]


def index_is_damaged(repo: Repo) -> bool:
    return not all(_is_whole(repo, segment) for segment in segments(repo))


def build_index(repo: Repo) -> None:
    """Index the served lessons away from any hook, unless another process is at it."""
    from reflectgit.search import semantic

    with suppress(TimeoutError), locked(places.private(repo, "locks", "background"), 0):
        library = Library.of_work_tree(repo)
        Index(library).close()
        if model := semantic.model(repo, for_hook=True):
            model.learn(library.served)


def _is_whole(repo: Repo, segment: Segment) -> bool:
    """Check the checksum: Whoosh reads a zeroed page without complaint."""
    with suppress(OSError):
        return _checksum(places.private(repo, "terms", segment.name)) == segment.checksum
    return False


def _build_segment(repo: Repo, entries: Iterable[Entry]) -> Segment:
    from reflectgit.search import whoosh_writer

    name, blobs, lengths = os.urandom(6).hex(), [], []

    def counted() -> Iterator[Counter[str]]:
        for entry in entries:
            counts = terms.of_lesson(entry.lesson)
            blobs.append(entry.blob)
            lengths.append(terms.length(counts))
            yield counts

    folder = places.private(repo, "terms", name)
    whoosh_writer.build(folder, counted())
    for file in os.listdir(folder):  # Whoosh never syncs
        with open(os.path.join(folder, file), "r+b") as opened:
            os.fsync(opened.fileno())
    return Segment(name, _checksum(folder), _checksum(folder, quick=True), blobs, lengths)


def _checksum(folder: str, *, quick: bool = False) -> int:
    """Digest a segment's files. If `quick`, a large one's size and time stand for its bytes."""
    checksum = 0
    for name in sorted(os.listdir(folder)):
        with open(os.path.join(folder, name), "rb", buffering=0) as file:
            checksum = zlib.crc32(os.fsencode(name), checksum)
            info = os.fstat(file.fileno())
            if quick and info.st_size > _LARGE_BYTES:
                checksum = zlib.crc32(b"%d %d" % (info.st_size, info.st_mtime_ns), checksum)
                continue
            while chunk := file.read(1 << 17):
                checksum = zlib.crc32(chunk, checksum)
    return checksum
