"""HEAD's history with its diffs. Only commits that are new to the cache are read."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from reflectgit.base import dates
from reflectgit.base.json_text import Json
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


def read_timeline(repo: Repo, selection: Sequence[str], progress: Progress = quietly) -> Timeline:
    """Read commits, newest first, less a shallow clone's oldest, whose diffs cannot be known."""
    ids = repo.run("rev-list", "--topo-order", *selection, "--").decode().split()
    cut_off = revisions.shallow_commits(repo)
    ids = [id_ for id_ in ids if id_ not in cut_off]

    def fetch(batch: list[str]) -> Json:
        packed = {}
        for commit, changes in history.changes(repo, "--no-walk", *batch, "--"):
            safe = commit._replace(message=without_credentials(commit.message))
            packed[commit.id] = tuple(safe), list(map(tuple, changes))
        return packed

    known = remembered(repo, "diffs", progress("Reading history", ids), fetch, _COMMITS_A_CALL)
    rows = (known[id_] for id_ in ids)
    return [(Commit._make(commit), list(map(FileChange._make, files))) for commit, files in rows]


def remembered(
    repo: Repo, name: str, ids: Iterable[str], fetch: Callable[[list[str]], Json], at_once: int
) -> Json:
    """Cache what never changes about some commits. An interrupted run keeps what it fetched."""
    file = places.private(repo, "index", name)
    known: Json = cache.load(file) or {}
    before, missing = len(known), (id_ for id_ in ids if id_ not in known)
    try:
        while batch := list(islice(missing, at_once)):
            known |= fetch(batch)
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
