"""What a lesson's confirmations and disputes add up to."""

from collections.abc import Iterable
from typing import NamedTuple

from reflectgit.lesson.model import CONFIDENCES, Confidence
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


def _confirmed_as(event: Event) -> Confidence:
    if event.by == "person":
        return "user-confirmed"
    return "verified" if event.details.get("independent") is True else "single-incident"
