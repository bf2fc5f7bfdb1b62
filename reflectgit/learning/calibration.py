"""Measure how well stated confidence matches what happened, and draw it."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

from reflectgit.base import Json, clip, plural
from reflectgit.base.console import BOLD, CYAN, DIM, YELLOW, Line, Styled
from reflectgit.learning.display import NO_RESULTS, data, section
from reflectgit.learning.model import Episode, grouped, mean

Bias = Literal["overconfident", "underconfident", "none"]

SETTLED_RESULTS = 10
_CHANCE = 0.01  # what luck would give less often than this is no longer put down to luck
_BINS = 10
# An accuracy under the first figure suggests the second as a cap on confidence.
_CAPS = ((0.4, 0.55), (0.6, 0.65), (0.8, 0.8))

_BAR = 40


class Bin:
    """The results in one tenth of confidence. It holds its low end, and the last its high end too."""

    def __init__(self, index: int, results: Sequence[Episode]) -> None:
        self.low, self.high = index / _BINS, (index + 1) / _BINS
        self.n = len(results)
        self.confidence = mean(episode.confidence for episode in results)
        self.accuracy = mean(episode.right for episode in results)


class Score:
    """How well the results among some episodes match their confidence."""

    def __init__(self, episodes: Sequence[Episode]) -> None:
        results = [episode for episode in episodes if episode.scored]
        self.n = len(results)
        self.confidence = mean(episode.confidence for episode in results)
        self.accuracy = accuracy = mean(episode.right for episode in results)
        self.brier = mean((episode.confidence - episode.right) ** 2 for episode in results)
        gaps = (b.n * abs((b.confidence or 0) - (b.accuracy or 0)) for b in bins(results))
        self.ece = sum(gaps) / self.n if results else None
        self.bias: Bias = "none"
        if misses_beyond_chance(episodes):
            self.bias = "overconfident"
        elif chance_of([e.confidence for e in results], sum(e.right for e in results)) < _CHANCE:
            self.bias = "underconfident"
        caps = (cap for under, cap in _CAPS if accuracy is not None and accuracy < under)
        self.cap = next(caps, None)
        self.provisional = self.n < SETTLED_RESULTS

    def __str__(self) -> str:
        bias = "" if self.bias == "none" else f", {self.bias}"
        figures = f"Brier score {self.brier:.3f}, calibration error {self.ece:.3f}"
        return f"{plural(self.n, 'result')}: {figures}{bias}"


def scores_by(episodes: Iterable[Episode], field: Literal["category", "agent"]) -> dict[str, Score]:
    groups = grouped((getattr(episode.prediction, field), episode) for episode in episodes)
    return {name: result for name in sorted(groups) if (result := Score(groups[name])).n}


def bins(episodes: Iterable[Episode]) -> list[Bin]:
    results = (episode for episode in episodes if episode.scored)
    groups = grouped((min(int(round(e.confidence * _BINS, 6)), _BINS - 1), e) for e in results)
    return [Bin(index, groups[index]) for index in range(_BINS)]


def biased_agents(episodes: Iterable[Episode]) -> dict[str, Bias]:
    scores = scores_by(episodes, "agent")
    return {agent: result.bias for agent, result in scores.items() if result.bias != "none"}


def misses_beyond_chance(episodes: Iterable[Episode], looks: int = 1) -> bool:
    """Tell whether there are more misses than the stated confidences allow for.

    `looks` is how many such groups are being tried, since one of many is bound to look bad.
    """
    counted = at_risk(episodes)
    luck = chance_of([1 - e.confidence for e in counted], sum(e.wrong for e in counted))
    return luck < _CHANCE / looks


def at_risk(episodes: Iterable[Episode]) -> list[Episode]:
    """List the results and the open commits, since a commit proves wrong sooner than right."""
    return [e for e in episodes if e.scored or (e.commit and e.resolution.outcome == "open")]


def chance_of(odds: Sequence[float], times: int) -> float:
    """Return the chance that at least `times` independent things happen, given that of each."""
    if times <= sum(odds):
        return 1.0  # it is over a half, and the exact figure matters to no caller
    exactly = [1.0] + [0.0] * (times - 1)
    for odd in odds:
        pairs = zip(exactly, (0.0, *exactly), strict=False)
        exactly = [same * (1 - odd) + fewer * odd for same, fewer in pairs]
    return max(0.0, 1 - sum(exactly))


def auc(scored: Sequence[tuple[float, bool]]) -> float | None:
    """Return the chance that a true case scores above a false one, or `None` without both."""
    low = sorted(score for score, truth in scored if not truth)
    high = [score for score, truth in scored if truth]
    beaten = sum(bisect_left(low, score) + bisect_right(low, score) for score in high) / 2
    return beaten / (len(low) * len(high)) if low and high else None


def calibration_json(episodes: Sequence[Episode]) -> Json:
    outcomes = Counter(episode.resolution.outcome for episode in episodes)
    return {
        **data(Score(episodes)),
        "inferred": sum(e.scored and e.resolution.inferred for e in episodes),
        **{name: outcomes[name] for name in ("open", "expired", "unresolvable")},
        "bins": data(bins(episodes)),
        "by_category": data(scores_by(episodes, "category")),
        "by_agent": data(scores_by(episodes, "agent")),
    }


def lines(episodes: Sequence[Episode]) -> Iterator[Line]:
    overall = Score(episodes)
    waiting = sum(episode.resolution.outcome == "open" for episode in episodes)
    if not overall.n:
        yield from NO_RESULTS
        if waiting:
            yield f"Figures settle at {SETTLED_RESULTS} results. Open claims: {waiting:,}."
        return
    inferred = sum(episode.scored and episode.resolution.inferred for episode in episodes)
    yield [Styled(str(overall), BOLD)]
    yield [Styled(f"{inferred:,} inferred from git; {waiting:,} more still open", DIM)]
    if overall.provisional:
        missing = SETTLED_RESULTS - overall.n
        yield [Styled(f"Provisional: it takes {missing} more to settle.", YELLOW)]
    yield ""
    yield [Styled(f"stated       n  {'█ came true   ◆ was stated':<{_BAR + 2}}  stated  true", DIM)]
    yield from (_bar(bin_) for bin_ in bins(episodes) if bin_.n)
    yield from section("By category", _table(scores_by(episodes, "category"), caps=True))
    yield from section("By agent", _table(scores_by(episodes, "agent")))


def _bar(bin_: Bin) -> Line:
    filled = round((bin_.accuracy or 0) * _BAR)
    mark = max(round((bin_.confidence or 0) * _BAR) - 1, 0)
    cells = "█" * filled + "·" * (_BAR - filled)
    return (
        f"{bin_.low:.1f}-{bin_.high:.1f} {bin_.n:>6,}  │",
        Styled(cells[:mark], CYAN),
        Styled("◆", YELLOW),
        Styled(cells[mark + 1 :], CYAN),
        f"│    {bin_.confidence:.2f}  {bin_.accuracy:.2f}",
    )


def _table(scores: Mapping[str, Score], caps: bool = False) -> Iterator[Line]:
    width = min(max(map(len, scores)), 24)
    yield [Styled(f"{'':<{width}}      n  stated  true  Brier  error", DIM)]
    for name, score in scores.items():
        notes = {
            score.bias: score.bias != "none",
            f"suggested cap {score.cap}": caps and score.cap,
            "provisional": score.provisional,
        }
        figures = f"{score.confidence:8.2f}{score.accuracy:6.2f}{score.brier:7.3f}{score.ece:7.3f}"
        remark = ", ".join(note for note, applies in notes.items() if applies)
        row = f"{clip(name, width):<{width}} {score.n:>6,}{figures}"
        yield row, Styled(f"  {remark}", YELLOW) if remark else ""
