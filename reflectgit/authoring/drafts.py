"""Approve and reject drafts."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from threading import Lock

from reflectgit.anchors.trees import WorkTree
from reflectgit.authoring import edit, triage
from reflectgit.base.errors import ReflectError
from reflectgit.base.layout import EDIT_ENDING, LESSONS
from reflectgit.git.repo import Repo
from reflectgit.lesson import draft_files
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.safety import policy
from reflectgit.store import documents, files, markdown

FIRST_LOOK = 20  # as many as one reads in ten minutes

_AT_ONCE = 16
_PERSONAL_STORE = Lock()


def listed(library: Library) -> list[Entry]:
    """List the drafts, oldest first."""
    drafts = [entry for entry in library.entries if entry.origin == "draft"]
    return sorted(drafts, key=lambda entry: (entry.lesson.created, entry.path))


def best(library: Library, most: int) -> list[Entry]:
    """List at most so many drafts, best first."""
    entries = {entry.id: entry for entry in listed(library)}
    lessons = [entry.lesson for entry in entries.values()]
    ranked = triage.best_first(lessons, WorkTree(library.repo, {}).has)
    return [entries[lesson.id] for lesson in ranked[:most]]


def find(library: Library, typed: str) -> Entry:
    entry = library.find(typed)
    entry = next((e for e in listed(library) if e.is_edit and e.key == entry.key), entry)
    if entry.origin != "draft":
        raise ReflectError(f"`{entry.id}` is not a draft", "See them with `git reflect drafts`")
    return entry


def approve(repo: Repo, entry: Entry) -> edit.Saved:
    """Make a draft a lesson of this work tree. It keeps its id, confidence and encoding."""
    text, like = edit.source_to_change(repo, entry), files.read_bytes(entry.path) or b""
    name = draft_files.path_of(repo, entry.path).removesuffix(EDIT_ENDING * entry.is_edit)
    if entry.lesson.held:
        text = markdown.rewrite(text, {"held": ""})
    if entry.is_edit and os.path.lexists(repo.path(path := f"{LESSONS}/{name}")):
        policy.refuse_credentials(text, name)
        documents.replace(repo, path, like, is_typed=True)
        notices: list[str] = []
    elif markdown.read(text).fields.get("scope") == "user":
        with _PERSONAL_STORE:  # each makes a commit there
            path, notices = edit.place_personal(name, markdown.rewrite(text, {"scope": ""}), like)
    else:
        path, notices = edit.place_new(repo, name, text, like=like)
    reject(repo, entry)
    return edit.Saved(entry.lesson, path, notices)


def approve_all(repo: Repo, entries: list[Entry]) -> Iterator[tuple[Entry, edit.Saved]]:
    """Approve drafts, and yield each in order. One that fails stops no other, and raises last."""
    failures = []
    # Nearly all of an approval is waiting for the disk, so many wait at once.
    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        for entry, saved in [(entry, pool.submit(approve, repo, entry)) for entry in entries]:
            try:
                yield entry, saved.result()
            except ReflectError as error:
                failures.append(error)
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C approves no more
    if failures:
        raise failures[0]


def reject(repo: Repo, entry: Entry) -> None:
    draft_files.mark_decided(repo, entry.id)
    files.remove(entry.path)
