"""The result of judging a diff."""

from typing import NamedTuple, TypedDict


class SignalJson(TypedDict):
    surface: str
    weight: float
    path: str
    line: int
    reason: str
    name: str


class Signal(NamedTuple):
    """Something that a line does. A removed line has the number that it had before."""

    surface: str
    weight: float
    path: str
    line: int
    reason: str
    name: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line} {self.reason}"

    def to_json(self) -> SignalJson:
        return {
            "surface": self.surface,
            "weight": self.weight,
            "path": self.path,
            "line": self.line,
            "reason": self.reason,
            "name": self.name,
        }


class Risk(NamedTuple):
    needs_review: bool
    score: float
    surface: str
    reason: str
    signals: tuple[Signal, ...] = ()  # heaviest first
