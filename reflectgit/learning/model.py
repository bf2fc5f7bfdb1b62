"""The types of the learning loop, and the scoring of one prediction."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import Literal, NamedTuple, TypeVar, get_args

from reflectgit.base import Json, ReflectError, dates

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

HIGH_SURPRISE = 7
CONFIDENT = 0.6
OVERCONFIDENT = 0.8

_Key = TypeVar("_Key")
_Item = TypeVar("_Item")


class Prediction(NamedTuple):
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


class Episode:
    """A claim with what came of it. A commit's self-reported confidence is one too."""

    def __init__(self, prediction: Prediction, resolution: Resolution, commit: str = "") -> None:
        self.prediction, self.resolution, self.commit = prediction, resolution, commit
        self.name = commit[:10] or prediction.id  # by which `resolve` takes it
        self.confidence, self.category = prediction.confidence, prediction.category
        self.right = resolution.outcome == "confirmed"
        self.wrong = resolution.outcome == "corrected"
        self.scored = self.right or self.wrong
        self.overdue = resolution.outcome == "expired" and resolution.inferred
        self.is_surprising = (self.surprise or 0) >= HIGH_SURPRISE

    @property
    def surprise(self) -> int | None:
        """How unlikely the result was by the stated confidence, from 0 to 10."""
        # In whole millionths, since 10 * (1 - 0.55) is just under 4.5 in floating point.
        stated = round(self.confidence * 1_000_000)
        unlikely = stated if self.wrong else 1_000_000 - stated
        return (unlikely + 50_000) // 100_000 if self.scored else None

    @property
    def process(self) -> Literal["earned", "lucky", "unlucky", "deserved"] | None:
        """The quality of the judgment, apart from its outcome."""
        confident = self.confidence >= CONFIDENT
        if self.right:
            return "earned" if confident else "lucky"
        return ("unlucky" if confident else "deserved") if self.wrong else None

    @property
    def reflection(self) -> Literal["none", "batch", "brief", "full"]:
        """How much reflection the result calls for."""
        horizon = self.prediction.horizon
        if not self.scored or self.commit:
            return "none"
        if horizon == "micro":
            return "batch"
        return "brief" if horizon == "session" and not self.is_surprising else "full"

    def to_json(self) -> Json:
        return {
            **self.prediction._asdict(),
            **self.resolution._asdict(),
            "commit": self.commit or None,
            "surprise": self.surprise,
            "process": self.process,
            "violation": self.wrong,
            "reflection": self.reflection,
        }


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


def grouped(pairs: Iterable[tuple[_Key, _Item]]) -> defaultdict[_Key, list[_Item]]:
    """Collect the items of each key, in their order."""
    groups = defaultdict(list)
    for key, item in pairs:
        groups[key].append(item)
    return groups


def mean(values: Iterable[float], least: int = 1) -> float | None:
    """Return the mean, or the share that is true. Under `least` values have none."""
    listed = list(values)
    return fmean(listed) if len(listed) >= least else None


def category_of(surface: str) -> str:
    """Return the category of a change on this surface."""
    return GENERAL if surface == "none" else surface


def horizon_and_due(horizon: Horizon | None, due: str, now: float) -> tuple[Horizon, str]:
    """Work out the horizon or the due day from the other. A claim is open to that day's end."""
    last = {name: dates.day(now + days * dates.DAY) for name, days in HORIZON_DAYS.items()}
    horizon = horizon or ("long" if due > last["short"] else "short")
    if due and not dates.day(now) <= due <= last[horizon]:
        raise ReflectError(
            f"{due} is outside the {horizon} horizon", f"Name a day from today to {last[horizon]}"
        )
    return horizon, due or last[horizon]


def unreflected(episodes: Iterable[Episode]) -> list[Episode]:
    """List the results still owed a full reflection, most surprising first."""
    owed = (e for e in episodes if e.reflection == "full" and not e.resolution.consequence)
    return sorted(owed, key=lambda episode: (-(episode.surprise or 0), episode.prediction.id))
