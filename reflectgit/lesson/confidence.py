"""What a lesson's confirmations and disputes add up to."""

from collections.abc import Iterable
from typing import NamedTuple

from reflectgit.lesson.model import CONFIDENCES
from reflectgit.store.event import Event


class Standing(NamedTuple):
    confidence: str
    helped: int = 0
    disputed: int = 0
    confirmed: str = ""  # when it last was


def standing(stated: str, events: Iterable[Event]) -> Standing:
    """Given oldest first. A dispute takes it down one level, and a confirmation brings it back."""
    level, helped, disputed, confirmed = CONFIDENCES.index(stated), 0, 0, ""
    for event in events:
        if event.kind == "confirm":
            earned = 2 if event.by == "person" else int(event.details.get("independent") is True)
            level, helped, confirmed = max(level, earned), helped + 1, event.timestamp
        elif event.kind == "dispute":
            level, disputed = max(level - 1, 0), disputed + 1
    return Standing(CONFIDENCES[level], helped, disputed, confirmed)
