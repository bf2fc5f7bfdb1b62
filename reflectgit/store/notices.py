"""Lines for the user, kept until a command or a git hook can print them.

What causes one may happen in an agent's hook, where nobody would read it.
"""

from contextlib import suppress

from reflectgit.git.repo import Repo
from reflectgit.store import files, places


def post(repo: Repo, line: str) -> None:
    files.append(places.private(repo, "notices"), f"{line}\n")


def take(repo: Repo) -> list[str]:
    """Return the lines that were not printed yet, and forget them."""
    file = places.private(repo, "notices")
    with suppress(OSError):
        if data := files.read_bytes(file):
            files.remove(file)
            return data.decode("utf-8", "replace").splitlines()
    return []
