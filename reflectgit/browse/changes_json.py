"""The changes as the data of the page's Risk view."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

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
from reflectgit.risks.floor import floor
from reflectgit.risks.model import Risk

_AT_ONCE = 500
_SHOWN_SIGNALS = 5
_READING_SECONDS = 5.0


class Verdicts(NamedTuple):
    by_commit: dict[str, Risk]
    unread: int  # the older commits that were judged by their paths and size alone


def verdicts(evidence: Evidence, progress: Progress) -> Verdicts:
    """Judge each commit as `risk --each` does, newest first, reading lines while there is time.

    A record's own verdict may be from other settings, or from before an amend or a squash.
    What was read is cached, so the next run gets further.
    """
    repo, settings = evidence.repo, gate.settings_of(evidence.repo)
    ids = list(dict.fromkeys(change.commit.id for change in evidence.results))
    risks, unread, seconds = {}, 0, 0.0
    with judge.History(repo, settings) as judging:
        counted = progress("Judging commits", ids)
        for _, (commit, changes) in zip(counted, _diffs(repo, ids), strict=True):
            if seconds < _READING_SECONDS:
                start = time.process_time()
                risks[commit.id] = judging.judge(changes)
                seconds += time.process_time() - start
            else:
                risk = floor(changes, settings)
                risks[commit.id] = risk._replace(reason=f"{risk.reason}; its lines were not read")
                unread += 1
    return Verdicts(risks, unread)


def to_json(evidence: Evidence, judged: Verdicts) -> list[Json]:
    return [_change(c, judged.by_commit[c.commit.id], evidence.now) for c in evidence.results]


def _diffs(repo: Repo, ids: Sequence[str]) -> Iterator[tuple[Commit, list[FileChange]]]:
    for start in range(0, len(ids), _AT_ONCE):
        yield from history.changes(repo, "--no-walk=unsorted", *ids[start : start + _AT_ONCE], "--")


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
