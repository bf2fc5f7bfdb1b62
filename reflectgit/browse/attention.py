"""What someone should look at, each with the command that deals with it."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from reflectgit.base.layout import in_store
from reflectgit.browse.lesson_details import LessonDetails
from reflectgit.learning.curation import proposals
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.patterns import gather, goals
from reflectgit.store import config

Kind = Literal[
    "draft", "warning", "disputed", "stale", "moved", "upkeep",
    "contradiction", "duplicate", "weakness", "goal", "overdue", "fault",
]  # fmt: skip


class Concern(NamedTuple):
    """Something about the lesson at the path `lesson`, or else about whatever `title` names."""

    kind: Kind
    detail: str
    command: str
    lesson: str = ""
    title: str = ""
    other: str = ""  # the id of a second lesson


def concerns(evidence: Evidence, lessons: Sequence[LessonDetails]) -> list[Concern]:
    active = (details for details in lessons if details.status == "active")
    return [
        *(concern for details in active for concern in _of_lesson(details)),
        *_proposals(evidence),
        *_learning(evidence),
        *_faults(evidence),  # last, since reading the rest is what finds them
    ]


def _command(*words: str) -> str:
    """Write a command, quoted: an id can be any file's name, and this gets pasted into a shell."""
    return shlex.join(("git", "reflect", *words))


def _of_lesson(details: LessonDetails) -> Iterator[Concern]:
    entry = details.entry
    if entry.origin == "draft":
        yield Concern("draft", "", _command("drafts", "approve", entry.id), entry.path)
    if warnings := entry.lesson.warnings:
        yield Concern("warning", "; ".join(warnings), _command("edit", entry.id), entry.path)
    if details.feedback and (last := details.feedback[-1]).kind == "dispute":
        yield Concern("disputed", last.note, _command("edit", entry.id), entry.path)
    if stale := [at for at in details.anchors if at.stale]:
        detail = "; ".join(f"{at} {'is gone' if at.state == 'gone' else 'changed'}" for at in stale)
        verb = "edit" if any(at.state == "gone" for at in stale) else "confirm"
        yield Concern("stale", detail, _command(verb, entry.id), entry.path)
    if moved := [at for at in details.anchors if at.state == "moved"]:
        detail = "; ".join(f"{at.anchor} is now {at}" for at in moved)
        yield Concern("moved", detail, _command("check", "--fix"), entry.path)


def _proposals(evidence: Evidence) -> Iterator[Concern]:
    # What this user has recalled is private, and the page may be passed on.
    curation = proposals.propose(evidence, local=False)
    for proposal in (*curation.proposals, *curation.attention):
        protected = "protected" in proposal.reasons
        command = _command(*(["show"] if protected else ["curate", "apply"]), proposal.id)
        if proposal.action == "prune":
            yield Concern("upkeep", proposal.reason, command, title=proposal.title)
        elif proposal.other:
            kind: Kind = "contradiction" if "contradiction" in proposal.reasons else "duplicate"
            yield Concern(kind, "", command, proposal.paths[0], other=proposal.other)
        elif not protected:  # all else that a protected one can have is a stale anchor
            yield Concern("upkeep", proposal.reason, command, proposal.paths[0])


def _learning(evidence: Evidence) -> Iterator[Concern]:
    for weakness in gather.gather(evidence).weaknesses:
        title = f"{weakness.type.replace('-', ' ').capitalize()} in {weakness.category}"
        detail = "; ".join(weakness.signals.values())
        yield Concern("weakness", detail, _command("patterns"), title=title)
    for item in goals.goals_with_advice(evidence):
        if item.suggestion:
            command = _command("goals", item.suggestion, item.goal.id)
            yield Concern("goal", f"stalled, and {item.because}", command, title=item.goal.title)
        elif item.goal.status == "open":
            yield Concern("goal", item.evidence, _command("goals"), title=item.goal.title)
    for episode in reversed(evidence.predictions):
        if episode.overdue:
            claim = episode.hypothesis
            detail = f"stated at {claim.confidence:.0%}, due {claim.due}"
            command = _command("resolve", claim.id, "--outcome", "OUTCOME")
            yield Concern("overdue", detail, command, title=claim.claim)


def _faults(evidence: Evidence) -> Iterator[Concern]:
    of_config = config.load(evidence.repo).problems
    for path, line, message, _ in (*of_config, *evidence.library.problems, *evidence.problems):
        if in_store(path):
            yield Concern("fault", message, _command("check"), title=f"{path}:{line}")
