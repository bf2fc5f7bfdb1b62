"""Calibration, with a reliability diagram."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from reflectgit.base.console import BOLD, CYAN, DIM, YELLOW, Line, Styled
from reflectgit.base.json_text import Json
from reflectgit.base.text import clip, plural
from reflectgit.learning.model import Episode
from reflectgit.learning.predictions import calibration
from reflectgit.learning.predictions.calibration import SETTLED_RESULTS, Bin, Score
from reflectgit.learning.view import NO_RESULTS, data, section

_BAR = 40


def to_json(episodes: Sequence[Episode]) -> Json:
    outcomes = Counter(episode.resolution.outcome for episode in episodes)
    report: Json = data(
        {
            **calibration.score(episodes)._asdict(),
            "inferred": sum(e.scored and e.resolution.inferred for e in episodes),
            **{name: outcomes[name] for name in ("open", "expired", "unresolvable")},
            "bins": calibration.bins(episodes),
            "by_category": calibration.scores_by(episodes, lambda e: e.category),
            "by_agent": calibration.scores_by(episodes, lambda e: e.hypothesis.agent),
        }
    )
    return report


def lines(episodes: Sequence[Episode]) -> Iterator[Line]:
    overall = calibration.score(episodes)
    waiting = sum(episode.resolution.outcome == "open" for episode in episodes)
    if not overall.n:
        yield from NO_RESULTS
        if waiting:
            yield f"Figures settle at {SETTLED_RESULTS} results. Open claims: {waiting:,}."
        return
    inferred = sum(episode.scored and episode.resolution.inferred for episode in episodes)
    yield [Styled(summary(overall), BOLD)]
    yield [Styled(f"{inferred:,} inferred from git; {waiting:,} more still open", DIM)]
    if overall.provisional:
        missing = SETTLED_RESULTS - overall.n
        yield [Styled(f"Provisional: it takes {missing} more to settle.", YELLOW)]
    yield ""
    yield [Styled(f"stated       n  {'█ came true   ◆ was stated':<{_BAR + 2}}  stated  true", DIM)]
    yield from (_bar(bin_) for bin_ in calibration.bins(episodes) if bin_.n)
    by_category = calibration.scores_by(episodes, lambda e: e.category)
    by_agent = calibration.scores_by(episodes, lambda e: e.hypothesis.agent)
    yield from section("By category", _table(by_category, caps=True))
    yield from section("By agent", _table(by_agent))


def summary(score: Score) -> str:
    bias = "" if score.bias == "none" else f", {score.bias}"
    figures = f"Brier score {score.brier:.3f}, calibration error {score.ece:.3f}"
    return f"{plural(score.n, 'result')}: {figures}{bias}"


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
        notes = (
            score.bias != "none" and score.bias,
            caps and score.cap and f"suggested cap {score.cap:g}",
            score.provisional and "provisional",
        )
        figures = f"{score.confidence:8.2f}{score.accuracy:6.2f}{score.brier:7.3f}{score.ece:7.3f}"
        remark = ", ".join(note for note in notes if isinstance(note, str))
        row = f"{clip(name, width):<{width}} {score.n:>6,}{figures}"
        yield row, Styled(f"  {remark}", YELLOW) if remark else ""
