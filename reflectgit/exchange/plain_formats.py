"""Read the formats that belong to no other tool: any Markdown, and our own JSON Lines."""

import os
import posixpath
import re
from collections.abc import Mapping
from typing import Any

from reflectgit.base import ids
from reflectgit.base.errors import MalformedError, MalformedFileError
from reflectgit.base.layout import LESSONS, MARKDOWN
from reflectgit.base.text import words
from reflectgit.base.values import shown
from reflectgit.exchange import english, export_block, fields, instructions, outline
from reflectgit.exchange.model import (
    OURS,
    SCHEMA,
    SKILL_KEY,
    SUPERSEDED,
    UNREADABLE,
    Found,
    Reading,
    Skip,
    SourceFile,
)
from reflectgit.lesson import draft_files, lesson_file
from reflectgit.lesson.model import RULE_KEYS, Lesson
from reflectgit.store import front_matter, markdown

_OUR_ID = r"[0-9a-hjkmnp-tv-z]{8}"
_DATES = ("created", "date", "timestamp", "created_at")
_ANCHORS = ("anchors", "anchor", "files", "paths")
_SHARED = ("confidence", "entities", "relations", "anchors", *RULE_KEYS, "held")
# In a page's title, these say whom it is for, not what it is about.
_AUDIENCES = words("claude codex copilot cursor development gemini local main user")
# These would mean something else in a lesson, or are read into its own fields.
_TAKEN = ("scope", "description", "category", "categories", *_DATES, *_ANCHORS)


def read_markdown(source: SourceFile) -> Reading:
    """Read a page as one lesson, unless it is plainly a collection of them."""
    text = source.text()
    page = fields.page(text)
    in_store = source.file.replace(os.sep, "/").partition(f"/{LESSONS}/")[2]
    id_ = page.text("id")
    if in_store or (re.fullmatch(_OUR_ID, id_) and (page.text("confidence") or not id_.isalpha())):
        yield _ours(source, text, in_store)
    elif SKILL_KEY.replace("-", "_") in page.text("metadata"):
        yield Skip(source.shown, OURS)
    elif export_block.START in text or _is_collection(source, page):
        yield from instructions.read(source, of_lessons=True)
    elif page.body.strip() or page.text("title"):
        yield _foreign(source, page)


def found(source: SourceFile, page: fields.Page, lesson: Lesson) -> Found:
    """Add the tags, date and status, which most tools' front matter gives in the same words."""
    in_name = re.search(r"\d{4}-\d\d-\d\d", os.path.basename(source.name))
    lesson = lesson._replace(
        tags=lesson.tags or fields.tags(page.fields.get("tags")),
        created=fields.day(*map(page.text, _DATES), in_name and in_name[0]),
    )
    withheld = SUPERSEDED if page.text("superseded_by") else fields.withheld(page.text("status"))
    return source.found(lesson)._replace(withheld=withheld)


def title_of_file(source: SourceFile) -> str:
    stem = os.path.splitext(os.path.basename(source.name))[0]
    return re.sub(r"[-_]+", " ", stem).capitalize()


def _is_collection(source: SourceFile, page: fields.Page) -> bool:
    """Whether it has several things under no title, or under one like "Lessons learned"."""
    blocks = [block for block in outline.blocks(page.body) if block.kind != "comment"]
    if len(blocks) < 2:
        return False
    first = blocks[0]
    title = page.text("title") or (first.text if first.kind == "heading" else "")
    subject = [w for w in english.subject_words(title) if w not in _AUDIENCES and not w.isdigit()]
    has_no_subject = first.kind == "heading" and not subject and len(blocks) > 2
    if not page.text("title") and (first.kind == "bullet" or has_no_subject):
        return True
    parts = [b for b in blocks[bool(title) :] if b.kind in ("heading", "bullet") and not b.is_label]
    is_named = re.search(instructions.LESSONS_TITLE, f"{title} {title_of_file(source)}")
    is_plain = bool(title) and english.is_generic(title)
    return len(parts) > 1 and bool(is_named or is_plain) and not outline.is_one_entry(page.body)


def _ours(source: SourceFile, text: str, path: str) -> Found:
    lesson, _ = lesson_file.parse(text)
    stem = os.path.splitext(os.path.basename(source.name))[0]
    lesson = lesson._replace(id=lesson.id or stem, source=lesson.source or source.name)
    path = path or ids.file_name(lesson.title, lesson.id)
    return Found(lesson, source.shown, front=markdown.read(text).front, path=path)


def _foreign(source: SourceFile, page: fields.Page) -> Found:
    title, body = page.headed()
    is_titled = page.text("title") or re.search(r"(?m)^#+ |^={3,}$", page.body)
    is_prose = not is_titled and title[0].isalnum()
    lesson = fields.statement(page.body) if is_prose else fields.lesson(title, body)
    get = page.fields.get
    shared = {key: get(key) for key in _SHARED}
    stated, _ = lesson_file.parse(markdown.write({**shared, "title": "Any"}, ""))
    description = "" if page.text("description") in lesson.text else page.text("description")
    lesson = stated._replace(
        title=lesson.title,
        body=fields.lesson("", description, lesson.body).body,
        type=fields.type_of(page.text("type")),
        tags=fields.tags(*map(get, ("tags", "tag", "category", "categories"))),
        anchors=stated.anchors or fields.anchors_of(*map(get, _ANCHORS)),
    )
    unknown = {
        key: value
        for key, value in page.fields.items()
        if value and not lesson_file.is_known(key) and key not in _TAKEN
    }
    return found(source, page, lesson)._replace(front=front_matter.dump(unknown))


def read_jsonl(source: SourceFile) -> Reading:
    """Read what `export` writes: a lesson on each line."""
    for record in source.records():
        if isinstance(record, Skip):
            yield record
            continue
        try:
            yield _of_record(record.fields, source.at(record.line))
        except MalformedError as error:
            yield Skip(source.at(record.line), UNREADABLE, str(error))


def _of_record(record: Mapping[str, Any], where: str) -> Found:
    if record.get("schema", SCHEMA) != SCHEMA:
        raise MalformedFileError(
            f"has the schema {shown(record['schema'])}, and this reflectgit reads {SCHEMA}"
        )
    lesson = _lesson_in(record)
    front, path = record.get("front_matter"), fields.text(record.get("path"))
    if not _stays_in_store(path):
        path = ids.file_name(lesson.title, lesson.id)
    front = front if isinstance(front, str) else ""
    return Found(lesson, where, personal=record.get("scope") == "user", front=front, path=path)


def _lesson_in(record: Mapping[str, Any]) -> Lesson:
    """Read a record with the reader of lesson files, so that the same values are accepted."""
    stated = {key: value for key, value in record.items() if lesson_file.is_known(key)}
    body = record.get("body") or ""
    if not isinstance(body, str):
        raise MalformedError("body must be text")
    lesson, faults = lesson_file.parse(markdown.write({"type": "fact", **stated}, body))
    if faults:
        raise faults[0]
    return lesson._replace(id=lesson.id or draft_files.id_of(lesson.text))


def _stays_in_store(path: str) -> bool:
    """Whether it is a lesson's file that stays inside the store."""
    odd = re.search(r"(?:^|/)[./]|[\\:\x00-\x1f\ud800-\udfff]|[^/]{200}", path)
    return path.endswith(MARKDOWN) and path == posixpath.normpath(path) and not odd
