"""HEAD's history with its diffs. Only commits that are new to the cache are read."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from reflectgit.base import dates
from reflectgit.base.layout import REFLECTIONS
from reflectgit.base.progress import Progress, quietly
from reflectgit.git import history, revisions
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit
from reflectgit.safety.credentials import without_credentials
from reflectgit.store import cache, places

_COMMITS_A_CALL = 400

Timeline = list[tuple[Commit, list[FileChange]]]


def read(repo: Repo, selection: Sequence[str], progress: Progress = quietly) -> Timeline:
    """Newest first. The oldest commits of a shallow clone have no diff that can be known."""
    ids = repo.run("rev-list", "--topo-order", *selection, "--").decode().split()
    cut_off = revisions.shallow_commits(repo)
    ids = [id_ for id_ in ids if id_ not in cut_off]

    def fetch(batch: list[str]) -> dict[str, Any]:
        listed = history.changes(repo, "--no-walk", *batch, "--", lines=False)
        return {
            commit.id: (
                tuple(commit._replace(message=without_credentials(commit.message))),
                list(map(tuple, changes)),
            )
            for commit, changes in listed
        }

    known = remembered(repo, "commits", progress("Reading history", ids), fetch, _COMMITS_A_CALL)
    return [
        (Commit._make(known[id_][0]), list(map(FileChange._make, known[id_][1]))) for id_ in ids
    ]


def remembered(
    repo: Repo,
    name: str,
    ids: Iterable[str],
    fetch: Callable[[list[str]], dict[str, Any]],
    at_once: int,
) -> dict[str, Any]:
    """What never changes about some commits. An interrupted run keeps what it had found."""
    file = places.private(repo, "index", name)
    known: dict[str, Any] = cache.load(file) or {}
    before, batch = len(known), list[str]()
    try:
        for id_ in ids:
            batch += [] if id_ in known else [id_]
            if len(batch) == at_once:
                known |= fetch(batch)
                batch = []
        known |= fetch(batch) if batch else {}
    finally:
        if len(known) > before:
            cache.save(file, known)
    return known


def first_report_time(repo: Repo) -> int | None:
    """When the first record or `Confidence:` line was committed, less the time it may be late."""
    asked = (
        ("--full-history", "HEAD", "--", REFLECTIONS),
        ("-i", "-E", r"--grep=^[[:space:]*-]*confidence[[:space:]]*:", "HEAD", "--"),
    )
    lines = [repo.ask("rev-list", "--timestamp", *args) for args in asked if repo.head]
    times = [int(stamp) for stamp in " ".join(lines).split()[::2]]
    return min(times) - 30 * dates.DAY if times else None
