"""The result of judging a diff."""

from typing import NamedTuple


class Risk(NamedTuple):
    needs_review: bool
    score: float
    surface: str
    reason: str
