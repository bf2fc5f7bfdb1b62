"""The three experiments that automation has to pass first."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from reflectgit.base.text import plural
from reflectgit.learning.model import Episode
from reflectgit.learning.predictions.calibration import auc
from reflectgit.learning.predictions.scoring import OVERCONFIDENT

_LEAST_AUC = 0.6
_LEAST_LIFT = 0.05
_LEAST_FORESEEN = 0.1
_LEAST_DETECTED = 0.2
_RESULTS = 20
_FAILURES = 5
_CHANGES = 20


class Experiment(NamedTuple):
    """`status` is pass, kill or insufficient."""

    id: str
    question: str
    kill_condition: str
    status: str
    result: str
    n: int
    needed: int
    figures: dict[str, float | None]


def all_pass(experiments: Iterable[Experiment]) -> bool:
    return all(experiment.status == "pass" for experiment in experiments)


def p1(episodes: Iterable[Episode]) -> Experiment:
    scored = [(episode.confidence, episode.right) for episode in episodes if episode.scored]
    area, bold = auc(scored), [right for stated, right in scored if stated >= OVERCONFIDENT]
    base = fmean(right for _, right in scored) if scored else None
    lift = round(fmean(bold) - base, 9) if bold and base is not None else None
    result = "needs both right and wrong results" if scored else "no results"
    if area is not None:
        gain = (
            "no claim had c ≥ 0.8"
            if lift is None
            else f"c ≥ 0.8 is {100 * lift:+.1f} points on the base rate"
        )
        result = f"AUC {area:.2f}; {gain}"
    passes = round(area or 0, 9) > _LEAST_AUC and (lift or 0) > _LEAST_LIFT
    return Experiment(
        "P1",
        "Does stated confidence predict correctness?",
        f"AUC ≤ {_LEAST_AUC:.2f}, or c ≥ 0.8 beats the base rate by {100 * _LEAST_LIFT:.0f} points or less",
        _status(area is not None and len(scored) >= _RESULTS, passes),
        result,
        len(scored),
        _RESULTS,
        {"auc": area, "base_rate": base, "lift": lift},
    )


def p2(foreseen_and_missed: Sequence[bool]) -> Experiment:
    """Given one truth for each failed change."""
    question = "What share of failures did a self-report foresee that the risk floor missed?"
    return _share("P2", question, foreseen_and_missed, "failure", _LEAST_FORESEEN, _FAILURES)


def p3(detected: Sequence[bool]) -> Experiment:
    """Given one truth for each change whose 30 days are over."""
    question = "What share of changes show a detectable outcome within 30 days?"
    return _share("P3", question, detected, "change", _LEAST_DETECTED, _CHANGES)


def _share(
    id_: str, question: str, truths: Sequence[bool], noun: str, least: float, needed: int
) -> Experiment:
    share = sum(truths) / len(truths) if truths else None
    result = (
        f"no {noun}s"
        if share is None
        else f"{share:.0%}: {sum(truths):,} of {plural(len(truths), noun)}"
    )
    status = _status(len(truths) >= needed, (share or 0) >= least)
    return Experiment(
        id_, question, f"under {least:.0%}", status, result, len(truths), needed, {"share": share}
    )


def _status(enough: bool, passes: bool) -> str:
    return ("pass" if passes else "kill") if enough else "insufficient"
