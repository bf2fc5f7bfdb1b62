"""Records beside the commits that they describe."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reflectgit.git import FileChange, Repo, history, revisions
from reflectgit.git.revisions import Commit
from reflectgit.records import record_files
from reflectgit.records.model import Record
from reflectgit.records.pending import queued
from reflectgit.risks.model import blobs_of
from reflectgit.store import outbox
from reflectgit.store.outbox import OutboxItem


class Filed(NamedTuple):
    path: str
    record: Record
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
    return match_records(repo, listed, items)


def match_records(
    repo: Repo, listed: Iterable[tuple[Commit, list[FileChange]]], items: Sequence[OutboxItem] = ()
) -> Log:
    """Give each record to its commit, newest first.

    A record has no commit id. It is about the commit that added it, unless it came late and its
    blobs fit an earlier one better.
    """
    commits = [Logged(commit, changes, []) for commit, changes in listed]
    blobs = [blobs_of(logged.changes) for logged in commits]
    commits_with = defaultdict(list)
    for index, pairs in enumerate(blobs):
        for pair in pairs.items():
            commits_with[pair].append(index)

    def best_fit(record: Record, since: int) -> int | None:
        near = {at for pair in record.blobs.items() for at in commits_with[pair] if at >= since}
        return max(near, key=lambda at: (record.shared(blobs[at]), -at), default=None)

    added = record_files.added_by(repo, (c for logged in commits for c in logged.changes))
    for index, logged in reversed(list(enumerate(commits))):
        for change in logged.changes:
            if change.status == "A" and (record := added.get(change.path)):
                on_time = record.source == "pre-commit" and record.touches(blobs[index])
                # A record of uncommitted work may be committed ahead of that work.
                since = 0 if record.source in ("stop-hook", "assess") else index
                fit = None if on_time else best_fit(record, since)
                commits[index if fit is None else fit].records.append(Filed(change.path, record))
    pending: list[Filed] = []
    for item, record in queued(items):
        filed = Filed(item.target or item.name, record, waiting=True)
        fit = best_fit(record, 0) if record_files.is_record(filed.path) else None
        (pending if fit is None else commits[fit].records).append(filed)
    return Log(commits, pending)
