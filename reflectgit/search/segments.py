"""The index on disk: immutable segments keyed by blob id, and a list of them in the cache.

Readers take no lock. A writer adds a segment and then replaces the list, so a kill at any
moment leaves the old index or the new one.
"""

import os
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from reflectgit.git.repo import Repo
from reflectgit.lesson.entry import Entry
from reflectgit.search import terms
from reflectgit.search.whoosh_reader import SegmentReader
from reflectgit.store import cache, places

_LARGE_BYTES = 1 << 18


class Segment(NamedTuple):
    name: str
    checksum: int
    stamp: int  # a checksum that is quick to work out, for every search
    blobs: list[str]  # by document number
    lengths: list[int]


class Segments:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._folder = places.private(repo, "terms")
        self.lock = places.private(repo, "locks", "index")

    def listed(self) -> list[Segment]:
        return [Segment(*segment) for segment in cache.load(self._repo, "segments") or ()]

    def is_whole(self, segment: Segment) -> bool:
        """Check the checksum: Whoosh reads a zeroed page without complaint."""
        try:
            return _checksum(os.path.join(self._folder, segment.name)) == segment.checksum
        except OSError:
            return False

    def are_damaged(self) -> bool:
        return not all(map(self.is_whole, self.listed()))

    def open(self, name: str, stamp: int) -> SegmentReader | None:
        """Open a segment, or return `None` if it is damaged or was merged away a moment ago."""
        folder = os.path.join(self._folder, name)
        with suppress(OSError):
            if _checksum(folder, quick=True) == stamp:
                (file,) = (each for each in os.listdir(folder) if each.endswith(".seg"))
                return SegmentReader(os.path.join(folder, file))
        return None

    def build(self, entries: Iterable[Entry]) -> Segment:
        from reflectgit.search import whoosh_writer

        name, blobs, lengths = os.urandom(6).hex(), [], []

        def counted() -> Iterator[Counter[str]]:
            for entry in entries:
                counts = terms.of_lesson(entry.lesson)
                blobs.append(entry.blob)
                lengths.append(terms.length(counts))
                yield counts

        folder = os.path.join(self._folder, name)
        whoosh_writer.build(folder, counted())
        for file in os.listdir(folder):  # Whoosh never syncs
            with open(os.path.join(folder, file), "r+b") as opened:
                os.fsync(opened.fileno())
        return Segment(name, _checksum(folder), _checksum(folder, quick=True), blobs, lengths)

    def publish(self, segments: list[Segment]) -> None:
        """Make these the whole index. The caller holds the lock."""
        from shutil import rmtree

        cache.save(self._repo, "segments", [tuple(segment) for segment in segments])
        for name in set(os.listdir(self._folder)) - {segment.name for segment in segments}:
            rmtree(os.path.join(self._folder, name), ignore_errors=True)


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
