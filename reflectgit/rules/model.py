"""A lesson whose rules are in force, and a breach of one."""

import marshal
import time
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from reflectgit.base import dates, globs
from reflectgit.lesson.model import (
    RULE_KINDS,
    Anchor,
    Enforcement,
    Lesson,
    Origin,
    Rule,
    RuleKind,
    enforcement,
    from_plain,
    plain,
)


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
        return cls(from_plain(lesson), *rest)

    def packed(self) -> bytes:
        return marshal.dumps(plain(self))

    @property
    def anchors(self) -> list[Anchor]:
        return list(self.lesson.anchors)

    @property
    def enforce(self) -> Enforcement:
        return enforcement(self.lesson, self.origin)

    @property
    def is_about_this_repo(self) -> bool:
        return self.origin in ("repo", "draft")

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
