"""A review as sections of items, which each format then spells in its own way, and as JSON."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reflectgit.base.json_text import Json
from reflectgit.base.text import one_line
from reflectgit.lesson import view as lessons
from reflectgit.lesson.entry import Entry
from reflectgit.records import view as changes
from reflectgit.records.model import Reflection
from reflectgit.reviewing.report import Affected, Review, Touched
from reflectgit.reviewing.self_reports import Report
from reflectgit.risks.view import risk_json

_SHOWN_FILES = 5


class ReviewItem(NamedTuple):
    """All of its text is untrusted."""

    label: str
    text: str
    notes: Sequence[str] = ()
    path: str = ""
    line: int = 0


class Section(NamedTuple):
    title: str
    level: str  # error, warning, notice, or nothing for what needs no annotation
    items: list[ReviewItem]
    advice: str = ""


def sections(review: Review) -> list[Section]:
    """The most pressing first. Empty ones are left out."""
    violations = [
        ReviewItem(
            v.entry.id, v.entry.lesson.title, [f"{v.path}:{v.line} adds: {v.text}"], v.path, v.line
        )
        for v in review.violations
    ]
    faults = [
        ReviewItem(f"{p.path}:{p.line}", p.message, (), p.path, p.line) for p in review.faults
    ]
    stale = {each.entry for each in review.stale}
    applies = [_affected(each) for each in review.applies if each.entry not in stale]
    uncaptured = [
        ReviewItem(each.commit.id[:10], f"{each.kind.title()}: {each.text}")
        for each in review.uncaptured
    ]
    files = [
        ReviewItem(f"{each.value:.2f}", path, ()) for path, each in review.files[:_SHOWN_FILES]
    ]
    found = (
        Section("Faults in the store", "error", faults),
        Section("Guardrail violations", "error", violations),
        Section(
            "Lessons made stale",
            "warning",
            list(map(_affected, review.stale)),
            "If one still holds, run `git reflect confirm ID`. If not, edit or retire it.",
        ),
        Section("Self-reports, least confident first", "", list(map(_report, review.reports))),
        Section("Lessons that apply", "notice", applies),
        Section("Lessons added", "", list(map(_touched, review.added))),
        Section("Lessons edited", "", list(map(_touched, review.edited))),
        Section("Lessons removed", "", list(map(_touched, review.removed))),
        Section(
            "In commit messages, but not yet files",
            "",
            uncaptured,
            "Their author can run `git reflect commit` and push.",
        ),
        Section("Files to read first, by likelihood of a bug", "", files if files[1:] else []),
    )
    return [section for section in found if section.items]


def to_json(review: Review) -> Json:
    return {
        "base": review.span.base,
        "head": review.span.tip,
        "risk": risk_json(review.risk, review.likelihood, review.files),
        **{
            name: list(map(_touched_json, getattr(review, name)))
            for name in ("added", "edited", "removed")
        },
        **{
            name: [lessons.to_json(each.entry, each.anchors) for each in getattr(review, name)]
            for name in ("applies", "stale")
        },
        "violations": [
            {
                "id": entry.id,
                "title": entry.lesson.title,
                **dict(zip(_VIOLATION, rest, strict=True)),
            }
            for entry, *rest in review.violations
        ],
        "reflections": list(map(_report_json, review.reports)),
        "uncaptured": [
            {"kind": each.kind, "commit": each.commit.id, "text": each.text, "id": each.id or None}
            for each in review.uncaptured
        ],
        "problems": [problem._asdict() for problem in review.faults],
        "acknowledged": review.acknowledged,
        "failures": review.failures,
    }


_VIOLATION = ("rule", "path", "line", "text")


def _affected(affected: Affected) -> ReviewItem:
    entry, anchors = affected
    notes = [
        f"{found} ({found.state})" if found.state != "fresh" else str(found) for found in anchors
    ]
    present = next((found for found in anchors if found.state != "gone" and found.is_file), None)
    path, line = (
        (present.path, present.lines[0] if present.lines else 1) if present else (entry.path, 1)
    )
    return ReviewItem(entry.id, entry.lesson.title, [*notes[:3], *_warnings(entry)], path, line)


def _touched(touched: Touched) -> ReviewItem:
    entry, status, duplicates, contradicts = touched
    notes = [
        *([f"{status}: {entry.lesson.reason}".rstrip(": ")] if status != "active" else []),
        *(f"supersedes {old}" for old in entry.lesson.supersedes),
        *_warnings(entry),
        *(f"warning: contradicts {other.id}: {other.lesson.title}" for other in contradicts),
        *(f"warning: nearly repeats {other.id}: {other.lesson.title}" for other in duplicates),
    ]
    return ReviewItem(entry.id, entry.lesson.title, notes, entry.path, 1)


def _warnings(entry: Entry) -> Iterator[str]:
    return (f"warning: it {warning}" for warning in entry.lesson.warnings)


def _report(each: Report) -> ReviewItem:
    by = f" ({who})" if each.record and (who := changes.author(each.record)) else ""
    notes = [f"{label}: {one_line(text)}" for label, text in changes.statements(each.report)]
    return ReviewItem(each.commit.id[:10], f"{each.commit.subject}{by}", notes)


def _touched_json(touched: Touched) -> Json:
    return {
        **lessons.to_json(touched.entry),
        "status": touched.status,
        "duplicates": [entry.id for entry in touched.duplicates],
        "contradicts": [entry.id for entry in touched.contradicts],
    }


def _report_json(each: Report) -> Json:
    said = each.record.to_json() if each.record else Reflection.report_json(each.report, "none")
    open_risks = each.report.rubric.failures if each.report.rubric else []
    return {**said, "commit": each.commit.id, "filed": bool(each.record), "open_risks": open_risks}
