"""Each lesson with all that is known about it."""

from typing import NamedTuple

from reflectgit.anchors.locator import Locator
from reflectgit.base.layout import LESSONS
from reflectgit.base.progress import Progress
from reflectgit.browse import lesson_history as edits
from reflectgit.browse.lesson_history import Edit
from reflectgit.exporting.selection import Selection
from reflectgit.git import worktree
from reflectgit.learning.evidence import Evidence
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Located
from reflectgit.store.events import Event


class LessonDetails(NamedTuple):
    entry: Entry
    status: str
    successor: str  # the id of the lesson that superseded it
    anchors: list[Located]
    edits: list[Edit]
    feedback: list[Event]  # oldest first
    uncommitted: bool


def gather(ledger: Evidence, selection: Selection, progress: Progress) -> list[LessonDetails]:
    """Newest first. What is private is not even read unless `selection` asks for some."""
    repo = ledger.repo
    library = Library.of_work_tree(repo) if selection.drafts or selection.user else ledger.library
    entries = selection.of(library, library.entries)
    entries.sort(key=lambda entry: entry.lesson.created, reverse=True)
    edited = edits.of_lessons(repo, (entry.path for entry in entries))
    changed = worktree.status(repo, LESSONS)
    with Locator(library) as locator:
        return [
            LessonDetails(
                entry=entry,
                status=library.status(entry),
                successor=library.superseded.get(entry.key, ""),
                anchors=locator.of(entry),
                edits=edited.get(entry.path, []),
                feedback=_feedback(ledger, entry),
                uncommitted=entry.is_shared and (entry.is_private or entry.path in changed),
            )
            for entry in progress("Following anchors", entries)
        ]


def _feedback(ledger: Evidence, entry: Entry) -> list[Event]:
    events = ledger.about.get(entry.key, ())
    return [event for event in events if event.kind in ("confirm", "dispute")]
