"""The changes that one commit holds, each with the one self-report that speaks for it."""

import posixpath
from collections import Counter, defaultdict
from typing import NamedTuple

from reflectgit.base import dates
from reflectgit.git.change import FileChange
from reflectgit.git.revisions import Commit
from reflectgit.learning.model import Episode, Hypothesis, Resolution, category_of
from reflectgit.learning.outcomes import messages
from reflectgit.learning.outcomes.find import Outcome
from reflectgit.records import coverage
from reflectgit.records.log import Filed, Logged
from reflectgit.records.model import UNKNOWN, Reflection, SelfReport
from reflectgit.records.self_report import read_report_lines
from reflectgit.records.trailers import read_trailers
from reflectgit.risks.change import blobs_of, fingerprint
from reflectgit.risks.floor import floor
from reflectgit.risks.model import Risk
from reflectgit.store.settings import RiskSettings


class JudgedChange(NamedTuple):
    """A commit's work, or one part of a squash. Its `key` outlives a rebase or a squash."""

    key: str
    commit: Commit
    paths: tuple[str, ...]
    risk: Risk
    agent: str = UNKNOWN
    report: SelfReport | None = None
    records: tuple[str, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    resolution: Resolution = Resolution()
    unread: tuple[FileChange, ...] = ()  # its diff, while `risk` rests on paths and size alone

    @property
    def episode(self) -> Episode | None:
        if self.report is None or self.report.confidence is None:
            return None
        folders = {posixpath.dirname(path) for path in self.paths}
        hypothesis = Hypothesis(
            id=self.key,
            claim=self.commit.subject,
            confidence=self.report.confidence,
            category=category_of(self.risk.surface),
            horizon="long",
            created=dates.timestamp(self.commit.time),
            due=dates.day(self.commit.landed + messages.WINDOW_DAYS * dates.DAY),
            agent=self.agent,
            conditions=tuple(f"touches {folder}/" for folder in sorted(folders) if folder),
            reasoning=self.report.most_likely_wrong or "",
        )
        return Episode(hypothesis, self.resolution, self.commit.id)


def changes_in(logged: Logged, settings: RiskSettings) -> list[JudgedChange]:
    commit, blobs = logged.commit, blobs_of(logged.changes)
    # A record about none of these files is of work that was given up, and proves nothing.
    filed = [item for item in logged.records if coverage.touches(item.record, blobs)]

    def recency(item: Filed) -> tuple[str, int, bool]:
        """Within one second, the later record fits the commit better, or came after it."""
        is_late = item.record.provenance.get("source") != "pre-commit"
        return item.record.timestamp, coverage.shared(item.record, blobs), is_late

    filed.sort(key=recency)
    parts = [_of_versions(commit, versions) for versions in _by_change(commit, filed)]
    if blobs and not parts:
        key = f"change:{fingerprint(blobs)}"
        risk = floor(logged.changes, settings)
        parts = [JudgedChange(key, commit, tuple(blobs), risk, unread=tuple(logged.changes))]
    return _with_message_reports(commit, parts) if parts else []


def _by_change(commit: Commit, filed: list[Filed]) -> list[list[Filed]]:
    """Group records, given oldest first. An amend's restates a change; a squash's is another."""
    groups: dict[str, list[Filed]] = defaultdict(list)
    for item in filed:
        key = _key(item.record)
        written = dates.seconds_of(item.record.timestamp) or 0
        if key not in groups and written >= commit.time and not messages.is_squash(commit.message):
            files = set(item.record.files_changed)
            same = (k for k, g in groups.items() if files & set(g[-1].record.files_changed))
            key = next(same, key)
        groups[key].append(item)
    return list(groups.values())


def _of_versions(commit: Commit, versions: list[Filed]) -> JudgedChange:
    records = [version.record for version in reversed(versions)]
    lead = max(records, key=lambda record: (record.confidence is not None, bool(record.report)))
    paths = tuple(dict.fromkeys(path for record in records for path in record.files_changed))
    committed = tuple(version.path for version in versions if not version.waiting)
    return JudgedChange(
        _key(lead), commit, paths, records[0].risk, lead.agent, lead.report, committed
    )


def _with_message_reports(commit: Commit, parts: list[JudgedChange]) -> list[JudgedChange]:
    """Add the `Confidence:` lines that no record has. A squash quotes one for each commit."""
    trailers = read_trailers(commit.message)
    last, _ = read_report_lines(trailers.report)
    bare = [part for part in parts if part.episode is None]
    if not messages.is_squash(commit.message):
        return [*parts[:-1], parts[-1]._replace(report=last)] if last and bare == parts else parts
    quoted = (read_report_lines({"confidence": text})[0] for text in trailers.confidences)
    missing = Counter(report.confidence for report in quoted if report)
    missing -= Counter(part.report.confidence for part in parts if part.report)
    if not (missing and bare):
        return parts
    # Nothing says which line went with which files, so each answers for all that had none.
    paths = tuple(path for part in bare for path in part.paths)
    rest = bare[-1]._replace(paths=paths, records=tuple(r for part in bare for r in part.records))
    reported = [
        rest._replace(key=f"{rest.key}.{n}" if n else rest.key, report=SelfReport(confidence))
        for n, confidence in enumerate(missing.elements())
    ]
    return [*(part for part in parts if part.episode), *reported]


def _key(record: Reflection) -> str:
    stated = record.provenance.get("change")
    named = record.blobs or dict.fromkeys(record.files_changed, record.timestamp)
    return f"change:{stated.lower() if isinstance(stated, str) else fingerprint(named)}"
