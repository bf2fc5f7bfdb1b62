"""The shapes of lessons in JSON. Hooks and recall import this only for the type checker."""

from typing import NotRequired, TypedDict

from reflectgit.lesson.model import AnchorState, Confidence, LessonType, Status


class LessonJson(TypedDict):
    id: str
    title: str
    type: LessonType
    status: Status
    tags: list[str]
    confidence: Confidence
    created: str | None
    origin: str  # repo, draft, user, or a source's name
    path: str
    warnings: list[str]


class AnchorJson(TypedDict):
    path: str
    state: AnchorState
    symbol: str | None
    lines: list[int] | None
    anchor: str


class WholeLessonJson(LessonJson):
    body: str
    anchors: list[AnchorJson]


class ProblemJson(TypedDict):
    path: str
    line: int
    message: str
    fault: bool


class HitJson(WholeLessonJson):
    score: float
    via: str | None


class ExplainedHitJson(HitJson):
    explain: dict[str, object]


class RecallResult(TypedDict):
    hits: list[HitJson]
    omitted: int
    suggestion: str | None
    problems: list[ProblemJson]


class LessonsResult(TypedDict):
    lessons: list[LessonJson]


class BacktestJson(TypedDict):
    """What a lesson's rules would have stopped."""

    calls: int
    conversations: int
    of_conversations: int
    commits: int
    of_commits: int
    routine: bool  # they would have stopped everyday work
    unproven: bool  # they have no example, and would have stopped nothing
    samples: list[str]


class AddResult(TypedDict):
    backtest: NotRequired[BacktestJson]  # of a lesson with rules
    id: str
    path: str
    warnings: list[str]
