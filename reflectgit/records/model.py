"""The `reflection.v1` record. templates/schemas/reflection.v1.json describes its JSON."""

from typing import Literal, NamedTuple, TypedDict, cast

from reflectgit.base import Json, MalformedError
from reflectgit.base.json_text import typed_field
from reflectgit.risks.model import Blobs, Risk, Signal, fingerprint

SCHEMA = "reflection.v1"
UNKNOWN = "unknown"
_TEXT_KEYS = ("task_ref", "agent", "session_id", "timestamp", "repo")

ScaleName = Literal["small", "medium", "large"]
RecordSource = Literal["pre-commit", "post-commit", "stop-hook", "assess"]


class Mark(NamedTuple):
    passed: bool
    note: str


class Answer(NamedTuple):
    question: str
    answer: str
    caught: bool


class Rubric(NamedTuple):
    scale: ScaleName
    round: int  # 0 for the first pass, then one for each revision
    marks: dict[str, Mark]
    revisions: tuple[str, ...] = ()
    adversarial: tuple[Answer, ...] = ()
    complete: bool = False

    @property
    def failed(self) -> tuple[str, ...]:
        return tuple(name for name, mark in self.marks.items() if not mark.passed)

    @property
    def failures(self) -> list[str]:
        return [f"{name}: {self.marks[name].note}" for name in self.failed]

    def to_json(self) -> Json:
        return {
            "scale": self.scale,
            "round": self.round,
            "complete": self.complete,
            "dimensions": {
                name: {"verdict": "pass" if mark.passed else "fail", "note": mark.note}
                for name, mark in self.marks.items()
            },
            "revisions": list(self.revisions),
            "open_risks": self.failures if self.complete else [],
            "adversarial": [answer._asdict() for answer in self.adversarial],
        }

    @classmethod
    def from_json(cls, data: Json) -> "Rubric":
        try:
            marks = {
                name: Mark(mark["verdict"] == "pass", str(mark["note"]))
                for name, mark in data["dimensions"].items()
            }
            answers = tuple(
                Answer(str(item["question"]), str(item["answer"]), bool(item["caught"]))
                for item in data["adversarial"]
            )
            scale = cast(ScaleName, str(data["scale"]))
            revisions = tuple(map(str, data["revisions"]))
            return cls(scale, int(data["round"]), marks, revisions, answers, bool(data["complete"]))
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
            raise MalformedError("`rubric` is not a self-review") from None


class SelfReport(NamedTuple):
    """What only the author of a change can say about it."""

    confidence: float | None = None
    most_likely_wrong: str | None = None
    surface: str = ""
    known_not_in_diff: str | None = None
    rubric: Rubric | None = None

    def to_json(self, default_surface: str) -> Json:
        wrong = {"surface": self.surface or default_surface, "description": self.most_likely_wrong}
        return {
            "confidence": self.confidence,
            "most_likely_wrong": wrong if self.most_likely_wrong else None,
            "known_not_in_diff": self.known_not_in_diff,
            **({"rubric": self.rubric.to_json()} if self.rubric else {}),
        }


class Provenance(TypedDict, total=False):
    """How a record was made. Reading a file checks only `blobs`, and keeps unknown keys."""

    source: RecordSource
    degraded: bool
    branch: str
    mode: str
    acknowledged: bool
    guardrails: list[str]
    blobs: dict[str, str]
    files_total: int
    change: str
    other_reports: list[Json]


class Record(NamedTuple):
    """What is known about one change: its risk, its files, its author and their report."""

    task_ref: str
    agent: str
    session_id: str
    timestamp: str
    repo: str
    risk: Risk
    files_changed: tuple[str, ...]
    report: SelfReport | None
    provenance: Provenance

    @property
    def blobs(self) -> dict[str, str]:
        return self.provenance.get("blobs", {})

    @property
    def confidence(self) -> float | None:
        return self.report.confidence if self.report else None

    @property
    def acknowledged(self) -> bool:
        return self.provenance.get("acknowledged") is True

    @property
    def source(self) -> RecordSource | None:
        return self.provenance.get("source")

    @property
    def unnamed_files(self) -> int:
        """Count the files of a large change that the record had no room to name."""
        total = self.provenance.get("files_total")
        return max(total - len(self.blobs), 0) if isinstance(total, int) else 0

    def is_exactly(self, blobs: Blobs) -> bool:
        return self.blobs == blobs or self.provenance.get("change") == fingerprint(blobs)

    def shared(self, blobs: Blobs) -> int:
        """Count its paths that have the same content in `blobs`."""
        return sum(blobs.get(path) == blob for path, blob in self.blobs.items())

    def touches(self, blobs: Blobs) -> bool:
        return any(path in blobs for path in self.files_changed) or self.unnamed_files > 0

    def to_json(self) -> Json:
        verdict = self.risk._asdict()
        del verdict["signals"]
        return {
            "schema": SCHEMA,
            **{key: getattr(self, key) for key in _TEXT_KEYS},
            "risk": verdict,
            "signals": [signal.to_json() for signal in self.risk.signals],
            "files_changed": list(self.files_changed),
            **(self.report or SelfReport()).to_json(self.risk.surface),
            "provenance": {**self.provenance, "degraded": self.report is None},
        }

    @classmethod
    def from_json(cls, data: object) -> "Record":
        """Read a record that anyone may have written, checking the type of all that we use."""
        if not isinstance(data, dict) or data.get("schema") != SCHEMA:
            raise MalformedError(f"not a {SCHEMA} record")
        risk, provenance = typed_field(data, "risk", dict), typed_field(data, "provenance", dict)
        files = typed_field(data, "files_changed", list)
        blobs = typed_field(provenance, "blobs", dict, optional=True) or {}
        if not all(isinstance(item, str) for item in (*files, *blobs.values())):
            raise MalformedError("`files_changed` and `blobs` must hold text")
        return cls(
            **{key: typed_field(data, key, str) for key in _TEXT_KEYS},
            risk=Risk(
                typed_field(risk, "needs_review", bool),
                typed_field(risk, "score", int, float),
                typed_field(risk, "surface", str),
                typed_field(risk, "reason", str),
                tuple(map(_signal, typed_field(data, "signals", list, optional=True) or ())),
            ),
            files_changed=tuple(files),
            report=_report(data),
            provenance=cast(Provenance, {**provenance, "blobs": blobs}),
        )


def _signal(data: object) -> Signal:
    if not isinstance(data, dict):
        raise MalformedError("`signals` must hold objects")
    return Signal(
        typed_field(data, "surface", str),
        typed_field(data, "weight", int, float),
        typed_field(data, "path", str),
        typed_field(data, "line", int),
        typed_field(data, "reason", str),
        typed_field(data, "name", str, optional=True) or "",
    )


def _report(data: Json) -> SelfReport | None:
    wrong = typed_field(data, "most_likely_wrong", dict, optional=True) or {}
    rubric = typed_field(data, "rubric", dict, optional=True)
    report = SelfReport(
        typed_field(data, "confidence", int, float, optional=True),
        typed_field(wrong, "description", str, optional=True),
        typed_field(wrong, "surface", str, optional=True) or "",
        typed_field(data, "known_not_in_diff", str, optional=True),
        Rubric.from_json(rubric) if rubric else None,
    )
    if report.confidence is not None and not 0 <= report.confidence <= 1:
        raise MalformedError("`confidence` must be between 0 and 1")
    return None if report == SelfReport() else report
