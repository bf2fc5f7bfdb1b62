"""How likely a change is to bring a bug: a logistic model with three terms.

The weights were fitted on two Apache projects (benchmarks/README.md), where 42% of the sampled
commits were buggy. Elsewhere the number ranks changes; it is not a calibrated probability.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from math import exp, log1p
from operator import or_
from typing import Literal

from reflectgit.base import plural
from reflectgit.git.change import FileChange
from reflectgit.risks.file_kinds import is_bookkeeping, kinds_of, role_of
from reflectgit.risks.model import counted

History = Literal["full", "shallow", "none"]

_INTERCEPT = -2.96
_ADDED = 0.43
_FOLDERS = 0.41
_FIXES = 0.32

_MISSING = {"shallow": "; history is missing from this shallow clone", "none": "; no history"}


class Likelihood:
    """The estimate for a change. `fixes` counts, by path, the fixes among its ancestors."""

    def __init__(
        self,
        changes: Sequence[FileChange],
        fixes: Mapping[str, int],
        history: History,
        files: int = 0,
    ) -> None:
        """Also estimate its likeliest `files`, each as if it were the whole change."""
        changes = counted(changes)
        written = [change for change in changes if not is_bookkeeping(change.path)]
        added = sum(change.added for change in written)
        folders = len({change.path.rpartition("/")[0] for change in changes})
        # Every fix touches the changelog and the tests, and that says nothing about them.
        fixed = [
            (sum(fixes.get(path, 0) for path in change.paths), change.path)
            for change in changes
            if kinds_of(change.path).keys().isdisjoint(("docs", "test", "build"))
        ]
        most, path = max(fixed, default=(0, ""))
        odds = _INTERCEPT + _ADDED * log1p(added) + _FOLDERS * log1p(folders) + _FIXES * log1p(most)
        self.value: float = round(1 / (1 + exp(-odds)), 4) if changes else 0.0
        self.history = history
        self.reason = f"{plural(added, 'line')} added in {plural(folders, 'folder')}"
        if unwritten := sum(change.added for change in changes) - added:
            self.reason += f", not counting {plural(unwritten, 'more line')}"
        if most:
            self.reason += f"; {path} had {plural(most, 'earlier fix', 'earlier fixes')}"
        self.reason += _MISSING.get(history, "")
        code = (c for c in written if files and role_of(c.path) != "docs")  # only code has bugs
        each = ((change.path, Likelihood([change], fixes, history).value) for change in code)
        self.files = sorted(each, key=lambda pair: (-pair[1], pair[0]))[:files]


class FixHistory:
    """Counts each commit's earlier fixes in one pass. It must be shown parents before children.

    Only ancestors count, so a commit's estimate is the same whichever range it is listed in.
    """

    def __init__(self) -> None:
        self._fixes_of = defaultdict[str, int](int)  # a path's fixes, as a set of bits
        self._below: dict[str, int] = {}  # the fixes at or below a commit, likewise
        self._count = 0

    def before(self, parents: Iterable[str], paths: Iterable[str]) -> dict[str, int]:
        below = self._union(parents)
        return {path: (self._fixes_of[path] & below).bit_count() for path in paths}

    def add(self, commit: str, parents: Iterable[str], fixed: Sequence[str]) -> None:
        self._below[commit] = self._union(parents)
        if fixed:
            bit, self._count = 1 << self._count, self._count + 1
            self._below[commit] |= bit
            for path in fixed:
                self._fixes_of[path] |= bit

    def _union(self, parents: Iterable[str]) -> int:
        # A lone parent's set is not copied, and sharing one object saves memory.
        return reduce(or_, [self._below.get(parent, 0) for parent in parents] or [0])
