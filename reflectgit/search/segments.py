"""The index on disk: immutable parts keyed by blob id, and a manifest that vouches for them.

Readers take no lock. A writer adds a part and then replaces the manifest, so a kill at any moment
leaves the old index or the new one.
"""

import os
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reflectgit.git.repo import Repo
from reflectgit.search import terms
from reflectgit.search.whoosh_reader import Segment
from reflectgit.store import cache, places


class Part(NamedTuple):
    name: str
    checksum: int
    blobs: list[str]  # by document number
    lengths: list[int]


class Parts:
    def __init__(self, repo: Repo) -> None:
        self._folder = places.private(repo, "index", "terms")
        self._manifest = places.private(repo, "index", "manifest")
        self.lock = places.private(repo, "locks", "index")

    def listed(self) -> list[Part]:
        return [Part(*part) for part in cache.load(self._manifest) or ()]

    def is_whole(self, part: Part) -> bool:
        """Whoosh never syncs, and reads a zeroed page without complaint."""
        try:
            return _checksum(os.path.join(self._folder, part.name)) == part.checksum
        except OSError:
            return False

    def are_damaged(self) -> bool:
        caches = (self._manifest, os.path.join(os.path.dirname(self._manifest), "catalog"))
        unreadable = any(os.path.exists(file) and cache.load(file) is None for file in caches)
        return unreadable or not all(map(self.is_whole, self.listed()))

    def open(self, part: Part) -> Segment | None:
        """Nothing if it is damaged, or was merged away a moment ago."""
        if not self.is_whole(part):
            return None
        folder = os.path.join(self._folder, part.name)
        try:
            names = [name for name in os.listdir(folder) if name.endswith(".seg")]
            return Segment(os.path.join(folder, names[0])) if names else None
        except OSError:
            return None

    def build(self, documents: Iterable[tuple[str, Counter[str]]]) -> Part:
        from reflectgit.search import whoosh_writer

        name, blobs, lengths = os.urandom(6).hex(), [], []

        def counted() -> Iterator[Counter[str]]:
            for blob, counts in documents:
                blobs.append(blob)
                lengths.append(terms.length(counts))
                yield counts

        folder = os.path.join(self._folder, name)
        whoosh_writer.build(folder, counted())
        return Part(name, _checksum(folder), blobs, lengths)

    def publish(self, parts: list[Part]) -> None:
        """Make these the whole index. The caller holds the lock."""
        from shutil import rmtree

        cache.save(self._manifest, [tuple(part) for part in parts])
        for name in set(os.listdir(self._folder)) - {part.name for part in parts}:
            rmtree(os.path.join(self._folder, name), ignore_errors=True)


def _checksum(folder: str) -> int:
    checksum = 0
    for name in sorted(os.listdir(folder)):
        with open(os.path.join(folder, name), "rb", buffering=0) as file:
            checksum = zlib.crc32(os.fsencode(name), checksum)
            while chunk := file.read(1 << 17):
                checksum = zlib.crc32(chunk, checksum)
    return checksum
