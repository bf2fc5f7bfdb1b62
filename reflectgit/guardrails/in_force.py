"""The rules in force in a work tree, from a small cache of their own.

A tool call waits for this, so it needs no index and no lock.
"""

import time

from reflectgit.git.repo import Repo
from reflectgit.guardrails.rule_book import RuleBook
from reflectgit.store import cache, places
from reflectgit.store.stamps import stamp_at


def load(repo: Repo, *, afresh: bool = False) -> RuleBook:
    """Load HEAD's rules, the work tree's and this user's. `afresh` looks at every lesson's file."""
    file = places.local(repo, "index", "rules")
    if not afresh and (saved := cache.load(file)):
        made_for, good_from, good_until, stamps, packed, clues = saved
        is_current = made_for == _situation(repo) and good_from <= time.time() < good_until
        if is_current and all(stamp and stamp == stamp_at(path) for path, stamp in stamps.items()):
            return RuleBook(packed, clues)
    from reflectgit.guardrails.gathering import book_of, in_work_tree

    started, gathered = time.time(), in_work_tree(repo)
    book = book_of(gathered.guards)
    until = started + gathered.seconds_good
    cache.save(file, (_situation(repo), started, until, gathered.stamps, book.packed, book.clues))
    return book


def _situation(repo: Repo) -> tuple[str, ...]:
    return repo.head, repo.root, places.user_store()
