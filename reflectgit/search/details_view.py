"""One lesson with its anchors' state, its feedback and the lessons related to it."""

from collections.abc import Iterator

from reflectgit.anchors.locator import Locator
from reflectgit.base.console import BOLD, DIM, YELLOW, Line, Styled
from reflectgit.base.json_text import Json
from reflectgit.base.text import plural
from reflectgit.lesson import entities, view
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import RULE_KINDS, enforcement
from reflectgit.search.recall import related


def to_json(library: Library, entry: Entry) -> Json:
    lesson, feedback = entry.lesson, library.feedback(entry)
    with Locator(library) as locator:
        anchors = locator.of(entry)
    return {
        **view.whole_json(entry, anchors),
        "status": library.status(entry),
        "reason": lesson.reason or None,
        "source": lesson.source or None,
        "supersedes": list(lesson.supersedes),
        "superseded_by": library.superseded.get(entry.key),
        **{str(kind): list(getattr(lesson, kind)) for kind in RULE_KINDS},
        "before": list(lesson.before),
        "enforce": enforcement(lesson, entry.origin) if lesson.rules else None,
        "helped": feedback.helped,
        "disputed": feedback.disputed,
        "entities": [
            {"name": name, "type": kind or None}
            for name, kind in entities.of_lesson(lesson).items()
        ],
        "relations": [relation._asdict() for relation in lesson.relations],
        "related": [
            {"id": link.entry.id, "title": link.entry.lesson.title, "via": link.via}
            for link in related(library, entry)
        ],
    }


def lines(library: Library, entry: Entry, now: float) -> Iterator[Line]:
    status, feedback = library.status(entry), library.feedback(entry)
    by = f" by {library.superseded[entry.key]}" if status == "superseded" else ""
    with Locator(library) as locator:
        anchors = locator.of(entry)
    yield from view.whole(entry, status + by, anchors, now)
    if feedback.helped or feedback.disputed:
        yield ""
        yield f"Confirmed {plural(feedback.helped, 'time')}, disputed {feedback.disputed:,}."
    if links := related(library, entry):
        yield from ("", [Styled("Related", BOLD)])
    for other, via, _ in links:
        yield "  ", Styled(other.id, YELLOW), f"  {other.lesson.title}", Styled(f"  ({via})", DIM)
