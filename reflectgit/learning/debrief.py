"""Reflect on a piece of work if it was notable, and suggest how deep a reflection goes."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from reflectgit.base import ids
from reflectgit.base.errors import ReflectError
from reflectgit.base.limits import REPORT_FIELD_CHARS
from reflectgit.base.text import clip, jaccard, one_line
from reflectgit.clients.protocol import Turn
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.model import GENERAL, HIGH_SURPRISE, Execution, ReflectionType
from reflectgit.learning.writer import Writer, execution_draft, mistake_goal
from reflectgit.risks.file_kinds import role_of
from reflectgit.safety import policy
from reflectgit.search import terms
from reflectgit.store import events

_SAME_MISTAKE = 0.5  # the share of their words that two accounts of one mistake have in common
# A depth is 0.5 plus the share of that type's lessons that helped, once this many have feedback.
_SAMPLES = 3
_SURPRISED = 1.5  # a high surprise multiplies it by this
_URGENT = 1.25  # and a retried or urgent task by this
_DEEPEST = 2.0
_TEXTS = ("summary", "category", "mistake", "surprise", "lesson")
_FLAGS = ("untested", "retried", "high_priority")
_RUNS_TESTS = re.compile(
    r"(?i)\b(?:\w*tests?|tox|nox|jest|mocha|rspec|phpunit|playwright|cypress|make check|mvn verify)\b"
)
_ONLY_LOOKS = re.compile(r"\s*(?:cat|ls|grep|rg|sed|head|tail|find|git|echo)\b")


class Debriefed(NamedTuple):
    execution: Execution
    triggers: list[str]  # empty if it was routine, and then nothing is stored
    earlier: list[Execution]
    event: str | None = None


class Depth(NamedTuple):
    factor: float
    name: Literal["brief", "standard", "deep"]


def debrief(writer: Writer, given: Execution, by: str = "person") -> Debriefed:
    """Save an event, and perhaps a draft and a goal, for work that was not routine."""
    if not given.summary.strip():
        raise ReflectError("the summary is empty", "Say in a sentence what the work was")
    texts = {
        name: clip(one_line(policy.redact(getattr(given, name))), REPORT_FIELD_CHARS)
        for name in _TEXTS
    }
    execution = given._replace(id=ids.id_from(os.urandom(16)), **texts)  # type: ignore[arg-type]
    earlier = _alike(execution, _recorded(writer.evidence))
    signs = {
        "mistake": execution.mistake,
        "surprise": execution.surprise,
        "recurrence": earlier or execution.retried,
        "untested": execution.untested,
    }
    if not (triggers := [name for name, present in signs.items() if present]):
        return Debriefed(execution, [], [])
    details = {name: value for name in (*_TEXTS, *_FLAGS) if (value := getattr(execution, name))}
    event = writer.event(events.new("execution", execution.id, by, **details))
    if execution.lesson or execution.mistake or execution.surprise:
        writer.draft(execution_draft(execution))
    _open_goal(writer, execution, earlier)
    return Debriefed(execution, triggers, earlier, event)


def _alike(execution: Execution, others: list[Execution]) -> list[Execution]:
    words = frozenset(terms.of_text(execution.mistake))
    return [e for e in others if jaccard(words, set(terms.of_text(e.mistake))) >= _SAME_MISTAKE]


def _recorded(evidence: Evidence) -> list[Execution]:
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
        for event in evidence.events_of("execution")
    ]


def _open_goal(writer: Writer, execution: Execution, earlier: list[Execution]) -> None:
    if earlier:
        reason = f"in “{earlier[0].summary}”, and again in “{execution.summary}”"
        writer.open_goal(mistake_goal(earlier[0]), reason)


def recurring_mistakes(writer: Writer) -> list[Execution]:
    """List the mistakes that were made again, perhaps on another branch, and open their goals."""
    known, repeated = _recorded(writer.evidence), []
    for index, execution in enumerate(known):
        if earlier := _alike(execution, known[:index]):
            _open_goal(writer, execution, earlier)
            repeated.append(execution)
    return repeated


def is_untested(turns: Iterable[Turn]) -> bool:
    """Tell whether a conversation edited code, and ran no test afterwards."""
    untested = False
    for call in filter(None, (turn.call for turn in turns)):
        commands = (c for c in re.split(r"[;&|\n]+", call.command) if not _ONLY_LOOKS.match(c))
        if any(role_of(path) != "docs" for path in call.written):
            untested = True
        elif any(map(_RUNS_TESTS.search, commands)):
            untested = False
    return untested


def suggested_depth(
    share: float | None, surprised: int | None = None, urgent: bool = False
) -> Depth:
    """Suggest a depth, from how often this type of reflection helped and how much is at stake."""
    factor = 1.0 if share is None else 0.5 + share
    if (surprised or 0) > HIGH_SURPRISE:
        factor *= _SURPRISED
    if urgent:
        factor *= _URGENT
    factor = round(min(factor, _DEEPEST), 3)
    return Depth(factor, "brief" if factor < 1 else "standard" if factor < _SURPRISED else "deep")


def helpful_shares(evidence: Evidence) -> dict[ReflectionType, float | None]:
    """Return, for each type of reflection, the share of its judged lessons that helped."""
    kinds, helped = get_args(ReflectionType), defaultdict(list)
    if not evidence.events_of("confirm", "dispute"):
        return dict.fromkeys(kinds)
    for entry in evidence.library.entries:
        feedback = evidence.library.feedback(entry)
        if feedback.helped or feedback.disputed:
            kind = next(filter(entry.lesson.source.startswith, kinds), None)
            helped[kind].append(feedback.helped > feedback.disputed)
    return {kind: helpful_share(helped[kind]) for kind in kinds}


def helpful_share(helped: Sequence[bool]) -> float | None:
    return sum(helped) / len(helped) if len(helped) >= _SAMPLES else None
