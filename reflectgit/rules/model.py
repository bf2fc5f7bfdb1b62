"""A lesson whose rules are in force, where they apply, and a breach of one."""

import marshal
import os
import time
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from reflectgit.base import dates, globs, layout
from reflectgit.git import Repo
from reflectgit.lesson import model
from reflectgit.lesson.model import RULE_KINDS, Anchor, Enforcement, Lesson, Origin, Rule, RuleKind

if TYPE_CHECKING:
    from reflectgit.anchors.locator import Locator
    from reflectgit.lesson.entry import Entry

_LOCATING_SECONDS = 1.0


class Guard(NamedTuple):
    lesson: Lesson  # with only the rules that are valid and apply
    origin: Origin
    store: str
    path: str
    blob: str
    waiting: tuple[str, ...] = ()  # fetched commands, which it may not require yet
    unread: tuple[str, ...] = ()  # keys with a fault, without which its rules are wider than meant

    @classmethod
    def unpacked(cls, data: bytes) -> "Guard":
        lesson, *rest = marshal.loads(data)
        return cls(model.from_plain(lesson), *rest)

    def packed(self) -> bytes:
        return marshal.dumps(model.plain(self))

    @property
    def enforce(self) -> Enforcement:
        return model.enforcement(self.lesson, self.origin)

    @property
    def has_expired(self) -> bool:
        return self.lesson.has_expired(dates.day(time.time()))

    def holds_on(self, branches: Iterable[str]) -> bool:
        """Whether its rules hold on one of these branches."""
        wanted = [each for glob in self.lesson.branch for each in globs.alternatives(glob)]
        return not wanted or any(
            name == glob or fnmatchcase(name, glob) for name in branches for glob in wanted
        )

    def leaves_alone(self, path: str) -> bool:
        return any(globs.matches_anywhere(glob, path) for glob in self.lesson.except_)

    def with_only(self, rules: Iterable[Rule]) -> "Guard":
        none: dict[str, Any] = dict.fromkeys(RULE_KINDS, ())
        return self._replace(lesson=self.lesson._replace(**none).with_rules(rules))

    def rules(self, kind: RuleKind) -> list[Rule]:
        return [rule for rule in self.lesson.rules if rule.kind == kind]


class Violation(NamedTuple):
    guard: Guard
    rule: Rule
    text: str = ""  # the command or the line that matched
    path: str = ""
    line: int = 0
    waived: bool = False

    @property
    def id(self) -> str:
        return self.guard.lesson.id

    @property
    def fails_change(self) -> bool:
        """Whether it can stop a commit or fail a review, as only the team's `block` rules can."""
        return self.guard.origin == "repo" and self.guard.enforce == "block" and not self.waived


def distinct(violations: Iterable[Violation]) -> list[Violation]:
    """Drop repeats, as from a lesson's committed and edited versions. Those that block come first."""
    first: dict[object, Violation] = {}
    for violation in sorted(violations, key=lambda each: each.guard.enforce != "block"):
        first.setdefault((violation.id, violation.rule, violation.path, violation.line), violation)
    return list(first.values())


class Scope:
    """Where a lesson's rules apply: in the code that it is anchored to, or else everywhere.

    It follows anchors into the work tree, or into `commit`, from the lessons of `lessons_commit`.
    """

    def __init__(self, repo: Repo, commit: str = "", lessons_commit: str = "") -> None:
        self._repo, self._commit, self._lessons_commit = repo, commit, lessons_commit

    def covers(self, guard: Guard, path: str) -> bool:
        if layout.in_store(path) or guard.leaves_alone(path):
            return False
        return not guard.lesson.anchors or bool(self._anchors_on(guard, path))

    def is_entered(self, guard: Guard, old_path: str, path: str, among: Iterable[Guard]) -> bool:
        """Whether a move brings a file under a guard, so that all its text is new to the rules.

        It does not if an anchor follows the file, or the lesson's version `among` these had it.
        """
        anchors = guard.lesson.anchors
        if anchors and not any(globs.matches(anchor.path, path) for anchor in anchors):
            return False
        versions = (each for each in among if each.lesson.id == guard.lesson.id)
        return not any(self.covers(each, old_path) for each in versions)

    def lines(self, guard: Guard, path: str, text: str) -> list[tuple[int, int]] | None:
        """List the passages that a guard watches in this version of a file; `None` for all of it."""
        anchors = self._anchors_on(guard, path)
        if not anchors or not all(anchor.narrow for anchor in anchors):
            return None
        located = (self._locator.lines_in(self._entry(guard), each, path, text) for each in anchors)
        return [lines for lines in located if lines]

    def _anchors_on(self, guard: Guard, path: str) -> list[Anchor]:
        return [anchor for anchor in guard.lesson.anchors if self._is_on(guard, anchor, path)]

    def _is_on(self, guard: Guard, anchor: Anchor, path: str) -> bool:
        """Whether an anchor names a path, or its code has moved there."""
        is_named = globs.matches(anchor.path, path)
        if is_named or (globs.is_glob(anchor.path) and not anchor.blob):
            return is_named
        if not (self._commit or anchor.narrow) and os.path.lexists(self._repo.path(anchor.path)):
            return False
        return globs.matches(self._locator.path_now(self._entry(guard), anchor), path)

    def _entry(self, guard: Guard) -> "Entry":
        from reflectgit.lesson.entry import Entry, Parser

        return Entry(Parser(self._repo), guard.path, guard.blob, guard.origin, guard.store)

    @cached_property
    def _locator(self) -> "Locator":
        from reflectgit.anchors.locator import Locator
        from reflectgit.lesson.library import Library

        budget = float("inf") if self._commit else _LOCATING_SECONDS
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
