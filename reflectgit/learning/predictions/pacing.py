"""What to go over again, how often the cycle runs, and how deep to reflect."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from reflectgit.base import dates
from reflectgit.learning.model import Episode
from reflectgit.learning.predictions.scoring import HIGH_SURPRISE, surprise

REPLAY_REST_DAYS = 7
REFLECTION_TYPES = ("violation", "micro batch", "execution", "revert", "pattern")
_REPLAYED = 10
_SAMPLES = 3
_SURPRISED = 1.5
_PRESSED = 1.25
_DEEPEST = 2.0


class Depth(NamedTuple):
    factor: float
    name: str  # brief, standard or deep


def to_replay(episodes: Iterable[Episode], resting: Collection[str]) -> list[Episode]:
    """Violations first, then by surprise, then the latest."""
    due = [e for e in episodes if e.scored and e.hypothesis.id not in resting]
    due.sort(
        key=lambda e: (e.wrong, surprise(e), e.resolution.resolved, e.hypothesis.id), reverse=True
    )
    return due[:_REPLAYED]


def cadence_days(timestamps: Sequence[str]) -> float | None:
    """The mean gap between runs."""
    times = sorted(filter(None, map(dates.seconds_of, timestamps)))
    return (times[-1] - times[0]) / dates.DAY / (len(times) - 1) if len(times) > 1 else None


def helpful_share(helped: Sequence[bool]) -> float | None:
    return sum(helped) / len(helped) if len(helped) >= _SAMPLES else None


def depth(share: float | None, surprised: int | None = None, pressed: bool = False) -> Depth:
    """`share` is how often this type of reflection helped. `pressed`: retried, or high priority."""
    factor = 1.0 if share is None else 0.5 + share
    factor *= _SURPRISED if (surprised or 0) > HIGH_SURPRISE else 1
    factor = round(min(factor * (_PRESSED if pressed else 1), _DEEPEST), 3)
    return Depth(factor, "brief" if factor < 1 else "standard" if factor < _SURPRISED else "deep")
