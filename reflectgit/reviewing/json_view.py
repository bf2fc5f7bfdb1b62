"""A review as JSON."""

from typing import Literal, TypedDict

from reflectgit.base.json_text import Json
from reflectgit.guardrails.model import Violation
from reflectgit.lesson import view
from reflectgit.lesson.json_types import LessonJson, ProblemJson, WholeLessonJson
from reflectgit.lesson.model import Enforcement, RuleKind
from reflectgit.records.model import Reflection
from reflectgit.reviewing.report import Review, Touched
from reflectgit.reviewing.self_reports import Report
from reflectgit.risks.change_view import ChangeRiskJson, change_json


class TouchedJson(LessonJson):
    duplicates: list[str]
    contradicts: list[str]
    rules: list[dict[str, str]]  # each with its `kind` and `pattern`


class ViolationJson(TypedDict):
    id: str
    title: str
    rule: str
    path: str
    line: int  # 0 for a change that is missing
    text: str
    kind: RuleKind
    enforce: Enforcement


class UncapturedJson(TypedDict):
    kind: Literal["lesson", "confidence"]
    commit: str
    text: str
    id: str | None


class ReviewResult(TypedDict):
    base: str
    head: str
    risk: ChangeRiskJson
    added: list[TouchedJson]
    edited: list[TouchedJson]
    removed: list[TouchedJson]
    relevant: list[WholeLessonJson]
    applies: list[WholeLessonJson]
    stale: list[WholeLessonJson]
    violations: list[ViolationJson]
    waived: list[ViolationJson]
    reflections: list[Json]  # a reflection.v1, or only its self-report if it is not `filed`
    uncaptured: list[UncapturedJson]
    problems: list[ProblemJson]
    acknowledged: bool
    failures: list[str]


def to_json(review: Review) -> ReviewResult:
    return {
        "base": review.commit_range.base,
        "head": review.commit_range.tip,
        "risk": change_json(review.risk, review.likelihood, review.files),
        "added": list(map(_touched, review.added)),
        "edited": list(map(_touched, review.edited)),
        "removed": list(map(_touched, review.removed)),
        "relevant": [view.whole_json(entry, anchors) for entry, anchors in review.relevant],
        "applies": [view.whole_json(entry, anchors) for entry, anchors in review.applies],
        "stale": [view.whole_json(entry, anchors) for entry, anchors in review.stale],
        "violations": list(map(_violation, review.violations)),
        "waived": list(map(_violation, review.waived)),
        "reflections": list(map(_report, review.reports)),
        "uncaptured": [
            {"kind": line.kind, "commit": line.commit.id, "text": line.text, "id": line.id or None}
            for line in review.uncaptured
        ],
        "problems": view.problems_json(review.faults),
        "acknowledged": review.acknowledged,
        "failures": review.failures,
    }


def _violation(violation: Violation) -> ViolationJson:
    return {
        "id": violation.id,
        "title": violation.guard.lesson.title,
        "rule": violation.rule.pattern,
        "path": violation.path,
        "line": violation.line,
        "text": violation.text,
        "kind": violation.rule.kind,
        "enforce": violation.guard.enforce,
    }


def _touched(touched: Touched) -> TouchedJson:
    return {
        **view.to_json(touched.entry),
        "status": touched.status,
        "duplicates": [entry.id for entry in touched.duplicates],
        "contradicts": [entry.id for entry in touched.contradicts],
        "rules": [rule._asdict() for rule in touched.entry.lesson.rules],
    }


def _report(item: Report) -> Json:
    commit, report, record = item
    fields = record.to_json() if record else Reflection.report_json(report, "none")
    open_risks = report.rubric.failures if report.rubric else []
    return {**fields, "commit": commit.id, "filed": bool(record), "open_risks": open_risks}
