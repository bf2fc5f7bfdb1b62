"""List a folder's lessons by blob id, reading only the files that changed since last time."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from stat import S_ISDIR, S_ISLNK, S_ISREG

from reflectgit.base.ids import blob_id
from reflectgit.base.progress import Progress, quietly
from reflectgit.lesson.parse_cache import ParseCache
from reflectgit.store import cache, files
from reflectgit.store.stamps import stamp_of

MARKDOWN = (".md", ".markdown", ".MD", ".Md")

Complain = Callable[[str, str], None]


def scan(
    folder: str,
    stamps_file: str,
    parsed: ParseCache,
    hash_name: str,
    complain: Complain,
    progress: Progress = quietly,
) -> dict[str, str]:
    """Each lesson's path below `folder`, with its blob id, which `parsed` now holds."""
    paths: list[str] = []
    stamps: list[int] = []
    _walk(folder, "", time.time_ns(), paths, stamps, complain)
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


def _walk(
    folder: str, prefix: str, now: int, paths: list[str], stamps: list[int], complain: Complain
) -> None:
    folders = []
    try:
        for name, info in _listing(folder):
            if name[0] == ".":
                continue
            if S_ISREG(info.st_mode):
                if name.endswith(MARKDOWN):
                    paths.append(prefix + name)
                    stamps.append(stamp_of(info, now))
            elif S_ISLNK(info.st_mode):
                complain(prefix + name, "is a symbolic link, which is not followed")
            elif S_ISDIR(info.st_mode) and prefix.count("/") < 64:
                folders.append(name)
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        complain(prefix, f"cannot be read: {error.strerror}")
    for name in folders:
        _walk(f"{folder}/{name}", f"{prefix}{name}/", now, paths, stamps, complain)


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
