"""Read, write and lock files. Every write is atomic, and `write_text` refuses a credential."""

import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple, TypeVar

from reflectgit.base import Json, MalformedError, MalformedFileError, limits
from reflectgit.base.json_text import json_or_none, json_text, mapping, record_or_blank

TEMPORARY = ".reflect-tmp-"

_BUSY_WAITS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4) if sys.platform == "win32" else ()

_Record = TypeVar("_Record", bound=NamedTuple)

_SECOND = 1_000_000_000
_FINE_TICK = _SECOND // 20
_COARSE_TICK = 2 * _SECOND  # of a file system that keeps whole seconds

MISSING = -1  # the stamp of a path that is not there

_POLL_SECONDS = 0.02
_HELD = OSError if sys.platform == "win32" else (BlockingIOError, PermissionError)


def write_text(file: str, text: str, scratch: str = "", like: bytes = b"") -> None:
    """Write UTF-8, or the encoding and line ends of the bytes that it is to be `like`."""
    from reflectgit.base.encoding import saved_like
    from reflectgit.safety.policy import refuse_credentials

    refuse_credentials(text, os.path.basename(file))
    data = saved_like(like, text) if like else text.encode("utf-8", "replace")
    write_bytes(file, data, scratch=scratch)


def write_json(file: str, data: object) -> None:
    write_text(file, json_text(data))


def write_bytes(
    file: str, data: bytes, *, scratch: str = "", executable: bool = False, durable: bool = True
) -> None:
    """Replace a file whole, unscanned: for caches of scanned text, and other tools' files."""
    folder = os.path.dirname(file)
    os.makedirs(folder, exist_ok=True)
    if scratch:
        # It may be read-only or on another file system; the file's own folder is next.
        with suppress(OSError):
            os.makedirs(scratch, exist_ok=True)
            _replace(file, data, scratch, executable, durable)
            return
    try:
        _replace(file, data, folder, executable, durable)
    except OSError as error:
        raise OSError(error.errno, error.strerror, file) from None


def remove(file: str) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        _when_free(os.unlink, file)


def remove_tree(folder: str) -> None:
    """Delete a folder, if it is there, with git's read-only objects too."""
    from shutil import rmtree

    if sys.platform == "win32" and not os.path.islink(folder):
        for parent, _, names in os.walk(folder):
            for name in names:
                remove(os.path.join(parent, name))
    with suppress(FileNotFoundError):
        rmtree(folder)


def read_bytes(file: str, limit: int = limits.FILE_BYTES) -> bytes | None:
    """Read at most `limit + 1` bytes, enough to see an excess; `None` if the file is missing."""
    try:
        with open(file, "rb") as opened:
            size = os.fstat(opened.fileno()).st_size
            return opened.read(limit + 1 if size > limit or not size else -1)
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_text(file: str, limit: int = limits.FILE_BYTES) -> str | None:
    data = read_bytes(file, limit)
    return None if data is None else decode(data, limit)


def text_if_readable(file: str, limit: int = limits.FILE_BYTES) -> str:
    """Read somebody else's file. It is empty if it is missing, too large or not text."""
    try:
        return (read_text(file, limit) or "") if os.path.isfile(file) else ""
    except (OSError, MalformedError):
        return ""


def read_state(file: str) -> Json:
    """Read a JSON object of our own. One that is missing or damaged reads as empty."""
    with suppress(OSError):
        if saved := read_bytes(file, 1 << 26):
            return mapping(json_or_none(saved))
    return {}


def read_record(file: str, blank: _Record) -> _Record:
    """Fill `blank` from a file of our own. One that is missing or damaged gives `blank`."""
    return record_or_blank(read_state(file), blank)


def modified(file: str) -> float:
    """Say when a file last changed; 0 if it is missing."""
    try:
        return os.stat(file).st_mtime
    except FileNotFoundError:
        return 0.0


def names_in(folder: str) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return []


def decode(data: bytes, limit: int = limits.FILE_BYTES) -> str:
    """Read text however an editor saved it, with plain newlines."""
    from reflectgit.base.encoding import decoded

    if len(data) > limit:
        raise MalformedFileError(f"is larger than the limit of {limit // 1024:,} KiB", "Shorten it")
    text = decoded(data).text
    if "\0" in text:
        raise MalformedFileError("is not text", "Save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def stamp_of(info: os.stat_result, now: int) -> int:
    """Hash a file's times and size. It is 0 just after a write, when another might not change it."""
    # On Windows `st_ctime` is when the file was made.
    changed = info.st_mtime_ns if sys.platform == "win32" else info.st_ctime_ns
    if now - changed > _COARSE_TICK or (now - changed > _FINE_TICK and changed % _SECOND):
        return hash((info.st_ctime_ns, info.st_mtime_ns, info.st_size))
    return 0


def stamp_at(path: str) -> int:
    try:
        return stamp_of(os.lstat(path), time.time_ns())
    except OSError:
        return MISSING


@contextmanager
def locked(file: str, wait: float) -> Iterator[None]:
    """Hold a lock, which the system frees if we die. Raises `TimeoutError` after `wait` seconds."""
    os.makedirs(os.path.dirname(file), exist_ok=True)
    handle = os.open(file, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        deadline = time.monotonic() + wait
        while not _take(handle):
            if time.monotonic() >= deadline:
                raise TimeoutError(f"another process holds {file}")
            time.sleep(_POLL_SECONDS)
        yield
    finally:
        os.close(handle)


def _replace(file: str, data: bytes, scratch: str, executable: bool, durable: bool) -> None:
    temporary = os.path.join(scratch, f"{TEMPORARY}{os.urandom(6).hex()}")
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    try:
        with open(os.open(temporary, flags, 0o777 if executable else 0o666), "wb") as opened:
            opened.write(data)
            opened.flush()
            if durable:
                os.fsync(opened.fileno())
        with suppress(FileNotFoundError):
            kept = stat.S_IMODE(os.stat(file).st_mode)
            os.chmod(temporary, kept | 0o111 if executable else kept)
        _when_free(os.replace, temporary, file)
    finally:
        remove(temporary)


def _when_free(change: Callable[..., None], *paths: str) -> None:
    """Replace or delete the last of `paths`. Windows refuses if it is read-only, and for as long
    as a reader, an editor or a virus scanner has it open."""
    for wait in _BUSY_WAITS:
        with suppress(PermissionError):
            return change(*paths)
        with suppress(OSError):
            os.chmod(paths[-1], stat.S_IWRITE)
        time.sleep(wait)
    return change(*paths)


def _take(handle: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(handle, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except _HELD:
        return False
    return True
