"""mulch: `.mulch/expertise/<domain>.jsonl`, a record on each line."""

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from reflectgit.base.text import words
from reflectgit.importing import fields
from reflectgit.importing.model import Found, Reading, Skip, Source
from reflectgit.lesson import text_key

# With no `--files`, mulch lists every file that was changed at the time.
_CHOSEN_FILES = 2
# A failure that is told as what was done, like "Put the schema in a file", would read as advice.
_DEED = r"(?:[A-Z][a-z]+(?:ed|ing)|Put|Set|Ran|Run|Made|Wrote|Left|Kept|Read|Use|Add|Call|Split) "
_TITLES = ("title", "name")
_PROSE = ("content", "description", "rationale", "summary", "statement", "text")
_BOOKKEEPING = words("""
    id type classification tags supersedes relates_to files dir_anchors status owner outcomes
    outcome evidence date archive_reason
""")


class _Version(NamedTuple):
    recorded_at: str
    found: Found


def read(source: Source) -> Reading:
    """Read the latest version of each record: a union merge keeps both sides of an edit."""
    latest: dict[str, _Version] = {}
    for record in source.records():
        if isinstance(record, Skip):
            yield record
            continue
        found = _found(source, record.line, record.fields)
        version = _Version(fields.text(record.fields.get("recorded_at")), found)
        if (key := found.key or found.where) in latest:
            older, version = sorted((latest[key], version), key=lambda one: one.recorded_at)
            yield Skip(older.found.where, "an older version of a record")
        latest[key] = version
    yield from (version.found for version in latest.values())


def _found(source: Source, line: int, record: Mapping[str, Any]) -> Found:
    page = fields.Page(record, "", line)
    title, kind = page.text(*_TITLES), page.text("type")
    prose = [text for key in _PROSE if (text := page.text(key))]
    # A custom type names its own fields.
    others = {
        key.replace("_", " ").capitalize(): text
        for key in record
        if key not in (*_TITLES, *_PROSE, *_BOOKKEEPING) and not key.endswith("_at")
        if (text := page.text(key))
    }
    if not title and not prose and others:
        prose = [others.pop(next(iter(others)))]
    rest = [fields.labelled(label, text) for label, text in others.items()]
    if prose and " " not in title:  # a slug makes a poor title by itself
        lesson = fields.statement(": ".join(filter(None, (title, prose[0]))), *prose[1:], *rest)
    else:
        lesson = fields.lesson(title, *prose, *rest)
    if kind == "failure" and re.match(_DEED, lesson.title):
        marked = fields.headed(lesson, ["Mistake"])
        lesson = marked._replace(id=text_key.id_of(lesson.text))
    evidence = record.get("evidence")
    cited = evidence.get("file") if isinstance(evidence, dict) else None
    has_commit = isinstance(evidence, dict) and evidence.get("commit")
    folders = [f"{folder.rstrip('/')}/" for folder in fields.texts(record.get("dir_anchors"))]
    domain = os.path.splitext(os.path.basename(source.file))[0]
    lesson = lesson._replace(
        type=fields.type_of(kind),
        tags=fields.tags([domain], record.get("tags")),
        created=fields.day(record.get("date"), record.get("recorded_at")),
        anchors=fields.anchors_of(record.get("files"), folders, cited),
    )
    archived = os.path.basename(os.path.dirname(source.file)) == "archive"
    return source.found(lesson, line)._replace(
        order=lesson.text if kind == "convention" else "",
        touched=len(fields.texts(record.get("files"))) > (0 if has_commit else _CHOSEN_FILES),
        key=_key(page.text("id")),
        replaces=tuple(map(_key, fields.texts(record.get("supersedes")))),
        withheld="archived" if archived else fields.withheld(page.text("status")),
    )


def _key(reference: str) -> str:
    """Make the key of a reference, which may start with its domain."""
    return reference and f"mulch {reference.rpartition(':')[2]}"
