"""The notes that Claude Code, Codex and Gemini keep for themselves."""

import os
import re

from reflectgit.base import dates
from reflectgit.importing import fields, outline, split_rules
from reflectgit.importing.formats import instructions
from reflectgit.importing.model import FOREIGN, POINTER, Found, Reading, Skip, Source
from reflectgit.lesson.model import Entity
from reflectgit.store import files
from reflectgit.store.places import is_within

_INDEX_ENTRY = r"\s*(?:[-*+]\s+)?\**\[[^\]]*\]\(([^)#]+\.md)\)"
_TASK_GROUP = r"(?m)^# Task Group\b"
_BOOKKEEPING = r"(?i)rollout_summary_files|keywords"


def read(source: Source) -> Reading:
    text = source.text()
    page = fields.page(text)
    if re.search(_TASK_GROUP, text):
        reading = _task_groups(source, text)
    elif page.text("name", "description") or "metadata" in page.fields:
        reading = _topic(source, page)
    else:
        reading = _notes(source, text)
    # Notes are undated, and a copy in a checkout is only as old as the checkout.
    written = "" if source.inside else dates.day(files.modified(source.file))
    for result in reading:
        if isinstance(result, Found) and not result.lesson.created:
            result = result._replace(lesson=result.lesson._replace(created=written))
        yield result


def _topic(source: Source, page: fields.Page) -> Reading:
    """Read a file that holds one memory. Its `name` is as often a slug as a title."""
    nested = page.fields.get("metadata")
    page = page._replace(fields={**(nested if isinstance(nested, dict) else {}), **page.fields})
    name, description = page.text("name"), page.text("description")
    if description:
        body = "" if page.body.strip() == description else page.body
        lesson = fields.statement(description, body)
    elif " " in name or page.body.lstrip().startswith("#"):
        lesson = fields.lesson(*page.headed(name))
    else:
        lesson = fields.statement(page.body)
    kind = page.text("type")
    lesson = lesson._replace(
        type=fields.type_of(kind),
        tags=fields.tags(page.fields.get("tags")),
        created=fields.day(page.text("created"), page.text("modified")),
        entities=(Entity(name, "topic"),) if name and name != lesson.title else (),
    )
    yield source.found(lesson)._replace(personal=source.personal or kind == "user")


def _notes(source: Source, text: str) -> Reading:
    """Read an index, less the lines that only sum up a topic file."""
    lines, folder = text.split("\n"), os.path.dirname(source.file)
    entries = {
        source.at(number)
        for number, line in enumerate(lines, 1)
        if (link := re.match(_INDEX_ENTRY, line))
        and os.path.basename(link[1]) in files.names_in(folder)
    }
    for result in instructions.read(source, of_lessons=True):
        yield Skip(result.where, POINTER) if result.where in entries else result


def _task_groups(source: Source, text: str) -> Reading:
    """Read this project's groups from the one file that Codex keeps for all projects."""
    for head, group in outline.parts(text, 1):
        folders = re.findall(r"cwd=([^;,\s]+)", " ".join(re.findall(r"applies_to:.*", group)))
        ours = any(is_within(os.path.expanduser(path), source.roots) for path in folders)
        if source.roots and folders and not ours:
            yield Skip(source.at(head.line), FOREIGN)
            continue
        topic = head.text.partition(":")[2].strip()
        for part, notes in outline.parts(group, 2):
            if not part.text.startswith("Task ") and not re.match(_BOOKKEEPING, part.text):
                notes = re.sub(r" ?\[Task \d+\]", "", notes)
                here = source._replace(personal=source.personal and not ours)
                yield from split_rules.read(here, f"## {topic}\n{notes}", head.line + part.line)
