"""Lessons: as hits, as rows, and whole."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, cast

from reflectgit.base import Problem, clip, dates, one_line, plural
from reflectgit.base.console import BOLD, CYAN, DIM, RED, YELLOW, Line, Styled
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Lesson, Located, enforcement

if TYPE_CHECKING:
    from reflectgit.lesson import json_types

Marker = Callable[[str, str], Iterable[str | Styled]]

_EXCERPT_CHARS = 320
_SHOWN_ANCHORS = 3
_SHOWN_PROBLEMS = 5
_INDENT = "  "


def unmarked(text: str, style: str) -> list[str | Styled]:
    return [Styled(text, style) if style else text]


def to_json(entry: Entry) -> "json_types.LessonJson":
    lesson = entry.lesson
    return {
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


def whole_json(entry: Entry, anchors: Sequence[Located]) -> "json_types.WholeLessonJson":
    located = list(map(anchor_json, anchors))
    return {**to_json(entry), "body": entry.lesson.body, "anchors": located}


def anchor_json(located: Located) -> "json_types.AnchorJson":
    return {
        "path": located.path,
        "state": located.state,
        "symbol": located.now.symbol or None,
        "lines": list(located.lines) if located.lines else None,
        "anchor": str(located.anchor),
    }


def list_json(library: Library, entries: Iterable[Entry]) -> "json_types.LessonsResult":
    return {"lessons": [{**to_json(entry), "status": library.status(entry)} for entry in entries]}


def saved_json(
    lesson: Lesson, path: str, backtest: "json_types.BacktestJson | None" = None
) -> "json_types.AddResult":
    saved: json_types.AddResult = {"id": lesson.id, "path": path, "warnings": list(lesson.warnings)}
    if backtest:
        saved["backtest"] = backtest
    return saved


def problems_json(problems: Iterable[Problem]) -> list["json_types.ProblemJson"]:
    return [cast("json_types.ProblemJson", problem._asdict()) for problem in problems]


def facts(entry: Entry, now: float) -> str:
    lesson = entry.lesson
    age, tags = dates.age(lesson.created, now), " ".join(f"#{tag}" for tag in lesson.tags)
    return " · ".join(filter(None, (entry.provenance, lesson.type, lesson.confidence, age, tags)))


def _styled_anchor(located: Located) -> list[str | Styled]:
    if located.state == "fresh":
        return [Styled(str(located), CYAN)]
    was = f" from {located.anchor}" if located.state == "moved" else ""
    return [Styled(str(located), CYAN), Styled(f" ({located.label}{was})", YELLOW)]


def warnings(messages: Sequence[str], indent: str = "") -> Iterator[Line]:
    for warning in messages[:_SHOWN_PROBLEMS]:
        yield indent, Styled(f"warning: this lesson {clip(warning, 200)}", YELLOW)


def hit(
    entry: Entry, anchors: Sequence[Located], now: float, mark: Marker = unmarked, width: int = 0
) -> Iterator[Line]:
    """Show a lesson in a few lines, whatever its size. Only a terminal has a `width`, and highlights."""
    lesson, highlight = entry.lesson, mark if width else unmarked
    yield Styled(clip(lesson.id, 64), YELLOW), "  ", *highlight(clip(lesson.title, 200), BOLD)
    yield _INDENT, Styled(clip(facts(entry, now), 200), DIM)
    for located in anchors[:_SHOWN_ANCHORS]:
        yield _INDENT, *_styled_anchor(located)
    if more := anchors[_SHOWN_ANCHORS:]:
        yield _INDENT, Styled(f"and {plural(len(more), 'more anchor')}", DIM)
    yield from warnings(lesson.warnings, _INDENT)
    if text := excerpt(lesson.body, mark):
        lines = [text]
        if width:
            from textwrap import wrap

            lines = wrap(text, width - len(_INDENT), break_on_hyphens=False)
        yield from ((_INDENT, *highlight(line, "")) for line in lines)


def row(library: Library, entry: Entry, now: float, width: int) -> Line:
    lesson, status = entry.lesson, library.status(entry)
    notes: list[str] = [status] if status != "active" else []
    if not entry.is_shared:
        notes.append(entry.store)
    if lesson.warnings:
        notes.append("warning")
    tail = "".join(f"  [{note}]" for note in notes)
    head = f"  {lesson.type:<10}  {dates.age(lesson.created, now):<13}  "
    room = max(20, width - len(lesson.id) - len(head) - len(tail)) if width else 200
    id_ = Styled(f"{lesson.id:<8}", YELLOW)
    return id_, Styled(head, DIM), clip(lesson.title, room), Styled(tail, RED)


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
        "always": "given at the start of every conversation" if lesson.always else "",
        "enforces": ", ".join(map(str, lesson.passages)),
    }
    yield from ((Styled(f"{label:<11}", DIM), value) for label, value in details.items() if value)
    for located in anchors:
        yield Styled(f"{'anchor':<11}", DIM), *_styled_anchor(located)
    if lesson.rules:
        from reflectgit.lesson.rule_syntax import in_words

        how = Styled(f"{enforcement(lesson, entry.origin)} rule".ljust(11), DIM)
        yield from ((how, in_words(rule, lesson)) for rule in lesson.rules)
    yield from warnings(lesson.warnings)
    if lesson.body:
        yield ""
        yield from lesson.body.split("\n")


def problems(problems: Sequence[Problem], prefix: str = "warning: ") -> Iterator[Line]:
    for problem in problems[:_SHOWN_PROBLEMS]:
        yield Styled(prefix, YELLOW), str(problem)
    if more := problems[_SHOWN_PROBLEMS:]:
        yield Styled(prefix, YELLOW), f"{len(more):,} more; `git reflect check` lists them all"


def excerpt(body: str, mark: Marker) -> str:
    """Return the start of the body, or its first match if that lies further on."""
    text = one_line(body)
    if len(text) > _EXCERPT_CHARS:
        first, *rest = islice(mark(text[: 20 * _EXCERPT_CHARS], ""), 2)
        if rest and isinstance(first, str) and len(first) > _EXCERPT_CHARS - 60:
            text = f"…{text[text.find(' ', len(first) - 60, len(first)) + 1 or len(first) :]}"
    return clip(text, _EXCERPT_CHARS)
