"""Tell that a file is unchanged without reading it."""

import os
import sys
import time

_SECOND = 1_000_000_000
_FINE_TICK = _SECOND // 20
_COARSE_TICK = 2 * _SECOND  # of a file system that keeps whole seconds
_IS_WINDOWS = sys.platform == "win32"  # where `st_ctime` is when the file was made


def stamp_of(info: os.stat_result, now: int) -> int:
    """Hash a file's times and size. It is 0 just after a write, when another might not change it."""
    changed = info.st_mtime_ns if _IS_WINDOWS else info.st_ctime_ns
    if now - changed > _COARSE_TICK or (now - changed > _FINE_TICK and changed % _SECOND):
        return hash((info.st_ctime_ns, info.st_mtime_ns, info.st_size))
    return 0


MISSING = -1  # the stamp of a path that is not there


def stamp_at(path: str) -> int:
    try:
        return stamp_of(os.lstat(path), time.time_ns())
    except OSError:
        return MISSING
