"""Count where changes get reverted or fixed, and which corrections came again.

Neither takes a stated confidence: one comes from the history, the other from this clone's tally.
"""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reflectgit.base import Json, clip, plural
from reflectgit.base.console import DIM, YELLOW, Line, Styled
from reflectgit.learning.display import section
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.model import grouped
from reflectgit.learning.outcomes import JudgedChange
from reflectgit.learning.timeline import FileRoles

# The failures are compared with this many other changes, since a verdict takes a reading of the diff.
_COMPARED = 100

CORRECTIONS_TITLE = "Corrections that came again: `git reflect impact`"
_SHOWN = 5

FAILURES_TITLE = "Reverted or fixed: `git reflect outcomes`"
_FILES = 2
# An area is worth naming to the floor once this many of its failures went unflagged.
_MISSES = 3


class _Counts:
    """How many of some changes were reverted or fixed, and how many of those the floor flagged."""

    def __init__(self, changes: int, failed: Sequence[JudgedChange]) -> None:
        self.changes = changes
        self.reverted = sum(any(o.kind == "revert" for o in change.outcomes) for change in failed)
        self.fixed = len(failed) - self.reverted
        self.flagged = sum(change.risk.needs_review for change in failed)

    @property
    def failed(self) -> int:
        return self.reverted + self.fixed

    def __str__(self) -> str:
        both = {"reverted": self.reverted, "fixed": self.fixed}
        return " and ".join(f"{count:,} {verb}" for verb, count in both.items() if count)


class Area(_Counts):
    def __init__(self, folder: str, changes: int, faults: list[tuple[JudgedChange, str]]) -> None:
        self.folder = folder
        super().__init__(changes, list({change.key: change for change, _ in faults}.values()))
        self.files = [path for path, _ in Counter(path for _, path in faults).most_common()]


class Failures(_Counts):
    """Counts the changes to code and tests. One that a person has cleared is not a failure."""

    def __init__(self, evidence: Evidence) -> None:
        roles = evidence.roles
        work = [change for change in evidence.results if roles.main_paths(change.paths)]
        failed = [change for change in work if change.outcomes and change.failed]
        super().__init__(len(work), failed)
        quiet = [change for change in work if not change.failed]
        others = evidence.with_verdicts(quiet[:_COMPARED]) if failed else []
        self.others = len(others)
        self.others_flagged = sum(change.risk.needs_review for change in others)
        touched: Counter[str] = Counter()
        for change in work:
            code = (path for path in change.paths if roles.of(path) not in ("docs", "bookkeeping"))
            touched.update(set(map(_folder, code)))
        faults = grouped((_folder(p), (c, p)) for c in failed for p in _paths_at_fault(c, roles))
        self.areas = [Area(folder, touched[folder], own) for folder, own in faults.items()]
        self.areas.sort(key=lambda area: (-area.failed, area.changes, area.folder))

    def rows(self) -> Iterator[Line]:
        if not self.failed:
            return
        yield f"Of {plural(self.changes, 'change')}, {self}."
        others = f"{self.others_flagged:,} of the latest {plural(self.others, 'other')}"
        rest = f", and {others}" if self.others else ""
        yield f"The floor flagged {self.flagged:,} of those {self.failed:,}{rest}."
        shown = self.areas[:_SHOWN]
        width = max(len(area.folder) for area in shown)
        for area in shown:
            counts = f"{area} of {area.changes:,}; {area.flagged:,} flagged"
            names = ", ".join(map(posixpath.basename, area.files[:_FILES]))
            yield f"{area.folder:<{width}}  {counts}", Styled(f"  ({names})", DIM)
        if rest_areas := self.areas[_SHOWN:]:
            yield [Styled(f"and {plural(len(rest_areas), 'more folder')}, in --json", DIM)]
        # One revert may take back a whole series, so an area's reverts count as one.
        if any(bool(area.reverted) + area.fixed - area.flagged >= _MISSES for area in shown):
            yield "To have a path's changes reviewed, list it under `[risk.paths]` in .reflect/config.toml."


class Correction(NamedTuple):
    id: str
    title: str
    repeated: int
    has_rule: bool


def corrections(evidence: Evidence) -> list[Correction]:
    """List the corrections that came again, most often first. They are private."""
    repeated = [
        Correction(entry.id, entry.lesson.title, counts.repeated, entry.has_rules)
        for entry, counts in evidence.tallied.items()
        if counts.repeated
    ]
    return sorted(repeated, key=lambda each: (-each.repeated, each.id))


def read_track_record(evidence: Evidence) -> Json:
    return {"history": Failures(evidence), "corrections": corrections(evidence)}


def _folder(path: str) -> str:
    return f"{posixpath.dirname(path) or '.'}/"


def _paths_at_fault(change: JudgedChange, roles: FileRoles) -> list[str]:
    """List the change's files that its outcomes point to, or else its main ones."""
    named = {path for outcome in change.outcomes for path in outcome.paths}
    return roles.main_paths(sorted(named & set(change.paths))) or roles.main_paths(change.paths)


def lines(history: Failures, corrections: Sequence[Correction]) -> Iterator[Line]:
    if history.changes and not history.failed:
        yield from ("", f"No revert or follow-up fix among {plural(history.changes, 'change')}.")
    yield from section(FAILURES_TITLE, history.rows())
    yield from section(CORRECTIONS_TITLE, map(correction_row, corrections), _SHOWN)


def correction_row(correction: Correction) -> Line:
    rule = "in spite of its rule" if correction.has_rule else "and it has no rule"
    return (
        Styled(correction.id, YELLOW),
        f"  {clip(correction.title, 70)}",
        Styled(f"  (repeated {plural(correction.repeated, 'time')}, {rule})", DIM),
    )
