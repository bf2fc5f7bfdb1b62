"""Find and start other programs."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence


def find_program(name: str, first: Sequence[str] = ()) -> str | None:
    """Look in the folders `first`, then on PATH. On Windows, `which` would try a clone's own."""
    from shutil import which  # it brings three compressors, for which a prompt would wait

    endings = (".exe", ".cmd", ".bat") if sys.platform == "win32" else ("",)
    folders = filter(os.path.isabs, (*first, *os.get_exec_path()))
    files = (os.path.join(folder, name + ending) for folder in folders for ending in endings)
    return next(filter(which, files), None)


def start_detached(
    command: Sequence[str], cwd: str, env: Mapping[str, str]
) -> subprocess.Popen[bytes]:
    """Start a program that outlives us, with no window, no streams and no share in our Ctrl-C."""
    flags = 0
    if sys.platform == "win32":
        # A hidden console. With none at all, each git that it runs would open a window.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    quiet = subprocess.DEVNULL
    return subprocess.Popen(
        command,
        cwd=cwd,
        env=env,
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
        creationflags=flags,
    )
