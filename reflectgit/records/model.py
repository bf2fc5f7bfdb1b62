"""The `reflection.v1` record. templates/schemas/reflection.v1.json describes its JSON."""

from typing import Any, NamedTuple

from reflectgit.base.errors import MalformedError
from reflectgit.records.rubric_model import Rubric

SCHEMA = "reflection.v1"
UNKNOWN = "unknown"

Json = dict[str, Any]


class Risk(NamedTuple):
    needs_review: bool
    score: float
    surface: str
    reason: str


class SelfReport(NamedTuple):
    """What only the author of a change can say about it."""

    confidence: float | None = None
    most_likely_wrong: str | None = None
    surface: str = ""
    known_not_in_diff: str | None = None
    rubric: Rubric | None = None


class Reflection(NamedTuple):
    task_ref: str
    agent: str
    session_id: str
    timestamp: str
    repo: str
    risk: Risk
    files_changed: tuple[str, ...]
    report: SelfReport | None
    provenance: Json

    @property
    def blobs(self) -> dict[str, str]:
        blobs: dict[str, str] = self.provenance.get("blobs", {})
        return blobs

    @property
    def confidence(self) -> float | None:
        return self.report.confidence if self.report else None

    @property
    def acknowledged(self) -> bool:
        return self.provenance.get("acknowledged") is True

    @staticmethod
    def report_json(report: SelfReport, surface: str) -> Json:
        wrong = {"surface": report.surface or surface, "description": report.most_likely_wrong}
        return {
            "confidence": report.confidence,
            "most_likely_wrong": wrong if report.most_likely_wrong else None,
            "known_not_in_diff": report.known_not_in_diff,
            **({"rubric": report.rubric.to_json()} if report.rubric else {}),
        }

    def to_json(self) -> Json:
        return {
            "schema": SCHEMA,
            "task_ref": self.task_ref,
            "agent": self.agent,
            "session_id": self.session_id,
            "timestamp": self.timestamp,
            "repo": self.repo,
            "risk": self.risk._asdict(),
            "files_changed": list(self.files_changed),
            **self.report_json(self.report or SelfReport(), self.risk.surface),
            "provenance": {**self.provenance, "degraded": self.report is None},
        }

    @classmethod
    def from_json(cls, data: object) -> "Reflection":
        """Read a record that anyone may have written, checking the type of all that we use."""
        if not isinstance(data, dict) or data.get("schema") != SCHEMA:
            raise MalformedError(f"not a {SCHEMA} record")
        risk, provenance = _field(data, "risk", dict), _field(data, "provenance", dict)
        files = _field(data, "files_changed", list)
        blobs = _field(provenance, "blobs", dict, optional=True) or {}
        if not all(isinstance(item, str) for item in (*files, *blobs.values())):
            raise MalformedError("`files_changed` and `blobs` must hold text")
        return cls(
            task_ref=_field(data, "task_ref", str),
            agent=_field(data, "agent", str),
            session_id=_field(data, "session_id", str),
            timestamp=_field(data, "timestamp", str),
            repo=_field(data, "repo", str),
            risk=Risk(
                _field(risk, "needs_review", bool),
                _field(risk, "score", int, float),
                _field(risk, "surface", str),
                _field(risk, "reason", str),
            ),
            files_changed=tuple(files),
            report=_report(data),
            provenance={**provenance, "blobs": blobs},
        )


def _report(data: Json) -> SelfReport | None:
    wrong = _field(data, "most_likely_wrong", dict, optional=True) or {}
    rubric = _field(data, "rubric", dict, optional=True)
    report = SelfReport(
        _field(data, "confidence", int, float, optional=True),
        _field(wrong, "description", str, optional=True),
        _field(wrong, "surface", str, optional=True) or "",
        _field(data, "known_not_in_diff", str, optional=True),
        Rubric.from_json(rubric) if rubric else None,
    )
    if report.confidence is not None and not 0 <= report.confidence <= 1:
        raise MalformedError("`confidence` must be between 0 and 1")
    return None if report == SelfReport() else report


def _field(data: Json, key: str, *kinds: type, optional: bool = False) -> Any:
    value = data.get(key)
    if type(value) in kinds or (optional and value is None):
        return value
    raise MalformedError(f"`{key}` is missing or has the wrong type")
