"""Gather all that is known about each lesson, as the data of the page."""

import time
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from reflectgit.anchors import fingerprints, passages
from reflectgit.anchors.locator import Locator
from reflectgit.base import Json, MalformedError, clip, dates, layout
from reflectgit.exchange.exporter import Selection
from reflectgit.git import Repo, revisions, worktree
from reflectgit.learning.evidence import Evidence
from reflectgit.lesson import model, rule_syntax
from reflectgit.lesson.entry import Entry, Parser
from reflectgit.lesson.library import Library, open_dispute
from reflectgit.lesson.model import UNSCOPED_KINDS, Lesson, Located, Rule, Status, entity_key
from reflectgit.reports import markdown_tree
from reflectgit.rules import rule_book, wording
from reflectgit.rules.model import Guard
from reflectgit.rules.query import APPROVED_HERE
from reflectgit.safety.credentials import without_credentials
from reflectgit.store.counts import Counts
from reflectgit.store.events import Event

_SUBJECT_CHARS = 200
_PASSAGE_CHARS = 2_000
_FEEDBACK = ("confirm", "dispute")

# Rules may hold whose lesson is not in the work tree, or cannot be read there.
_Status = Status | Literal["deleted", "unreadable", "elsewhere"]


class LessonDetails(NamedTuple):
    entry: Entry
    status: _Status
    guards: list[Guard]  # its versions that are in force
    anchors: list[Located]
    passages: dict[Located, str]  # each with its text
    feedback: list[Event]  # oldest first


class Lessons:
    """The page's lessons, newest first. They name each other, entities and commits by index."""

    def __init__(self, evidence: Evidence, selection: Selection, *, counts: bool) -> None:
        """What is private is left out unless `selection` or `counts` asks for it."""
        repo, is_private = evidence.repo, selection.drafts or selection.user
        library = Library.of_work_tree(repo) if is_private else evidence.library
        self._evidence, self._superseded = evidence, library.superseded
        self._changed = worktree.status(repo, layout.LESSONS)
        self._counts = Counts(repo) if counts else None
        self._pauses = rule_book.current_pauses(repo) if counts else {}
        self._entities: dict[str, int] = {}  # each key with its index
        self._entity_rows: list[Json] = []
        self._commits: dict[revisions.Commit, int] = {}
        self.details: list[LessonDetails] = []
        found = _with_guards(library, selection.of(library, library.entries), evidence.guards)
        found.sort(key=lambda each: each[0].lesson.created, reverse=True)
        tracked = worktree.blobs(repo) if any(entry.passages for entry, *_ in found) else {}
        with Locator(library) as locator:
            for entry, status, guards in evidence.progress("Following anchors", found):
                anchors, texts = locator.of(entry), dict(_passages(repo, locator, entry, tracked))
                feedback = [e for e in evidence.about.get(entry.key, ()) if e.kind in _FEEDBACK]
                self.details.append(LessonDetails(entry, status, guards, anchors, texts, feedback))
        self._by_id = {each.entry.key: index for index, each in enumerate(self.details)}

    def to_json(self) -> Json:
        entries = self._evidence.progress("Rendering lessons", [d.entry for d in self.details])
        bodies = markdown_tree.of_lessons(self._evidence.repo, entries)
        lessons = [without_empty(self._lesson(d, bodies[d.entry.blob])) for d in self.details]
        commits = list(map(commit_json, self._commits))
        return {"lessons": lessons, "entities": self._entity_rows, "commits": commits}

    def _lesson(self, details: LessonDetails, body: list[markdown_tree.Node]) -> Json:
        entry, lesson, counts = details.entry, details.entry.lesson, None
        if self._counts:
            served = self._counts.of("shown", entry.id).times
            counts = {"served": served, **self._counts.of_rules(entry.id)._asdict()}
        edits = self._evidence.file_commits.get(entry.path, [])
        for edit in edits:
            self._commits.setdefault(edit.commit, len(self._commits))
        # The library has taken credentials out of its text, but a file can be named after one too.
        return {
            **lesson.stated(("title", "type", "tags", "confidence", "created", "source", "reason")),
            **lesson.stated(("held", "warnings", "stops", "allows", "always")),
            "id": without_credentials(entry.id),
            "path": "" if entry.is_private else without_credentials(entry.path),
            "status": details.status,
            "origin": entry.store,
            "uncommitted": entry.is_shared and (entry.is_private or entry.path in self._changed),
            "rules": list(_rules(details, self._pauses.get(entry.key))),
            "passages": [_anchor(at) | {"text": text} for at, text in details.passages.items()],
            "faults": [problem.message for problem in entry.problems],
            "counts": counts,
            "disputed": open_dispute(lesson, details.feedback) is not None,
            "anchors": list(map(_anchor, details.anchors)),
            "edits": [(edit.action, self._commits[edit.commit]) for edit in edits],
            "feedback": [
                {"kind": e.kind, "time": dates.seconds_of(e.timestamp), "by": e.by, "note": e.note}
                for e in details.feedback
            ],
            "successor": self._by_id.get(self._superseded.get(entry.key, "").lower()),
            "entities": list(dict.fromkeys(self._named(details))),
            "links": list(self._links(lesson)),
            "relations": list(self._relations(lesson)),
            "body": body,
        }

    def _named(self, details: LessonDetails) -> Iterator[int]:
        """Yield what it names, and the code that it is anchored to."""
        lesson = details.entry.lesson
        paths = [without_credentials(located.path) for located in details.anchors]
        named = model.entities_of(lesson) | {entity_key(path): "file" for path in paths}
        for key, kind in named.items():
            if key in self._by_id:
                continue
            rows = self._entity_rows
            if (place := self._entities.setdefault(key, len(rows))) == len(rows):
                rows.append({"name": _spelling(key, lesson, paths), "type": kind})
            rows[place]["type"] = rows[place]["type"] or kind
            yield place

    def _links(self, lesson: Lesson) -> Iterator[tuple[str, int]]:
        """Yield the lessons that it names by id."""
        verbs = dict.fromkeys(model.stated_entities(lesson), "relates_to")
        verbs |= {entity_key(to): verb for source, verb, to in lesson.relations if not source}
        return ((verb, self._by_id[key]) for key, verb in verbs.items() if key in self._by_id)

    def _relations(self, lesson: Lesson) -> Iterator[tuple[int, str, int]]:
        """Yield the relations that it states between two entities."""
        for source, verb, target in lesson.relations:
            one, other = (self._entities.get(entity_key(end)) for end in (source, target))
            if one is not None and other is not None:
                yield one, verb, other


