"""A review as sections of items, which each format then spells in its own way."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from reflectgit.base.text import one_line
from reflectgit.guardrails.model import Violation
from reflectgit.guardrails.wording import what_matched
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.model import enforcement
from reflectgit.lesson.rule_syntax import in_words
from reflectgit.records import view
from reflectgit.reviewing.report import Affected, Review, Touched
from reflectgit.reviewing.self_reports import Report

Level = Literal["error", "warning", "notice"]
# A comment leads with the first, folds the second, and is not posted for the third alone.
Weight = Literal["action", "news", "background"]

_SHOWN_FILES = 3
_MOST_ITEMS = 30
_MOST_ADVICE = 3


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

    @property
    def has_warning(self) -> bool:
        return any(note.is_warning for note in self.notes)


class Section(NamedTuple):
    title: str
    level: Level | None  # None for what needs no annotation
    items: list[ReviewItem]
    advice: str = ""
    weight: Weight = "action"
    most: int = _MOST_ITEMS  # to list


def sections(review: Review) -> list[Section]:
    """List the sections that have items, the most pressing first."""
    blocking = [_violation(each) for each in review.violations if each.fails_change]
    warning = [_violation(each) for each in review.violations if not each.fails_change]
    faults = [
        ReviewItem(f"{p.path}:{p.line}", p.message, (), p.path, p.line) for p in review.faults
    ]
    # By key, since a violated lesson is the base's copy.
    said = {item.entry.key for item in review.stale} | {v.id.lower() for v in review.violations}
    relevant = [_affected(item) for item in review.relevant if item.entry.key not in said]
    said |= {item.entry.key for item in review.relevant}
    others = [ReviewItem(e.id, e.lesson.title) for e, _ in review.applies if e.key not in said]
    uncaptured = [
        ReviewItem(item.commit.id[:10], f"{item.kind.title()}: {item.text}")
        for item in review.uncaptured
    ]
    files = [
        ReviewItem(f"{likely.value:.2f}", path) for path, likely in review.files[:_SHOWN_FILES]
    ]
    signals = [
        ReviewItem(f"{s.path}:{s.line}", s.reason, (), s.path, s.line) for s in review.risk.signals
    ]
    every = (
        Section("Faults in the store", "error", faults),
        Section("Guardrail violations", "error", blocking),
        Section("Rules that only warn", "warning", warning),
        Section("Waived with reflect-allow", "notice", list(map(_violation, review.waived))),
        Section("Risky lines", "warning", signals if review.risk.needs_review else []),
        Section(
            "Lessons made stale",
            "warning",
            list(map(_affected, review.stale)),
            "If one still holds, run `git reflect confirm ID`. If not, edit or retire it.",
        ),
        Section("Self-reports, least confident first", None, list(map(_report, review.reports))),
        Section("Lessons that apply", "notice", relevant, most=_MOST_ADVICE),
        Section(
            "In commit messages, but not yet files",
            None,
            uncaptured,
            "Their author can run `git reflect commit` and push.",
        ),
        _touched_section("Lessons added", review.added),
        _touched_section("Lessons edited", review.edited),
        _touched_section("Lessons removed", review.removed),
        Section("Other lessons on these files", None, others, "", "background", _MOST_ADVICE),
        Section(
            "Files to read first, by likelihood of a bug",
            None,
            files if files[1:] else [],
            weight="background",
        ),
    )
    return [section for section in every if section.items]


def _violation(violation: Violation) -> ReviewItem:
    _, rule, text, path, line, _ = violation
    note = f"{path}:{line} adds: {text}" if rule.kind == "forbid" else what_matched(violation)
    return ReviewItem(violation.id, violation.guard.lesson.title, [Note(note)], path, line or 1)


def _affected(affected: Affected) -> ReviewItem:
    entry, anchors = affected
    notes = [Note(str(a) if a.state == "fresh" else f"{a} ({a.state})") for a in anchors[:3]]
    path, line = entry.path, 1
    if present := next((a for a in anchors if a.state != "gone" and a.is_file), None):
        path, line = present.path, present.lines[0] if present.lines else 1
    return ReviewItem(entry.id, entry.lesson.title, [*notes, *_warnings(entry)], path, line)


def _touched_section(title: str, lessons: list[Touched]) -> Section:
    """List changed lessons, with those first that carry a warning. A warning or a rule needs a look."""
    items = sorted(map(_touched, lessons), key=lambda item: not item.has_warning)
    is_pressing = any(item.has_warning for item in items) or any(
        each.entry.has_rules for each in lessons
    )
    return Section(title, None, items, weight="action" if is_pressing else "news")


def _touched(touched: Touched) -> ReviewItem:
    entry, status, duplicates, contradicts = touched
    notes = [] if status == "active" else [Note(f"{status}: {entry.lesson.reason}".rstrip(": "))]
    notes += (Note(f"supersedes {old}") for old in entry.lesson.supersedes)
    lesson, how = entry.lesson, enforcement(entry.lesson, entry.origin)
    notes += (Note(f"{how} rule: {in_words(rule, lesson.before)}") for rule in lesson.rules)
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
