"""The records of the learning loop."""

from typing import Literal, NamedTuple, get_args

Horizon = Literal["micro", "session", "short", "long"]
StatedOutcome = Literal["confirmed", "corrected", "expired", "unresolvable"]
GoalStatus = Literal["open", "completed", "skipped"]
# The first words of the `source` of a lesson that the loop drafted.
ReflectionType = Literal["violation", "micro batch", "execution", "revert", "pattern"]

HORIZON_DAYS: dict[Horizon, int] = {"micro": 1, "session": 1, "short": 7, "long": 90}
OUTCOMES: tuple[StatedOutcome, ...] = get_args(StatedOutcome)
GOAL_STATUSES: tuple[GoalStatus, ...] = get_args(GoalStatus)
CAUSES = (
    *("bad-data", "ambiguity", "unforeseeable", "stale-information", "overconfidence"),
    *("flawed-model", "timing"),
)
GENERAL = "general"


def category_of(surface: str) -> str:
    """A change's category is its surface."""
    return GENERAL if surface == "none" else surface


class Hypothesis(NamedTuple):
    """A claim as it was made. How it turned out is an event, so its file never changes."""

    id: str
    claim: str
    confidence: float
    category: str = GENERAL
    horizon: Horizon = "short"
    created: str = ""
    due: str = ""
    agent: str = "person"
    conditions: tuple[str, ...] = ()
    signals: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    strategy: str = ""
    reasoning: str = ""
    stated_confidence: float | None = None  # if the cap lowered it
    retried: bool = False
    high_priority: bool = False
    path: str = ""


class Resolution(NamedTuple):
    outcome: StatedOutcome | Literal["open"] = "open"
    resolved: str = ""
    inferred: bool = False  # from git or the date, and stated by nobody
    actual: str = ""
    cause: str = ""
    consequence: str = ""


class Episode(NamedTuple):
    """A claim with what came of it. A commit's self-reported confidence is one too."""

    hypothesis: Hypothesis
    resolution: Resolution = Resolution()
    commit: str = ""

    @property
    def confidence(self) -> float:
        return self.hypothesis.confidence

    @property
    def category(self) -> str:
        return self.hypothesis.category

    @property
    def right(self) -> bool:
        return self.resolution.outcome == "confirmed"

    @property
    def wrong(self) -> bool:
        return self.resolution.outcome == "corrected"

    @property
    def overdue(self) -> bool:
        """Whether it is past its day, and nobody has resolved it."""
        return self.resolution.outcome == "expired" and self.resolution.inferred

    @property
    def scored(self) -> bool:
        return self.right or self.wrong


class Goal(NamedTuple):
    id: str
    title: str
    category: str = ""
    status: GoalStatus = "open"
    reason: str = ""
    body: str = ""
    path: str = ""


class Execution(NamedTuple):
    """A piece of work, looked back on."""

    summary: str
    category: str = GENERAL
    mistake: str = ""
    surprise: str = ""
    untested: bool = False
    retried: bool = False
    high_priority: bool = False
    lesson: str = ""
    id: str = ""
    created: str = ""
