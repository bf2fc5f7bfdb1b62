"""The guardrails that fired in this clone, including on commits that were then given up."""

from collections.abc import Iterable
from contextlib import suppress

from reflectgit.git.repo import Repo
from reflectgit.store import files, places


def record(repo: Repo, ids: Iterable[str], change: str, surface: str) -> None:
    lines = "".join(f"{change} {surface} {id_}\n" for id_ in ids)
    with suppress(OSError):
        files.append(places.private(repo, "firings"), lines)


def load(repo: Repo) -> set[tuple[str, str, str]]:
    """Read each violation as the change's digest, its surface and the lesson's id."""
    data = files.read_bytes(places.private(repo, "firings"), 1 << 26) or b""
    rows = (line.split(" ", 2) for line in data.decode("utf-8", "replace").splitlines())
    return {(row[0], row[1], row[2]) for row in rows if len(row) == 3}
