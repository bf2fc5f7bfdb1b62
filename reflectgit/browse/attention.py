"""What someone should look at, each with the command that deals with it."""

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reflectgit.base.layout import in_store
from reflectgit.browse.lesson_details import LessonDetails
from reflectgit.learning.curation import proposals
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.patterns import gather as patterns
from reflectgit.learning.patterns import goals
from reflectgit.store import config


class Concern(NamedTuple):
    """It is about the lesson at the path `lesson`, or else about whatever `title` names."""

    kind: str
    detail: str
    command: str
    lesson: str = ""
    title: str = ""
    other: str = ""  # the id of a second lesson


def concerns(ledger: Evidence, dossiers: Sequence[LessonDetails]) -> list[Concern]:
    active = (dossier for dossier in dossiers if dossier.status == "active")
    return [
        *(concern for dossier in active for concern in _of_lesson(dossier)),
        *_proposals(ledger),
        *_learning(ledger),
        *_faults(ledger),  # last, since reading the rest is what finds them
    ]


def _command(*words: str) -> str:
    """Quoted, since an id can be any file's name, and this is there to be pasted into a shell."""
    return shlex.join(("git", "reflect", *words))


def _of_lesson(dossier: LessonDetails) -> Iterator[Concern]:
    entry = dossier.entry
    if entry.origin == "draft":
        yield Concern("draft", "", _command("drafts", "approve", entry.id), entry.path)
    if warnings := entry.lesson.warnings:
        yield Concern("warning", "; ".join(warnings), _command("edit", entry.id), entry.path)
    if dossier.feedback and (last := dossier.feedback[-1]).kind == "dispute":
        yield Concern("disputed", last.note, _command("edit", entry.id), entry.path)
    if stale := [found for found in dossier.anchors if found.stale]:
        said = "; ".join(
            f"{found} {'is gone' if found.state == 'gone' else 'changed'}" for found in stale
        )
        verb = "edit" if any(found.state == "gone" for found in stale) else "confirm"
        yield Concern("stale", said, _command(verb, entry.id), entry.path)
    if moved := [found for found in dossier.anchors if found.state == "moved"]:
        said = "; ".join(f"{found.anchor} is now {found}" for found in moved)
        yield Concern("moved", said, _command("check", "--fix"), entry.path)


def _proposals(ledger: Evidence) -> Iterator[Concern]:
    # What this user has recalled is private, and the page may be passed on.
    found = proposals.propose(ledger, local=False)
    for proposal in (*found.proposals, *found.attention):
        protected = "protected" in proposal.reasons
        command = _command(*(["show"] if protected else ["curate", "apply"]), proposal.id)
        if proposal.action == "prune":
            yield Concern("upkeep", proposal.reason, command, title=proposal.title)
        elif proposal.other:
            kind = "contradiction" if "contradiction" in proposal.reasons else "duplicate"
            yield Concern(kind, "", command, proposal.paths[0], other=proposal.other)
        elif not protected:  # all else that a protected one can have is a stale anchor
            yield Concern("upkeep", proposal.reason, command, proposal.paths[0])


def _learning(ledger: Evidence) -> Iterator[Concern]:
    for weakness in patterns.gather(ledger).weaknesses:
        title = f"{weakness.type.replace('-', ' ').capitalize()} in {weakness.category}"
        said = "; ".join(weakness.signals.values())
        yield Concern("weakness", said, _command("patterns"), title=title)
    for each in goals.goals_with_advice(ledger):
        if each.suggestion:
            command = _command("goals", each.suggestion, each.goal.id)
            yield Concern("goal", f"stalled, and {each.because}", command, title=each.goal.title)
        elif each.goal.status == "open":
            yield Concern("goal", each.evidence, _command("goals"), title=each.goal.title)
    for episode in reversed(ledger.predictions):
        if episode.overdue:
            claim = episode.hypothesis
            said = f"stated at {claim.confidence:.0%}, due {claim.due}"
            command = _command("resolve", claim.id, "--outcome", "OUTCOME")
            yield Concern("overdue", said, command, title=claim.claim)


def _faults(ledger: Evidence) -> Iterator[Concern]:
    found = (*config.load(ledger.repo).problems, *ledger.library.problems, *ledger.problems)
    for path, line, message, _ in found:
        if in_store(path):
            yield Concern("fault", message, _command("check"), title=f"{path}:{line}")
