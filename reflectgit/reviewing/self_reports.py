"""What the authors of some commits said about them, in records or only in their messages."""

from typing import Literal, NamedTuple

from reflectgit.commits import message_lessons
from reflectgit.git.revisions import Commit
from reflectgit.lesson.library import Library
from reflectgit.records import coverage
from reflectgit.records.log import Logged
from reflectgit.records.model import Reflection, SelfReport
from reflectgit.records.self_report import read_report_lines
from reflectgit.records.trailers import read_trailers


class Report(NamedTuple):
    commit: Commit
    report: SelfReport
    record: Reflection | None  # None if it is only in the commit's message


class Uncaptured(NamedTuple):
    """A `Lesson:` or `Confidence:` line that is not yet a file."""

    kind: Literal["lesson", "confidence"]
    commit: Commit
    text: str
    id: str = ""


def reports_of(logged: Logged) -> list[Report]:
    """List a commit's self-reports: each session's latest, which repeats and adds to the earlier."""
    filed = sorted((file.record for file in logged.records), key=lambda record: record.timestamp)
    latest = {record.session_id: record for record in filed if record.report}
    reports = [Report(logged.commit, r.report, r) for r in latest.values() if r.report]
    stated, _ = read_report_lines(read_trailers(logged.commit.message).report)
    if stated and not any(coverage.has_report(record, stated) for record in filed):
        reports.append(Report(logged.commit, stated, None))
    return reports


def gather(commits: list[Logged], library: Library) -> tuple[list[Report], list[Uncaptured]]:
    """List the self-reports, least confident first, and the lines that are not yet files."""
    reports = [report for logged in commits for report in reports_of(logged)]
    reports.sort(key=lambda item: 2 if item.report.confidence is None else item.report.confidence)
    uncaptured = [
        Uncaptured("confidence", item.commit, f"{item.report.confidence:g}")
        for item in reports
        if item.record is None and item.report.confidence is not None
    ]
    # A lesson that was a file once, and is not now, was deleted on purpose.
    paths = " ".join(change.path for logged in commits for change in logged.changes)
    seen = set(library.by_id)
    for commit, changes, _ in reversed(commits):
        for text in read_trailers(commit.message).lessons:
            lesson = message_lessons.from_line(text, commit, changes)
            if lesson.id not in seen and f"-{lesson.id}.md" not in paths:
                seen.add(lesson.id)
                uncaptured.append(Uncaptured("lesson", commit, lesson.title, lesson.id))
    return reports, uncaptured
