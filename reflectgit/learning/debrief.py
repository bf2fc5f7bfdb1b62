"""Reflect on a piece of work if it was notable, and suggest how deep a reflection goes."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import get_args

from reflectgit.base import Json, ReflectError, clip, ids, one_line
from reflectgit.base.limits import REPORT_FIELD_CHARS
from reflectgit.base.text import jaccard
from reflectgit.clients.protocol import Turn
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.model import GENERAL, HIGH_SURPRISE, Execution, ReflectionType, mean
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


class Debrief:
    """Saves an event, and perhaps a draft and a goal, for work that was not routine."""

    def __init__(self, writer: Writer, given: Execution, by: str) -> None:
        if not given.summary.strip():
            raise ReflectError("the summary is empty", "Say in a sentence what the work was")
        redacted = {name: one_line(policy.redact(getattr(given, name))) for name in _TEXTS}
        texts: Json = {name: clip(text, REPORT_FIELD_CHARS) for name, text in redacted.items()}
        self.execution = work = given._replace(id=ids.id_from(os.urandom(16)), **texts)
        earlier = _look_back(writer, work, _recorded(writer.evidence))
        signs = {
            "mistake": work.mistake,
            "surprise": work.surprise,
            "recurrence": earlier or work.retried,
            "untested": work.untested,
        }
        self.triggers = [name for name, present in signs.items() if present]
        self.earlier = earlier
        details = {name: value for name in (*_TEXTS, *_FLAGS) if (value := getattr(work, name))}
        event = events.new("execution", work.id, by, **details)
        self.event = writer.event(event) if self.triggers else None
        if self.triggers and (work.lesson or work.mistake or work.surprise):
            writer.draft(execution_draft(work))
        share = helpful_shares(writer.evidence)["execution"]
        self.depth = Depth(share, urgent=work.retried or work.high_priority)
        self.drafts, self.goals = writer.drafts, writer.goals


class Depth:
    """How deep to reflect, from the share of this type's lessons that helped and what is at stake."""

    def __init__(self, share: float | None, surprise: int | None = None, urgent: bool = False):
        factor = 1.0 if share is None else 0.5 + share
        if (surprise or 0) > HIGH_SURPRISE:
            factor *= _SURPRISED
        if urgent:
            factor *= _URGENT
        self.factor = factor = round(min(factor, _DEEPEST), 3)
        self.name = "brief" if factor < 1 else "standard" if factor < _SURPRISED else "deep"


def _look_back(writer: Writer, work: Execution, others: Iterable[Execution]) -> list[Execution]:
    """List those of `others` that made the same mistake, and open a goal if there are any."""
    words = frozenset(terms.of_text(work.mistake))
    alike = [e for e in others if jaccard(words, set(terms.of_text(e.mistake))) >= _SAME_MISTAKE]
    if alike:
        reason = f"in “{alike[0].summary}”, and again in “{work.summary}”"
        writer.open_goal(mistake_goal(alike[0]), reason)
    return alike


def _recorded(evidence: Evidence) -> Iterator[Execution]:
    for event in evidence.events_of("execution"):
        texts: Json = {name: event.text(name) for name in _TEXTS}
        texts["category"] = texts["category"] or GENERAL
        untested = event.details.get("untested") is True
        yield Execution(**texts, untested=untested, id=event.subject, created=event.timestamp)


def recurring_mistakes(writer: Writer) -> list[Execution]:
    """List the mistakes that were made again, perhaps on another branch, and open their goals."""
    known = list(_recorded(writer.evidence))
    return [each for index, each in enumerate(known) if _look_back(writer, each, known[:index])]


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
    return {kind: mean(helped[kind], _SAMPLES) for kind in kinds}
