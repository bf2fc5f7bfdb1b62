"""The rules in force in a work tree, from a small cache of their own.

A tool call waits for this, so it needs no index and no lock.
"""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypedDict

from reflectgit.base.layout import LESSONS
from reflectgit.git.repo import Repo
from reflectgit.guardrails.rule_book import RuleBook
from reflectgit.store import mapped_cache as cache
from reflectgit.store import places
from reflectgit.store.stamps import stamp_at, stamp_of

if TYPE_CHECKING:

    class _Saved(TypedDict):
        folders: tuple[str, str]
        head: str
        lessons_tree: str
        swept: float  # when
        seconds_good: float
        stamps: dict[str, int]
        sum_of_all: int  # of the stamps of every file in those folders, or 0
        packed: Any
        clues: Any


def load(repo: Repo, *, afresh: bool = False, sweep: bool = True) -> RuleBook:
    """Load HEAD's rules, the work tree's and this user's. `afresh` looks at every lesson's file.

    So does a `sweep` of a large store, if the last one is too long ago.
    """
    file = places.local(repo, "tmp", "rule-book")
    saved: _Saved | None = None if afresh else cache.load(file)
    now, sum_of_all = time.time(), 0
    if saved and _is_current(repo, saved):
        is_due = sweep and not 0 <= now - saved["swept"] < saved["seconds_good"]
        sum_of_all = _sum_of_stamps(saved["stamps"]) if is_due else 0
        is_unedited = not is_due or (sum_of_all != 0 and sum_of_all == saved["sum_of_all"])
        has_moved = saved["head"] != repo.head  # most commits leave the lessons alone
        if is_unedited and (not has_moved or saved["lessons_tree"] == _lessons_tree(repo)):
            if is_due or has_moved:
                swept = now if is_due else saved["swept"]
                cache.save(file, {**saved, "head": repo.head, "swept": swept})
            return RuleBook(saved["packed"], saved["clues"])
    from reflectgit.guardrails.gathering import book_of, in_work_tree

    gathered = in_work_tree(repo)
    book = book_of(gathered.guards)
    saved = {
        "folders": _folders(repo),
        "head": repo.head,
        "lessons_tree": _lessons_tree(repo),
        "swept": now,
        "seconds_good": gathered.seconds_good,
        "stamps": gathered.stamps,
        "sum_of_all": sum_of_all,
        "packed": book.packed,
        "clues": book.clues,
    }
    cache.save(file, saved)
    return book


def _is_current(repo: Repo, saved: "_Saved") -> bool:
    if saved["folders"] != _folders(repo):
        return False
    return all(stamp and stamp == stamp_at(path) for path, stamp in saved["stamps"].items())


def _sum_of_stamps(paths: Iterable[str]) -> int:
    """Add up the stamps of what is in these folders, or give 0 if a change might not show."""
    stamps, now = [], time.time_ns()
    for path in paths:
        with suppress(OSError), os.scandir(path) as entries:  # some are files, or missing
            stamps += [stamp_of(entry.stat(follow_symlinks=False), now) for entry in entries]
    return sum(stamps) if all(stamps) else 0


def _lessons_tree(repo: Repo) -> str:
    return repo.ask("rev-parse", "-q", "--verify", f"{repo.head}:{LESSONS}") if repo.head else ""


def _folders(repo: Repo) -> tuple[str, str]:
    return repo.root, places.user_store()
