"""A change's verdict beside its likelihood of a bug, which takes a read of the history."""

from collections.abc import Iterator, Sequence
from typing import TypedDict

from reflectgit.base.console import DIM, Line, Styled
from reflectgit.git.repo import Repo
from reflectgit.risks import fix_history, view
from reflectgit.risks.gate import Verdict
from reflectgit.risks.likelihood import Likelihood
from reflectgit.risks.model import Risk, SignalJson

_SHOWN_FILES = 3


class RiskJson(TypedDict):
    needs_review: bool
    score: float
    surface: str
    reason: str
    likelihood: float
    likelihood_reason: str
    history: str
    signals: list[SignalJson]


class FileJson(TypedDict):
    path: str
    likelihood: float


class ChangeRiskJson(RiskJson):
    files: list[FileJson]


class RiskResult(ChangeRiskJson):
    acknowledged: bool


def to_json(repo: Repo, verdict: Verdict) -> RiskResult:
    likely, files = fix_history.of_change(repo, verdict.changes, verdict.base)
    return {**change_json(verdict.risk, likely, files), "acknowledged": verdict.acknowledged}


def lines(repo: Repo, verdict: Verdict) -> Iterator[Line]:
    likely, files = fix_history.of_change(repo, verdict.changes, verdict.base)
    yield view.verdict(verdict.risk, verdict.acknowledged)
    if len(verdict.risk.signals) > 1:
        for signal in verdict.risk.signals:
            yield f"  {signal}", Styled(f" ({signal.name})", DIM)
    yield f"likelihood of a bug {likely.value:.2f}: {likely.reason}"
    if len(files) > 1:
        for path, likelihood in files[:_SHOWN_FILES]:
            yield Styled(f"  {likelihood.value:.2f}  ", DIM), path


def change_json(
    risk: Risk, likely: Likelihood, files: Sequence[tuple[str, Likelihood]]
) -> ChangeRiskJson:
    return {
        **risk_json(risk, likely),
        "files": [{"path": path, "likelihood": likelihood.value} for path, likelihood in files],
    }


def risk_json(risk: Risk, likely: Likelihood) -> RiskJson:
    return {
        "needs_review": risk.needs_review,
        "score": risk.score,
        "surface": risk.surface,
        "reason": risk.reason,
        "likelihood": likely.value,
        "likelihood_reason": likely.reason,
        "history": likely.history,
        "signals": [signal.to_json() for signal in risk.signals],
    }
