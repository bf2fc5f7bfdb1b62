"""Give up the outbox items about uncommitted work that no longer exists."""

import os
import time
from functools import cache

from reflectgit.base import dates
from reflectgit.git import holders, objects, revisions, worktree
from reflectgit.git.repo import Repo
from reflectgit.records import coverage, pending
from reflectgit.records.model import Reflection
from reflectgit.store import outbox
from reflectgit.store.outbox import is_here

_STASHED_DAYS = 30


def sweep(repo: Repo) -> None:
    has_stash = cache(lambda: bool(revisions.lookup(repo, holders.STASH)))

    def may_be_stashed(item: outbox.OutboxItem) -> bool:
        return time.time() - item.time < _STASHED_DAYS * dates.DAY and has_stash()

    for item in outbox.everything(repo, "note"):
        is_gone = is_here(repo, item) and not os.path.lexists(repo.path(item.target))
        if is_gone and not may_be_stashed(item):
            outbox.give_up(repo, item, "its file was removed")
    for item in outbox.by_place(repo, "edit")["elsewhere"]:  # a typed one is rescued instead
        may_go = is_here(repo, item) and not item.payload and not may_be_stashed(item)
        if may_go and not worktree.status(repo, f":(literal){item.target}"):
            outbox.give_up(repo, item, "the change was undone")
    own = [item for item in outbox.waiting(repo, "pending") if is_here(repo, item)]
    if not (waiting := pending.drop_repeats(repo, pending.queued(own))):
        return
    uncommitted = dict.fromkeys(worktree.status(repo), "")
    for item, record in waiting:
        is_gone = bool(record.files_changed) and not coverage.touches(record, uncommitted)
        if is_gone and not may_be_stashed(item) and not _reports_on_head(repo, record):
            outbox.give_up(repo, item, "the work that it describes is gone")


def _reports_on_head(repo: Repo, record: Reflection) -> bool:
    """Whether it has a self-report on work that was committed while no hook of ours ran."""
    if not record.report or not repo.head:
        return False
    committed = objects.files_in(repo, repo.head, *record.blobs)
    return any(blob.startswith(record.blobs.get(path, " ")) for path, blob in committed.items())
