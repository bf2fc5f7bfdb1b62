"""Write workflow lessons as skills."""

import os
import re
from collections.abc import Sequence
from glob import escape, glob

from reflectgit.base.errors import ReflectError
from reflectgit.base.ids import slug
from reflectgit.base.text import clip, one_line
from reflectgit.exchange import export_files
from reflectgit.exchange.export_block import cleaned
from reflectgit.exchange.export_files import Export, FileWrite, Selection
from reflectgit.exchange.model import SKILL_KEY
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Lesson
from reflectgit.lesson.rule_syntax import in_words
from reflectgit.store import markdown, steps

_FILE = "SKILL.md"
_NAME = r"(?=.{1,64}$)[a-z0-9]+(?:-[a-z0-9]+)*"
_DESCRIPTION_CHARS = 1_024
_EXCERPT_CHARS = 200


def plan(library: Library, selection: Selection, ids: Sequence[str], target: str) -> Export:
    """Plan these skills, or one for every workflow. `target` is a folder, a `SKILL.md` or `-`."""
    entries = [_chosen(library, selection, id_) for id_ in ids]
    entries = entries or selection._replace(types=["workflow"]).of(library, library.served)
    lessons = [entry.lesson for entry in dict.fromkeys(entries)]
    is_one = target == "-" or os.path.basename(target) == _FILE
    if is_one and len(lessons) != 1:
        raise ReflectError(
            f"one {_FILE} holds one lesson, and there are {len(lessons)} to export",
            "Name it with --skill ID, or give a folder",
        )
    if target == "-":
        return Export([], [lessons[0].id], text=_text(lessons[0], slug(lessons[0].title)))
    if is_one:
        files, notices = {target: lessons[0]}, []
    else:
        folders = _folders(library, target)
        files = {file: each for folder in folders for file, each in _files(folder, lessons).items()}
        notices = [notice for folder in folders for notice in _orphans(library, folder)]
    real = {export_files.resolved(library.repo, file): lesson for file, lesson in files.items()}
    changes = [_change(library, file, lesson) for file, lesson in real.items()]
    return Export(changes, [lesson.id for lesson in lessons], notices=tuple(notices))


def _change(library: Library, file: str, lesson: Lesson) -> FileWrite:
    if os.path.exists(file) and _lesson_id(file) != lesson.id:
        raise ReflectError(
            f"{steps.shown(library.repo, file)} exists, and is not this lesson's",
            "Move it away, or give another folder",
        )
    name = os.path.basename(os.path.dirname(file))
    text = _text(lesson, name if re.fullmatch(_NAME, name) else slug(name))
    return export_files.change(file, text)


def _chosen(library: Library, selection: Selection, typed: str) -> Entry:
    entry = library.find(typed)
    if not selection.admits(library, entry):
        raise ReflectError(
            f"`{entry.id}` is not one of this repository's approved lessons",
            "A draft needs --drafts, and a personal lesson needs --user",
        )
    if entry.lesson.held:
        raise ReflectError(
            f"`{entry.id}` is in a stranger's words, and no agent sees it until it is approved",
            f"Read it with `git reflect drafts review {entry.id}`",
        )
    if (status := library.status(entry)) != "active":
        hint = f"Run `git reflect restore {entry.id}` first"
        raise ReflectError(f"`{entry.id}` is {status}", hint)
    if entry.lesson.type != "workflow":
        raise ReflectError(
            f"`{entry.id}` is a {entry.lesson.type}, and only a workflow becomes a skill",
            f"Set `type: workflow` with `git reflect edit {entry.id}`",
        )
    return entry


def _folders(library: Library, target: str) -> list[str]:
    """List the skills folders. Claude Code alone does not look in `.agents`."""
    path = library.repo.path
    uses_claude = os.path.isdir(path(".claude")) or os.path.lexists(path("CLAUDE.md"))
    usual = [path(".agents/skills"), *([path(".claude/skills")] if uses_claude else [])]
    return [target] if target else usual


def _files(folder: str, lessons: list[Lesson]) -> dict[str, Lesson]:
    """Give each lesson the file that it has, even under an older title, or else a free name."""
    written, files = _written(folder), {}
    for lesson in lessons:
        name = slug(lesson.title)
        file = os.path.join(folder, name, _FILE)
        if name == "lesson" or os.path.lexists(file) or file in files:
            file = os.path.join(folder, f"{name}-{slug(lesson.id)[:12].strip('-')}", _FILE)
        files[written.get(lesson.id, file)] = lesson
    return files


def _orphans(library: Library, folder: str) -> list[str]:
    """Name skills whose lesson is gone. They stay, as someone may have added files beside them."""
    served = {entry.id for entry in library.served}
    return [
        f"the lesson of {steps.shown(library.repo, file)} is no longer served. Delete the skill"
        for id_, file in _written(folder).items()
        if id_ not in served
    ]


def _written(folder: str) -> dict[str, str]:
    files = sorted(glob(f"{escape(folder)}/*/{_FILE}"))
    return {id_: file for file in files if (id_ := _lesson_id(file))}


def _lesson_id(file: str) -> str:
    match = re.search(rf'(?m)^ +{SKILL_KEY}: "?(.*?)"?\r?$', steps.read(file))
    return match[1] if match else ""


def _text(lesson: Lesson, name: str) -> str:
    opening = clip(one_line(lesson.body.partition("\n\n")[0]), _EXCERPT_CHARS)
    places = ", ".join(f"`{anchor._replace(lines=None)}`" for anchor in lesson.anchors)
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
        *(f"Rule: {in_words(rule, lesson)}." for rule in lesson.rules),
        places and f"It applies to {places}.",
        f"Written by `git reflect export`. To change it, run `git reflect edit {lesson.id}`.",
    )
    # Angle brackets are refused in a description, and Claude Code runs !`this` on loading a skill.
    summary = re.sub(r"[<>]", "", cleaned(" ".join(filter(None, description))))
    body = cleaned("\n\n".join(filter(None, paragraphs)))
    fields = {
        "name": name,
        "description": clip(summary, _DESCRIPTION_CHARS),
        "metadata": {SKILL_KEY: lesson.id},
    }
    return markdown.write(fields, body.replace("!`", "! `").replace("```!", "```"))
