"""Turn captured or imported text into drafts: redacted, and never the same one twice."""

import time
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal

from reflectgit.base import dates, ids
from reflectgit.git.repo import Repo
from reflectgit.lesson import draft_files, lesson_file, text_key
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Lesson
from reflectgit.safety import policy
from reflectgit.safety.credentials import Clean, scrubbed
from reflectgit.store import files, front_matter, markdown

Refusal = Literal["approved or rejected before", "already known"]


class Drafter:
    def __init__(
        self,
        repo: Repo,
        *,
        dry_run: bool = False,
        again: bool = False,
        clean: Clean = policy.redact,
    ) -> None:
        """With `again`, what was approved or rejected before counts as new."""
        self._repo = repo
        self._dry_run = dry_run
        self._again = again
        self._clean = clean
        self.saved: list[Lesson] = []

    def offer(self, lesson: Lesson, extra: Mapping[str, Any] = {}) -> Refusal | None:
        """Save a draft, or return why not. Without an id it gets a hash of its title."""
        lesson = redacted(lesson, self._clean)
        lesson = lesson._replace(
            id=lesson.id or ids.id_of_text(lesson.title),
            created=lesson.created or dates.day(time.time()),
            warnings=tuple(dict.fromkeys((*policy.warnings_for(lesson.text), *lesson.warnings))),
        )
        if refusal := self._refusal(lesson.id, text_key.key(lesson.text)):
            return refusal
        fields = lesson_file.front_matter(lesson) | _scrubbed(extra, self._clean)
        self._save(lesson, markdown.write(fields, lesson.body), "")
        return None

    def copy(
        self, lesson: Lesson, front: str, path: str, extra: Mapping[str, Any]
    ) -> Refusal | None:
        """As `offer`, for a lesson of another store: it keeps its path and its front matter."""
        lesson = redacted(lesson, self._clean)
        if refusal := self._refusal(lesson.id):
            return refusal
        text = f"---\n{redacted_front(front, self._clean).rstrip()}\n---\n"
        if "title" not in markdown.read(text).fields:
            text = markdown.rewrite(text, {"id": lesson.id, "title": lesson.title})
        updates = lesson_file.changed_fields(lesson_file.parse(text)[0], lesson)
        text = markdown.rewrite(text, {**updates, **extra}, lesson.body)
        self._save(lesson, text, path if self._clean(path) == path else "")
        return None

    @cached_property
    def library(self) -> Library:
        """The lessons as they were before the first draft."""
        return Library.of_work_tree(self._repo)

    def _refusal(self, id_: str, key: str = "") -> Refusal | None:
        if not self._again and draft_files.was_decided(self._repo, id_):
            return "approved or rejected before"
        return "already known" if {id_.lower(), key} & self._known else None

    def _save(self, lesson: Lesson, text: str, path: str) -> None:
        lesson_file.parse(files.decode(text.encode("utf-8", "replace")))  # raises if it is unfit
        self._known.update((lesson.id.lower(), text_key.key(lesson.text)))
        if not self._dry_run:
            draft_files.save(self._repo, lesson.id, lesson.title, text, path)
        self.saved.append(lesson)

    @cached_property
    def _known(self) -> set[str]:
        """The known ids and texts, and titles too, since agents repeat injected ones."""
        lessons = [entry.lesson for entry in self.library.entries]
        keys = {text_key.key(text) for known in lessons for text in (known.title, known.text)}
        return keys | {lesson.id.lower() for lesson in lessons}


def redacted(lesson: Lesson, clean: Clean = policy.redact) -> Lesson:
    return Lesson._make(_scrubbed(value, clean) for value in lesson)


def redacted_front(front: str, clean: Clean) -> str:
    """Redact front matter through its values, since `[redacted]` means a list to YAML."""
    fields = front_matter.load(front)
    kept = _scrubbed(fields, clean)
    return front if kept == fields and clean(front) == front else front_matter.dump(kept)


def _scrubbed(value: Any, clean: Clean) -> Any:
    return scrubbed(value, lambda text: clean(text.replace("\0", "")), keyed=True)
