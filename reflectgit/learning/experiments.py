"""Run the three experiments that automation has to pass first, on this repository's data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Literal

from reflectgit.base import Json, dates, plural
from reflectgit.base.console import BOLD, DIM, GREEN, RED, Line, Styled
from reflectgit.learning.calibration import auc
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.fixes import follows_soon
from reflectgit.learning.model import CONFIDENT, OVERCONFIDENT, Episode, mean
from reflectgit.learning.outcomes import JudgedChange
from reflectgit.learning.timeline import WINDOW_DAYS
from reflectgit.search import terms

Status = Literal["pass", "kill", "insufficient"]

_LEAST_AUC = 0.6
_LEAST_LIFT = 0.05
_LEAST_SHARE = {"P2": 0.1, "P3": 0.2}
_NEEDED = {"P1": 20, "P2": 5, "P3": 20}  # results, failures and changes
_SHARED_WORDS = 2  # between a self-report and a fix's message, which show that it was foreseen

_QUESTIONS = {
    "P1": "Does stated confidence predict correctness?",
    "P2": "What share of failures did a self-report foresee that the risk floor missed?",
    "P3": "What share of changes show a detectable outcome within 30 days?",
}
_ADVICE: dict[tuple[str, Status], str] = {
    ("P1", "insufficient"): "Next: end commit messages with a line such as `Confidence: 0.7`, "
    "or use `git reflect predict`.",
    ("P1", "kill"): "Sure claims fail about as often as unsure ones, so a cap would not help. "
    "Next: see whose do in `git reflect calibration`.",
    ("P2", "insufficient"): "Next: have agents file self-reports with `git reflect assess`.",
    ("P2", "kill"): "Self-reports add little to the floor here. "
    "Next: ask that they name what is most likely wrong.",
    ("P3", "insufficient"): f"Next: wait. A change counts once it is {WINDOW_DAYS} days old.",
    ("P3", "kill"): "Git seldom shows how a change turned out here, which is usual. "
    "Next, if you want automation: say how, with `git reflect resolve COMMIT --outcome O` "
    "or a fix's `Fixes: COMMIT` line.",
}

_KILL = (
    '"kill" means only that this repository\'s data does not support two automatic steps:',
    "capping stated confidence, and drafting workflow lessons. Lessons, rules and reports all work.",
)


class Experiment:
    """An experiment's result on `n` cases. `passes` is `None` if they cannot decide it."""

    def __init__(
        self, id_: str, kill: str, passes: bool | None, result: str, n: int, figures: Json
    ):
        self.id, self.question, self.kill_condition = id_, _QUESTIONS[id_], kill
        self.status: Status = "insufficient"
        if passes is not None and n >= _NEEDED[id_]:
            self.status = "pass" if passes else "kill"
        self.result, self.n, self.needed, self.figures = result, n, _NEEDED[id_], figures
        self.advice = _ADVICE.get((id_, self.status), "")  # what to do next; none for a pass

    @property
    def status_text(self) -> str:
        counted = f" ({self.n} of {self.needed})" if self.n < self.needed else ""
        return f"too little data{counted}" if self.status == "insufficient" else self.status


def run(evidence: Evidence) -> list[Experiment]:
    window = WINDOW_DAYS * dates.DAY
    observed = [change for change in evidence.results if change.records or change.report]
    failures = [change for change in observed if change.failed]
    matured = [c for c in evidence.results if c.commit.landed + window <= evidence.now]
    foreseen = [_was_foreseen(change) and not change.risk.needs_review for change in failures]
    detected = [_shows_outcome(change, window) for change in matured]
    shares = (by_share("P2", "failure", foreseen), by_share("P3", "change", detected))
    return [p1(evidence.episodes), *shares]


def _was_foreseen(change: JudgedChange) -> bool:
    """Tell whether a change's author was in doubt, or named what the fix then spoke of."""
    if not (report := change.report):
        return False
    if report.confidence is not None and report.confidence < CONFIDENT:
        return True
    doubts = f"{report.most_likely_wrong or ''} {report.known_not_in_diff or ''}"
    feared = set(terms.of_text(doubts))
    # A revert repeats the change's own subject, which foresaw nothing.
    messages = [o.by.message.replace(change.commit.subject, "") for o in change.outcomes]
    happened = terms.of_text(" ".join(messages or [change.resolution.actual]))
    return bool(feared) and len(feared.intersection(happened)) >= min(_SHARED_WORDS, len(feared))


