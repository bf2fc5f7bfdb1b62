"""Act on the files of the store that a commit adds, changes or deletes."""

import os
from collections.abc import Iterable
from contextlib import suppress

from reflectgit.base.errors import Problem, ReflectError
from reflectgit.base.layout import EVENTS, GOALS, HYPOTHESES, LESSONS
from reflectgit.base.limits import FILE_BYTES
from reflectgit.git import diff, messages, objects
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit
from reflectgit.store import files, outbox


def copy_written(repo: Repo, changes: list[FileChange], is_own_work: bool) -> None:
    """Keep a copy of the lessons that a commit adds, which may have been written by hand."""
    lessons = [c for c in changes if c.path.startswith(f"{LESSONS}/") and c.status != "D"]
    lessons = [c for c in lessons if c.path.lower().endswith((".md", ".markdown"))]
    new = {c.path: c.blob for c in lessons if c.status == "A" and is_own_work}
    changed = {c.path: c.blob for c in lessons if c.path not in new}
    outbox.keep(repo, _contents(repo, new))
    outbox.keep(repo, _contents(repo, changed), only_known=True)


def damaged_rules(repo: Repo, changes: list[FileChange]) -> list[Problem]:
    """Name each changed lesson that can no longer be read, or that loses a rule to a mistake."""
    from reflectgit.lesson import lesson_file
    from reflectgit.lesson.entry import Entry, Parser

    parser, found = Parser(repo), []
    changed = [c for c in changes if c.path.startswith(f"{LESSONS}/") and c.status in "MR"]
    _, had_rules, _ = parser.of_blobs({change.path: change.old_blob for change in changed})
    blobs = {change.path: change.blob for change in changed}
    for old in (entry for entry in had_rules if entry.has_rules):
        new = Entry(parser, old.path, blobs[old.path], "repo", "repo")
        if new.summary.may_have_lost_rule:
            outcome = "Its rules hold as they were last committed whole, until it is mended"
            mistakes = new.problems
        elif (is_lost := set(old.lesson.rules) - set(new.lesson.rules)) or (
            dict(old.lesson.narrowing).keys() - dict(new.lesson.narrowing).keys()
        ):
            outcome = f"So this commit {'takes a rule away' if is_lost else 'widens a rule'}"
            mistakes = lesson_file.likely_mistakes(
                new.path, files.decode(_contents(repo, {new.path: new.blob})[new.path]), new.lesson
            )
        else:
            continue
        found += [mistake._replace(message=f"{mistake.message}. {outcome}") for mistake in mistakes]
    return found


def settle_deleted(repo: Repo, commit: Commit, changes: list[FileChange], is_revert: bool) -> int:
    """Keep what a revert deleted only because its commit had carried it, and let the rest go.

    The code was wrong, but what was learned may hold. Returns how many lessons became drafts.
    """
    lessons, others = _deleted(changes, LESSONS), _deleted(changes, EVENTS, HYPOTHESES, GOALS)
    if not lessons and not others:
        return 0
    if not is_revert and not messages.deleted_by_revert(
        repo, commit.id, min({**lessons, **others})
    ):
        _let_go(repo, lessons)
        return 0
    for path, data in _contents(repo, others).items():
        with suppress(ReflectError):
            outbox.put(repo, "file", f"{repo.branch}\0{path}", data, target=path, committed=True)
    from reflectgit.lesson.draft_files import save_again

    drafted = sum(bool(save_again(repo, *lesson)) for lesson in _contents(repo, lessons).items())
    outbox.forget(repo, lessons)
    return drafted


def settle_amended(repo: Repo, before: Commit, commit: Commit) -> None:
    """Let go of the lessons that an amend took out, which no commit shows as deleted."""
    _let_go(repo, _deleted(diff.between(repo, before.id, commit.id), LESSONS))


def _let_go(repo: Repo, paths: Iterable[str]) -> None:
    if gone := {path for path in paths if not os.path.lexists(repo.path(path))}:
        outbox.forget(repo, gone)
        for item in outbox.everything(repo, "lesson", "note"):
            if item.target in gone:
                outbox.give_up(repo, item, "a commit deleted it")


def _deleted(changes: list[FileChange], *folders: str) -> dict[str, str]:
    starts = tuple(f"{folder}/" for folder in folders)
    return {c.path: c.old_blob for c in changes if c.status == "D" and c.path.startswith(starts)}


def _contents(repo: Repo, blobs: dict[str, str]) -> dict[str, bytes]:
    return objects.read_files(repo, blobs, FILE_BYTES)
