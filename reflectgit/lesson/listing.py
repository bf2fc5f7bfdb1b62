"""List a folder's lessons by blob id, reading only the files that changed since last time."""

import os
import sys
import time
import zlib
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from stat import S_ISDIR, S_ISLNK, S_ISREG

from reflectgit.base.ids import blob_id
from reflectgit.base.progress import Progress, quietly
from reflectgit.lesson.parse_cache import ParseCache
from reflectgit.store import files
from reflectgit.store import mapped_cache as cache
from reflectgit.store.stamps import stamp_at, stamp_of

MARKDOWN = (".md", ".markdown", ".MD", ".Md")
LINK_FAULT = "is a symbolic link, which is not followed"
# In a folder with more lessons than this, looking at each file is most of a hook's time.
MANY_LESSONS = 3_000

Complain = Callable[[str, str], None]


def lessons_among(blobs: dict[str, str]) -> dict[str, str]:
    """Keep, of the paths that git lists, those that a sweep would take for lessons."""
    return {p: blob for p, blob in blobs.items() if p.endswith(MARKDOWN) and "/." not in p}


class Listing:
    """A folder's files and their stamps, from one sweep, which is made on first use."""

    def __init__(self, folder: str, stamps_file: str) -> None:
        self.folder, self.stamps_file = folder, stamps_file
        self._sweep_file = f"{stamps_file}.sweep"
        self._last_stamps = b""

    @cached_property
    def swept(self) -> "_Sweep":
        return _Sweep(self.folder)

    @property
    def is_swept(self) -> bool:
        return "swept" in vars(self)

    @cached_property
    def fingerprint(self) -> str:
        """Digest the files' names and stamps. It is empty if they might not show a change."""
        swept = self.swept
        if swept.complaints or not all(swept.stamps):
            with suppress(OSError):
                files.remove(self._sweep_file)
            return ""
        names = zlib.crc32(os.fsencode("\0".join(swept.paths)))
        fingerprint = f"{names} {hash(tuple(swept.stamps))}"
        if len(swept.paths) > MANY_LESSONS:
            sweep = fingerprint, swept.folders, array("q", swept.stamps).tobytes()
            if cache.load(self._sweep_file) != sweep:
                cache.save(self._sweep_file, sweep)
        return fingerprint

    def last_fingerprint(self) -> str:
        """Give a large folder's last fingerprint, if no file came, went or was replaced since."""
        fingerprint, folders, self._last_stamps = cache.load(self._sweep_file) or ("", {}, b"")
        is_same = all(stamp and stamp == stamp_at(folder) for folder, stamp in folders.items())
        return fingerprint if is_same and self.folder in folders else ""

    def is_as_last_swept(self, file: str) -> bool:
        """Whether one file of the folder is as it was at the time of `last_fingerprint`."""
        return array("q", [stamp_at(file)]).tobytes() in self._last_stamps


class _Sweep:
    def __init__(self, folder: str) -> None:
        self.paths: list[str] = []
        self.stamps: list[int] = []
        self.folders: dict[str, int] = {}  # each with its stamp
        self.complaints: list[tuple[str, str]] = []
        self._walk(folder, "", time.time_ns())

    def _walk(self, folder: str, prefix: str, now: int) -> None:
        self.folders[folder] = stamp_at(folder)
        paths, stamps, inner = self.paths, self.stamps, []
        try:
            for name, info in _listing(folder):
                if name[0] == ".":
                    continue
                if S_ISREG(info.st_mode):
                    if name.endswith(MARKDOWN):
                        paths.append(prefix + name)
                        stamps.append(stamp_of(info, now))
                elif S_ISLNK(info.st_mode):
                    self.complaints.append((prefix + name, LINK_FAULT))
                elif S_ISDIR(info.st_mode) and prefix.count("/") < 64:
                    inner.append(name)
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError as error:
            self.complaints.append((prefix, f"cannot be read: {error.strerror}"))
        for name in inner:
            self._walk(f"{folder}/{name}", f"{prefix}{name}/", now)


def scan(
    listing: Listing,
    parsed: ParseCache,
    hash_name: str,
    complain: Complain,
    progress: Progress = quietly,
) -> dict[str, str]:
    """Each lesson's path below the folder, with its blob id, which `parsed` now holds."""
    folder, stamps_file = listing.folder, listing.stamps_file
    paths, stamps = listing.swept.paths, listing.swept.stamps
    for complaint in listing.swept.complaints:
        complain(*complaint)
    if not paths:
        return {}
    old_paths, old_stamps, old_blobs = cache.load(stamps_file) or ([], [], [])
    is_known = parsed.summaries.__contains__
    if (paths, stamps) == (old_paths, old_stamps) and all(stamps) and all(map(is_known, old_blobs)):
        return dict(zip(paths, old_blobs, strict=True))

    parsed.expect(len(paths))
    before = dict(zip(zip(old_paths, old_stamps, strict=True), old_blobs, strict=True))
    blobs = {
        path: before.get((path, stamp), "") if stamp else ""
        for path, stamp in zip(paths, stamps, strict=True)
    }
    unknown = [path for path, blob in blobs.items() if not is_known(blob)]
    for path in progress("Reading lessons", unknown):
        blobs[path] = _read(folder, path, parsed, hash_name, complain)
    readable = {path: blob for path, blob in blobs.items() if blob}
    kept = [stamp for path, stamp in zip(paths, stamps, strict=True) if path in readable]
    cache.save(stamps_file, (list(readable), kept, list(readable.values())))
    return readable


def _read(folder: str, path: str, parsed: ParseCache, hash_name: str, complain: Complain) -> str:
    try:
        data = files.read_bytes(f"{folder}/{path}")
    except OSError as error:
        complain(path, f"cannot be read: {error.strerror}")
        return ""
    if data is None:
        return ""
    blob = blob_id(data, hash_name)
    parsed.add(blob, data)
    return blob


def _listing(folder: str) -> Iterator[tuple[str, os.stat_result]]:
    """List a folder in each system's quickest way: it is the largest cost of a large recall."""
    if sys.platform == "win32":
        with os.scandir(folder) as entries:
            yield from ((entry.name, entry.stat(follow_symlinks=False)) for entry in entries)
        return
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for name in os.listdir(handle):
            try:
                yield name, os.lstat(name, dir_fd=handle)
            except FileNotFoundError:
                continue
    finally:
        os.close(handle)
