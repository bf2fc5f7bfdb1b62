"""A risk verdict as one line."""

from reflectgit.base.console import DIM, GREEN, RED, YELLOW, Styled
from reflectgit.risks.model import Risk


def verdict(risk: Risk, acknowledged: bool = False) -> list[str | Styled]:
    if not risk.needs_review:
        head = Styled("below the review floor", GREEN)
    elif acknowledged:
        head = Styled("needs review, acknowledged", YELLOW)
    else:
        head = Styled("needs review", RED)
    return [head, Styled(f" ({risk.surface}, {risk.score:.2f})", DIM), f": {risk.reason}"]
