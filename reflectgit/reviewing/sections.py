"""A review as sections of items, which each format then spells in its own way."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from reflectgit.base.text import one_line
from reflectgit.lesson.entry import Entry
from reflectgit.records import view
from reflectgit.reviewing.report import Affected, Review, Touched
from reflectgit.reviewing.self_reports import Report

Level = Literal["error", "warning", "notice"]

_SHOWN_FILES = 5


class Note(NamedTuple):
    text: str
    is_warning: bool = False


class ReviewItem(NamedTuple):
    """All of its text is untrusted."""

    label: str
    text: str
    notes: Sequence[Note] = ()
    path: str = ""
    line: int = 0


class Section(NamedTuple):
    title: str
    level: Level | None  # None for what needs no annotation
    items: list[ReviewItem]
    advice: str = ""


def sections(review: Review) -> list[Section]:
    """List the sections that have items, the most pressing first."""
    violations = [
        ReviewItem(
            v.entry.id,
            v.entry.lesson.title,
            [Note(f"{v.path}:{v.line} adds: {v.text}")],
            v.path,
            v.line,
        )
        for v in review.violations
    ]
    faults = [
        ReviewItem(f"{p.path}:{p.line}", p.message, (), p.path, p.line) for p in review.faults
    ]
    stale = {item.entry for item in review.stale}
    applies = [_affected(item) for item in review.applies if item.entry not in stale]
    uncaptured = [
        ReviewItem(item.commit.id[:10], f"{item.kind.title()}: {item.text}")
        for item in review.uncaptured
    ]
    files = [
        ReviewItem(f"{likely.value:.2f}", path) for path, likely in review.files[:_SHOWN_FILES]
    ]
    every = (
        Section("Faults in the store", "error", faults),
        Section("Guardrail violations", "error", violations),
        Section(
            "Lessons made stale",
            "warning",
            list(map(_affected, review.stale)),
            "If one still holds, run `git reflect confirm ID`. If not, edit or retire it.",
        ),
        Section("Self-reports, least confident first", None, list(map(_report, review.reports))),
        Section("Lessons that apply", "notice", applies),
        Section("Lessons added", None, list(map(_touched, review.added))),
        Section("Lessons edited", None, list(map(_touched, review.edited))),
        Section("Lessons removed", None, list(map(_touched, review.removed))),
        Section(
            "In commit messages, but not yet files",
            None,
            uncaptured,
            "Their author can run `git reflect commit` and push.",
        ),
        Section("Files to read first, by likelihood of a bug", None, files if files[1:] else []),
    )
    return [section for section in every if section.items]


def _affected(affected: Affected) -> ReviewItem:
    entry, anchors = affected
    notes = [Note(str(a) if a.state == "fresh" else f"{a} ({a.state})") for a in anchors[:3]]
    path, line = entry.path, 1
    if present := next((a for a in anchors if a.state != "gone" and a.is_file), None):
        path, line = present.path, present.lines[0] if present.lines else 1
    return ReviewItem(entry.id, entry.lesson.title, [*notes, *_warnings(entry)], path, line)


def _touched(touched: Touched) -> ReviewItem:
    entry, status, duplicates, contradicts = touched
    notes = [] if status == "active" else [Note(f"{status}: {entry.lesson.reason}".rstrip(": "))]
    notes += (Note(f"supersedes {old}") for old in entry.lesson.supersedes)
    notes += _warnings(entry)
    notes += (_warning(f"contradicts {other.id}: {other.lesson.title}") for other in contradicts)
    notes += (_warning(f"nearly repeats {other.id}: {other.lesson.title}") for other in duplicates)
    return ReviewItem(entry.id, entry.lesson.title, notes, entry.path, 1)


def _warnings(entry: Entry) -> Iterator[Note]:
    return (_warning(f"it {warning}") for warning in entry.lesson.warnings)


def _warning(text: str) -> Note:
    return Note(f"warning: {text}", is_warning=True)


def _report(item: Report) -> ReviewItem:
    commit, report, record = item
    by = f" ({who})" if record and (who := view.author(record)) else ""
    open_risks = report.rubric.failures if report.rubric else []
    notes = [
        Note(f"{label}: {one_line(text)}", is_warning=text in open_risks)
        for label, text in view.statements(report)
    ]
    return ReviewItem(commit.id[:10], f"{commit.subject}{by}", notes)
