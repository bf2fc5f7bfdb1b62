"""Gather all that is known about each lesson, as the data of the page."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from reflectgit.anchors import fingerprints, passages
from reflectgit.anchors.locator import Locator
from reflectgit.base import dates
from reflectgit.base.errors import MalformedError
from reflectgit.base.json_text import Json
from reflectgit.base.layout import LESSONS
from reflectgit.base.text import clip
from reflectgit.exchange.exporter import Selection
from reflectgit.git import worktree
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit
from reflectgit.learning.evidence import Evidence, FileCommit
from reflectgit.lesson import model, rule_syntax
from reflectgit.lesson.entry import Entry, Parser
from reflectgit.lesson.library import Library, open_dispute
from reflectgit.lesson.model import UNSCOPED_KINDS, Lesson, Located, Rule, Status, entity_key
from reflectgit.reports import markdown_tree
from reflectgit.rules.model import Guard
from reflectgit.rules.query import APPROVED_HERE
from reflectgit.rules.rule_book import current_pauses
from reflectgit.rules.wording import unread_note
from reflectgit.safety.credentials import without_credentials
from reflectgit.store.counts import Counts
from reflectgit.store.events import Event

_SUBJECT_CHARS = 200
_FEEDBACK = ("confirm", "dispute")

_PASSAGE_CHARS = 2_000

# Rules may hold whose lesson is not in the work tree, or cannot be read there.
_Status = Status | Literal["deleted", "unreadable", "elsewhere"]


class LessonDetails(NamedTuple):
    entry: Entry
    status: _Status
    successor: str  # the id of the lesson that superseded it
    anchors: list[Located]
    passages: dict[Located, str]  # each with its text
    guards: list[Guard]  # its versions that are in force
    paused_until: float | None  # if this clone's state is asked for
    edits: list[FileCommit]
    feedback: list[Event]  # oldest first
    uncommitted: bool
    body: list[markdown_tree.Node]
    counts: dict[str, float] | None  # what happened in this clone, if that is asked for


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
            "rules": list(_rules(details)),
            **lesson.stated(("stops", "allows", "always")),
            "passages": [_anchor(at) | {"text": text} for at, text in details.passages.items()],
            "faults": [problem.message for problem in entry.problems],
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
            place = self._entity_indexes.setdefault(key, len(self.entities))
            if place == len(self.entities):
                self.entities.append({"name": _spelling(key, lesson, paths), "type": kind})
            self.entities[place]["type"] = self.entities[place]["type"] or kind
            yield place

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
    """List the lessons, newest first. What is private is left out unless `selection` asks for it."""
    repo, progress = evidence.repo, evidence.progress
    library = Library.of_work_tree(repo) if selection.drafts or selection.user else evidence.library
    statuses: dict[Entry, _Status] = {
        entry: library.status(entry) for entry in selection.of(library, library.entries)
    }
    guards = _guards_by_entry(library, evidence.guards, statuses)
    entries = sorted(statuses, key=lambda entry: entry.lesson.created, reverse=True)
    changed = worktree.status(repo, LESSONS)
    bodies = markdown_tree.of_lessons(repo, progress("Rendering lessons", entries))
    counted, paused = (Counts(repo), current_pauses(repo)) if counts else (None, {})
    tracked = worktree.blobs(repo) if any(entry.passages for entry in entries) else {}
    with Locator(library) as locator:
        return [
            LessonDetails(
                entry=entry,
                status=statuses[entry],
                successor=library.superseded.get(entry.key, ""),
                anchors=locator.of(entry),
                passages=dict(_passages(repo, locator, entry, tracked)),
                guards=guards[entry],
                paused_until=paused.get(entry.key),
                edits=evidence.file_commits.get(entry.path, []),
                feedback=[e for e in evidence.about.get(entry.key, ()) if e.kind in _FEEDBACK],
                uncommitted=entry.is_shared and (entry.is_private or entry.path in changed),
                body=bodies[entry.blob],
                counts=_private_counts(counted, entry.id) if counted else None,
            )
            for entry in progress("Following anchors", entries)
        ]


def _guards_by_entry(
    library: Library, guards: Sequence[Guard], statuses: dict[Entry, _Status]
) -> dict[Entry, list[Guard]]:
    """Give each guard to its lesson. If the team's has none here, one is added to `statuses`."""
    by_path = {entry.path: entry for entry in statuses}
    by_key = {entry.key: entry for entry in statuses if entry.is_shared}
    found, parser = defaultdict(list), Parser(library.repo)
    for guard in (each for each in guards if each.origin == "repo" or each.path in by_path):
        entry = by_path.get(guard.path) or by_key.get(guard.lesson.id.lower())
        if not entry:
            entry = by_path[guard.path] = Entry(parser, guard.path, guard.blob, "repo", "repo")
            statuses[entry] = "deleted" if guard.store == "repo" else "elsewhere"
            if guard.path in library.by_path:
                statuses[entry] = "unreadable"
        found[entry].append(guard)
    return found


