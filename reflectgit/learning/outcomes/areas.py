"""Where changes get reverted or fixed, and whether the floor flagged them. It takes only history."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from reflectgit.learning.outcomes.changes import JudgedChange
from reflectgit.learning.outcomes.file_roles import FileRoles

# The failures are compared with this many other changes, since a verdict takes a reading of the diff.
_COMPARED = 100


class Area(NamedTuple):
    folder: str
    changes: int
    reverted: int
    fixed: int
    flagged: int  # of those that were reverted or fixed
    files: list[str]  # where that happened, most often first


class TrackRecord(NamedTuple):
    changes: int
    reverted: int
    fixed: int
    flagged: int  # of those that were reverted or fixed
    others: int  # the latest changes that were neither
    others_flagged: int
    areas: list[Area]  # the worst first

    @property
    def failed(self) -> int:
        return self.reverted + self.fixed


def track_record(
    changes: Sequence[JudgedChange],
    roles: FileRoles,
    with_verdicts: Callable[[Sequence[JudgedChange]], list[JudgedChange]],
) -> TrackRecord:
    """Count the changes to code and tests. One that a person has cleared is not a failure."""
    work = [change for change in changes if roles.main_paths(change.paths)]
    failed = [c for c in work if c.outcomes and c.resolution.outcome == "corrected"]
    touched = Counter(
        folder for change in work for folder in set(map(_folder, _code(change.paths, roles)))
    )
    failures, files = defaultdict(list), defaultdict[str, Counter[str]](Counter)
    for change in failed:
        paths = _paths_at_fault(change, roles)
        for folder in set(map(_folder, paths)):
            failures[folder].append(change)
        for path in paths:
            files[_folder(path)][path] += 1
    areas = [
        Area(folder, touched[folder], *_counts(own), [p for p, _ in files[folder].most_common()])
        for folder, own in failures.items()
    ]
    areas.sort(key=lambda area: (-area.reverted - area.fixed, area.changes, area.folder))
    quiet = [change for change in work if change.resolution.outcome != "corrected"]
    others = with_verdicts(quiet[:_COMPARED]) if failed else []
    flagged = sum(change.risk.needs_review for change in others)
    return TrackRecord(len(work), *_counts(failed), len(others), flagged, areas)


class _Counts(NamedTuple):
    reverted: int
    fixed: int
    flagged: int


def _counts(failed: Sequence[JudgedChange]) -> _Counts:
    reverted = sum(any(o.kind == "revert" for o in change.outcomes) for change in failed)
    flagged = sum(change.risk.needs_review for change in failed)
    return _Counts(reverted, len(failed) - reverted, flagged)


def _code(paths: Sequence[str], roles: FileRoles) -> list[str]:
    return [path for path in paths if roles.of(path) not in ("docs", "bookkeeping")]


def _paths_at_fault(change: JudgedChange, roles: FileRoles) -> list[str]:
    """The change's files that its outcomes point to, or else its main ones."""
    named = {path for outcome in change.outcomes for path in outcome.paths}
    return roles.main_paths(sorted(named & set(change.paths))) or roles.main_paths(change.paths)


def _folder(path: str) -> str:
    return f"{posixpath.dirname(path) or '.'}/"
