"""Which lessons have stopped earning their place."""

from typing import NamedTuple

from reflectgit.base.text import plural
from reflectgit.lesson.confidence import Feedback
from reflectgit.lesson.model import CONFIDENCES, Lesson

RECORD_DAYS = 180
_DAILY_DECAY = 0.95
_PER_RETRIEVAL = 0.15
_ACTIVE = 0.7
_AGING = 0.4
_JUDGED_FROM = 5
_HELPFUL = 0.5
_UNHELPFUL = 0.2
_INCIDENT_DAYS = 7


class UsageStats(NamedTuple):
    """`idle_days` is unknown where this clone has not been counting use."""

    standing: Feedback
    retrievals: int
    untouched_days: float  # since it was written, edited or confirmed
    idle_days: float | None

    @property
    def retention(self) -> float | None:
        return None if self.idle_days is None else retention(self.idle_days, self.retrievals)


def retention(idle_days: float, retrievals: int) -> float:
    return min(1.0, float(_DAILY_DECAY**idle_days) * (1 + _PER_RETRIEVAL * retrievals))


def stage(kept: float) -> str:
    return "active" if kept >= _ACTIVE else "aging" if kept >= _AGING else "candidate"


def protection(lesson: Lesson, vitals: UsageStats) -> str:
    """Why curation may not retire it, or nothing."""
    if lesson.type in ("decision", "guardrail") or lesson.forbid:
        return "a decision" if lesson.type == "decision" else "a guardrail"
    if vitals.standing.confidence == CONFIDENCES[-1]:
        return CONFIDENCES[-1]
    judged = vitals.retrievals >= _JUDGED_FROM
    return (
        "often helpful" if judged and vitals.standing.helped >= _HELPFUL * vitals.retrievals else ""
    )


def reasons(vitals: UsageStats, feedback_is_given: bool) -> dict[str, str]:
    """Where nobody ever confirms or disputes a lesson, silence says nothing about this one."""
    found, standing, kept = {}, vitals.standing, vitals.retention
    judged = feedback_is_given and vitals.retrievals >= _JUDGED_FROM
    if judged and standing.helped < _UNHELPFUL * vitals.retrievals:
        found["low-utility"] = f"helpful in {standing.helped} of {vitals.retrievals} retrievals"
    if kept is not None and stage(kept) == "candidate":
        found["decay"] = (
            f"unused for {plural(int(vitals.idle_days or 0), 'day')} (retention {kept:.2f})"
        )
    if standing.confidence == CONFIDENCES[0] and int(vitals.untouched_days) > _INCIDENT_DAYS:
        found["expired"] = f"a single incident, unconfirmed for {int(vitals.untouched_days)} days"
    return found


def merged(kept: Lesson, other: Lesson) -> Lesson:
    """`kept`, with whatever only its duplicate says."""
    said = " ".join(kept.text.casefold().split())
    paragraphs = (other.title, *other.body.split("\n\n"))
    extra = [each for each in paragraphs if " ".join(each.casefold().split()) not in said]
    places = set(map(str, kept.anchors))
    # A guardrail with no anchors holds everywhere, and anchors would narrow it.
    anchors = () if kept.forbid and not kept.anchors else other.anchors
    return kept._replace(
        body="\n\n".join(filter(None, (kept.body, *extra))),
        tags=tuple(dict.fromkeys((*kept.tags, *other.tags))),
        anchors=(*kept.anchors, *(each for each in anchors if str(each) not in places)),
        entities=tuple(dict.fromkeys((*kept.entities, *other.entities))),
        relations=tuple(dict.fromkeys((*kept.relations, *other.relations))),
        supersedes=tuple(dict.fromkeys((*kept.supersedes, *other.supersedes, other.id))),
    )