def without_empty(fields: Json) -> Json:
    """Drop what is empty, which is most of it. The index 0 stays."""
    return {key: value for key, value in fields.items() if value or type(value) is int}


def _with_guards(
    library: Library, entries: list[Entry], guards: Sequence[Guard]
) -> list[tuple[Entry, _Status, list[Guard]]]:
    """Give each lesson its status and its guards. A team's guard with no lesson here adds one."""
    by_path: dict[str, tuple[Entry, _Status, list[Guard]]]
    by_path = {entry.path: (entry, library.status(entry), []) for entry in entries}
    paths = {entry.key: entry.path for entry in entries if entry.is_shared}
    parser = Parser(library.repo)
    for guard in (each for each in guards if each.origin == "repo" or each.path in by_path):
        path = guard.path if guard.path in by_path else paths.get(guard.lesson.id.lower())
        if not path:
            path, entry = guard.path, Entry(parser, guard.path, guard.blob, "repo", "repo")
            absent: _Status = "deleted" if guard.store == "repo" else "elsewhere"
            by_path[path] = entry, "unreadable" if path in library.by_path else absent, []
        by_path[path][2].append(guard)
    by_blob = {(guard.store, guard.blob): guard for guard in guards}  # copies of a file share one
    for entry, status, own in by_path.values():
        if not own and status == "active" and (shared := by_blob.get((entry.store, entry.blob))):
            own.append(shared)
    return list(by_path.values())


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


def _rules(details: LessonDetails, paused_until: float | None) -> Iterator[Json]:
    """Describe the rules in force, and then those that the lesson states in vain."""
    entry, seen = details.entry, set()
    for guard in sorted(details.guards, key=lambda guard: guard.blob != entry.blob):
        for rule in guard.lesson.rules:
            words, state = _in_parts(rule, guard.lesson), str(guard.enforce)
            if (words, state) not in seen:
                seen.add((words, state))
                note = " ".join(_notes(details, guard, rule))
                if paused_until:
                    end = dates.timestamp(paused_until)
                    state, note = "paused", f"This clone has paused it until {end}. {note}".strip()
                yield {"words": words, "state": state, "note": note}
    in_force = {rule for guard in details.guards for rule in guard.lesson.rules}
    for rule in (rule for rule in entry.lesson.rules if rule not in in_force):
        state, note = _why_idle(details, rule)
        yield {"words": _in_parts(rule, entry.lesson), "state": state, "note": note}


def _in_parts(rule: Rule, lesson: Lesson) -> tuple[str, ...]:
    """Say a rule as words and patterns by turns."""
    return tuple(rule_syntax.in_words(rule, lesson, "\0{}\0".format).split("\0"))


def _notes(details: LessonDetails, guard: Guard, rule: Rule) -> Iterator[str]:
    """Say what is unusual about a rule in force."""
    entry, is_current = details.entry, guard.blob == details.entry.blob
    if guard.store != entry.store:
        whence = "A draft that was approved here" if guard.store == APPROVED_HERE else guard.store
        yield f"{without_credentials(whence)} has it, and this branch does not."
    elif details.status == "unreadable" or (entry.summary.may_have_lost_rule and not is_current):
        yield "It is from an earlier version, since the file has a fault."
    elif not is_current or details.status != "active":
        yield "It holds until the change to this lesson is committed."
    yield from wording.unread_note(guard)
    is_placed = any(at.state != "gone" for at in details.anchors) or not details.anchors
    if rule.kind not in UNSCOPED_KINDS and is_current and not is_placed:
        yield "None of that code is there now."


def _why_idle(details: LessonDetails, rule: Rule) -> tuple[str, str]:
    """Give the state of a rule that is not in force, and the reason."""
    try:
        rule_syntax.validate(rule)
    except MalformedError as error:
        return "invalid", f"{error}."
    if any(rule.pattern in guard.waiting for guard in details.guards):
        return "waiting", "It was fetched, and holds once it is merged, or confirmed in this clone."
    if details.status != "active":
        return "off", f"Its lesson is {details.status}."
    if details.entry.lesson.has_expired(dates.day(time.time())):
        return "expired", ""
    return "off", "It waits for approval." if details.entry.origin == "draft" else ""


def commit_json(commit: revisions.Commit) -> Json:
    subject = clip(without_credentials(commit.subject), _SUBJECT_CHARS)
    return {"id": commit.id[:10], "time": commit.time, "subject": subject}


def _anchor(located: Located) -> Json:
    was = str(located.anchor) if located.state == "moved" else ""
    at = without_credentials(str(located))
    return without_empty({"at": at, "state": located.label, "was": without_credentials(was)})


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
