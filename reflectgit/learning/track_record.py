"""Count where changes get reverted or fixed, and which corrections came again.

Neither takes a stated confidence: one comes from the history, the other from this clone's tally.
"""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reflectgit.base.console import DIM, YELLOW, Line, Styled
from reflectgit.base.text import clip, plural
from reflectgit.learning.display import section
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.fixes import FileRoles
from reflectgit.learning.outcomes import JudgedChange

# The failures are compared with this many other changes, since a verdict takes a reading of the diff.
_COMPARED = 100

CORRECTIONS_TITLE = "Corrections that came again: `git reflect impact`"
_SHOWN = 5

FAILURES_TITLE = "Reverted or fixed: `git reflect outcomes`"
_FILES = 2
# An area is worth naming to the floor once this many of its failures went unflagged.
_MISSES = 3


class Area(NamedTuple):
    folder: str
    changes: int
    reverted: int
    fixed: int
    flagged: int  # of those that were reverted or fixed
    files: list[str]  # where that happened, most often first


class Failures(NamedTuple):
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


class Correction(NamedTuple):
    id: str
    title: str
    repeated: int
    has_rule: bool


class TrackRecord(NamedTuple):
    history: Failures
    corrections: list[Correction]


def read_track_record(evidence: Evidence, *, local: bool = True) -> TrackRecord:
    """Count the failures and, if `local`, the repeated corrections, which are private."""
    failures = _count_failures(evidence)
    repeated = [
        Correction(entry.id, entry.lesson.title, counts.repeated, entry.has_rules)
        for entry, counts in (evidence.tallied if local else {}).items()
        if counts.repeated
    ]
    return TrackRecord(failures, sorted(repeated, key=lambda each: (-each.repeated, each.id)))


def _count_failures(evidence: Evidence) -> Failures:
    """Count the changes to code and tests. One that a person has cleared is not a failure."""
    roles = evidence.roles
    work = [change for change in evidence.results if roles.main_paths(change.paths)]
    failed = [c for c in work if c.outcomes and c.resolution.outcome == "corrected"]
    touched: Counter[str] = Counter()
    for change in work:
        code = (path for path in change.paths if roles.of(path) not in ("docs", "bookkeeping"))
        touched.update(set(map(_folder, code)))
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
    others = evidence.with_verdicts(quiet[:_COMPARED]) if failed else []
    flagged = sum(change.risk.needs_review for change in others)
    return Failures(len(work), *_counts(failed), len(others), flagged, areas)


def _folder(path: str) -> str:
    return f"{posixpath.dirname(path) or '.'}/"


def _paths_at_fault(change: JudgedChange, roles: FileRoles) -> list[str]:
    """List the change's files that its outcomes point to, or else its main ones."""
    named = {path for outcome in change.outcomes for path in outcome.paths}
    return roles.main_paths(sorted(named & set(change.paths))) or roles.main_paths(change.paths)


def _counts(failed: Sequence[JudgedChange]) -> tuple[int, int, int]:
    """Count the reverted changes, the fixed ones, and those of either that the floor flagged."""
    reverted = sum(any(o.kind == "revert" for o in change.outcomes) for change in failed)
    flagged = sum(change.risk.needs_review for change in failed)
    return reverted, len(failed) - reverted, flagged


def lines(record: TrackRecord) -> Iterator[Line]:
    failures, corrections = record
    if failures.changes and not failures.failed:
        yield from ("", f"No revert or follow-up fix among {plural(failures.changes, 'change')}.")
    yield from section(FAILURES_TITLE, failure_rows(failures))
    yield from section(CORRECTIONS_TITLE, map(correction_row, corrections), _SHOWN)


def failure_rows(failures: Failures) -> Iterator[Line]:
    if not failures.failed:
        return
    yield f"Of {plural(failures.changes, 'change')}, {_failure_counts(failures)}."
    others = f"{failures.others_flagged:,} of the latest {plural(failures.others, 'other')}"
    rest = f", and {others}" if failures.others else ""
    yield f"The floor flagged {failures.flagged:,} of those {failures.failed:,}{rest}."
    shown = failures.areas[:_SHOWN]
    width = max(len(area.folder) for area in shown)
    for area in shown:
        counts = f"{_failure_counts(area)} of {area.changes:,}; {area.flagged:,} flagged"
        names = ", ".join(map(posixpath.basename, area.files[:_FILES]))
        yield f"{area.folder:<{width}}  {counts}", Styled(f"  ({names})", DIM)
    if rest_areas := failures.areas[_SHOWN:]:
        yield [Styled(f"and {plural(len(rest_areas), 'more folder')}, in --json", DIM)]
    # One revert may take back a whole series, so an area's reverts count as one.
    if any(bool(area.reverted) + area.fixed - area.flagged >= _MISSES for area in shown):
        yield "To have a path's changes reviewed, list it under `[risk.paths]` in .reflect/config.toml."


def _failure_counts(counts: Area | Failures) -> str:
    both = {"reverted": counts.reverted, "fixed": counts.fixed}
    return " and ".join(f"{count:,} {verb}" for verb, count in both.items() if count)


def correction_row(correction: Correction) -> Line:
    rule = "in spite of its rule" if correction.has_rule else "and it has no rule"
    return (
        Styled(correction.id, YELLOW),
        f"  {clip(correction.title, 70)}",
        Styled(f"  (repeated {plural(correction.repeated, 'time')}, {rule})", DIM),
    )
