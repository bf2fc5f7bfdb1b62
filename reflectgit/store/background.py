"""Work that a hook starts and does not wait for."""

import os
import sys

from reflectgit.git.repo import LOCATING_VARIABLES, Repo


def start(repo: Repo, *args: str) -> None:
    """Run one of our commands in a process that outlives the hook and its client."""
    import subprocess  # most hooks start nothing

    quiet = subprocess.DEVNULL
    subprocess.Popen(
        (sys.executable, "-E", "-P", "-m", "reflectgit", *args),
        cwd=repo.root,
        env={name: value for name, value in os.environ.items() if name not in LOCATING_VARIABLES},
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
    )
