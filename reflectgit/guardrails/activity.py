"""What an agent did in one conversation and worktree, as far as the rules need to know."""

import time
from contextlib import suppress
from functools import cached_property
from typing import Literal

from reflectgit.base import ids
from reflectgit.git.repo import Repo
from reflectgit.store.state import State

Kind = Literal[
    "wrote",  # a path
    "passed",  # a required command
    "began",  # a shell call
    "ended",
    "stopped",  # by a rule
    "overridden",
    "sent-back",  # to work, when it wanted to stop
]


class Activity:
    """Without a `repo` it is kept in memory, as for a past conversation."""

    def __init__(self, repo: Repo | None = None, session: str = "") -> None:
        self._database = repo and State.of(repo)
        self._whose = repo and repo.worktree, ids.digest(session)

    def note(self, kind: Kind, about: str, when: float = 0.0) -> None:
        # A replay is quicker than the clock, so there the order stands in for the time.
        row = kind, about, when or (time.time() if self._database else len(self._rows) + 1)
        if not self._database or "_rows" in vars(self):
            self._rows.append(row)
        if self._database:
            with suppress(OSError):
                self._database.insert("activity", [(*self._whose, *row)])

    def latest(self, kind: Kind) -> dict[str, float]:
        """Map each thing that this happened to, to the last time that it did."""
        rows = sorted(self._rows, key=lambda row: row[2])
        return {about: when for each, about, when in rows if each == kind}

    def was_in_a_call(self, moment: float) -> bool:
        """Whether one of the agent's shell calls was running then."""
        began: dict[str, float] = {}
        for kind, about, when in self._rows:
            if kind == "began":
                began[about] = when
            elif kind == "ended" and began.pop(about, when) <= moment < when:
                return True
        return False

    @cached_property
    def _rows(self) -> list[tuple[str, str, float]]:
        asked = "SELECT kind, about, time FROM activity WHERE worktree = ? AND conversation = ?"
        return self._database.rows(f"{asked} ORDER BY time", *self._whose) if self._database else []
