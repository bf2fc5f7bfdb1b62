"""Work that a hook starts and does not wait for."""

import os
import sys

from reflectgit.git.repo import LOCATING_VARIABLES, Repo


def start(repo: Repo, *args: str) -> None:
    """Run one of our commands in a process that outlives the hook and its client."""
    from reflectgit.base.programs import start_detached  # most hooks start nothing

    env = {name: value for name, value in os.environ.items() if name not in LOCATING_VARIABLES}
    start_detached((sys.executable, "-E", "-P", "-m", "reflectgit", *args), repo.root, env)
