"""A hypothesis as Markdown: the claim and its antecedents in front, the reasoning as the body."""

from functools import partial

from reflectgit.base import dates, values
from reflectgit.base.errors import MalformedFileError, Problem
from reflectgit.base.layout import HYPOTHESES
from reflectgit.git.repo import Repo
from reflectgit.learning.model import GENERAL, HORIZON_DAYS, Horizon, Hypothesis
from reflectgit.store import documents, markdown


def load(repo: Repo, problems: list[Problem]) -> list[Hypothesis]:
    return documents.load(repo, HYPOTHESES, parse, problems)


def parse(path: str, text: str) -> Hypothesis:
    read = documents.Reader(path, text)
    claim = read.text("claim") or read.text("title")
    confidence = read.value("confidence", values.share, None)
    if not claim or confidence is None:
        missing = "confidence" if claim else "claim"
        raise MalformedFileError(f"has no `{missing}`", "Add it to the front matter")
    horizons = tuple(HORIZON_DAYS)
    horizon: Horizon = read.value("horizon", partial(values.choice, choices=horizons), "short")
    created = read.value("created", _moment, "")
    start = dates.seconds_of(created)
    last_day = dates.day(start + HORIZON_DAYS[horizon] * dates.DAY) if start else ""
    return Hypothesis(
        id=read.id,
        claim=claim,
        confidence=confidence,
        category=read.text("category").lower() or GENERAL,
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


def render(hypothesis: Hypothesis) -> str:
    fields = {key: value for key, value in hypothesis._asdict().items() if value is not False}
    return markdown.write(fields | {"reasoning": "", "path": ""}, hypothesis.reasoning)


def _moment(name: str, text: str) -> str:
    seconds = dates.seconds_of(text) if "T" in text else None
    return dates.timestamp(seconds) if seconds else dates.read_date(name, text)
