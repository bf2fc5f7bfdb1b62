"""The index on disk: immutable segments keyed by blob id, and a manifest of their checksums.

Readers take no lock. A writer adds a segment and then replaces the manifest, so a kill at any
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


class Segment(NamedTuple):
    name: str
    checksum: int
    blobs: list[str]  # by document number
    lengths: list[int]


class Segments:
    def __init__(self, repo: Repo) -> None:
        self._folder = places.private(repo, "index", "terms")
        self.manifest = places.private(repo, "index", "manifest")
        self.lock = places.private(repo, "locks", "index")

    def listed(self) -> list[Segment]:
        return [Segment(*segment) for segment in cache.load(self.manifest) or ()]

    def is_whole(self, segment: Segment) -> bool:
        """Check the checksum: Whoosh never syncs, and reads a zeroed page without complaint."""
        try:
            return _checksum(os.path.join(self._folder, segment.name)) == segment.checksum
        except OSError:
            return False

    def are_damaged(self) -> bool:
        caches = (self.manifest, os.path.join(os.path.dirname(self.manifest), "catalog"))
        unreadable = any(os.path.exists(file) and not cache.is_whole(file) for file in caches)
        return unreadable or not all(map(self.is_whole, self.listed()))

    def open(self, name: str, checksum: int) -> SegmentReader | None:
        """Open a segment, or return `None` if it is damaged or was merged away a moment ago."""
        folder = os.path.join(self._folder, name)
        with suppress(OSError):
            for file in (
                f"{folder}/{each}" for each in os.listdir(folder) if each.endswith(".seg")
            ):
                if not cache.is_sealed(os.stat(file)):
                    if _checksum(folder) != checksum:
                        return None
                    cache.seal(file)
                return SegmentReader(file)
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
        return Segment(name, _checksum(folder), blobs, lengths)

    def publish(self, segments: list[Segment]) -> None:
        """Make these the whole index. The caller holds the lock."""
        from shutil import rmtree

        cache.save(self.manifest, [tuple(segment) for segment in segments])
        for name in set(os.listdir(self._folder)) - {segment.name for segment in segments}:
            rmtree(os.path.join(self._folder, name), ignore_errors=True)


def _checksum(folder: str) -> int:
    checksum = 0
    for name in sorted(os.listdir(folder)):
        with open(os.path.join(folder, name), "rb", buffering=0) as file:
            checksum = zlib.crc32(os.fsencode(name), checksum)
            while chunk := file.read(1 << 17):
                checksum = zlib.crc32(chunk, checksum)
    return checksum
