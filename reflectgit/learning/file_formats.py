"""Read and write the files of predictions and goals, and read the events that resolve them."""

from collections.abc import Iterable
from functools import partial

from reflectgit.base import MalformedFileError, dates, values
from reflectgit.learning import model
from reflectgit.learning.model import Episode, Goal, GoalStatus, Horizon, Prediction, Resolution
from reflectgit.lesson import lesson_file
from reflectgit.store import documents, markdown
from reflectgit.store.events import Event


def parse_prediction(path: str, text: str) -> Prediction:
    read = documents.Reader(path, text)
    claim = read.text("claim") or read.text("title")
    confidence = read.value("confidence", values.share, None)
    if not claim or confidence is None:
        missing = "confidence" if claim else "claim"
        raise MalformedFileError(f"has no `{missing}`", "Add it to the front matter")
    horizons = tuple(model.HORIZON_DAYS)
    horizon: Horizon = read.value("horizon", partial(values.choice, choices=horizons), "short")
    created = read.value("created", _moment, "")
    start = dates.seconds_of(created)
    last_day = dates.day(start + model.HORIZON_DAYS[horizon] * dates.DAY) if start else ""
    return Prediction(
        id=read.id,
        claim=claim,
        confidence=confidence,
        category=read.text("category").lower() or model.GENERAL,
        horizon=horizon,
        created=created,
        due=read.value("due", dates.read_date, last_day),
        agent=read.text("agent") or "person",
        conditions=read.texts("conditions"),
        signals=read.texts("signals"),
        sources=read.texts("sources"),
        strategy=read.text("strategy"),
        reasoning=read.body,
        stated_confidence=read.value("stated_confidence", values.share, None),
        retried=read.value("retried", values.flag, False),
        high_priority=read.value("high_priority", values.flag, False),
        path=path,
    )


def _moment(name: str, text: str) -> str:
    seconds = dates.seconds_of(text) if "T" in text else None
    return dates.timestamp(seconds) if seconds else dates.read_date(name, text)


def render_prediction(prediction: Prediction) -> str:
    """Write the claim and its antecedents as front matter, and the reasoning as the body."""
    fields = {key: value for key, value in prediction._asdict().items() if value is not False}
    return markdown.write(fields | {"reasoning": "", "path": ""}, prediction.reasoning)


def parse_goal(path: str, text: str) -> Goal:
    read = documents.Reader(path, text)
    title = read.text("title")
    title, body = (title, read.body) if title else lesson_file.split_heading(read.body)
    one_status = partial(values.choice, choices=model.GOAL_STATUSES)
    status: GoalStatus = read.value("status", one_status, "open")
    category = read.text("category").lower()
    return Goal(read.id, title, category, status, read.text("reason"), body, path)


def render_goal(goal: Goal) -> str:
    return markdown.write(goal._asdict() | {"body": "", "path": ""}, goal.body)


def stated_resolution(events: Iterable[Event]) -> Resolution:
    """Add up resolution events, oldest first. The latest outcome holds; later notes add to it."""
    resolution = Resolution()
    for event in events:
        outcome = event.text("outcome")
        if event.kind != "resolution" or outcome not in model.OUTCOMES:
            continue
        if outcome != resolution.outcome:
            resolution = Resolution(outcome, event.timestamp)
        resolution = resolution._replace(
            actual=event.text("actual") or resolution.actual,
            cause=event.text("cause") or resolution.cause,
            consequence=event.note or resolution.consequence,
        )
    return resolution


def episode_of(prediction: Prediction, events: Iterable[Event], now: float) -> Episode:
    """Pair a prediction with its stated resolution. With none, it expires after its due day."""
    resolution = stated_resolution(events)
    if resolution.outcome == "open" and prediction.due and prediction.due < dates.day(now):
        resolution = Resolution("expired", prediction.due, inferred=True)
    return Episode(prediction, resolution)
