"""Open investigations, notice the stalled ones, and close or narrow them."""

from collections.abc import Iterable
from typing import NamedTuple

from reflectgit.base import dates
from reflectgit.base.errors import UsageError
from reflectgit.base.text import one_line
from reflectgit.learning import draft_text
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.model import Goal
from reflectgit.learning.patterns import signatures
from reflectgit.learning.patterns.weaknesses import Weakness
from reflectgit.learning.writer import Writer
from reflectgit.safety import policy
from reflectgit.store import documents, events, files, markdown, places
from reflectgit.store.tree_files import write_in_tree

_STALLED_DAYS = 14


class Groomed(NamedTuple):
    """`suggestion` is complete, skip or narrow, for a stalled goal that the results answer."""

    goal: Goal
    opened: str
    evidence: str
    suggestion: str = ""
    because: str = ""


def open_for(writer: Writer, weaknesses: Iterable[Weakness]) -> None:
    for weakness in weaknesses:
        if weakness.severity == "high":
            evidence = f"{weakness.type}: {'; '.join(weakness.signals.values())}"
            writer.open_goal(draft_text.category_goal(weakness.category), evidence)


def goals_with_advice(ledger: Evidence) -> list[Groomed]:
    """Open ones first."""
    found = []
    for goal in sorted(ledger.goals, key=lambda goal: (goal.status != "open", goal.title)):
        history = [e for e in ledger.about.get(goal.id.lower(), ()) if e.kind == "goal"]
        opened, evidence = (history[0].timestamp, history[0].note) if history else ("", "")
        touched = history[-1].timestamp if history else dates.timestamp(ledger.added(goal.path))
        stalled = (
            goal.status == "open" and (dates.days_since(touched, ledger.now) or 0) >= _STALLED_DAYS
        )
        found.append(
            Groomed(goal, opened, evidence, *(_answer(ledger, goal, touched) if stalled else ()))
        )
    return found


def decide(writer: Writer, typed: str, action: str, note: str) -> Goal:
    """`action` is complete, skip, narrow or reopen. To narrow it, `note` is its new title."""
    goal = documents.find(writer.ledger.goals, typed, "goal", "git reflect goals --all")
    note = one_line(note)
    policy.refuse_credentials(note, "the note")
    policy.refuse_personal_data(note, "the note")
    if action == "narrow":
        if not note:
            raise UsageError("`goals narrow` needs the narrower goal", 'Give it with -m "TITLE"')
        updates = {"title": note, "status": "open"}
    else:
        status = {"complete": "completed", "skip": "skipped", "reopen": "open"}[action]
        updates = {"status": status, "reason": note}
    if not writer.dry_run:
        text = files.read_text(places.in_tree(writer.repo, goal.path)) or ""
        write_in_tree(writer.repo, goal.path, markdown.rewrite(text, updates))
    if updates["status"] == "open":
        writer.event(events.new("goal", goal.id, note=note, action=action))
    return goal._replace(**updates)


def _answer(ledger: Evidence, goal: Goal, since: str) -> tuple[str, ...]:
    later = [
        e for e in ledger.episodes if e.category == goal.category and e.hypothesis.created > since
    ]
    results = [episode for episode in later if episode.scored]
    if len(results) >= signatures.EPISODES_FOR_PATTERNS:
        right = sum(episode.right for episode in results)
        recovered = right >= signatures.SOUND * len(results)
        return (
            "complete" if recovered else "narrow",
            f"{right} of {len(results)} claims have held since",
        )
    return () if later else ("skip", "no claim has been made in its category since")
