"""The post-commit hook: queue what pre-commit could not see, and keep the commit's lessons safe."""

import os
from collections.abc import Iterable
from contextlib import suppress

from reflectgit.base import ReflectError, limits, plural
from reflectgit.base.console import Console
from reflectgit.base.layout import EVENTS, GOALS, HYPOTHESES, LESSONS
from reflectgit.commit import staging
from reflectgit.git import FileChange, Repo, diff, messages, objects, revisions
from reflectgit.git.revisions import Commit
from reflectgit.records import pending, record_files, self_report
from reflectgit.records.model import Record, SelfReport
from reflectgit.risks import gate
from reflectgit.risks.model import Blobs, blobs_of
from reflectgit.store import config, outbox, state
from reflectgit.store.hook_runtime import PREFIX

_NEW_WORK = ("commit", "commit (initial)", "commit (amend)", "revert")


def run(repo: Repo, console: Console) -> None:
    """Act on the commit that was just made, and say what now waits."""
    loaded, lines = config.load(repo), []
    if repo.head and loaded.exists:
        commit = revisions.read_commit(repo, repo.head)
        # With the reflog off, git's state files tell a commit from a replay.
        is_replay = len(commit.parents) > 1 or repo.rebasing or repo.has_state("CHERRY_PICK_HEAD")
        action = revisions.last_action(repo) or ("replay" if is_replay else "commit")
        if action in _NEW_WORK:
            loaded.require_known_format()
            lines = _after_new_work(repo, commit, action)
        else:
            lines = _after_replay(repo, commit, action)
    console.show((PREFIX, line) for line in (*state.take_notices(repo), *lines))


def _after_new_work(repo: Repo, commit: Commit, action: str) -> list[str]:
    """Queue the record and the lessons that the commit lacks. Returns the lines to show."""
    changes = diff.between(repo, (commit.parents or [repo.empty_tree])[0], commit.id)
    last = staging.read_journal(repo)
    replay = last.replay and last.head in commit.parents
    in_commit = {change.path for change in changes}
    staging.finish_last_attempt(repo, [] if in_commit >= last.staged.keys() else diff.staged(repo))

    is_merge = len(commit.parents) > 1
    is_revert = action == "revert" or bool(messages.reverted(commit.message))
    trailers = self_report.read_trailers(commit.message)
    report, complaint = self_report.read_report_lines(trailers.report if not replay else {})
    if not is_merge:
        was_seen = last.record in in_commit or (replay and not is_revert) or repo.rebasing
        _queue_record(repo, commit, changes, report, was_seen)
    gate.consume_acknowledgement(repo, changes)

    drafts = 0
    before = _replaced_by(repo, commit) if action == "commit (amend)" else None
    _copy_written(repo, changes, is_own_work=not replay and not is_merge)
    if before:  # no commit shows what an amend took out as deleted
        _let_go(repo, _deleted(diff.between(repo, before.id, commit.id), LESSONS))
    elif not is_merge:
        drafts = _settle_deleted(repo, commit, changes, is_revert)
    if trailers.lessons:
        from reflectgit.commit import message_lessons

        message_lessons.queue(repo, commit, changes, before, quoted=replay)
    if not repo.rebasing:
        staging.give_up_outdated(repo)

    complaints = [f"{complaint}. File it with `git reflect assess`"] if complaint else []
    kept = [f"kept {plural(drafts, 'reverted lesson')} in `git reflect drafts`"] if drafts else []
    return [*complaints, *_waiting(repo), *kept]


def _after_replay(repo: Repo, commit: Commit, action: str) -> list[str]:
    """Queue the lessons typed into a replayed commit's message. Its change has a record."""
    typed = action.startswith("commit") or "reword" in repo.env.get("GIT_REFLOG_ACTION", "")
    if not typed or not self_report.read_trailers(commit.message).lessons:
        return []
    from reflectgit.commit import message_lessons

    changes = diff.of_commit(repo, commit.id) if len(commit.parents) < 2 else []
    message_lessons.queue(repo, commit, changes, _replaced_by(repo, commit), quoted=True)
    return _waiting(repo)


def _waiting(repo: Repo) -> list[str]:
    summary = self_report.outbox_summary(staging.items_for_commit(repo))
    where = "in the outbox for the next commit, or `git reflect commit`"
    return [f"{summary} waiting {where}"] if summary else []


def _replaced_by(repo: Repo, commit: Commit) -> Commit | None:
    """Return the commit that this one amends or rewords: the last HEAD, if it has these parents."""
    last = revisions.lookup(repo, "HEAD@{1}")
    before = revisions.read_commit(repo, last) if last else None
    return before if before and before.parents == commit.parents else None


