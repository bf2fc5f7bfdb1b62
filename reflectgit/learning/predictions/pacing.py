"""How often the cycle runs, and how deep to reflect."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from reflectgit.base import dates
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.model import ReflectionType
from reflectgit.learning.scoring import HIGH_SURPRISE

_SAMPLES = 3
_SURPRISED = 1.5
_URGENT = 1.25
_DEEPEST = 2.0


class Depth(NamedTuple):
    factor: float
    name: Literal["brief", "standard", "deep"]


def cadence_days(timestamps: Sequence[str]) -> float | None:
    """The mean gap between runs."""
    times = sorted(filter(None, map(dates.seconds_of, timestamps)))
    return (times[-1] - times[0]) / dates.DAY / (len(times) - 1) if len(times) > 1 else None


def helpful_share(helped: Sequence[bool]) -> float | None:
    return sum(helped) / len(helped) if len(helped) >= _SAMPLES else None


def helpful_shares(evidence: Evidence) -> dict[ReflectionType, float | None]:
    """For each type of reflection, the share that helped among its lessons with feedback."""
    kinds, helped = get_args(ReflectionType), defaultdict(list)
    if not evidence.events_of("confirm", "dispute"):
        return dict.fromkeys(kinds)
    for entry in evidence.library.entries:
        feedback = evidence.library.feedback(entry)
        if feedback.helped or feedback.disputed:
            kind = next(filter(entry.lesson.source.startswith, kinds), None)
            helped[kind].append(feedback.helped > feedback.disputed)
    return {kind: helpful_share(helped[kind]) for kind in kinds}


def depth(share: float | None, surprised: int | None = None, urgent: bool = False) -> Depth:
    """Suggest a depth, from how often this type of reflection helped and how much is at stake."""
    factor = 1.0 if share is None else 0.5 + share
    if (surprised or 0) > HIGH_SURPRISE:
        factor *= _SURPRISED
    if urgent:
        factor *= _URGENT
    factor = round(min(factor, _DEEPEST), 3)
    return Depth(factor, "brief" if factor < 1 else "standard" if factor < _SURPRISED else "deep")