def _shows_outcome(change: JudgedChange, window: int) -> bool:
    stated = None if change.resolution.inferred else dates.seconds_of(change.resolution.resolved)
    in_time = stated is not None and stated <= change.commit.landed + window
    return in_time or any(follows_soon(o.commit, o.by) for o in change.outcomes)


def all_pass(experiments: Iterable[Experiment]) -> bool:
    return all(experiment.status == "pass" for experiment in experiments)


def p1(episodes: Iterable[Episode]) -> Experiment:
    """Run P1, which asks whether surer claims come true more often."""
    scored = [(episode.confidence, episode.right) for episode in episodes if episode.scored]
    area, bold = auc(scored), [right for stated, right in scored if stated >= OVERCONFIDENT]
    base = mean(right for _, right in scored)
    lift = round(fmean(bold) - base, 9) if bold and base is not None else None
    result = "needs both right and wrong results" if scored else "no results"
    if area is not None and lift is not None:
        result = f"AUC {area:.2f}; c ≥ 0.8 is {100 * lift:+.1f} points on the base rate"
    elif area is not None:
        result = f"AUC {area:.2f}; no claim had c ≥ 0.8"
    passes = round(area or 0, 9) > _LEAST_AUC and (lift or 0) > _LEAST_LIFT
    kill = f"AUC ≤ {_LEAST_AUC:.2f}, or c ≥ 0.8 beats the base rate by {100 * _LEAST_LIFT:.0f} points or less"
    figures = {"auc": area, "base_rate": base, "lift": lift}
    return Experiment("P1", kill, None if area is None else passes, result, len(scored), figures)


def by_share(id_: str, noun: str, truths: Sequence[bool]) -> Experiment:
    """Run P2 or P3, given whether the answer to its question is yes for each failure or change."""
    share, least, result = mean(truths), _LEAST_SHARE[id_], f"no {noun}s"
    if share is not None:
        result = f"{share:.0%}: {sum(truths):,} of {plural(len(truths), noun)}"
    passes = (share or 0) >= least
    return Experiment(id_, f"under {least:.0%}", passes, result, len(truths), {"share": share})


def lines(experiments: Sequence[Experiment]) -> Iterator[Line]:
    for test in experiments:
        style = {"pass": GREEN, "kill": RED}.get(test.status, DIM)
        yield Styled(test.id, BOLD), f"  {test.question}"
        yield "    ", Styled(test.status_text, style), f": {test.result}"
        yield [Styled(f"    kill condition: {test.kill_condition}", DIM)]
        if test.status == "kill":
            yield from (f"    {sentence}" for sentence in re.split(r"(?<=\.) ", test.advice))
    yield from ("", gate(experiments), *_meaning(experiments))
    yield from [test.advice for test in experiments if test.status == "insufficient"][:1]


def _meaning(experiments: Sequence[Experiment]) -> Sequence[str]:
    return _KILL if any(test.status == "kill" for test in experiments) else ()


def markdown(experiments: Sequence[Experiment]) -> str:
    rows = "".join(
        f"| {test.id} | {test.question} | {test.result} | {test.kill_condition} | {test.status_text} |\n"
        for test in experiments
    )
    head = "| | Question | Result | Kill condition | Status |\n|---|---|---|---|---|\n"
    advice = "".join(f"- {test.id}: {test.advice}\n" for test in experiments if test.advice)
    verdict = " ".join((gate(experiments), *_meaning(experiments)))
    return "\n".join(filter(None, (f"{head}{rows}", advice, f"{verdict}\n")))


def gate(experiments: Sequence[Experiment]) -> str:
    """Say whether automation is on, or which experiments keep it off."""
    if all_pass(experiments):
        return "Automation is on: `predict` caps confidence, and `cycle` drafts workflow lessons."
    waiting = ", ".join(test.id for test in experiments if test.status != "pass")
    return f"Automation stays off until all three experiments pass. Not passed: {waiting}."
