"""When a claim is due, how it turned out, and how surprising that was."""

from collections.abc import Iterable
from typing import Literal

from reflectgit.base import dates
from reflectgit.base.errors import ReflectError
from reflectgit.learning.model import (
    HORIZON_DAYS,
    OUTCOMES,
    Episode,
    Horizon,
    Hypothesis,
    Resolution,
)
from reflectgit.store.events import Event

HIGH_SURPRISE = 7
CONFIDENT = 0.6
OVERCONFIDENT = 0.8


def horizon_and_due(horizon: Horizon | None, due: str, now: float) -> tuple[Horizon, str]:
    """Fill in whichever is left out. A claim is open to the end of its due day."""
    last = {name: dates.day(now + days * dates.DAY) for name, days in HORIZON_DAYS.items()}
    horizon = horizon or ("long" if due > last["short"] else "short")
    if due and not dates.day(now) <= due <= last[horizon]:
        raise ReflectError(
            f"{due} is outside the {horizon} horizon", f"Name a day from today to {last[horizon]}"
        )
    return horizon, due or last[horizon]


def stated_resolution(events: Iterable[Event]) -> Resolution:
    """Add up events, given oldest first. The latest outcome holds, and later notes add to it."""
    resolution = Resolution()
    for event in events:
        outcome = event.text("outcome")
        if event.kind != "resolution" or outcome not in OUTCOMES:
            continue
        if outcome != resolution.outcome:
            resolution = Resolution(outcome, event.timestamp)
        resolution = resolution._replace(
            actual=event.text("actual") or resolution.actual,
            cause=event.text("cause") or resolution.cause,
            consequence=event.note or resolution.consequence,
        )
    return resolution


def episode_of(hypothesis: Hypothesis, events: Iterable[Event], now: float) -> Episode:
    resolution = stated_resolution(events)
    if resolution.outcome == "open" and hypothesis.due and hypothesis.due < dates.day(now):
        resolution = Resolution("expired", hypothesis.due, inferred=True)
    return Episode(hypothesis, resolution)


def surprise(episode: Episode) -> int | None:
    if not episode.scored:
        return None
    # In whole millionths, since 10 * (1 - 0.55) is just under 4.5 in floating point.
    stated = round(episode.confidence * 1_000_000)
    return ((stated if episode.wrong else 1_000_000 - stated) + 50_000) // 100_000


def is_surprising(episode: Episode) -> bool:
    return (surprise(episode) or 0) >= HIGH_SURPRISE


def process(episode: Episode) -> Literal["earned", "lucky", "unlucky", "deserved"] | None:
    """The quality of the judgment, apart from its outcome."""
    confident = episode.confidence >= CONFIDENT
    if episode.right:
        return "earned" if confident else "lucky"
    return ("unlucky" if confident else "deserved") if episode.wrong else None


def reflection_due(episode: Episode) -> Literal["none", "batch", "brief", "full"]:
    horizon = episode.hypothesis.horizon
    if not episode.scored or episode.commit:
        return "none"
    if horizon == "micro":
        return "batch"
    return "brief" if horizon == "session" and not is_surprising(episode) else "full"


def unreflected(episodes: Iterable[Episode]) -> list[Episode]:
    """List those still owed a full reflection, most surprising first."""
    owed = (e for e in episodes if reflection_due(e) == "full" and not e.resolution.consequence)
    return sorted(owed, key=lambda episode: (-(surprise(episode) or 0), episode.hypothesis.id))
