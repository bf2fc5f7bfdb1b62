"""How well stated confidence matches what happened."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from reflectgit.learning.model import Episode

SETTLED_RESULTS = 10
CHANCE = 0.01  # what luck would give less often than this is no longer put down to luck
_BINS = 10
_CAPS = ((0.4, 0.55), (0.6, 0.65), (0.8, 0.8))

Bias = Literal["overconfident", "underconfident", "none"]


class Bin(NamedTuple):
    low: float
    high: float
    n: int
    confidence: float | None
    accuracy: float | None


class Score(NamedTuple):
    n: int = 0
    confidence: float | None = None
    accuracy: float | None = None
    brier: float | None = None
    ece: float | None = None
    bias: Bias = "none"
    cap: float | None = None
    provisional: bool = True


def bins(episodes: Iterable[Episode]) -> list[Bin]:
    """Sort results into tenths. Each holds its low end, and the last its high end too."""
    groups: list[list[Episode]] = [[] for _ in range(_BINS)]
    for episode in episodes:
        if episode.scored:
            groups[min(int(round(episode.confidence * _BINS, 6)), _BINS - 1)].append(episode)
    return [
        Bin(
            index / _BINS,
            (index + 1) / _BINS,
            len(group),
            fmean(episode.confidence for episode in group) if group else None,
            fmean(episode.right for episode in group) if group else None,
        )
        for index, group in enumerate(groups)
    ]


def score(episodes: Sequence[Episode]) -> Score:
    scored = [episode for episode in episodes if episode.scored]
    if not scored:
        return Score()
    accuracy = fmean(episode.right for episode in scored)
    gaps = (b.n * abs((b.confidence or 0) - (b.accuracy or 0)) for b in bins(scored))
    return Score(
        n=len(scored),
        confidence=fmean(episode.confidence for episode in scored),
        accuracy=accuracy,
        brier=fmean((episode.confidence - episode.right) ** 2 for episode in scored),
        ece=sum(gaps) / len(scored),
        bias=bias(episodes),
        cap=next((cap for under, cap in _CAPS if accuracy < under), None),
        provisional=len(scored) < SETTLED_RESULTS,
    )


def scores_by(episodes: Iterable[Episode], key: Callable[[Episode], str]) -> dict[str, Score]:
    groups = defaultdict(list)
    for episode in episodes:
        groups[key(episode)].append(episode)
    scores = {name: score(groups[name]) for name in sorted(groups)}
    return {name: result for name, result in scores.items() if result.n}


def biased_agents(episodes: Iterable[Episode]) -> dict[str, Bias]:
    scores = scores_by(episodes, lambda episode: episode.hypothesis.agent)
    return {agent: result.bias for agent, result in scores.items() if result.bias != "none"}


def bias(episodes: Sequence[Episode]) -> Bias:
    if misses_beyond_chance(episodes):
        return "overconfident"
    scored = [episode for episode in episodes if episode.scored]
    luck = chance_of([e.confidence for e in scored], sum(e.right for e in scored))
    return "underconfident" if luck < CHANCE else "none"


def at_risk(episodes: Iterable[Episode]) -> list[Episode]:
    """The results and the open commits, since a commit proves wrong sooner than right."""
    return [e for e in episodes if e.scored or (e.commit and e.resolution.outcome == "open")]


def misses_beyond_chance(episodes: Iterable[Episode], looks: int = 1) -> bool:
    """Whether there are more misses than the stated confidences allow for.

    `looks` is how many such groups are being tried, since one of many is bound to look bad.
    """
    counted = at_risk(episodes)
    luck = chance_of([1 - e.confidence for e in counted], sum(e.wrong for e in counted))
    return luck < CHANCE / looks


def chance_of(odds: Sequence[float], times: int) -> float:
    """The chance that at least `times` of some independent things happen, given that of each."""
    if times <= sum(odds):
        return 1.0  # it is over a half, and the exact figure matters to no caller
    exactly = [1.0] + [0.0] * (times - 1)
    for odd in odds:
        pairs = zip(exactly, (0.0, *exactly), strict=False)
        exactly = [same * (1 - odd) + fewer * odd for same, fewer in pairs]
    return max(0.0, 1 - sum(exactly))


def auc(scored: Sequence[tuple[float, bool]]) -> float | None:
    """The chance that a true case scores above a false one, or `None` without both kinds."""
    low = sorted(score for score, truth in scored if not truth)
    high = [score for score, truth in scored if truth]
    beaten = sum(bisect_left(low, score) + bisect_right(low, score) for score in high) / 2
    return beaten / (len(low) * len(high)) if low and high else None
