"""Tell the formats apart and read a file in its own, which may be any Markdown or our JSON Lines."""

import os
import posixpath
import re
from collections.abc import Callable
from itertools import islice

from reflectgit.base import MalformedError, ids, layout, words
from reflectgit.base.values import shown
from reflectgit.exchange import decisions, english, instructions, memory_tools, outline, reading
from reflectgit.exchange.export_block import START
from reflectgit.exchange.reading import SCHEMA, Format, Found, Reading, Skip, SourceFile
from reflectgit.lesson import draft_files, lesson_file
from reflectgit.lesson.model import RULE_KEYS
from reflectgit.store import front_matter, markdown

JSON_LINES = (".jsonl", ".ndjson", ".json")

_SNIFFED_RECORDS = 50
_PLACES: dict[Format, str] = {
    "markdown": r"\.reflect/lessons/.+\.md",
    "mulch": r"\.mulch/(?:expertise|archive)/.+\.jsonl",
    "kage": r"\.agent_memory/packets/.+\.md",
    "instructions": r"\.(?:claude|cursor)/rules/.+\.mdc?|[^/]+\.instructions\.md",
    "compound": r"docs/solutions/.+\.md",
    "ainb": r"\.learnings/documents/.+\.md",
    "decisions": r"(?:decisions|decision[-_]log)\.md"
    r"|(?:adrs?|decisions|decision[-_]records|architecture[-_]decisions)/.+\.md",
    "memory": r"\.(?:agents|claude|codex|gemini)/(?:.+/)?memor(?:y|ies)(?:/.+)?\.md|(?-i:MEMORY)\.md",
}
_STORES = ("decisions", "compound", "kage", "ainb", "instructions")
_SCAFFOLDING = (
    r"(?i)(?:readme|index|toc|(?:0+|x+|n+)?[-_. ]*template|(?:m?adr|decision)[-_. ]template.*)\.md"
)

_OUR_ID = r"[0-9a-hjkmnp-tv-z]{8}"
_ANCHORS = ("anchors", "anchor", "files", "paths")
_SHARED = ("confidence", "entities", "relations", "anchors", *RULE_KEYS, "held")
# In a page's title, these say whom it is for, not what it is about.
_AUDIENCES = words("claude codex copilot cursor development gemini local main user")
# These would mean something else in a lesson, or are read into its own fields.
_TAKEN = ("scope", "description", "category", "categories", *reading.DATE_KEYS, *_ANCHORS)


def by_place(path: str) -> Format | None:
    """The format that a tool keeps at this path, if any does."""
    if re.search(instructions.MAIN_FILES, path):
        return "instructions"
    for name, pattern in _PLACES.items():
        if re.search(rf"(?i)(?:^|/)(?:{pattern})$", path):
            return name
    return None


def read(source: SourceFile) -> Reading:
    """Read a file in its format. What is wrong with it is a skip, and stops no other file."""
    results: list[Found | Skip]
    try:
        name = source.format or _by_content(source)
        if name in _STORES and re.fullmatch(_SCAFFOLDING, os.path.basename(source.file)):
            results = [Skip(source.shown, "an index or a template")]
        else:
            results = list(READERS[name](source)) if name else [Skip(source.shown, reading.UNKNOWN)]
    except MalformedError as error:
        results = [Skip(source.shown, reading.UNREADABLE, str(error))]
    except OSError as error:
        results = [Skip(source.shown, reading.UNREADABLE, error.strerror or str(error))]
    for result in results or [Skip(source.shown, reading.EMPTY)]:
        is_blank = isinstance(result, Found) and not result.lesson.title
        yield Skip(result.where, reading.EMPTY) if is_blank else result


def _by_content(source: SourceFile) -> Format | None:
    name = source.file.lower()
    if name.endswith(JSON_LINES):
        return _of_records(source)
    if name.endswith(".mdc"):
        return "instructions"
    if not name.endswith(layout.MARKDOWN):
        return None
    page = reading.page(source.text())
    keys, folder = page.fields.keys(), os.path.dirname(source.file)
    headings = {text.lower() for text in re.findall(r"(?m)^#+ (\w+(?: [Oo]utcome)?)", page.body)}
    signs: dict[Format, object] = {
        "markdown": "id" in keys and "confidence" in keys and "key_insight" not in keys,
        "kage": any(key.startswith("x_kage") for key in keys) or "kage-state" in page.body,
        "ainb": "key_insight" in keys
        or os.path.isfile(source.file[:-3] + memory_tools.AINB_SIDECAR),
        "compound": keys & {"problem_type", "root_cause"},
        "instructions": keys & {"globs", "always_apply", "apply_to"},
        "decisions": {"context", "decision"} <= headings or "decision outcome" in headings,
        "memory": os.path.isfile(os.path.join(folder, "MEMORY.md"))
        or keys >= {"name", "description", "type"},
    }
    return next((name for name, shows in signs.items() if shows), "markdown")


