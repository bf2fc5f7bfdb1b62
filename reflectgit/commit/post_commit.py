"""The post-commit hook: queue what pre-commit could not see."""

from reflectgit.base.console import Console
from reflectgit.base.layout import EVENTS, GOALS, HYPOTHESES, LESSONS
from reflectgit.base.text import plural
from reflectgit.commit import staging
from reflectgit.git import diff, messages, revisions
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit
from reflectgit.records import pending, record_files
from reflectgit.records.model import Record, SelfReport
from reflectgit.records.self_report import (
    has_report,
    outbox_summary,
    read_report_lines,
    read_trailers,
)
from reflectgit.risks import gate
from reflectgit.risks.model import Blobs, blobs_of
from reflectgit.store import config, outbox, state
from reflectgit.store.hook_runtime import PREFIX
from reflectgit.store.settings import Settings

_NEW_WORK = ("commit", "commit (initial)", "commit (amend)", "revert")
_KEPT_FOLDERS = (LESSONS, EVENTS, HYPOTHESES, GOALS)


def run(repo: Repo, console: Console) -> None:
    """Act on the commit that was just made, and say what now waits."""
    loaded, lines = config.load(repo), []
    if repo.head and loaded.exists:
        commit = revisions.read_commit(repo, repo.head)
        action = revisions.last_action(repo) or _guess_action(repo, commit)
        if action in _NEW_WORK:
            loaded.require_known_format()
            lines = _after_new_work(repo, loaded.settings, commit, action)
        else:
            lines = _after_replay(repo, commit, action)
    console.show((PREFIX, line) for line in (*state.take_notices(repo), *lines))


def _guess_action(repo: Repo, commit: Commit) -> str:
    """Tell a commit from a replay by git's state files, for when the reflog is off."""
    replayed = len(commit.parents) > 1 or repo.rebasing or repo.has_state("CHERRY_PICK_HEAD")
    return "replay" if replayed else "commit"


def _after_new_work(repo: Repo, settings: Settings, commit: Commit, action: str) -> list[str]:
    """Queue the record and the lessons that the commit lacks. Returns the lines to show."""
    changes = diff.between(repo, (commit.parents or [repo.empty_tree])[0], commit.id)
    last = staging.read_journal(repo)
    replay = last.replay and last.head in commit.parents
    in_commit = {change.path for change in changes}
    staging.finish_last_attempt(repo, [] if in_commit >= last.staged.keys() else diff.staged(repo))

    is_merge = len(commit.parents) > 1
    is_revert = action == "revert" or bool(messages.reverted(commit.message))
    trailers = read_trailers(commit.message)
    report, complaint = read_report_lines(trailers.report if not replay else {})
    if not is_merge:
        seen_by_us = last.record in in_commit or (replay and not is_revert) or repo.rebasing
        _queue_record(repo, settings, commit, changes, report, seen_by_us)
    gate.consume_acknowledgement(repo, changes)

    drafts = 0
    before = _replaced_by(repo, commit) if action == "commit (amend)" else None
    if before or any(change.path.startswith(_KEPT_FOLDERS) for change in changes):
        from reflectgit.commit import store_changes

        store_changes.copy_written(repo, changes, is_own_work=not replay and not is_merge)
        if before:
            store_changes.settle_amended(repo, before, commit)
        elif not is_merge:
            drafts = store_changes.settle_deleted(repo, commit, changes, is_revert)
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
    if not typed or not read_trailers(commit.message).lessons:
        return []
    from reflectgit.commit import message_lessons

    changes = diff.of_commit(repo, commit.id) if len(commit.parents) < 2 else []
    message_lessons.queue(repo, commit, changes, _replaced_by(repo, commit), quoted=True)
    return _waiting(repo)


def _waiting(repo: Repo) -> list[str]:
    summary = outbox_summary(staging.items_for_commit(repo))
    where = "in the outbox for the next commit, or `git reflect commit`"
    return [f"{summary} waiting {where}"] if summary else []


def _replaced_by(repo: Repo, commit: Commit) -> Commit | None:
    """Return the commit that this one amends or rewords: the last HEAD, if it has these parents."""
    last = revisions.lookup(repo, "HEAD@{1}")
    before = revisions.read_commit(repo, last) if last else None
    return before if before and before.parents == commit.parents else None


def _queue_record(
    repo: Repo,
    settings: Settings,
    commit: Commit,
    changes: list[FileChange],
    report: SelfReport | None,
    seen_by_us: bool,
) -> None:
    blobs = blobs_of(changes)
    inherited = _drop_replaced(repo, commit, blobs)
    if not blobs and report is None:
        return
    own = list(record_files.added_by(repo, changes).values())
    if report and any(has_report(record, report) for record in own):
        report = None  # an amend repeats the message
    to_fold = [] if repo.rebasing else pending.pending_on(repo, blobs)
    covered = (seen_by_us and (own or repo.rebasing)) or pending.cover(own, blobs)
    earlier = [*inherited, *(queued.record for queued in to_fold)]
    if covered and not report and not to_fold and not any(record.report for record in inherited):
        return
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
