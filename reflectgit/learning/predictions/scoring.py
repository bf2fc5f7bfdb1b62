"""When a claim is due, how it turned out, and how surprising that was."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reflectgit.base import dates
from reflectgit.base.errors import ReflectError
from reflectgit.learning.model import HORIZON_DAYS, OUTCOMES, Episode, Hypothesis, Resolution
from reflectgit.learning.predictions.calibration import Score, scores_by
from reflectgit.store.events import Event

HIGH_SURPRISE = 7
CONFIDENT = 0.6
OVERCONFIDENT = 0.8
UNDERCONFIDENT = 0.4
_MISSES_FOR_GOAL = 2


def horizon_and_due(horizon: str, due: str, now: float) -> tuple[str, str]:
    """Either may be left out. A claim is open to the end of its due day."""
    last = {name: dates.day(now + days * dates.DAY) for name, days in HORIZON_DAYS.items()}
    horizon = horizon or ("long" if due > last["short"] else "short")
    if due and not dates.day(now) <= due <= last[horizon]:
        raise ReflectError(
            f"{due} is outside the {horizon} horizon", f"Name a day from today to {last[horizon]}"
        )
    return horizon, due or last[horizon]


def stated_resolution(events: Iterable[Event]) -> Resolution:
    """Given oldest first. The latest outcome holds, and later words about it add to it."""
    found = Resolution()
    for event in events:
        outcome = event.text("outcome")
        if event.kind != "resolution" or outcome not in OUTCOMES:
            continue
        if outcome != found.outcome:
            found = Resolution(outcome, event.timestamp)
        found = found._replace(
            actual=event.text("actual") or found.actual,
            cause=event.text("cause") or found.cause,
            consequence=event.note or found.consequence,
        )
    return found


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


def process(episode: Episode) -> str | None:
    """The quality of the judgment, apart from its outcome."""
    confident = episode.confidence >= CONFIDENT
    if episode.right:
        return "earned" if confident else "lucky"
    return ("unlucky" if confident else "deserved") if episode.wrong else None


def reflection_due(episode: Episode) -> str:
    """none, batch, brief or full."""
    horizon = episode.hypothesis.horizon
    if not episode.scored or episode.commit:
        return "none"
    if horizon == "micro":
        return "batch"
    return "brief" if horizon == "session" and not is_surprising(episode) else "full"


def unreflected(episodes: Iterable[Episode]) -> list[Episode]:
    """Those still owed a full reflection, most surprising first."""
    owed = (e for e in episodes if reflection_due(e) == "full" and not e.resolution.consequence)
    return sorted(owed, key=lambda episode: (-(surprise(episode) or 0), episode.hypothesis.id))


class Batch(NamedTuple):
    episodes: list[Episode]
    by_category: dict[str, Score]
    overconfident: list[Episode]
    underconfident: list[Episode]
    promoted: list[Episode]
    troubled: list[str]  # the categories that call for a goal


def micro_batch(episodes: Sequence[Episode]) -> Batch:
    batch = [episode for episode in episodes if reflection_due(episode) == "batch"]
    bold = [episode for episode in batch if episode.confidence >= OVERCONFIDENT]

    def is_troubled(category: str) -> bool:
        own = [episode for episode in bold if episode.category == category]
        # In a large batch two misses are just what a confidence of 0.8 promises.
        expected = sum(1 - episode.confidence for episode in own)
        return sum(e.wrong for e in own) >= max(_MISSES_FOR_GOAL, round(2 * expected, 6))

    by_category = scores_by(batch, lambda episode: episode.category)
    return Batch(
        episodes=batch,
        by_category=by_category,
        overconfident=[episode for episode in bold if episode.wrong],
        underconfident=[e for e in batch if e.right and e.confidence <= UNDERCONFIDENT],
        promoted=list(filter(is_surprising, batch)),
        troubled=list(filter(is_troubled, by_category)),
    )
