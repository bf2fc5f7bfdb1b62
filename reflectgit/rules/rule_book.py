"""The rules in force, with their clues, so that a call unpacks only the lessons it could break."""

import os
from typing import TYPE_CHECKING, Any

from reflectgit.base.layout import LESSONS
from reflectgit.lesson.catalog import Catalog
from reflectgit.store import cache
from reflectgit.store.state import State

if TYPE_CHECKING:
    from reflectgit.lesson.model import RuleKind
    from reflectgit.rules.model import Guard
    from reflectgit.rules.query import Clues


class RuleBook:
    """`packed` has each guard as bytes, and `clues` each rule's, with its guard's index."""

    def __init__(self, packed: list[bytes], clues: "dict[str, list[tuple[int, Clues]]]") -> None:
        self.packed, self.clues = packed, clues
        self._guards: dict[int, Guard] = {}

    @classmethod
    def of(cls, guards: "list[Guard]") -> "RuleBook":
        from reflectgit.rules.query import clues_of

        return cls([guard.packed() for guard in guards], clues_of(guards))

    @classmethod
    def in_force(cls, catalog: Catalog) -> "RuleBook":
        """Load HEAD's rules, the work tree's and this user's. It needs no index, lock or write."""
        repo = catalog.repo
        saved: dict[str, Any] = cache.load(repo, "rules") or {}
        book = cls(saved.get("packed", []), saved.get("clues", {}))
        is_same = bool(catalog.key) and saved.get("key") == _key_of(catalog)
        if is_same and saved["head"] == repo.head:
            return book
        tree = repo.head and repo.ask("rev-parse", "-q", "--verify", f"{repo.head}:{LESSONS}")
        if not is_same or saved["tree"] != tree:  # most commits leave the lessons alone
            from reflectgit.rules.query import in_work_tree

            uncommitted = map(book._guard, range(saved.get("committed", 0), len(book.packed)))
            guards, committed = in_work_tree(catalog, tree, list(uncommitted))
            book = cls.of(guards)
            saved = {"packed": book.packed, "clues": book.clues, "committed": committed}
        saved |= {"key": _key_of(catalog), "head": repo.head, "tree": tree}
        cache.save(repo, "rules", saved)
        return book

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
        from reflectgit.rules.model import Guard

        if index not in self._guards:
            self._guards[index] = Guard.unpacked(self.packed[index])
        return self._guards[index]


def _key_of(catalog: Catalog) -> tuple[str, bool]:
    return catalog.key, os.path.exists(State.of(catalog.repo).damaged_file)
