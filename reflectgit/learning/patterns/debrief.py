"""Reflect on a notable piece of work."""

import os
from typing import NamedTuple

from reflectgit.base import ids
from reflectgit.base.errors import ReflectError
from reflectgit.base.limits import REPORT_FIELD_CHARS
from reflectgit.base.text import clip, jaccard, one_line
from reflectgit.learning import draft_text
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.model import GENERAL, Execution
from reflectgit.learning.patterns import executions
from reflectgit.learning.writer import Writer
from reflectgit.safety import policy
from reflectgit.search import terms
from reflectgit.store import events

_SAME_MISTAKE = 0.5
_TEXTS = ("summary", "category", "mistake", "surprise", "lesson")
_FLAGS = ("untested", "retried", "high_priority")


class Debriefed(NamedTuple):
    execution: Execution
    triggers: list[str]  # none if it was routine, and then nothing is stored
    earlier: list[Execution]
    event: str | None = None


def debrief(writer: Writer, given: Execution, by: str = "person") -> Debriefed:
    if not given.summary.strip():
        raise ReflectError("the summary is empty", "Say in a sentence what the work was")
    texts = {
        name: clip(one_line(policy.redact(getattr(given, name))), REPORT_FIELD_CHARS)
        for name in _TEXTS
    }
    execution = given._replace(id=ids.id_from(os.urandom(16)), **texts)  # type: ignore[arg-type]
    earlier = _alike(execution, recorded(writer.ledger))
    if not (triggers := executions.triggers(execution, bool(earlier))):
        return Debriefed(execution, [], [])
    details = {name: value for name in (*_TEXTS, *_FLAGS) if (value := getattr(execution, name))}
    event = writer.event(events.new("execution", execution.id, by, **details))
    if execution.lesson or execution.mistake or execution.surprise:
        writer.draft(draft_text.of_execution(execution))
    _raise_goal(writer, execution, earlier)
    return Debriefed(execution, triggers, earlier, event)


def recurrences(writer: Writer) -> list[Execution]:
    """Mistakes that were made again, perhaps on another branch. Each raises its goal."""
    known, found = recorded(writer.ledger), []
    for place, execution in enumerate(known):
        if earlier := _alike(execution, known[:place]):
            _raise_goal(writer, execution, earlier)
            found.append(execution)
    return found


def recorded(ledger: Evidence) -> list[Execution]:
    return [
        Execution(
            summary=event.text("summary"),
            category=event.text("category") or GENERAL,
            mistake=event.text("mistake"),
            surprise=event.text("surprise"),
            untested=event.details.get("untested") is True,
            lesson=event.text("lesson"),
            id=event.subject,
            created=event.timestamp,
        )
        for event in ledger.events_of("execution")
    ]


def _alike(execution: Execution, others: list[Execution]) -> list[Execution]:
    words = frozenset(terms.of_text(execution.mistake))
    return [
        other
        for other in others
        if jaccard(words, frozenset(terms.of_text(other.mistake))) >= _SAME_MISTAKE
    ]


def _raise_goal(writer: Writer, execution: Execution, earlier: list[Execution]) -> None:
    if earlier:
        evidence = f"in “{earlier[0].summary}”, and again in “{execution.summary}”"
        writer.open_goal(draft_text.mistake_goal(earlier[0]), evidence)