def _queue_record(
    repo: Repo, commit: Commit, changes: list[FileChange], report: SelfReport | None, was_seen: bool
) -> None:
    blobs = blobs_of(changes)
    inherited = _drop_replaced(repo, commit, blobs)
    if not blobs and report is None:
        return
    own = list(record_files.added_by(repo, changes).values())
    if report and any(self_report.has_report(record, report) for record in own):
        report = None  # an amend repeats the message
    to_fold = [] if repo.rebasing else pending.pending_on(repo, blobs)
    covered = (was_seen and (own or repo.rebasing)) or pending.cover(own, blobs)
    earlier = [*inherited, *(queued.record for queued in to_fold)]
    if covered and not report and not to_fold and not any(record.report for record in inherited):
        return
    settings = config.load(repo).settings
    risk, acked = config.risk_settings(repo, settings), gate.is_acknowledged(repo, changes)
    record = pending.new_record(repo, changes, risk, "post-commit", report, acknowledged=acked)
    if report:  # it adds to what the commit's own record says
        earlier = [*(old for old in own if old.shared(blobs)), *earlier]
    record = pending.fold(record, earlier)
    if pending.is_wanted(settings.capture.records, record):
        pending.put_late(repo, commit, record)
    for queued in to_fold:
        pending.consume(repo, queued)


def _drop_replaced(repo: Repo, commit: Commit, blobs: Blobs) -> list[Record]:
    """Drop the late records of commits that this one replaces. Returns those on its files."""
    parent = commit.parents[0] if commit.parents else outbox.NO_PARENT
    late = outbox.everything(repo, "record")
    late = [item for item in late if item.branch == repo.branch and item.parent == parent]
    dropped = []
    for item, record in pending.queued(late):
        if item.commit != commit.id and (holders := revisions.branches(repo, item.commit)):
            outbox.save(repo, item._replace(branch=holders[0]))
        elif item.branch or outbox.is_here(repo, item):
            outbox.give_up(repo, item, "its commit was replaced")
            dropped.append(record)
    return [record for record in dropped if record.touches(blobs)]


def _copy_written(repo: Repo, changes: list[FileChange], is_own_work: bool) -> None:
    """Keep a copy of the lessons that a commit adds, which may have been written by hand."""
    lessons = [c for c in changes if c.path.startswith(f"{LESSONS}/") and c.status != "D"]
    lessons = [c for c in lessons if c.path.lower().endswith((".md", ".markdown"))]
    new = {c.path: c.blob for c in lessons if c.status == "A" and is_own_work}
    changed = {c.path: c.blob for c in lessons if c.path not in new}
    outbox.keep(repo, objects.read_files(repo, new, limits.FILE_BYTES))
    outbox.keep(repo, objects.read_files(repo, changed, limits.FILE_BYTES), only_known=True)


def _settle_deleted(repo: Repo, commit: Commit, changes: list[FileChange], is_revert: bool) -> int:
    """Keep what a revert deleted only because its commit had carried it, and let the rest go.

    The code was wrong, but what was learned may hold. Returns how many lessons became drafts.
    """
    lessons, others = _deleted(changes, LESSONS), _deleted(changes, EVENTS, HYPOTHESES, GOALS)
    if not lessons and not others:
        return 0
    if not (is_revert or messages.deleted_by_revert(repo, commit.id, min(lessons | others))):
        _let_go(repo, lessons)
        return 0
    for path, data in objects.read_files(repo, others, limits.FILE_BYTES).items():
        with suppress(ReflectError):
            outbox.put(repo, "file", f"{repo.branch}\0{path}", data, target=path, committed=True)
    from reflectgit.lesson.draft_files import save_again

    contents = objects.read_files(repo, lessons, limits.FILE_BYTES)
    drafted = sum(bool(save_again(repo, *lesson)) for lesson in contents.items())
    outbox.forget(repo, lessons)
    return drafted


def _let_go(repo: Repo, paths: Iterable[str]) -> None:
    if gone := {path for path in paths if not os.path.lexists(repo.path(path))}:
        outbox.forget(repo, gone)
        for item in outbox.everything(repo, "lesson", "note"):
            if item.target in gone:
                outbox.give_up(repo, item, "a commit deleted it")


def _deleted(changes: list[FileChange], *folders: str) -> dict[str, str]:
    starts = tuple(f"{folder}/" for folder in folders)
    return {c.path: c.old_blob for c in changes if c.status == "D" and c.path.startswith(starts)}
