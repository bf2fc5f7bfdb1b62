"""How each of the team's lessons has been doing, and the reasons to retire or keep it."""

from typing import Literal, NamedTuple

from reflectgit.base import dates
from reflectgit.base.layout import LESSONS
from reflectgit.base.text import one_line, plural
from reflectgit.git import worktree
from reflectgit.learning.evidence import Evidence
from reflectgit.lesson import usage
from reflectgit.lesson.confidence import Feedback
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.model import CONFIDENCES, Lesson
from reflectgit.lesson.usage import Usage
from reflectgit.store import files

Kind = Literal[
    "superseded", "gone", "duplicate", "similar", "contradiction",
    "low-utility", "decay", "expired", "old-records",
]  # fmt: skip
Reasons = dict[Kind | Literal["protected"], str]  # each with its wording, the weightiest first
Stage = Literal["active", "aging", "candidate"]

_DAILY_DECAY = 0.95
_PER_RETRIEVAL = 0.15
_ACTIVE = 0.7
_AGING = 0.4
_JUDGED_FROM = 5
_HELPFUL = 0.5
_UNHELPFUL = 0.2
_INCIDENT_DAYS = 7


class UsageStats(NamedTuple):
    feedback: Feedback
    retrievals: int
    untouched_days: float  # since it was written, edited or confirmed
    idle_days: float | None  # `None` where this clone has not been counting use

    @property
    def retention(self) -> float | None:
        return None if self.idle_days is None else retention(self.idle_days, self.retrievals)


def retention(idle_days: float, retrievals: int) -> float:
    return min(1.0, float(_DAILY_DECAY**idle_days) * (1 + _PER_RETRIEVAL * retrievals))


def stage(kept: float) -> Stage:
    return "active" if kept >= _ACTIVE else "aging" if kept >= _AGING else "candidate"


def protection(lesson: Lesson, stats: UsageStats) -> str:
    """Say why curation may not retire it. Empty if it may."""
    if lesson.type in ("decision", "guardrail") or lesson.forbid:
        return "a decision" if lesson.type == "decision" else "a guardrail"
    if stats.feedback.confidence == CONFIDENCES[-1]:
        return CONFIDENCES[-1]
    helpful = stats.feedback.helped >= _HELPFUL * stats.retrievals
    return "often helpful" if helpful and stats.retrievals >= _JUDGED_FROM else ""


def reasons(stats: UsageStats, feedback_is_given: bool) -> Reasons:
    """List what speaks against a lesson. Where nobody gives feedback, its lack says nothing."""
    against: Reasons = {}
    feedback, kept = stats.feedback, stats.retention
    judged = feedback_is_given and stats.retrievals >= _JUDGED_FROM
    if judged and feedback.helped < _UNHELPFUL * stats.retrievals:
        against["low-utility"] = f"helpful in {feedback.helped} of {stats.retrievals} retrievals"
    if kept is not None and stage(kept) == "candidate":
        idle = plural(int(stats.idle_days or 0), "day")
        against["decay"] = f"unused for {idle} (retention {kept:.2f})"
    if feedback.confidence == CONFIDENCES[0] and int(stats.untouched_days) > _INCIDENT_DAYS:
        against["expired"] = f"a single incident, unconfirmed for {int(stats.untouched_days)} days"
    return against


def merged(kept: Lesson, other: Lesson) -> Lesson:
    """`kept`, with whatever only its duplicate says."""
    known = one_line(kept.text.casefold())
    paragraphs = (other.title, *other.body.split("\n\n"))
    extra = [text for text in paragraphs if one_line(text.casefold()) not in known]
    anchored = set(map(str, kept.anchors))
    # A guardrail with no anchors holds everywhere, and anchors would narrow it.
    anchors = () if kept.forbid and not kept.anchors else other.anchors
    return kept._replace(
        body="\n\n".join(filter(None, (kept.body, *extra))),
        tags=tuple(dict.fromkeys((*kept.tags, *other.tags))),
        anchors=(*kept.anchors, *(anchor for anchor in anchors if str(anchor) not in anchored)),
        entities=tuple(dict.fromkeys((*kept.entities, *other.entities))),
        relations=tuple(dict.fromkeys((*kept.relations, *other.relations))),
        supersedes=tuple(dict.fromkeys((*kept.supersedes, *other.supersedes, other.id))),
    )


def usage_stats(evidence: Evidence, *, local: bool = True) -> dict[Entry, UsageStats]:
    """Gather them for the team's lessons. Unless `local`, this clone's own use is left out."""
    library, now = evidence.library, evidence.now
    used = usage.load(evidence.repo) if local else Usage(None, {})
    changed = worktree.status(evidence.repo, LESSONS)
    stats = {}
    for entry in library.served:
        if not entry.is_shared or entry.is_private:
            continue
        feedback, use = library.feedback(entry), used.of(entry.id)
        # One with a source is dated by that, which may be long before anyone here saw it.
        created = None if entry.lesson.source else dates.seconds_of(entry.lesson.created)
        added = created or evidence.added(entry.path)
        if "M" in changed.get(entry.path, ""):
            edited = files.modified(evidence.repo.path(entry.path))
        else:
            edited = evidence.edited(entry.path)
        touched = max(added, edited, dates.seconds_of(feedback.confirmed) or 0)
        active = max(touched, use.last, used.since or 0)
        stats[entry] = UsageStats(
            feedback=feedback,
            # Each word of feedback followed a retrieval, in whichever clone.
            retrievals=max(use.times, feedback.helped + feedback.disputed),
            untouched_days=max(now - touched, 0) / dates.DAY,
            idle_days=None if used.since is None else max(now - active, 0) / dates.DAY,
        )
    return stats
