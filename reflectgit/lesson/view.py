"""Lessons: as hits, as rows, and whole."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from reflectgit.base import dates
from reflectgit.base.console import BOLD, CYAN, DIM, RED, YELLOW, Line, Styled
from reflectgit.base.errors import Problem
from reflectgit.base.text import clip, one_line, plural
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.model import Located

if TYPE_CHECKING:  # its module takes a recall two milliseconds to import
    from reflectgit.base.json_text import Json

Marker = Callable[[str, str], Iterable[str | Styled]]

_EXCERPT_CHARS = 320
_SHOWN_ANCHORS = 3
_SHOWN_PROBLEMS = 5
_INDENT = "  "


def unmarked(text: str, style: str) -> list[str | Styled]:
    return [Styled(text, style) if style else text]


def to_json(entry: Entry, anchors: Sequence[Located] | None = None) -> "Json":
    lesson = entry.lesson
    summary = {
        "id": lesson.id,
        "title": lesson.title,
        "type": lesson.type,
        "status": lesson.status,
        "tags": list(lesson.tags),
        "confidence": lesson.confidence,
        "created": lesson.created or None,
        "origin": entry.store,
        "path": entry.path,
        "warnings": list(lesson.warnings),
    }
    if anchors is None:
        return summary
    return {**summary, "body": lesson.body, "anchors": [anchor_json(a) for a in anchors]}


def anchor_json(found: Located) -> "Json":
    return {
        "path": found.path,
        "state": found.state,
        "symbol": found.now.symbol or None,
        "lines": list(found.lines) if found.lines else None,
        "anchor": str(found.anchor),
    }


def facts(entry: Entry, now: float) -> str:
    lesson = entry.lesson
    said = (
        entry.provenance,
        lesson.type,
        lesson.confidence,
        dates.age(lesson.created, now),
        " ".join(f"#{tag}" for tag in lesson.tags),
    )
    return " · ".join(filter(None, said))


def anchor_spans(found: Located) -> list[str | Styled]:
    if found.state == "fresh":
        return [Styled(str(found), CYAN)]
    was = f" from {found.anchor}" if found.state == "moved" else ""
    return [Styled(str(found), CYAN), Styled(f" ({found.state}{was})", YELLOW)]


def warnings(said: Sequence[str], indent: str = "") -> Iterator[Line]:
    for warning in said[:_SHOWN_PROBLEMS]:
        yield indent, Styled(f"warning: this lesson {clip(warning, 200)}", YELLOW)


def hit(
    entry: Entry, anchors: Sequence[Located], now: float, mark: Marker = unmarked, width: int = 0
) -> Iterator[Line]:
    """A few lines, whatever the lesson's size. Only a terminal has a `width`, and highlights."""
    lesson, highlight = entry.lesson, mark if width else unmarked
    yield Styled(clip(lesson.id, 64), YELLOW), "  ", *highlight(clip(lesson.title, 200), BOLD)
    yield _INDENT, Styled(clip(facts(entry, now), 200), DIM)
    for found in anchors[:_SHOWN_ANCHORS]:
        yield _INDENT, *anchor_spans(found)
    if more := anchors[_SHOWN_ANCHORS:]:
        yield _INDENT, Styled(f"and {plural(len(more), 'more anchor')}", DIM)
    yield from warnings(lesson.warnings, _INDENT)
    if text := excerpt(lesson.body, mark):
        for line in _wrapped(text, width - len(_INDENT)) if width else [text]:
            yield _INDENT, *highlight(line, "")


def row(entry: Entry, status: str, now: float, width: int) -> Line:
    lesson = entry.lesson
    notes = [status] if status != "active" else []
    notes += [entry.store] if not entry.is_shared else []
    notes += ["warning"] if lesson.warnings else []
    tail = "".join(f"  [{note}]" for note in notes)
    head = f"  {lesson.type:<10}  {dates.age(lesson.created, now):<13}  "
    room = max(20, width - len(lesson.id) - len(head) - len(tail)) if width else 200
    return (
        Styled(f"{lesson.id:<8}", YELLOW),
        Styled(head, DIM),
        clip(lesson.title, room),
        Styled(tail, RED),
    )


def whole(entry: Entry, status: str, anchors: Sequence[Located], now: float) -> Iterator[Line]:
    lesson = entry.lesson
    yield Styled(lesson.id, YELLOW), "  ", Styled(lesson.title, BOLD)
    yield [Styled(facts(entry, now), DIM)]
    details = {
        "status": "" if status == "active" else status,
        "reason": lesson.reason,
        "file": entry.path,
        "supersedes": ", ".join(lesson.supersedes),
        "source": lesson.source,
        "forbids": ", ".join(lesson.forbid),
    }
    for label, value in details.items():
        if value:
            yield Styled(f"{label:<11}", DIM), value
    for found in anchors:
        yield Styled(f"{'anchor':<11}", DIM), *anchor_spans(found)
    yield from warnings(lesson.warnings)
    if lesson.body:
        yield ""
        yield from lesson.body.split("\n")


def problems(found: Sequence[Problem], prefix: str = "warning: ") -> Iterator[Line]:
    for problem in found[:_SHOWN_PROBLEMS]:
        yield Styled(prefix, YELLOW), str(problem)
    if more := found[_SHOWN_PROBLEMS:]:
        yield Styled(prefix, YELLOW), f"{len(more):,} more; `git reflect check` lists them all"


def excerpt(body: str, mark: Marker) -> str:
    """The start of the body, or its first match if that lies further on."""
    text = one_line(body)
    if len(text) > _EXCERPT_CHARS:
        first, *rest = islice(mark(text[: 20 * _EXCERPT_CHARS], ""), 2)
        if rest and isinstance(first, str) and len(first) > _EXCERPT_CHARS - 60:
            text = f"…{text[text.find(' ', len(first) - 60, len(first)) + 1 or len(first) :]}"
    return clip(text, _EXCERPT_CHARS)


def _wrapped(text: str, width: int) -> list[str]:
    from textwrap import wrap

    return wrap(text, width, break_on_hyphens=False)
