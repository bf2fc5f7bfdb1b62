"""Where a lesson's rules apply: in the code that it is anchored to, or else everywhere."""

import os
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from reflectgit.base import globs
from reflectgit.base.layout import in_store
from reflectgit.git.repo import Repo
from reflectgit.lesson.model import Anchor
from reflectgit.rules.model import Guard, Violation

if TYPE_CHECKING:
    from reflectgit.anchors.locator import Locator

_SECONDS = 1.0


class Scope:
    """Follows anchors into the work tree, or into `commit`, from the lessons of `lessons_commit`."""

    def __init__(self, repo: Repo, commit: str = "", lessons_commit: str = "") -> None:
        self._repo, self._commit, self._lessons_commit = repo, commit, lessons_commit

    def covers(self, guard: Guard, path: str) -> bool:
        if in_store(path) or guard.leaves_alone(path):
            return False
        return not guard.anchors or bool(self._anchors_on(guard, path))

    def lines(self, guard: Guard, path: str, text: str) -> list[tuple[int, int]] | None:
        """List the passages that a guard watches in this version of a file; `None` for all of it."""
        anchors = self._anchors_on(guard, path)
        if not anchors or not all(anchor.narrow for anchor in anchors):
            return None
        located = (self._locator.lines_in(guard, anchor, path, text) for anchor in anchors)
        return [lines for lines in located if lines]

    def _anchors_on(self, guard: Guard, path: str) -> list[Anchor]:
        return [
            anchor
            for anchor in guard.anchors
            if globs.matches(anchor.path, path)
            or (
                self._may_have_moved(anchor)
                and globs.matches(self._locator.path_now(guard, anchor), path)
            )
        ]

    def _may_have_moved(self, anchor: Anchor) -> bool:
        if globs.is_glob(anchor.path) and not anchor.blob:
            return False
        return (
            bool(self._commit) or anchor.narrow or not os.path.lexists(self._repo.path(anchor.path))
        )

    @cached_property
    def _locator(self) -> "Locator":
        from reflectgit.anchors.locator import Locator
        from reflectgit.lesson.library import Library

        budget = float("inf") if self._commit else _SECONDS
        return Locator(Library(self._repo, self._lessons_commit), self._commit, budget)


def missing_changes(
    scope: Scope, guards: Iterable[Guard], paths: Collection[str]
) -> Iterator[Violation]:
    """Find the `require_change` rules whose scope these paths touch without meeting them."""
    for guard in guards:
        for rule in guard.rules("require_change"):
            if not any(globs.matches_anywhere(rule.pattern, path) for path in paths):
                touched = (path for path in sorted(paths) if scope.covers(guard, path))
                if path := next(touched, ""):
                    yield Violation(guard, rule, path=path)
