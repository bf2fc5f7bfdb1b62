"""A lock between processes that the system releases when its holder dies."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

_POLL_SECONDS = 0.02
_HELD = OSError if sys.platform == "win32" else (BlockingIOError, PermissionError)


@contextmanager
def locked(file: str, wait: float) -> Iterator[None]:
    """Hold the lock, or raise `TimeoutError` after `wait` seconds."""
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
