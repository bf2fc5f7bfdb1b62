"""Gather all that is known about each lesson, as the data of the page."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reflectgit.anchors.locator import Locator
from reflectgit.base import dates
from reflectgit.base.json_text import Json
from reflectgit.base.layout import LESSONS
from reflectgit.base.text import clip
from reflectgit.exchange.exporter import Selection
from reflectgit.git import worktree
from reflectgit.git.revisions import Commit
from reflectgit.learning.evidence import Evidence, FileCommit
from reflectgit.lesson import model
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library, open_dispute
from reflectgit.lesson.model import Lesson, Located, Status, entity_key
from reflectgit.lesson.rule_syntax import in_words
from reflectgit.reports import markdown_tree
from reflectgit.safety.credentials import without_credentials
from reflectgit.store.counts import Counts
from reflectgit.store.events import Event

_SUBJECT_CHARS = 200
_FEEDBACK = ("confirm", "dispute")


class LessonDetails(NamedTuple):
    entry: Entry
    status: Status
    successor: str  # the id of the lesson that superseded it
    anchors: list[Located]
    edits: list[FileCommit]
    feedback: list[Event]  # oldest first
    uncommitted: bool
    body: list[markdown_tree.Node]
    counts: dict[str, int] | None  # what happened in this clone, if that is asked for


class _Tables:
    def __init__(self, lessons: Sequence[LessonDetails]) -> None:
        self.entities: list[Json] = []
        self.commits: dict[Commit, int] = {}  # each with its index
        self._entity_indexes: dict[str, int] = {}
        self._by_id = {details.entry.key: index for index, details in enumerate(lessons)}

    def lesson(self, details: LessonDetails) -> Json:
        entry, lesson = details.entry, details.entry.lesson
        for edit in details.edits:
            self.commits.setdefault(edit.commit, len(self.commits))
        # The library has taken credentials out of its text, but a file can be named after one too.
        return {
            "id": without_credentials(entry.id),
            "title": lesson.title,
            "type": lesson.type,
            "tags": lesson.tags,
            "confidence": lesson.confidence,
            "status": details.status,
            "origin": entry.store,
            "created": lesson.created,
            "path": "" if entry.is_private else without_credentials(entry.path),
            "uncommitted": details.uncommitted,
            "source": lesson.source,
            "reason": lesson.reason,
            "rules": [in_words(rule, lesson) for rule in lesson.rules],
            "enforce": model.enforcement(lesson, entry.origin) if lesson.rules else None,
            "held": lesson.held,
            "counts": details.counts,
            "disputed": open_dispute(lesson, details.feedback) is not None,
            "warnings": lesson.warnings,
            "anchors": list(map(_anchor, details.anchors)),
            "edits": [(edit.action, self.commits[edit.commit]) for edit in details.edits],
            "feedback": [
                {"kind": e.kind, "time": dates.seconds_of(e.timestamp), "by": e.by, "note": e.note}
                for e in details.feedback
            ],
            "successor": self._by_id.get(details.successor.lower()),
            "entities": list(dict.fromkeys(self._entities(details))),
            "links": list(self._links(lesson)),
            "relations": list(self._relations(lesson)),
            "body": details.body,
        }

    def _entities(self, details: LessonDetails) -> Iterator[int]:
        """Yield what it names, and the code that it is anchored to."""
        lesson = details.entry.lesson
        paths = [without_credentials(located.path) for located in details.anchors]
        named = model.entities_of(lesson) | {entity_key(path): "file" for path in paths}
        for key, kind in named.items():
            if key in self._by_id:
                continue
            index = self._entity_indexes.setdefault(key, len(self.entities))
            if index == len(self.entities):
                self.entities.append({"name": _spelling(key, lesson, paths), "type": kind})
            self.entities[index]["type"] = self.entities[index]["type"] or kind
            yield index

    def _links(self, lesson: Lesson) -> Iterator[tuple[str, int]]:
        """Yield the lessons that it names by id."""
        verbs = dict.fromkeys(model.stated_entities(lesson), "relates_to")
        verbs |= {entity_key(to): verb for source, verb, to in lesson.relations if not source}
        return ((verb, self._by_id[key]) for key, verb in verbs.items() if key in self._by_id)

    def _relations(self, lesson: Lesson) -> Iterator[tuple[int, str, int]]:
        """Yield the relations that it states between two entities."""
        for source, verb, target in lesson.relations:
            one, other = (self._entity_indexes.get(entity_key(end)) for end in (source, target))
            if one is not None and other is not None:
                yield one, verb, other


def without_empty(fields: Json) -> Json:
    """Drop what is empty, which is most of it. The index 0 stays."""
    return {key: value for key, value in fields.items() if value or type(value) is int}


def read_lessons(evidence: Evidence, selection: Selection, *, counts: bool) -> list[LessonDetails]:
    """List the lessons, newest first. What is private is not read unless `selection` asks for it."""
    repo, progress = evidence.repo, evidence.progress
    library = Library.of_work_tree(repo) if selection.drafts or selection.user else evidence.library
    entries = selection.of(library, library.entries)
    entries.sort(key=lambda entry: entry.lesson.created, reverse=True)
    changed = worktree.status(repo, LESSONS)
    bodies = markdown_tree.of_lessons(repo, progress("Rendering lessons", entries))
    counted = Counts(repo) if counts else None
    with Locator(library) as locator:
        return [
            LessonDetails(
                entry=entry,
                status=library.status(entry),
                successor=library.superseded.get(entry.key, ""),
                anchors=locator.of(entry),
                edits=evidence.file_commits.get(entry.path, []),
                feedback=[e for e in evidence.about.get(entry.key, ()) if e.kind in _FEEDBACK],
                uncommitted=entry.is_shared and (entry.is_private or entry.path in changed),
                body=bodies[entry.blob],
                counts=_private_counts(counted, entry.id) if counted else None,
            )
            for entry in progress("Following anchors", entries)
        ]


def _private_counts(counted: Counts, id_: str) -> dict[str, int]:
    rules = counted.of_rules(id_)
    stops = {"stopped": rules.stopped, "overridden": rules.overridden, "repeated": rules.repeated}
    return {"served": counted.of("shown", id_).times, **stops}


def lessons_json(lessons: Sequence[LessonDetails]) -> Json:
    """Describe the lessons. They name each other, entities and commits by index in a list."""
    tables = _Tables(lessons)
    return {
        "lessons": [without_empty(tables.lesson(details)) for details in lessons],
        "entities": tables.entities,
        "commits": list(map(commit_json, tables.commits)),
    }


def commit_json(commit: Commit) -> Json:
    subject = clip(without_credentials(commit.subject), _SUBJECT_CHARS)
    return {"id": commit.id[:10], "time": commit.time, "subject": subject}


def _anchor(located: Located) -> Json:
    was = str(located.anchor) if located.state == "moved" else ""
    return without_empty(
        {"at": without_credentials(str(located)), "state": located.state, "was": was}
    )


def _spelling(key: str, lesson: Lesson, paths: Sequence[str]) -> str:
    """Return an entity's name as the lesson wrote it, since its key has lost the letter case."""
    stated = (
        *paths,
        *(anchor.symbol for anchor in lesson.anchors),
        *(name for name, _ in lesson.entities),
        *(word for relation in lesson.relations for word in relation),
    )
    start = lesson.text.lower().find(key)
    spellings = (*stated, lesson.text[start : start + len(key)])
    return next((name for name in spellings if entity_key(name) == key), key)
