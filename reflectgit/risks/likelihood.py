"""How likely a change is to bring a bug: a logistic model with three terms.

The weights were fitted on two Apache projects (benchmarks/README.md), where 42% of the sampled
commits were buggy. Elsewhere the number ranks changes; it is not a calibrated probability.
"""

from collections.abc import Iterable, Mapping, Sequence
from math import exp, log1p
from typing import Literal, NamedTuple

from reflectgit.base.text import plural
from reflectgit.git.change import FileChange
from reflectgit.risks.file_kinds import is_bookkeeping, kinds_of, role_of
from reflectgit.risks.model import counted

History = Literal["full", "shallow", "none"]

_INTERCEPT = -2.96
_ADDED = 0.43
_FOLDERS = 0.41
_FIXES = 0.32

_MISSING = {"shallow": "; history is missing from this shallow clone", "none": "; no history"}


class Likelihood(NamedTuple):
    value: float
    added: int
    folders: int
    fixes: int
    most_fixed: str
    history: History
    unwritten: int  # the lines added to lock, generated and such files

    @property
    def reason(self) -> str:
        size = f"{plural(self.added, 'line')} added in {plural(self.folders, 'folder')}"
        size += f", not counting {plural(self.unwritten, 'more line')}" if self.unwritten else ""
        fixes = f"; {self.most_fixed} had {plural(self.fixes, 'earlier fix', 'earlier fixes')}"
        return size + (fixes if self.fixes else "") + _MISSING.get(self.history, "")


def estimate(
    changes: Sequence[FileChange], fixes: Mapping[str, int], history: History
) -> Likelihood:
    """Estimate a change. `fixes` counts, by path, the fixes among the change's ancestors."""
    changes = counted(changes)
    added = sum(change.added for change in changes if not is_bookkeeping(change.path))
    unwritten = sum(change.added for change in changes) - added
    folders = len({change.path.rpartition("/")[0] for change in changes})
    # Every fix touches the changelog and the tests, and that says nothing about them.
    fixed = [
        (sum(fixes.get(path, 0) for path in change.paths), change.path)
        for change in changes
        if kinds_of(change.path).keys().isdisjoint(("docs", "test", "build"))
    ]
    most, path = max(fixed, default=(0, ""))
    odds = _INTERCEPT + _ADDED * log1p(added) + _FOLDERS * log1p(folders) + _FIXES * log1p(most)
    value = round(1 / (1 + exp(-odds)), 4) if changes else 0.0
    return Likelihood(value, added, folders, most, path if most else "", history, unwritten)


def by_file(
    changes: Sequence[FileChange], fixes: Mapping[str, int], history: History
) -> list[tuple[str, Likelihood]]:
    """Estimate each file as if it were the whole change, likeliest first. Only code has bugs."""
    code = [c for c in counted(changes) if role_of(c.path) != "docs" and not is_bookkeeping(c.path)]
    files = [(change.path, estimate([change], fixes, history)) for change in code]
    return sorted(files, key=lambda pair: (-pair[1].value, pair[0]))


class FixHistory:
    """Counts each commit's earlier fixes in one pass. It must be shown parents before children.

    Only ancestors count, so a commit's estimate is the same whichever range it is listed in.
    """

    def __init__(self) -> None:
        self._fixes_of: dict[str, int] = {}  # a path's fixes, as a set of bits
        self._below: dict[str, int] = {}  # the fixes at or below a commit, likewise
        self._count = 0

    def before(self, parents: Iterable[str], paths: Iterable[str]) -> dict[str, int]:
        below = self._union(parents)
        return {path: (self._fixes_of.get(path, 0) & below).bit_count() for path in paths}

    def add(self, commit: str, parents: Sequence[str], fixed: Iterable[str] = ()) -> None:
        below = self._union(parents)
        if paths := list(fixed):
            bit, self._count = 1 << self._count, self._count + 1
            below |= bit
            for path in paths:
                self._fixes_of[path] = self._fixes_of.get(path, 0) | bit
        self._below[commit] = below

    def _union(self, parents: Iterable[str]) -> int:
        union = 0
        for parent in parents:
            below = self._below.get(parent, 0)
            union = union | below if union else below  # sharing one object saves memory
        return union
