"""Risk over time and calibration, as the page's data."""

from reflectgit.base.json_text import Json
from reflectgit.browse.lessons_json import commit_json
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.outcomes.changes import JudgedChange
from reflectgit.learning.predictions import calibration_view
from reflectgit.learning.predictions.calibration import SETTLED_RESULTS
from reflectgit.records.model import UNKNOWN
from reflectgit.safety.nested import scrubbed


def to_json(ledger: Evidence) -> Json:
    found = {
        "changes": [_change(change, ledger.now) for change in ledger.changes],
        "calibration": {**calibration_view.to_json(ledger.episodes), "settles_at": SETTLED_RESULTS},
    }
    safe: Json = scrubbed(found)
    return safe


def _change(change: JudgedChange, now: float) -> Json:
    """Anyone may have written its record and set its clock, so both are brought into range."""
    risk, report = change.risk, change.report
    undone = change.outcomes if change.resolution.outcome == "corrected" else ()
    first = min(undone, key=lambda outcome: outcome.by.time, default=None)
    return {
        **commit_json(change.commit),
        "time": max(0, min(change.commit.landed, int(now))),
        "score": min(risk.score, 1) if risk.score > 0 else 0,
        "surface": risk.surface,
        "review": risk.needs_review,
        "reason": risk.reason,
        "agent": "" if change.agent == UNKNOWN else change.agent,
        "confidence": report.confidence if report else None,
        "doubt": report.most_likely_wrong if report else None,
        "outcome": first and {"kind": first.kind, **commit_json(first.by)},
    }
