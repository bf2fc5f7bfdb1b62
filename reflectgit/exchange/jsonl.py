"""Our own JSON Lines, in both directions: a lesson on each line."""

import posixpath
import re
from collections.abc import Mapping
from typing import Any

from reflectgit.base import ids
from reflectgit.base.errors import MalformedError, MalformedFileError
from reflectgit.base.layout import MARKDOWN
from reflectgit.base.values import shown
from reflectgit.exchange import fields
from reflectgit.exchange.model import UNREADABLE, Found, Reading, Skip, SourceFile
from reflectgit.lesson import draft_files, lesson_file
from reflectgit.lesson.model import Lesson
from reflectgit.store import markdown

SCHEMA = "lesson.v1"


def record_of(found: Found) -> dict[str, Any]:
    """Make a lesson's line. `front_matter` is the YAML as typed, for unknown keys and comments."""
    return {
        "schema": SCHEMA,
        **lesson_file.front_matter(found.lesson),
        "status": found.lesson.status,
        "body": found.lesson.body,
        "path": found.path,
        "scope": "user" if found.personal else "repo",
        "front_matter": found.front,
    }


def read(source: SourceFile) -> Reading:
    for record in source.records():
        if isinstance(record, Skip):
            yield record
            continue
        try:
            yield _found(record.fields, source.at(record.line))
        except MalformedError as error:
            yield Skip(source.at(record.line), UNREADABLE, str(error))


def _found(record: Mapping[str, Any], where: str) -> Found:
    if record.get("schema", SCHEMA) != SCHEMA:
        raise MalformedFileError(
            f"has the schema {shown(record['schema'])}, and this reflectgit reads {SCHEMA}"
        )
    lesson = _lesson(record)
    front, path = record.get("front_matter"), fields.text(record.get("path"))
    if not _is_plain(path):
        path = ids.file_name(lesson.title, lesson.id)
    front = front if isinstance(front, str) else ""
    return Found(lesson, where, personal=record.get("scope") == "user", front=front, path=path)


def _lesson(record: Mapping[str, Any]) -> Lesson:
    """Read a record with the reader of lesson files, so that the same values are accepted."""
    stated = {key: value for key, value in record.items() if lesson_file.is_known(key)}
    body = record.get("body") or ""
    if not isinstance(body, str):
        raise MalformedError("body must be text")
    lesson, faults = lesson_file.parse(markdown.write({"type": "fact", **stated}, body))
    if faults:
        raise faults[0]
    return lesson._replace(id=lesson.id or draft_files.id_of(lesson.text))


def _is_plain(path: str) -> bool:
    """Whether it is a lesson's file that stays inside the store."""
    odd = re.search(r"(?:^|/)[./]|[\\:\x00-\x1f\ud800-\udfff]|[^/]{200}", path)
    return path.endswith(MARKDOWN) and path == posixpath.normpath(path) and not odd
