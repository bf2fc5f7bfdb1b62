"""The rules in force in a work tree, from a small cache of their own.

A tool call waits for this, so it needs no index and no lock.
"""

import time
from typing import Any, NamedTuple

from reflectgit.base.layout import LESSONS
from reflectgit.git.repo import Repo
from reflectgit.guardrails.rule_book import RuleBook
from reflectgit.store import cache, places
from reflectgit.store.stamps import stamp_at


class _Saved(NamedTuple):
    folders: tuple[str, str]
    head: str
    lessons_tree: str
    good_between: tuple[float, float]
    stamps: dict[str, int]
    packed: Any
    clues: Any


def load(repo: Repo, *, afresh: bool = False, sweep: bool = True) -> RuleBook:
    """Load HEAD's rules, the work tree's and this user's. `afresh` looks at every lesson's file.

    So does a `sweep` of a large store, if the last one is too long ago.
    """
    file = places.local(repo, "index", "rules")
    saved = _Saved(*fields) if not afresh and (fields := cache.load(file)) else None
    if saved and _is_current(repo, saved, sweep):
        if saved.head == repo.head:
            return RuleBook(saved.packed, saved.clues)
        if saved.lessons_tree == _lessons_tree(repo):  # as after most commits
            cache.save(file, tuple(saved._replace(head=repo.head)))
            return RuleBook(saved.packed, saved.clues)
    from reflectgit.guardrails.gathering import book_of, in_work_tree

    started, gathered = time.time(), in_work_tree(repo)
    book, good = book_of(gathered.guards), (started, started + gathered.seconds_good)
    saved = _Saved(
        _folders(repo),
        repo.head,
        _lessons_tree(repo),
        good,
        gathered.stamps,
        book.packed,
        book.clues,
    )
    cache.save(file, tuple(saved))
    return book


def _is_current(repo: Repo, saved: _Saved, sweep: bool) -> bool:
    start, end = saved.good_between
    if saved.folders != _folders(repo) or (sweep and not start <= time.time() < end):
        return False
    return all(stamp and stamp == stamp_at(path) for path, stamp in saved.stamps.items())


def _lessons_tree(repo: Repo) -> str:
    return repo.ask("rev-parse", "-q", "--verify", f"{repo.head}:{LESSONS}") if repo.head else ""


def _folders(repo: Repo) -> tuple[str, str]:
    return repo.root, places.user_store()
