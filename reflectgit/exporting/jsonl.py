"""Write every lesson, retired ones too, as JSON Lines that `import` reads back."""

import json
import os

from reflectgit.authoring import edit
from reflectgit.authoring.drafter import redacted_front
from reflectgit.base import ids
from reflectgit.base.errors import ReflectError
from reflectgit.base.layout import LESSONS
from reflectgit.exporting import targets
from reflectgit.exporting.selection import Selection, is_personal
from reflectgit.exporting.targets import Export
from reflectgit.importing.formats import jsonl
from reflectgit.importing.model import Found
from reflectgit.lesson import draft_files
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.safety.credentials import without_credentials
from reflectgit.store import files, markdown


def plan(library: Library, selection: Selection, target: str) -> Export:
    """Plan the lines for a file, or with no `target` for standard output."""
    entries = selection.of(library, library.entries)
    lessons = sorted((_found(library, entry) for entry in entries), key=lambda found: found.path)
    # ASCII, because some readers take U+2028 for the end of a line.
    text = "".join(f"{json.dumps(jsonl.record_of(found))}\n" for found in lessons)
    lesson_ids = [found.lesson.id for found in lessons]
    if not target:
        return Export([], lesson_ids, text=text)
    file = targets.resolved(library.repo, target)
    start = (files.read_bytes(file) or b"").strip()
    if start and f'"{jsonl.SCHEMA}"'.encode() not in start.partition(b"\n")[0]:
        raise ReflectError(
            f"{target} exists, and is not an earlier export", "Move it away, or give another name"
        )
    return Export([targets.change(file, text)], lesson_ids)


def _found(library: Library, entry: Entry) -> Found:
    front = markdown.read(edit.source_of(library.repo, entry)).front
    if entry.origin == "draft":
        path = draft_files.path_of(library.repo, entry.path)
    else:  # one that waits in the outbox has no place yet
        placed = entry.path.replace(os.sep, "/").partition(f"{LESSONS}/")[2]
        path = placed or ids.file_name(entry.lesson.title, entry.id)
    return Found(
        entry.lesson,
        entry.path,
        personal=is_personal(library, entry),
        front=redacted_front(front, without_credentials),
        path=path,
    )
