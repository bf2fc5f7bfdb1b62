"""Work out which format an export is in, plan what it writes, and report on that."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from reflectgit.authoring import drafts, edit
from reflectgit.base import ids
from reflectgit.base.errors import ReflectError, UsageError
from reflectgit.base.json_text import Json
from reflectgit.base.layout import LESSONS
from reflectgit.base.text import plural
from reflectgit.exchange import export_block, export_files, export_skills
from reflectgit.exchange.export_files import Export, Selection
from reflectgit.exchange.model import SCHEMA
from reflectgit.git.repo import Repo
from reflectgit.lesson import draft_files, lesson_file
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.safety.credentials import without_credentials
from reflectgit.store import files, markdown
from reflectgit.store.steps import shown

ExportFormat = Literal["block", "memory", "skill", "jsonl"]

_ENDINGS: dict[ExportFormat, tuple[str, ...]] = {
    "skill": ("skill.md",),
    "memory": ("memory.md",),
    "jsonl": (".jsonl", ".ndjson"),
    "block": (".md", ".mdc", ".markdown", ".txt", ".cursorrules"),
}


class ExportRequest(NamedTuple):
    format: ExportFormat
    file: str  # as typed: empty for the usual place, and `-` for standard output
    skills: Sequence[str]
    budget: int | None
    remove: bool
    check: bool
    dry_run: bool

    @property
    def is_printed(self) -> bool:
        return self.file == "-" or (self.format == "jsonl" and not self.file)

    def require_consistent(self) -> None:
        if self.skills and self.format != "skill":
            raise UsageError(f"--skill does not go with --format {self.format}")
        if (self.budget or self.remove) and self.format not in export_block.LAYOUTS:
            raise UsageError(
                f"--budget and --remove are for a block, not for the format {self.format}"
            )
        if (self.check or self.remove) and self.is_printed:
            raise UsageError("--check and --remove need a file, not standard output", "Give a FILE")


def format_of(file: str) -> ExportFormat:
    for name, endings in _ENDINGS.items():
        if file.lower().endswith(endings):
            return name
    if file in ("", "-"):
        return "block"
    raise UsageError(f"the name {file} does not say which format to write", "Add --format")


def plan(library: Library, selection: Selection, request: ExportRequest) -> Export:
    file = os.path.expanduser(request.file)
    if request.format == "skill":
        return export_skills.plan(library, selection, request.skills, file)
    if request.format == "jsonl":
        return _plan_jsonl(library, selection, "" if request.is_printed else file)
    files = []
    if not request.is_printed:
        files = [file] if file else export_block.default_files(library.repo, request.format)
    if request.remove:
        return export_block.removal(library.repo, files)
    layout = export_block.LAYOUTS[request.format]
    layout = layout._replace(budget=request.budget or layout.budget)
    return export_block.plan(library, selection, files, layout)


def _plan_jsonl(library: Library, selection: Selection, target: str) -> Export:
    """Plan the lines for a file, or with no `target` for standard output."""
    entries = selection.of(library, library.entries)
    lines = [(entry.lesson.id, _record(library, entry)) for entry in entries]
    lines.sort(key=lambda line: line[1]["path"])
    # ASCII, because some readers take U+2028 for the end of a line.
    text = "".join(f"{json.dumps(record)}\n" for _, record in lines)
    lesson_ids = [id_ for id_, _ in lines]
    if not target:
        return Export([], lesson_ids, text=text)
    file = export_files.resolved(library.repo, target)
    start = (files.read_bytes(file) or b"").strip()
    if start and f'"{SCHEMA}"'.encode() not in start.partition(b"\n")[0]:
        raise ReflectError(
            f"{target} exists, and is not an earlier export", "Move it away, or give another name"
        )
    return Export([export_files.change(file, text)], lesson_ids)


def _record(library: Library, entry: Entry) -> Json:
    """Make a lesson's line. `front_matter` is the YAML as typed, for unknown keys and comments."""
    repo, lesson = library.repo, entry.lesson
    front = markdown.read(edit.source_of(repo, entry)).front
    if entry.origin == "draft":
        path, is_personal = draft_files.path_of(repo, entry.path), drafts.is_personal(repo, entry)
    else:  # one that waits in the outbox has no place yet
        placed = entry.path.replace(os.sep, "/").partition(f"{LESSONS}/")[2]
        path, is_personal = placed or ids.file_name(lesson.title, entry.id), entry.origin == "user"
    return {
        "schema": SCHEMA,
        **lesson_file.front_matter(lesson),
        "status": lesson.status,
        "body": lesson.body,
        "path": path,
        "scope": "user" if is_personal else "repo",
        "front_matter": drafts.redacted_front(front, without_credentials),
    }


def export_json(repo: Repo, export: Export, request: ExportRequest) -> Json:
    return {
        "format": request.format,
        "files": [{"path": shown(repo, c.file), "changed": c.differs} for c in export.changes],
        "lessons": export.ids,
        "omitted": export.omitted,
        "text": export.text,
    }


def export_lines(repo: Repo, export: Export, request: ExportRequest) -> Iterator[str]:
    for change in export.changes:
        path = shown(repo, change.file)
        if request.remove:
            verb = "Would take" if request.dry_run or request.check else "Took"
            yield f"{verb} the block out of {path}."
        elif not change.differs:
            yield f"{path} is up to date."
        elif request.check:
            yield f"{path} is out of date. Run the same command without --check."
        else:
            yield f"{'Would write' if request.dry_run else 'Wrote'} {path}."
    if request.remove:
        if not export.changes:
            yield "There is no block."
    elif export.omitted:
        count = plural(len(export.ids), "lesson")
        yield f"{count}; {export.omitted:,} did not fit the budget (see --budget)."
    elif export.ids:
        yield f"{plural(len(export.ids), 'lesson')}."
    else:
        kind = "workflow lessons" if request.format == "skill" else "lessons"
        yield f"No approved {kind} to export. See `git reflect list` and `git reflect drafts`."
