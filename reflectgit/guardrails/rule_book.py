"""The rules in force in a work tree, from a small cache of their own.

A tool call waits for this, so it needs no index and no lock, and it unpacks only the lessons
whose clues are in the call.
"""

import os
import time
from typing import TYPE_CHECKING, Any

from reflectgit.git.repo import Repo
from reflectgit.store import cache, places
from reflectgit.store.stamps import stamp_of

if TYPE_CHECKING:
    from reflectgit.guardrails.model import Guard
    from reflectgit.lesson.model import RuleKind

MISSING = -1  # the stamp of a path that is not there
# All that a text must hold to break a rule: one of the lower-case texts of each choice.
Clues = tuple[tuple[str, ...], ...]


class RuleBook:
    """`packed` has each guard as plain tuples, and `clues` each rule's, with its guard's index."""

    def __init__(self, packed: list[Any], clues: dict[str, list[tuple[int, Clues]]]) -> None:
        self.packed, self.clues = packed, clues
        self._guards: dict[int, Guard] = {}

    def has(self, *kinds: "RuleKind") -> bool:
        return any(kind in self.clues for kind in kinds)

    def guards(self, kind: "RuleKind | None" = None) -> "list[Guard]":
        """List all the guards, or those with a rule of one kind."""
        indexes = dict(self.clues.get(kind, ())) if kind else range(len(self.packed))
        return list(map(self._guard, indexes))

    def suspects(self, kind: "RuleKind", text: str) -> "list[Guard]":
        """List the guards with a rule of this kind that the text could break."""
        text = text.lower()
        indexes = {
            index: None
            for index, clues in self.clues.get(kind, ())
            if all(any(clue in text for clue in choice) for choice in clues)
        }
        return list(map(self._guard, indexes))

    def _guard(self, index: int) -> "Guard":
        from reflectgit.guardrails.model import Guard
        from reflectgit.lesson.packing import unpack

        if index not in self._guards:
            lesson, *rest = self.packed[index]
            self._guards[index] = Guard(unpack(lesson), *rest)
        return self._guards[index]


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


def stamp_at(path: str) -> int:
    try:
        return stamp_of(os.lstat(path), time.time_ns())
    except OSError:
        return MISSING


def _situation(repo: Repo) -> tuple[str, ...]:
    return repo.head, repo.root, places.user_store()
