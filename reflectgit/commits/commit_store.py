"""Commit the outbox and the changes under `.reflect/`, and nothing else."""

from typing import NamedTuple

from reflectgit.base.errors import GitError, ReflectError
from reflectgit.base.layout import STORE
from reflectgit.commits import staging
from reflectgit.commits.staging import Journal
from reflectgit.commits.sweep import sweep
from reflectgit.git import diff, index, worktree
from reflectgit.git.process import path_list
from reflectgit.git.repo import Repo
from reflectgit.records import pending, record_files
from reflectgit.store import config, credential_scan, files, outbox

MESSAGE = "chore: record lessons and reflections"


class Committed(NamedTuple):
    commit: str
    paths: list[str]


def commit_store(repo: Repo, message: str = MESSAGE, *, dry_run: bool = False) -> Committed:
    config.load(repo).require_known_format()
    if repo.rebasing or repo.has_state("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"):
        raise ReflectError(
            "a merge, rebase, cherry-pick or revert is in progress", "Finish or abort it first"
        )
    withdrawable = staging.read_journal(repo).written if dry_run else ()
    if not dry_run:
        staging.finish_last_attempt(repo, diff.staged(repo))
        staging.without_damaged(repo, outbox.waiting(repo))
        sweep(repo)
    texts = staging.copies_of(repo, staging.items_for_commit(repo))
    unfolded = pending.queued(outbox.waiting(repo, "pending"))
    for _, record in unfolded:
        text = record_files.render(record)
        texts[record_files.path_for(record, text)] = text.encode()
    changed = {
        path: letters
        for path, letters in worktree.status(repo, STORE).items()
        if files.TEMPORARY not in path and path not in withdrawable and letters != "AD"
    }
    paths = sorted({*texts, *changed})
    if problems := credential_scan.in_files(repo, paths):
        raise ReflectError(str(problems[0]))
    if dry_run or not paths:
        return Committed("", paths)

    new = {path: None for path, letters in changed.items() if letters == "??"}
    staging.stage(repo, {**new, **texts}, Journal())
    try:
        listed = path_list(paths)
        only = ("--only", "--pathspec-from-file=-", "--pathspec-file-nul")
        command = (*index.ANY_LINE_ENDS, "--literal-pathspecs", "commit", "-q", "-m", message)
        repo.run(*command, *only, stdin=listed)
    except GitError as error:
        raise ReflectError(error.message, "Nothing was committed, and nothing is lost") from None
    finally:
        repo.head = repo.ask("rev-parse", "-q", "--verify", "HEAD")
        staging.finish_last_attempt(repo, diff.staged(repo))
    for queued in unfolded:
        pending.consume(repo, queued)
    return Committed(repo.head, paths)
