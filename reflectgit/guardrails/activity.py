"""What an agent did in one conversation, as far as the rules need to know.

Hooks run side by side and may not wait for each other, so it is a file that they only append to.
"""

import json
import os
import time
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

from reflectgit.base import ids
from reflectgit.git.repo import Repo
from reflectgit.store import files, places

FOLDER = "activity"
Happening = Literal[
    "wrote",  # a path
    "passed",  # a required command
    "began",  # a shell call
    "ended",
    "judged",  # a call that broke a rule
    "stopped",  # by a rule
    "overridden",
    "sent-back",  # to work, when it wanted to stop
]


class Activity:
    """Without a `file` it is kept in memory, as for a past conversation."""

    def __init__(self, file: str = "") -> None:
        self._file = file

    @classmethod
    def of_session(cls, repo: Repo, session: str) -> "Activity":
        return cls(places.local(repo, FOLDER, ids.digest(session)))

    def note(self, happening: Happening, about: str, when: float = 0.0) -> None:
        # A replay is quicker than the clock, so there the order stands in for the time.
        row = [happening, about, when or (time.time() if self._file else len(self._rows) + 1)]
        if not self._file or "_rows" in vars(self):
            self._rows.append(row)
        if self._file:
            with suppress(OSError):
                files.append(self._file, f"{json.dumps(row)}\n")

    def latest(self, happening: Happening) -> dict[str, float]:
        """Map each thing that this happened to, to the last time that it did."""
        rows = sorted(self._rows, key=lambda row: row[2])
        return {about: when for kind, about, when in rows if kind == happening}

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
    def _rows(self) -> list[Any]:
        data = files.read_bytes(self._file, 1 << 26) if os.path.isfile(self._file) else None
        rows = []
        for line in (data or b"").splitlines():
            with suppress(ValueError, TypeError):  # a torn line
                happening, about, when = json.loads(line)
                rows.append([happening, str(about), float(when)])
        return rows
