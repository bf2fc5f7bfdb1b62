"""How often each lesson was shown in this clone, and what its rules did. It is never shared."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, NamedTuple

from reflectgit.base import ids
from reflectgit.git import Repo
from reflectgit.store.state import State

Kind = Literal[
    "shown",  # by any recall
    "advised",  # shown at a commit
    "stopped",  # a call
    "overridden",  # the repeat of a stopped call was let through
    "unanswered",  # a stop that no call has followed yet
    "repeated",  # a person made the lesson's correction again
    "violated",  # by a staged change. Its key names the change too.
]


class Count(NamedTuple):
    times: int = 0
    last: float = 0.0


class RuleCounts(NamedTuple):
    stopped: int = 0
    overridden: int = 0
    repeated: int = 0
    last_stopped: float = 0.0
    unanswered: int = 0

    @property
    def complied(self) -> int:
        return max(self.stopped - self.overridden - self.unanswered, 0)


class Counts:
    """The counts as they are now: all, or `only` one kind. Without a repository there are none."""

    def __init__(self, repo: Repo | None, only: Kind | None = None) -> None:
        asked = "SELECT * FROM counts WHERE kind GLOB ?"
        rows = State.of(repo).rows(asked, only or "*") if repo else []
        self._counts = {(kind, key): Count(times, last) for kind, key, times, _, last in rows}
        firsts = (first for kind, _, _, first, _ in rows if kind == "shown")
        self.shown_since: float | None = min(firsts, default=None)

    def of(self, kind: Kind, id_: str) -> Count:
        return self._counts.get((kind, _key(id_)), Count())

    def of_rules(self, id_: str) -> RuleCounts:
        kinds: tuple[Kind, ...] = ("overridden", "repeated", "unanswered")
        overridden, repeated, unanswered = (self.of(kind, id_).times for kind in kinds)
        stopped, last = self.of("stopped", id_)
        return RuleCounts(stopped, overridden, repeated, last, unanswered)

    def violations(self) -> set[tuple[str, ...]]:
        """List each as the change's digest, its surface and the lesson's id."""
        return {tuple(key.split(" ", 2)) for kind, key in self._counts if kind == "violated"}


def add(repo: Repo, kind: Kind, lesson_ids: Iterable[str], times: int = 1) -> None:
    _add(repo, kind, map(_key, lesson_ids), times)


def add_violations(repo: Repo, lesson_ids: Iterable[str], change: str, surface: str) -> None:
    """Count the rules that a staged change breaks, though its commit may yet be given up."""
    _add(repo, "violated", (f"{change} {surface} {id_}" for id_ in lesson_ids))


def _add(repo: Repo, kind: Kind, keys: Iterable[str], times: int = 1) -> None:
    now = time.time()
    with suppress(OSError):  # a count is never a reason to fail
        State.of(repo).insert("counts", [(kind, key, times, now, now) for key in keys])


def _key(id_: str) -> str:
    return ids.digest(id_.lower(), 12)
