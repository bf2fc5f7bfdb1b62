"""The types of the learning loop, and the scoring of one prediction."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeVar, get_args

from reflectgit.base import dates
from reflectgit.base.errors import ReflectError
from reflectgit.base.json_text import Json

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


class Episode(NamedTuple):
    """A claim with what came of it. A commit's self-reported confidence is one too."""

    prediction: Prediction
    resolution: Resolution = Resolution()
    commit: str = ""

    @property
    def confidence(self) -> float:
        return self.prediction.confidence

    @property
    def category(self) -> str:
        return self.prediction.category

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

    def to_json(self) -> Json:
        return {
            **self.prediction._asdict(),
            **self.resolution._asdict(),
            "commit": self.commit or None,
            "surprise": surprise(self),
            "process": process(self),
            "violation": self.wrong,
            "reflection": reflection_due(self),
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


def surprise(episode: Episode) -> int | None:
    """Rate from 0 to 10 how unlikely the result was, by the stated confidence."""
    if not episode.scored:
        return None
    # In whole millionths, since 10 * (1 - 0.55) is just under 4.5 in floating point.
    stated = round(episode.confidence * 1_000_000)
    return ((stated if episode.wrong else 1_000_000 - stated) + 50_000) // 100_000


def is_surprising(episode: Episode) -> bool:
    return (surprise(episode) or 0) >= HIGH_SURPRISE


def process(episode: Episode) -> Literal["earned", "lucky", "unlucky", "deserved"] | None:
    """Name the quality of the judgment, apart from its outcome."""
    confident = episode.confidence >= CONFIDENT
    if episode.right:
        return "earned" if confident else "lucky"
    return ("unlucky" if confident else "deserved") if episode.wrong else None


def reflection_due(episode: Episode) -> Literal["none", "batch", "brief", "full"]:
    """Say how much reflection a result calls for."""
    horizon = episode.prediction.horizon
    if not episode.scored or episode.commit:
        return "none"
    if horizon == "micro":
        return "batch"
    return "brief" if horizon == "session" and not is_surprising(episode) else "full"


def unreflected(episodes: Iterable[Episode]) -> list[Episode]:
    """List the results still owed a full reflection, most surprising first."""
    owed = (e for e in episodes if reflection_due(e) == "full" and not e.resolution.consequence)
    return sorted(owed, key=lambda episode: (-(surprise(episode) or 0), episode.prediction.id))
