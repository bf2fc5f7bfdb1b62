"""The lessons as the page's data. They name each other, entities and commits by index in a list."""

from collections.abc import Iterator, Sequence

from reflectgit.base import dates
from reflectgit.base.json_text import Json
from reflectgit.base.text import clip
from reflectgit.browse.attention import Concern
from reflectgit.browse.lesson_details import LessonDetails
from reflectgit.git.revisions import Commit
from reflectgit.lesson import entities
from reflectgit.lesson.confidence import open_dispute
from reflectgit.lesson.model import Lesson, Located, enforcement
from reflectgit.lesson.rule_syntax import in_words
from reflectgit.safety.credentials import without_credentials

_SUBJECT_CHARS = 200


def to_json(lessons: Sequence[LessonDetails], concerns: Sequence[Concern]) -> Json:
    tables = _Tables(lessons)
    return {
        "lessons": [_lean(tables.lesson(details)) for details in lessons],
        "entities": tables.entities,
        "commits": tables.commits,
        "attention": list(map(tables.concern, concerns)),
    }


def commit_json(commit: Commit) -> Json:
    subject = clip(without_credentials(commit.subject), _SUBJECT_CHARS)
    return {"id": commit.id[:10], "time": commit.time, "subject": subject}


class _Tables:
    def __init__(self, lessons: Sequence[LessonDetails]) -> None:
        self.entities: list[Json] = []
        self.commits: list[Json] = []
        self._entity_indexes: dict[str, int] = {}
        self._commit_indexes: dict[str, int] = {}
        self._by_path = {details.entry.path: index for index, details in enumerate(lessons)}
        self._by_id = {details.entry.key: index for index, details in enumerate(lessons)}

    def lesson(self, details: LessonDetails) -> Json:
        entry, lesson = details.entry, details.entry.lesson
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
            "rules": [in_words(rule, lesson.before) for rule in lesson.rules],
            "enforce": enforcement(lesson, details.entry.origin) if lesson.rules else None,
            "held": lesson.held,
            "counts": details.counts and details.counts._asdict(),
            "disputed": open_dispute(lesson, details.feedback) is not None,
            "warnings": lesson.warnings,
            "anchors": list(map(_anchor, details.anchors)),
            "edits": [(edit.action, self._commit(edit.commit)) for edit in details.edits],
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

    def concern(self, concern: Concern) -> Json:
        lesson, other = self._by_path.get(concern.lesson), self._by_id.get(concern.other.lower())
        texts = {"detail": concern.detail, "title": concern.title}
        choices = [(label, without_credentials(command)) for label, command in concern.choices]
        named = {"kind": concern.kind, "lesson": lesson, "other": other, "choices": choices}
        return _lean({key: without_credentials(text) for key, text in texts.items()} | named)

    def _commit(self, commit: Commit) -> int:
        if commit.id not in self._commit_indexes:
            self._commit_indexes[commit.id] = len(self.commits)
            self.commits.append(commit_json(commit))
        return self._commit_indexes[commit.id]

    def _entities(self, details: LessonDetails) -> Iterator[int]:
        """Yield what it names, and the code that it is anchored to."""
        lesson = details.entry.lesson
        paths = [without_credentials(located.path) for located in details.anchors]
        named = entities.of_lesson(lesson) | {entities.key(path): "file" for path in paths}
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
        verbs = dict.fromkeys(entities.stated(lesson), "relates_to")
        verbs |= {entities.key(to): verb for source, verb, to in lesson.relations if not source}
        return ((verb, self._by_id[key]) for key, verb in verbs.items() if key in self._by_id)

    def _relations(self, lesson: Lesson) -> Iterator[tuple[int, str, int]]:
        """Yield the relations that it states between two entities."""
        for source, verb, target in lesson.relations:
            one, other = (self._entity_indexes.get(entities.key(end)) for end in (source, target))
            if one is not None and other is not None:
                yield one, verb, other


def _anchor(located: Located) -> Json:
    was = str(located.anchor) if located.state == "moved" else ""
    return _lean({"at": without_credentials(str(located)), "state": located.state, "was": was})


def _spelling(key: str, lesson: Lesson, paths: Sequence[str]) -> str:
    """An entity as the lesson wrote it, since its key has lost the letter case."""
    stated = (
        *paths,
        *(anchor.symbol for anchor in lesson.anchors),
        *(name for name, _ in lesson.entities),
        *(word for relation in lesson.relations for word in relation),
    )
    start = lesson.text.lower().find(key)
    spellings = (*stated, lesson.text[start : start + len(key)])
    return next((name for name in spellings if entities.key(name) == key), key)


def _lean(fields: Json) -> Json:
    """Drop what is empty, which is most of it. The index 0 stays."""
    return {key: value for key, value in fields.items() if value or type(value) is int}
