"""Write workflow lessons as skills."""

import os
import re
from glob import escape, glob

from reflectgit.base.errors import ReflectError
from reflectgit.base.ids import slug
from reflectgit.base.text import clip, code_span, one_line
from reflectgit.exchange.export_block import cleaned
from reflectgit.exchange.reading import SKILL_KEY
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Lesson
from reflectgit.lesson.rule_syntax import in_words
from reflectgit.store import markdown, steps

_FILE = "SKILL.md"
_NAME = r"(?=.{1,64}$)[a-z0-9]+(?:-[a-z0-9]+)*"
_WIDE_ANGLES = str.maketrans("<>", "\uff1c\uff1e")
_DESCRIPTION_CHARS = 1_024
_EXCERPT_CHARS = 200


def placed(
    library: Library, lessons: list[Lesson], target: str
) -> tuple[dict[str, Lesson], list[str]]:
    """Give each lesson its files, and name the skills whose lesson is gone."""
    if target == "-" or os.path.basename(target) == _FILE:
        if len(lessons) != 1:
            message = f"one {_FILE} holds one lesson, and there are {len(lessons)} to export"
            raise ReflectError(message, "Name it with --skill ID, or give a folder")
        return {target: lessons[0]}, []
    # Claude Code alone does not look in `.agents`.
    path = library.repo.path
    uses_claude = os.path.isdir(path(".claude")) or os.path.lexists(path("CLAUDE.md"))
    usual = [path(".agents/skills"), *([path(".claude/skills")] if uses_claude else [])]
    folders = [target] if target else usual
    files = {file: each for folder in folders for file, each in _files(folder, lessons).items()}
    return files, [notice for folder in folders for notice in _orphans(library, folder)]


def require_workflow(library: Library, entry: Entry) -> None:
    """Refuse a lesson that cannot become a skill."""
    if entry.lesson.held:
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
    return {id_: file for file in files if (id_ := lesson_id(file))}


def lesson_id(file: str) -> str:
    match = re.search(rf'(?m)^ +{SKILL_KEY}: "?(.*?)"?\r?$', steps.read(file))
    return match[1] if match else ""


def text(lesson: Lesson, folder: str = "") -> str:
    """Write a skill, named for its folder or else for its title."""
    opening = clip(one_line(lesson.body.partition("\n\n")[0]), _EXCERPT_CHARS)
    places = ", ".join(code_span(str(anchor._replace(lines=None))) for anchor in lesson.anchors)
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
    summary = cleaned(" ".join(filter(None, description))).translate(_WIDE_ANGLES)
    body = cleaned("\n\n".join(filter(None, paragraphs)))
    fields = {
        "name": folder if re.fullmatch(_NAME, folder) else slug(folder or lesson.title),
        "description": clip(summary, _DESCRIPTION_CHARS),
        "metadata": {SKILL_KEY: lesson.id},
    }
    return markdown.write(fields, body.replace("!`", "! `").replace("```!", "``` !"))