def _passages(
    repo: Repo, locator: Locator, entry: Entry, tracked: Collection[str]
) -> Iterator[tuple[Located, str]]:
    """Yield each passage with the text that the lesson came from. An untracked file is private."""
    for at in locator.passages_of(entry):
        text = ""
        if entry.is_about_this_repo and at.path in tracked:
            if at.stale:
                text = passages.recover(repo, at.anchor, entry.path, repo.head).passage
            elif at.lines:
                text = fingerprints.cut(locator.tree.text(at.path) or "", at.lines)
        yield at, clip(without_credentials(text.strip()), _PASSAGE_CHARS)


def _rules(details: LessonDetails) -> Iterator[Json]:
    """Describe the rules in force, and then those that the lesson states in vain."""
    entry, seen = details.entry, set()
    for guard in sorted(details.guards, key=lambda guard: guard.blob != entry.blob):
        for rule in guard.lesson.rules:
            if (said := (_in_parts(rule, guard.lesson), guard.enforce)) not in seen:
                seen.add(said)
                state = "paused" if details.paused_until else guard.enforce
                yield {
                    "words": said[0],
                    "state": state,
                    "note": " ".join(_notes(details, guard, rule)),
                }
    in_force = {rule for guard in details.guards for rule in guard.lesson.rules}
    for rule in (rule for rule in entry.lesson.rules if rule not in in_force):
        why, note = _why_idle(details, rule)
        yield {"words": _in_parts(rule, entry.lesson), "state": why, "note": note}


def _in_parts(rule: Rule, lesson: Lesson) -> tuple[str, ...]:
    """Say a rule as words and patterns by turns."""
    return tuple(rule_syntax.in_words(rule, lesson, "\0{}\0".format).split("\0"))


def _notes(details: LessonDetails, guard: Guard, rule: Rule) -> Iterator[str]:
    """Say what is unusual about a rule in force."""
    entry = details.entry
    if details.paused_until:
        yield f"This clone has paused it until {dates.timestamp(details.paused_until)}."
    if guard.store != entry.store:
        whence = "A draft that was approved here" if guard.store == APPROVED_HERE else guard.store
        yield f"{without_credentials(whence)} has it, and this branch does not."
    elif details.status == "unreadable" or (
        guard.blob != entry.blob and entry.summary.may_have_lost_rule
    ):
        yield "It is from an earlier version, since the file has a fault."
    elif guard.blob != entry.blob or details.status != "active":
        yield "It holds until the change to this lesson is committed."
    yield from unread_note(guard)
    is_placed = any(at.state != "gone" for at in details.anchors) or not details.anchors
    if rule.kind not in UNSCOPED_KINDS and guard.blob == entry.blob and not is_placed:
        yield "None of that code is there now."


def _why_idle(details: LessonDetails, rule: Rule) -> tuple[str, str]:
    """Give the state of a rule that is not in force, and the reason."""
    lesson = details.entry.lesson
    try:
        rule_syntax.validate(rule)
    except MalformedError as error:
        return "invalid", f"{error}."
    if any(rule.pattern in guard.waiting for guard in details.guards):
        return "waiting", "It was fetched, and holds once it is merged, or confirmed in this clone."
    if details.status != "active":
        return "off", f"Its lesson is {details.status}."
    if lesson.has_expired(dates.day(time.time())):
        return "expired", ""
    return "off", "It waits for approval." if details.entry.origin == "draft" else ""


def _private_counts(counted: Counts, id_: str) -> dict[str, float]:
    return {"served": counted.of("shown", id_).times, **counted.of_rules(id_)._asdict()}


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
        {"at": without_credentials(str(located)), "state": located.label, "was": was}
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
