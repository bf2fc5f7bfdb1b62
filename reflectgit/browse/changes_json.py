"""The changes as the data of the page's Risk view."""

from collections.abc import Iterator, Sequence

from reflectgit.base.json_text import Json
from reflectgit.base.progress import Progress
from reflectgit.browse.lessons_json import commit_json
from reflectgit.git import history
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.outcomes.changes import JudgedChange
from reflectgit.records.model import UNKNOWN
from reflectgit.risks import gate, judge
from reflectgit.risks.model import Risk

_AT_ONCE = 500
_SHOWN_SIGNALS = 5


def to_json(evidence: Evidence, progress: Progress) -> list[Json]:
    """Describe each change with its commit's verdict, as `risk --each` gives it.

    A record's own verdict may be from other settings, or from before an amend or a squash.
    """
    repo = evidence.repo
    ids = list(dict.fromkeys(change.commit.id for change in evidence.changes))
    with judge.History(repo, gate.settings_of(repo)) as judging:
        diffs = progress("Judging commits", _diffs(repo, ids))
        risks = {commit.id: judging.judge(changes) for commit, changes in diffs}
    return [_change(change, risks[change.commit.id], evidence.now) for change in evidence.changes]


def _diffs(repo: Repo, ids: Sequence[str]) -> Iterator[tuple[Commit, list[FileChange]]]:
    for start in range(0, len(ids), _AT_ONCE):
        yield from history.changes(repo, "--no-walk", *ids[start : start + _AT_ONCE], "--")


def _change(change: JudgedChange, risk: Risk, now: float) -> Json:
    """Describe a change. Anyone may have set its time, so that is brought into range."""
    report = change.report
    undone = change.outcomes if change.resolution.outcome == "corrected" else ()
    first = min(undone, key=lambda outcome: outcome.by.time, default=None)
    return {
        **commit_json(change.commit),
        "time": max(0, min(change.commit.landed, int(now))),
        "score": risk.score,
        "surface": risk.surface,
        "review": risk.needs_review,
        "reason": risk.reason,
        "signals": list(map(str, risk.signals[:_SHOWN_SIGNALS])),
        "agent": "" if change.agent == UNKNOWN else change.agent,
        "confidence": report.confidence if report else None,
        "doubt": report.most_likely_wrong if report else None,
        "outcome": first and {"kind": first.kind, **commit_json(first.by)},
    }
