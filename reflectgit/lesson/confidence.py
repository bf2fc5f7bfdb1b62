"""What a lesson's confirmations and disputes add up to."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reflectgit.base import ids
from reflectgit.lesson.model import CONFIDENCES, Confidence, Lesson
from reflectgit.store.events import Event


class Feedback(NamedTuple):
    confidence: Confidence
    helped: int = 0
    disputed: int = 0
    confirmed: str = ""  # when it last was


def feedback_from(stated: Confidence, events: Iterable[Event]) -> Feedback:
    """Add up events, oldest first. A dispute costs one level, and a confirmation wins it back."""
    level, helped, disputed, confirmed = CONFIDENCES.index(stated), 0, 0, ""
    for event in events:
        if event.kind == "confirm":
            level = max(level, CONFIDENCES.index(_confirmed_as(event)))
            helped, confirmed = helped + 1, event.timestamp
        elif event.kind == "dispute":
            level, disputed = max(level - 1, 0), disputed + 1
    return Feedback(CONFIDENCES[level], helped, disputed, confirmed)


def wording_of(lesson: Lesson) -> str:
    """Digest what a lesson says, by which an event names the version that it is about."""
    rules = (f"{kind} {pattern}" for kind, pattern in lesson.rules)
    narrowing = (f"{key} {value}" for key, value in lesson.narrowing)
    return ids.digest("\n".join((lesson.text, *rules, *narrowing)), 12)


def open_dispute(lesson: Lesson, feedback: Sequence[Event]) -> Event | None:
    """Find the dispute that no confirmation or rewording has answered yet."""
    if not feedback or feedback[-1].kind != "dispute":
        return None
    return feedback[-1] if feedback[-1].text("wording") in ("", wording_of(lesson)) else None


def open_warnings(lesson: Lesson, feedback: Iterable[Event]) -> list[str]:
    """List the warnings that no person has accepted for the lesson's present wording."""
    current = (e for e in feedback if e.by == "person" and e.text("wording") == wording_of(lesson))
    accepted = {warning for event in current for warning in event.texts("accepted")}
    return [warning for warning in lesson.warnings if warning not in accepted]


def _confirmed_as(event: Event) -> Confidence:
    if event.by == "person":
        return "user-confirmed"
    return "verified" if event.details.get("independent") is True else "single-incident"
