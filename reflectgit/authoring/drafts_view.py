"""Drafts, one on a line or as JSON."""

from reflectgit.base.console import CYAN, DIM, RED, YELLOW, Line, Styled
from reflectgit.base.json_text import Json
from reflectgit.base.text import clip
from reflectgit.lesson import view
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.model import Lesson

_SOURCE_CHARS = 28
_TITLE_CHARS = range(30, 200)


def to_json(entry: Entry) -> Json:
    lesson = entry.lesson
    return {
        **view.to_json(entry),
        "body": lesson.body,
        "source": lesson.source or None,
        "rules": [rule._asdict() for rule in lesson.rules],
    }


def row(lesson: Lesson, width: int) -> Line:
    """Show a draft on one line. Only a terminal has a `width`."""
    rule = "  [rule]" if lesson.rules else ""
    warning = "  [warning]" if lesson.warnings else ""
    source = f"  {_short(lesson.source)}".rstrip()
    room = width - len(f"{lesson.id}  {rule}{warning}{source}") if width else _TITLE_CHARS.stop
    title = clip(lesson.title, max(room, _TITLE_CHARS.start))
    marks = Styled(rule, CYAN), Styled(warning, RED), Styled(source, DIM)
    return Styled(lesson.id, YELLOW), f"  {title}", *marks


def _short(source: str) -> str:
    """Keep the file's own folder if it fits, since many folders have a `CLAUDE.md`."""
    with_folder = "/".join(source.split("/")[-2:])
    if len(with_folder) <= _SOURCE_CHARS:
        return with_folder
    return clip(source.rpartition("/")[2], _SOURCE_CHARS)
