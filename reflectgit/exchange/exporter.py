"""Choose the lessons of an export, plan the files that it writes, and report on that."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from glob import escape, glob
from typing import Literal, NamedTuple

from reflectgit.authoring import drafts, edit
from reflectgit.base import ids
from reflectgit.base.encoding import Decoded, encoded, exactly
from reflectgit.base.errors import MalformedError, MalformedFileError, ReflectError, UsageError
from reflectgit.base.json_text import Json
from reflectgit.base.layout import LESSONS, MARKDOWN
from reflectgit.base.text import clip, code_span, one_line, plural
from reflectgit.exchange import export_block, reading
from reflectgit.git import Repo
from reflectgit.lesson import draft_files, lesson_file, rule_syntax
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Lesson
from reflectgit.safety.credentials import without_credentials
from reflectgit.store import files, markdown, places, steps
from reflectgit.store.places import is_within
from reflectgit.store.steps import shown

_LIMIT_BYTES = 1 << 30

ExportFormat = Literal["block", "memory", "skill", "jsonl"]

_ENDINGS: dict[ExportFormat, tuple[str, ...]] = {
    "skill": ("skill.md",),
    "memory": ("memory.md",),
    "jsonl": (".jsonl", ".ndjson"),
    "block": (".md", ".mdc", ".markdown", ".txt", ".cursorrules"),
}
_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md")
_MEMORY = ".agents/MEMORY.md"
_SMALLEST_BUDGET = 400
_NOT_READ = (
    "Claude Code reads CLAUDE.md instead of AGENTS.md. "
    "Add the line `@AGENTS.md` to it, or run `git reflect export CLAUDE.md`"
)

_SKILL_FILE = "SKILL.md"
_SKILL_NAME = r"(?=.{1,64}$)[a-z0-9]+(?:-[a-z0-9]+)*"
_WIDE_ANGLES = str.maketrans("<>", "\uff1c\uff1e")
_DESCRIPTION_CHARS = 1_024
_EXCERPT_CHARS = 200


class Selection(NamedTuple):
    """Filters on lessons. What is private to this user is left out unless it is asked for."""

    tags: Sequence[str] = ()
    types: Sequence[str] = ()
    drafts: bool = False
    user: bool = False

    def admits(self, library: Library, entry: Entry) -> bool:
        if entry.origin == "draft":
            return self.drafts and (self.user or not drafts.is_personal(library.repo, entry))
        return entry.is_shared or (entry.origin == "user" and self.user)

    def of(self, library: Library, entries: Sequence[Entry]) -> list[Entry]:
        """List the selected entries, with their effective confidence."""
        return [
            library.with_effective_confidence(entry)
            for entry in entries
            if self.admits(library, entry) and entry.lesson.fits(self.tags, self.types)
        ]


class FileWrite(NamedTuple):
    """A planned write. `data` is `None` for a file that is to be deleted."""

    file: str
    data: bytes | None
    differs: bool


class Export(NamedTuple):
    changes: list[FileWrite]
    ids: list[str]
    omitted: int = 0
    text: str = ""  # for standard output
    notices: Sequence[str] = ()


def resolved(repo: Repo, file: str) -> str:
    """Find the real file to write. In a clone, only a link to its own Markdown is followed."""
    file, real = os.path.abspath(file), os.path.realpath(file)
    if is_within(file, [repo.root]) and real != file:
        stays = is_within(real, [repo.root]) and not is_within(real, [repo.common_dir])
        if not stays or not real.endswith(MARKDOWN):
            places.in_tree(repo, shown(repo, file))
    if os.path.exists(real) and not os.path.isfile(real):
        raise ReflectError(f"{shown(repo, file)} is not a file", "Name a file to write")
    return real


def _read(file: str) -> Decoded:
    """Read a file in an encoding that gives the same bytes back, byte-order mark and all."""
    try:
        found = exactly(files.read_bytes(file, _LIMIT_BYTES) or b"")
        if "\0" in found.text:
            raise MalformedFileError("is not text", "Save it as UTF-8")
    except MalformedError as error:
        raise error.about(os.path.basename(file)) from None
    return found


def _change(file: str, text: str | None, encoding: str = "utf-8") -> FileWrite:
    try:
        data = None if text is None else encoded(text, encoding)
    except MalformedError as error:
        raise error.about(os.path.basename(file)) from None
    return FileWrite(file, data, data != files.read_bytes(file, _LIMIT_BYTES))


def apply(repo: Repo, changes: list[FileWrite]) -> None:
    """Write with no scan: our part has no credentials left, and the rest is not ours to refuse."""
    for file, data, differs in changes:
        if data is None:
            files.remove(file)
        elif differs:
            files.write_bytes(file, data, scratch=places.scratch(repo))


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
            why = f"--budget and --remove are for a block, not for the format {self.format}"
            raise UsageError(why)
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
        return _plan_skills(library, selection, request.skills, file)
    if request.format == "jsonl":
        return _plan_jsonl(library, selection, "" if request.is_printed else file)
    repo, layout, targets = library.repo, export_block.LAYOUTS[request.format], []
    if not request.is_printed:
        targets = [file] if file else _default_files(repo, request.format)
    if request.remove:
        return Export(_with_block(repo, targets, "", create=False), [])
    layout = layout._replace(budget=request.budget or layout.budget)
    if layout.budget < _SMALLEST_BUDGET:
        message = f"a budget of {layout.budget} characters has no room for a lesson"
        raise UsageError(message, f"Give it at least {_SMALLEST_BUDGET}")
    # What is tied to a passage is in an instruction file already.
    entries = selection.of(library, [entry for entry in library.served if not entry.passages])
    text, fitted = export_block.content(library, entries, layout)
    changes = _with_block(repo, targets, text, create=bool(entries))
    notices = _claude_notice(repo, [each.file for each in changes]) if entries else ()
    printed = "" if targets else export_block.with_block("", text)
    return Export(changes, fitted, len(entries) - len(fitted), printed, notices)


def _default_files(repo: Repo, layout: str) -> list[str]:
    """The files that have the block already, or else the one that agents here read."""
    if layout == "memory":
        return [repo.path(_MEMORY)]
    present = [file for file in map(repo.path, _INSTRUCTIONS) if os.path.lexists(file)]
    inside = [file for file in present if is_within(os.path.realpath(file), [repo.root])]
    kept = [file for file in inside if export_block.START in _read(file).text]
    return kept or present[:1] or [repo.path(_INSTRUCTIONS[0])]


def _with_block(repo: Repo, targets: list[str], block: str, create: bool) -> list[FileWrite]:
    """Plan to write the block in each real file, or with no `block` to take it out."""
    changes = []
    for file in dict.fromkeys(resolved(repo, file) for file in targets):
        text, encoding = _read(file)
        try:
            has_block = export_block.bounds(text)
        except MalformedError as error:
            raise ReflectError(str(error.at(shown(repo, file)))) from None
        if has_block or create:
            changes.append(_change(file, export_block.with_block(text, block) or None, encoding))
    return changes


def _claude_notice(repo: Repo, written: list[str]) -> tuple[str, ...]:
    agents, claude = (os.path.realpath(repo.path(name)) for name in _INSTRUCTIONS)
    apart = written == [agents] != [claude] and os.path.dirname(claude) == repo.root
    text = files.text_if_readable(claude) if apart else ""
    return (_NOT_READ,) if text and not re.search(r"@(?:\./)?AGENTS\.md", text) else ()


def _plan_skills(library: Library, selection: Selection, ids: Sequence[str], target: str) -> Export:
    """Plan these skills, or one for every workflow. `target` is a folder, a `SKILL.md` or `-`."""
    entries = list(dict.fromkeys(map(library.find, ids)))
    for entry in entries:
        _require_workflow(library, selection, entry)
    entries = entries or selection._replace(types=["workflow"]).of(library, library.served)
    lessons, changes = [entry.lesson for entry in entries], []
    if target != "-" and os.path.basename(target) != _SKILL_FILE:
        placed, notices = _skill_files(library, lessons, target)
    elif len(lessons) != 1:
        message = f"one {_SKILL_FILE} holds one lesson, and there are {len(lessons)} to export"
        raise ReflectError(message, "Name it with --skill ID, or give a folder")
    elif target == "-":
        return Export([], [lessons[0].id], text=_skill_text(lessons[0]))
    else:
        placed, notices = {target: lessons[0]}, []
    for file, lesson in {resolved(library.repo, to): each for to, each in placed.items()}.items():
        if os.path.exists(file) and _skill_id(file) != lesson.id:
            why = f"{shown(library.repo, file)} exists, and is not this lesson's"
            raise ReflectError(why, "Move it away, or give another folder")
        changes.append(_change(file, _skill_text(lesson, os.path.basename(os.path.dirname(file)))))
    return Export(changes, [lesson.id for lesson in lessons], notices=notices)


def _require_workflow(library: Library, selection: Selection, entry: Entry) -> None:
    """Refuse a lesson that cannot become a skill."""
    if not selection.admits(library, entry):
        why = "not one of this repository's approved lessons"
        hint = "A draft needs --drafts, and a personal lesson needs --user"
    elif entry.lesson.held:
        why = "in a stranger's words, and no agent sees it until it is approved"
        hint = f"Read it with `git reflect drafts review {entry.id}`"
    elif (why := library.status(entry)) != "active":
        hint = f"Run `git reflect restore {entry.id}` first"
    elif entry.lesson.type != "workflow":
        why = f"a {entry.lesson.type}, and only a workflow becomes a skill"
        hint = f"Set `type: workflow` with `git reflect edit {entry.id}`"
    else:
        return
    raise ReflectError(f"`{entry.id}` is {why}", hint)


def _skill_files(
    library: Library, lessons: list[Lesson], target: str
) -> tuple[dict[str, Lesson], list[str]]:
    """Give each lesson the file that it has, even under an older title, or else a free name."""
    repo, served = library.repo, {entry.id for entry in library.served}
    usual = [repo.path(".agents/skills")]
    if os.path.isdir(repo.path(".claude")) or os.path.lexists(repo.path("CLAUDE.md")):
        usual.append(repo.path(".claude/skills"))  # Claude Code alone does not look in `.agents`
    placed, gone = dict[str, Lesson](), list[str]()
    for folder in [target] if target else usual:
        present = sorted(glob(f"{escape(folder)}/*/{_SKILL_FILE}"))
        written = {id_: file for file in present if (id_ := _skill_id(file))}
        for lesson in lessons:
            name = ids.slug(lesson.title)
            file = os.path.join(folder, name, _SKILL_FILE)
            if name == "lesson" or os.path.lexists(file) or file in placed:
                name += f"-{ids.slug(lesson.id)[:12].strip('-')}"
            placed[written.get(lesson.id, os.path.join(folder, name, _SKILL_FILE))] = lesson
        # A skill whose lesson is gone stays, as someone may have added files beside it.
        gone += (shown(repo, file) for id_, file in written.items() if id_ not in served)
    return placed, [f"the lesson of {file} is no longer served. Delete the skill" for file in gone]


def _skill_id(file: str) -> str:
    match = re.search(rf'(?m)^ +{reading.SKILL_KEY}: "?(.*?)"?\r?$', steps.read(file))
    return match[1] if match else ""


def _skill_text(lesson: Lesson, folder: str = "") -> str:
    """Write a skill, named for its folder or else for its title."""
    opening = clip(one_line(lesson.body.partition("\n\n")[0]), _EXCERPT_CHARS)
    paths = ", ".join(code_span(str(anchor._replace(lines=None))) for anchor in lesson.anchors)
    about = ", ".join(tag for tag in lesson.tags if tag not in lesson.title.lower())
    description = (
        f"{lesson.title.rstrip('.')}.",
        "" if re.match(r"\W|\d+[.)] ", opening) else opening,
        f"Use when a task calls for this{f', or concerns {about}' if about else ''}.",
    )
    paragraphs = (
        f"# {lesson.title}",
        *(f"WARNING: {warning}." for warning in lesson.warnings),
        lesson.body,
        *(f"Rule: {rule_syntax.in_words(rule, lesson)}." for rule in lesson.rules),
        paths and f"It applies to {paths}.",
        f"Written by `git reflect export`. To change it, run `git reflect edit {lesson.id}`.",
    )
    # Angle brackets are refused in a description, and Claude Code runs !`this` on loading a skill.
    summary = export_block.cleaned(" ".join(filter(None, description))).translate(_WIDE_ANGLES)
    body = export_block.cleaned("\n\n".join(filter(None, paragraphs)))
    fields = {
        "name": folder if re.fullmatch(_SKILL_NAME, folder) else ids.slug(folder or lesson.title),
        "description": clip(summary, _DESCRIPTION_CHARS),
        "metadata": {reading.SKILL_KEY: lesson.id},
    }
    return markdown.write(fields, body.replace("!`", "! `").replace("```!", "``` !"))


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
    file = resolved(library.repo, target)
    start = (files.read_bytes(file) or b"").strip()
    if start and f'"{reading.SCHEMA}"'.encode() not in start.partition(b"\n")[0]:
        why = f"{target} exists, and is not an earlier export"
        raise ReflectError(why, "Move it away, or give another name")
    return Export([_change(file, text)], lesson_ids)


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
        "schema": reading.SCHEMA,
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