def _of_records(source: SourceFile) -> Format | None:
    first = list(islice(source.records(), _SNIFFED_RECORDS))
    for keys in (record.fields.keys() for record in first if not isinstance(record, Skip)):
        if keys >= {"title", "body"} or keys >= {"title", "schema"}:
            return "jsonl"
        if "type" in keys and keys & {"classification", "recorded_at", "rationale", "resolution"}:
            return "mulch"
    return None if first else "jsonl"


def read_markdown(source: SourceFile) -> Reading:
    """Read a page as one lesson, unless it is plainly a collection of them."""
    text = source.text()
    page = reading.page(text)
    in_store = source.file.replace(os.sep, "/").partition(f"/{layout.LESSONS}/")[2]
    id_ = page.text("id")
    if in_store or (re.fullmatch(_OUR_ID, id_) and (page.text("confidence") or not id_.isalpha())):
        yield _ours(source, text, in_store)
    elif reading.SKILL_KEY.replace("-", "_") in page.text("metadata"):
        yield Skip(source.shown, reading.OURS)
    elif START in text or _is_collection(source, page):
        yield from instructions.read(source, of_lessons=True)
    elif page.body.strip() or page.text("title"):
        yield _foreign(source, page)


def _is_collection(source: SourceFile, page: reading.Page) -> bool:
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
    is_named = re.search(instructions.LESSONS_TITLE, f"{title} {reading.title_of_file(source)}")
    is_plain = bool(title) and english.is_generic(title)
    return len(parts) > 1 and bool(is_named or is_plain) and not outline.is_one_entry(page.body)


def _ours(source: SourceFile, text: str, path: str) -> Found:
    lesson, _ = lesson_file.parse(text)
    stem = os.path.splitext(os.path.basename(source.name))[0]
    lesson = lesson._replace(id=lesson.id or stem, source=lesson.source or source.name)
    path = path or ids.file_name(lesson.title, lesson.id)
    return Found(lesson, source.shown, front=markdown.read(text).front, path=path)


def _foreign(source: SourceFile, page: reading.Page) -> Found:
    title, body = page.headed()
    is_titled = page.text("title") or re.search(r"(?m)^#+ |^={3,}$", page.body)
    is_prose = not is_titled and title[0].isalnum()
    lesson = reading.statement(page.body) if is_prose else reading.lesson(title, body)
    get = page.fields.get
    shared = {key: get(key) for key in _SHARED}
    stated, _ = lesson_file.parse(markdown.write({**shared, "title": "Any"}, ""))
    description = "" if page.text("description") in lesson.text else page.text("description")
    lesson = stated._replace(
        title=lesson.title,
        body=reading.lesson("", description, lesson.body).body,
        type=reading.type_of(page.text("type")),
        tags=reading.tags(*map(get, ("tags", "tag", "category", "categories"))),
        anchors=stated.anchors or reading.anchors_of(*map(get, _ANCHORS)),
    )
    others = (key for key in page.fields if not lesson_file.is_known(key) and key not in _TAKEN)
    unknown = {key: get(key) for key in others if get(key)}
    return reading.found(source, page, lesson)._replace(front=front_matter.dump(unknown))


def read_jsonl(source: SourceFile) -> Reading:
    """Read what `export` writes: a lesson on each line."""
    for page in source.records():
        if isinstance(page, Skip):
            yield page
            continue
        try:
            yield _of_record(page, source.at(page.first_line))
        except MalformedError as error:
            yield Skip(source.at(page.first_line), reading.UNREADABLE, str(error))


def _of_record(page: reading.Page, where: str) -> Found:
    """Read a record with the reader of lesson files, so that the same values are accepted."""
    record = page.fields
    if (schema := record.get("schema", SCHEMA)) != SCHEMA:
        raise MalformedError(f"has the schema {shown(schema)}, and this reflectgit reads {SCHEMA}")
    if not isinstance(body := record.get("body") or "", str):
        raise MalformedError("body must be text")
    stated = {key: value for key, value in record.items() if lesson_file.is_known(key)}
    lesson, faults = lesson_file.parse(markdown.write({"type": "fact", **stated}, body))
    if faults:
        raise faults[0]
    lesson = lesson._replace(id=lesson.id or draft_files.id_of(lesson.text))
    front, path = record.get("front_matter"), page.text("path")
    if not _stays_in_store(path):
        path = ids.file_name(lesson.title, lesson.id)
    front = front if isinstance(front, str) else ""
    return Found(lesson, where, personal=record.get("scope") == "user", front=front, path=path)


def _stays_in_store(path: str) -> bool:
    """Whether it is a lesson's file that stays inside the store."""
    odd = re.search(r"(?:^|/)[./]|[\\:\x00-\x1f\ud800-\udfff]|[^/]{200}", path)
    return path.endswith(layout.MARKDOWN) and path == posixpath.normpath(path) and not odd


READERS: dict[Format, Callable[[SourceFile], Reading]] = {
    "instructions": instructions.read,
    "memory": memory_tools.read_memory,
    "decisions": decisions.read,
    "mulch": memory_tools.read_mulch,
    "compound": memory_tools.read_compound,
    "ainb": memory_tools.read_ainb,
    "kage": memory_tools.read_kage,
    "markdown": read_markdown,
    "jsonl": read_jsonl,
}
