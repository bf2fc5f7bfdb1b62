"""Disposable caches: quick to load, and ignored unless whole and written right here."""

import marshal
import mmap
import os
import sys
import zlib
from contextlib import suppress
from typing import Any

from reflectgit.store import files

# Raise this when anything cached would now be computed differently.
_VERSION = 6
_MARSHAL_FORMAT = 4
_HEADER_BYTES = 32
# A file this large is sealed, since its checksum would cost more than reading what is needed.
_SEALED_BYTES = 1 << 18
_SEALED_TIME = 1_000_000_000


def load(file: str) -> Any:
    """The saved value, or `None`."""
    return load_mapped(file)[0]


def load_mapped(file: str) -> tuple[Any, memoryview]:
    """The saved value, and a view that ends with its appendix, of which nothing is copied."""
    payload = _payload(file)
    return (None, memoryview(b"")) if payload is None else (marshal.loads(payload), payload)


def is_whole(file: str) -> bool:
    return _payload(file) is not None


def save(file: str, value: Any, appendix: bytes = b"") -> None:
    """Write a cache, unless the disk is full or read-only: the caller has the value either way."""
    with suppress(OSError):
        os.makedirs(os.path.dirname(file), exist_ok=True)
        payload = marshal.dumps(value, _MARSHAL_FORMAT) + appendix
        files.write_bytes(file, _owner(file) + _checksum(payload) + payload, durable=False)
        seal(file)


def seal(file: str) -> None:
    """Mark a large file as whole: sync it, and give it a time that any later write will change."""
    with suppress(OSError):
        if os.path.getsize(file) >= _SEALED_BYTES:
            with open(file, "r+b", buffering=0) as opened:
                os.fsync(opened.fileno())
                # By handle where possible, since another writer may have replaced the file.
                target = opened.fileno() if os.utime in os.supports_fd else file
                os.utime(target, (_SEALED_TIME, _SEALED_TIME))


def is_sealed(info: os.stat_result) -> bool:
    return info.st_mtime == _SEALED_TIME


def _payload(file: str) -> memoryview | None:
    with suppress(OSError, ValueError), open(file, "rb", buffering=0) as opened:
        mapped: bytes | mmap.mmap
        if sys.platform == "win32":  # where nobody could replace the file while it was mapped
            mapped = opened.read()
        else:
            mapped = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)  # refused if empty
        payload = memoryview(mapped)[_HEADER_BYTES:]
        sealed = is_sealed(os.fstat(opened.fileno()))
        header = _owner(file) + (b"" if sealed else _checksum(payload))
        if mapped[: len(header)] == header:
            return payload
    return None


def _owner(file: str) -> bytes:
    # The folder's inode tells our cache from one that came in an archive. Whoosh unpickles
    # the files that a cache vouches for, so a stranger's must never be believed.
    inode = os.stat(os.path.dirname(file)).st_ino & (1 << 64) - 1
    return b"rg%06x%016x" % (_VERSION, inode)


def _checksum(payload: bytes | memoryview) -> bytes:
    return b"%08x" % zlib.crc32(payload)
