"""Change git's index, on exact paths: `git add` obeys ignore rules and sparse checkouts."""

import os
import time
from collections.abc import Collection

from reflectgit.base.errors import GitError
from reflectgit.git.repo import Repo

_LOCK_WAITS = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8)


def stage(repo: Repo, paths: Collection[str]) -> None:
    _update(repo, paths, "--add", "--remove")


def unstage_new(repo: Repo, paths: Collection[str]) -> None:
    _update(repo, paths, "--force-remove")


def untracked(repo: Repo, folder: str) -> list[str]:
    """List a folder's untracked files, ignored ones too."""
    return repo.fields("ls-files", "-z", "--others", "--", folder)


def blobs(repo: Repo) -> dict[str, str]:
    """Every tracked path with its blob id."""
    entries = (line.partition("\t") for line in repo.fields("ls-files", "-z", "--stage"))
    return {path: about.split(" ")[1] for about, _, path in entries}


def _update(repo: Repo, paths: Collection[str], *options: str) -> None:
    if not paths:
        return
    listed = b"".join(os.fsencode(path) + b"\0" for path in paths)
    for wait in (*_LOCK_WAITS, None):
        try:
            repo.run("update-index", *options, "-z", "--stdin", stdin=listed)
            return
        except GitError as error:
            # An editor's background `git status` holds the lock for a moment.
            if wait is None or ".lock" not in error.message:
                raise
            time.sleep(wait)
