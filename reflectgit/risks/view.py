"""A risk verdict, as a line and as JSON."""

from collections.abc import Sequence

from reflectgit.base.console import DIM, GREEN, RED, YELLOW, Styled
from reflectgit.base.json_text import Json
from reflectgit.risks.likelihood import Likelihood
from reflectgit.risks.model import Risk


def verdict(risk: Risk, acknowledged: bool = False) -> list[str | Styled]:
    if not risk.needs_review:
        head = Styled("below the review floor", GREEN)
    elif acknowledged:
        head = Styled("needs review, acknowledged", YELLOW)
    else:
        head = Styled("needs review", RED)
    return [head, Styled(f" ({risk.surface}, {risk.score:.2f})", DIM), f": {risk.reason}"]


def risk_json(
    risk: Risk, likely: Likelihood, files: Sequence[tuple[str, Likelihood]] | None = None
) -> Json:
    ranked = [{"path": path, "likelihood": each.value} for path, each in files or ()]
    return {
        **risk._asdict(),
        "likelihood": likely.value,
        "likelihood_reason": likely.reason,
        "history": likely.history,
        **({} if files is None else {"files": ranked}),
    }
