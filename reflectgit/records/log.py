"""Records beside the commits that they describe."""

from collections.abc import Iterable
from typing import NamedTuple

from reflectgit.git import history, revisions
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit
from reflectgit.records import coverage as records
from reflectgit.records import pending as reflections
from reflectgit.records import record_files
from reflectgit.records.model import Reflection
from reflectgit.risks.change import blobs_of
from reflectgit.store import outbox


class Filed(NamedTuple):
    path: str
    record: Reflection
    waiting: bool = False  # still in the outbox


class Logged(NamedTuple):
    commit: Commit
    changes: list[FileChange]
    records: list[Filed]


class Log(NamedTuple):
    commits: list[Logged]
    pending: list[Filed]  # about work that is in none of those commits


def read_log(repo: Repo, revision_range: str = "", limit: int | None = None) -> Log:
    tip = revision_range or repo.head
    selection = revisions.selection(repo, tip) if tip else ()
    count = (f"--max-count={limit}",) if limit is not None else ()
    listed = history.changes(repo, *count, *selection, "--", lines=False) if selection else ()
    items = outbox.waiting(repo, "record", "pending") if not revision_range else []
    waiting = [Filed(item.file, record, True) for item, record in reflections.queued(items)]
    return match_records(repo, listed, waiting)


def match_records(
    repo: Repo, listed: Iterable[tuple[Commit, list[FileChange]]], waiting: Iterable[Filed] = ()
) -> Log:
    """Give each record to its commit, newest first.

    A record has no commit id. It is about the commit that added it, unless it came late and its
    blobs fit an earlier one better.
    """
    commits = [Logged(commit, changes, []) for commit, changes in listed]
    blobs = [blobs_of(logged.changes) for logged in commits]
    places: dict[tuple[str, str], list[int]] = {}
    for place, pairs in enumerate(blobs):
        for pair in pairs.items():
            places.setdefault(pair, []).append(place)

    def best_fit(record: Reflection, since: int) -> int | None:
        near = {at for pair in record.blobs.items() for at in places.get(pair, ()) if at >= since}
        return max(near, key=lambda at: (records.shared(record, blobs[at]), -at), default=None)

    added = record_files.added_by(repo, (c for logged in commits for c in logged.changes))
    for place, logged in reversed(list(enumerate(commits))):
        for change in logged.changes:
            if change.status == "A" and (record := added.get(change.path)):
                source = record.provenance.get("source")
                on_time = source == "pre-commit" and records.touches(record, blobs[place])
                # A record of uncommitted work may be committed ahead of that work.
                since = 0 if source in ("stop-hook", "assess") else place
                fit = None if on_time else best_fit(record, since)
                commits[place if fit is None else fit].records.append(Filed(change.path, record))
    pending: list[Filed] = []
    for filed in waiting:
        fit = best_fit(filed.record, 0) if "/record-" in filed.path.replace("\\", "/") else None
        (pending if fit is None else commits[fit].records).append(filed)
    return Log(commits, pending)
