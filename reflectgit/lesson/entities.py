"""The things that a lesson names, found with no model: symbols, files, errors and decisions."""

import re

from reflectgit.base.text import one_line
from reflectgit.lesson.model import Lesson

_MOST = 24
_NAMED = (
    r"`(?P<quoted>[\w./:@-]{3,60})(?:\(\))?`"
    r"|(?<![\w/.-])(?:"
    r"(?P<file>(?:[\w.-]{1,60}/){1,12}[\w-]{1,60}\.[a-z]{1,5})"
    r"|(?P<decision>(?:DEC|ADR|RFC)-\d{1,6})"
    r"|(?P<error>[A-Z]\w{2,60}(?:Error|Exception)|E[A-Z]{2,}(?:RESET|REFUSED|OUT|ENT|USE|ACCES|SPC)"
    r"|[A-Z]{1,5}-?\d{3,6})"
    r"|(?P<symbol>[A-Za-z][a-z0-9]{1,30}(?:[A-Z][a-z0-9]{1,30}){1,8}|[A-Za-z]{2,30}(?:_[A-Za-z0-9]{1,30}){1,8})"
    r")(?![\w-])"
)


def key(name: str) -> str:
    return one_line(name.casefold())


def stated(lesson: Lesson) -> dict[str, str]:
    """The entities in a lesson's front matter, with their types."""
    ends = (end for source, _, target in lesson.relations for end in (source, target) if end)
    return dict.fromkeys(map(key, ends), "") | {key(name): kind for name, kind in lesson.entities}


def of_lesson(lesson: Lesson) -> dict[str, str]:
    """Each entity's key with its type; the first few, if it names very many."""
    types = {key(anchor.symbol): "symbol" for anchor in lesson.anchors if anchor.symbol}
    for match in re.finditer(_NAMED, lesson.text):
        if len(types) == _MOST:
            break
        group = match.lastgroup or "symbol"
        inner = re.fullmatch(_NAMED, match[group]) if group == "quoted" else match
        types.setdefault(key(match[group]), (inner and inner.lastgroup) or "symbol")
    return types | {name: kind or types.get(name, "") for name, kind in stated(lesson).items()}
