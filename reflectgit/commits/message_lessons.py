"""Lessons that come from commits: `Lesson:` lines, and those that a revert deleted."""

import os
from collections.abc import Sequence
from contextlib import suppress

from reflectgit.base import dates, ids
from reflectgit.base.errors import MalformedError
from reflectgit.base.layout import LESSONS
from reflectgit.git import objects, revisions
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit
from reflectgit.lesson import draft_files, lesson_file
from reflectgit.lesson.model import Anchor, Lesson
from reflectgit.lesson.titles import title_and_body
from reflectgit.records.trailers import read_trailers
from reflectgit.risks.change import counted
from reflectgit.safety import policy
from reflectgit.safety.credentials import without_credentials
from reflectgit.store import files, markdown, outbox

# The files of a wider commit say little about where its lesson applies.
_MOST_ANCHORS = 5


def from_line(text: str, commit: Commit, changes: list[FileChange]) -> Lesson:
    text = policy.redact(text)
    title, body = title_and_body(text)
    paths = [change.path for change in counted(changes) if change.status != "D"]
    return Lesson(
        id=ids.id_of_text(text),
        title=title,
        body=body,
        created=dates.day(commit.time),
        anchors=tuple(map(Anchor, paths)) if len(paths) <= _MOST_ANCHORS else (),
        warnings=policy.warnings_for(text),
        source="commit message",
    )


def pattern_of(lesson: Lesson) -> str:
    return f"{LESSONS}/**/*-{lesson.id}.md"


def queue(repo: Repo, text: str, commit: Commit, changes: list[FileChange], quoted: bool) -> None:
    """Queue a `Lesson:` line, unless this history has had it. A squash `quoted` older messages."""
    lesson = from_line(text, commit, changes)
    anywhere = revisions.last_added(repo, pattern_of(lesson), "--branches", "--remotes", "HEAD")
    if anywhere and (quoted or revisions.last_added(repo, pattern_of(lesson), "HEAD")):
        return
    # Two branches merge without a conflict only if they add the very same file.
    target, rendered = f"{LESSONS}/{ids.file_name(lesson.title, lesson.id)}", None
    if anywhere:
        name = ":".join(anywhere)
        target, rendered = anywhere[1], objects.read_blobs(repo, [name]).get(name)
    for item in outbox.everything(repo, "lesson"):
        if item.target.endswith(f"-{lesson.id}.md"):
            target, rendered = item.target, files.read_bytes(item.file)
    text = files.decode(rendered) if rendered else without_credentials(lesson_file.render(lesson))
    outbox.put(repo, "lesson", f"{repo.branch}\0{lesson.id}", text, target=target, committed=True)


def drop_reworded(repo: Repo, commit: Commit, texts: Sequence[str]) -> None:
    """Drop the lessons whose lines an amend rewrote. One that only omits lines drops none."""
    before = revisions.lookup(repo, "HEAD@{1}") if texts else ""
    old_texts = read_trailers(revisions.read_commit(repo, before).message).lessons if before else ()
    if len(texts) < len(old_texts):
        return
    kept = tuple(f"-{from_line(text, commit, []).id}.md" for text in texts)
    replaced = tuple(f"-{from_line(text, commit, []).id}.md" for text in old_texts)
    for item in outbox.waiting(repo, "lesson"):
        if item.target.endswith(replaced) and not item.target.endswith(kept):
            outbox.drop(item)


def keep_as_drafts(repo: Repo, deleted: dict[str, bytes]) -> list[str]:
    """Keep reverted lessons as drafts: the code was wrong, but what was learned may hold."""
    saved = []
    for path, data in deleted.items():
        with suppress(MalformedError):
            text = without_credentials(files.decode(data))
            lesson, _ = lesson_file.parse(text)
            id_ = lesson.id or os.path.basename(path).rpartition(".")[0]
            draft_files.save(repo, id_, lesson.title, markdown.rewrite(text, {"id": id_}))
            saved.append(id_)
    return saved
