"""Work that a hook starts and does not wait for."""

import os
import subprocess
import sys
from contextlib import suppress

from reflectgit.git.repo import LOCATING_VARIABLES, Repo
from reflectgit.store import places
from reflectgit.store.locks import locked


def start(repo: Repo, *args: str) -> None:
    """Run one of our commands in a process that outlives the hook and its client."""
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


def build_index(repo: Repo) -> None:
    """Leave at once if another process is at it."""
    from reflectgit.lesson.library import Library
    from reflectgit.search import semantic
    from reflectgit.search.index import Index

    with suppress(TimeoutError), locked(places.private(repo, "locks", "background"), 0):
        served = Library.of_work_tree(repo).served
        Index(repo, served).close()
        if model := semantic.model(repo, for_hook=True):
            model.learn(model.missing(served), iter)
