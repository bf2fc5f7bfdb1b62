"""Disposable caches: quick to load, and ignored unless whole and written right here."""

import marshal
import mmap
import os
import zlib
from contextlib import suppress
from typing import Any

from reflectgit.store import files

# Raise this when anything cached would now be computed differently.
_VERSION = 5
_MARSHAL_FORMAT = 4
_HEADER_BYTES = 32


def load(file: str) -> Any:
    """The saved value, or `None`."""
    return load_mapped(file)[0]


def load_mapped(file: str) -> tuple[Any, memoryview]:
    """The saved value, and a view that ends with its appendix, of which nothing is copied."""
    with suppress(OSError, ValueError), open(file, "rb", buffering=0) as opened:
        mapped = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)  # refused if it is empty
        payload = memoryview(mapped)[_HEADER_BYTES:]
        if mapped[:_HEADER_BYTES] == _header(file, payload):
            return marshal.loads(payload), payload
    return None, memoryview(b"")


def save(file: str, value: Any, appendix: bytes = b"") -> None:
    """Write a cache, unless the disk is full or read-only: the caller has the value either way."""
    with suppress(OSError):
        os.makedirs(os.path.dirname(file), exist_ok=True)
        payload = marshal.dumps(value, _MARSHAL_FORMAT) + appendix
        files.write_bytes(file, _header(file, payload) + payload, durable=False)


def _header(file: str, payload: bytes | memoryview) -> bytes:
    # The folder's inode tells our cache from one that came in an archive. Whoosh unpickles
    # the files that a cache vouches for, so a stranger's must never be believed.
    inode = os.stat(os.path.dirname(file)).st_ino & (1 << 64) - 1
    return b"rg%06x%016x%08x" % (_VERSION, inode, zlib.crc32(payload))
