"""File a self-report for the current change."""

from typing import NamedTuple

from reflectgit.base.errors import ReflectError
from reflectgit.base.layout import CONFIG
from reflectgit.git import diff, revisions, worktree
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit
from reflectgit.records import coverage, pending, record_files
from reflectgit.records.model import Reflection, SelfReport
from reflectgit.records.self_report import merge_reports
from reflectgit.risks.model import blobs_of, counted
from reflectgit.store import config

# How many commits of records alone may lie on top of the last real one.
_LOOK_BACK = 10


class CurrentChange(NamedTuple):
    changes: list[FileChange]
    commit: Commit | None = None  # set when the change is already committed
    staged: bool = False


def current_change(repo: Repo) -> CurrentChange:
    """Return what is staged, else all that is uncommitted, else the last commit."""
    for read in (diff.staged, worktree.uncommitted):
        if changes := counted(read(repo)):
            return CurrentChange(changes, staged=read is diff.staged)
    tip = repo.head
    for _ in range(_LOOK_BACK):
        if not tip:
            break
        commits = revisions.range_of(repo, tip)
        if counted(changes := diff.between(repo, commits.base, commits.tip)):
            return CurrentChange(changes, revisions.read_commit(repo, tip))
        tip = commits.target
    raise ReflectError("there is no change to assess", "Edit or stage some files first")


def filed_report(repo: Repo, current: CurrentChange) -> SelfReport | None:
    """Return what an earlier `assess` said about this change."""
    if current.commit:
        filed = pending.find(repo, "record", current.commit.id)
    else:
        filed = pending.find(repo, "pending", _key(repo))
    blobs = blobs_of(current.changes)
    return filed.record.report if filed and coverage.touches(filed.record, blobs) else None


def assess(
    repo: Repo, current: CurrentChange, report: SelfReport, session: Reflection | None = None
) -> Reflection:
    """File a report. `session` is the Stop script's record, if the report came from there."""
    settings = config.load(repo).checked()
    if settings.capture.records == "never":
        raise ReflectError(
            f'{CONFIG} has records = "never", so no commit would carry this',
            'Set it to "notable" to keep self-reports',
        )
    merged = merge_reports(filed_report(repo, current), report)
    rules = config.risk_settings(repo, settings)
    on_disk = not (current.staged or current.commit)
    record = pending.new_record(repo, current.changes, rules, "assess", merged, on_disk=on_disk)
    if current.commit:
        own = record_files.added_by(repo, current.changes).values()
        earlier = [old for old in own if coverage.shared(old, record.blobs)]
        record = coverage.fold(record, [*earlier, session] if session else earlier)
        pending.put_late(repo, current.commit, record)
    else:
        pending.put_pending(repo, _key(repo), record)
    return record


def _key(repo: Repo) -> str:
    return f"{repo.git_dir}\0assess\0{repo.branch}"
