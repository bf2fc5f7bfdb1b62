"""Open investigations, notice the stalled ones, and close or narrow them."""

from collections.abc import Iterable, Iterator
from typing import Literal

from reflectgit.base import Json, UsageError, dates, ids, one_line
from reflectgit.base.console import DIM, YELLOW, Line, Styled
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.model import Goal, GoalStatus
from reflectgit.learning.patterns import EPISODES_FOR_PATTERNS, SOUND, Weakness
from reflectgit.learning.writer import Writer, category_goal
from reflectgit.safety import policy
from reflectgit.store import documents, events

Decision = Literal["complete", "skip", "narrow", "reopen"]

_STALLED_DAYS = 14
_CLOSED_AS: dict[Decision, GoalStatus] = {"complete": "completed", "skip": "skipped"}


class AdvisedGoal:
    """A goal with why it was opened and, if it has stalled, what the results suggest."""

    def __init__(self, evidence: Evidence, goal: Goal) -> None:
        history = [e for e in evidence.about.get(goal.id.lower(), ()) if e.kind == "goal"]
        since = history[-1].timestamp if history else dates.timestamp(evidence.added(goal.path))
        self.goal = goal
        self.opened = history[0].timestamp if history else ""
        self.evidence = history[0].note if history else ""
        self.suggestion = self.because = ""
        if goal.status == "open" and (dates.days_since(since, evidence.now) or 0) >= _STALLED_DAYS:
            own = (episode for episode in evidence.episodes if episode.category == goal.category)
            later = [episode for episode in own if episode.prediction.created > since]
            right, total = sum(e.right for e in later), sum(e.scored for e in later)
            if not later:
                self.suggestion = "skip"
                self.because = "no claim has been made in its category since"
            elif total >= EPISODES_FOR_PATTERNS:
                self.suggestion = "complete" if right >= SOUND * total else "narrow"
                self.because = f"{right} of {total} claims have held since"

    def to_json(self) -> Json:
        return self.goal._asdict() | {k: value for k, value in vars(self).items() if k != "goal"}

    def lines(self) -> Iterator[Line]:
        goal = self.goal
        state = f"  ({goal.status}: {goal.reason})" if goal.reason else f"  ({goal.status})"
        yield Styled(goal.id, YELLOW), f"  {goal.title}", Styled(state, DIM)
        if self.evidence:
            yield [Styled(f"  opened {self.opened[:10]}: {self.evidence}", DIM)]
        if self.suggestion:
            yield f"  stalled, and {self.because}: `git reflect goals {self.suggestion} {goal.id}`?"


def open_for(writer: Writer, weaknesses: Iterable[Weakness]) -> None:
    for weakness in weaknesses:
        if weakness.severity == "high":
            reason = f"{weakness.type}: {'; '.join(weakness.signals.values())}"
            writer.open_goal(category_goal(weakness.category), reason)


def goals_with_advice(evidence: Evidence) -> list[AdvisedGoal]:
    """List the goals, open ones first."""
    goals = sorted(evidence.goals, key=lambda goal: (goal.status != "open", goal.title))
    return [AdvisedGoal(evidence, goal) for goal in goals]


def decide(writer: Writer, typed: str, action: Decision, note: str) -> Goal:
    """Close, narrow or reopen a goal. To narrow it, `note` is its new title."""
    known = writer.evidence.goals
    goal = ids.find_by_prefix(known, typed, lambda g: g.id, "goal", "git reflect goals --all")
    note = one_line(note)
    policy.refuse_credentials(note, "the note")
    policy.refuse_personal_data(note, "the note")
    if action == "narrow" and not note:
        raise UsageError("`goals narrow` needs the narrower goal", 'Give it with -m "TITLE"')
    status = _CLOSED_AS.get(action, "open")
    updates: Json = {"status": status, "reason": note}
    if action == "narrow":
        updates = {"title": note, "status": status}
    if not writer.dry_run:
        documents.update(writer.repo, goal.path, updates)
    if status == "open":
        writer.event(events.new("goal", goal.id, note=note, action=action))
    return goal._replace(**updates)
