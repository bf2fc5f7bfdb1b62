"""List what needs attention on the page, each with the command or the two that settle it."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from reflectgit.base.json_text import Json
from reflectgit.base.layout import LESSONS, in_store
from reflectgit.learning import goals, patterns
from reflectgit.learning.curation import Proposal, propose
from reflectgit.learning.evidence import Evidence
from reflectgit.lesson.library import open_dispute, open_warnings
from reflectgit.reports.page_lessons import LessonDetails, without_empty
from reflectgit.safety.credentials import without_credentials
from reflectgit.store import config

_Kind = Literal[
    "draft", "warning", "disputed", "stale", "moved", "upkeep",
    "contradiction", "duplicate", "weakness", "goal", "overdue", "fault",
]  # fmt: skip
_Choice = tuple[str, str]  # a label and a command


class _Concern(NamedTuple):
    """Something about the lesson at the path `lesson`, or else about whatever `title` names."""

    kind: _Kind
    detail: str
    choices: tuple[_Choice, ...]
    lesson: str = ""
    title: str = ""
    other: str = ""  # the id of a second lesson


def attention_json(evidence: Evidence, lessons: Sequence[LessonDetails]) -> list[Json]:
    """List what needs attention. Each item names its lessons by their index in `lessons`."""
    active = (details for details in lessons if details.status == "active")
    concerns = [
        *(concern for details in active for concern in _of_lesson(details)),
        *_proposals(evidence),
        *_learning(evidence),
        *_faults(evidence),  # last, since reading the rest is what finds them
    ]
    by_path = {details.entry.path: index for index, details in enumerate(lessons)}
    by_id = {details.entry.key: index for index, details in enumerate(lessons)}

    def described(concern: _Concern) -> Json:
        return {
            "detail": without_credentials(concern.detail),
            "title": without_credentials(concern.title),
            "kind": concern.kind,
            "lesson": by_path.get(concern.lesson),
            "other": by_id.get(concern.other.lower()),
            "choices": [(label, without_credentials(run)) for label, run in concern.choices],
        }

    return [without_empty(described(concern)) for concern in concerns]


def _of_lesson(details: LessonDetails) -> Iterator[_Concern]:
    entry = details.entry
    keep = _choice("It holds", "confirm", entry.id)
    drop = _choice("It does not", "retire", entry.id)
    if entry.origin == "draft":  # whatever else is wrong with it, this is the decision to make
        approve = _choice("Keep it", "drafts", "approve", entry.id)
        reject = _choice("Drop it", "drafts", "reject", entry.id)
        yield _Concern("draft", "; ".join(entry.lesson.warnings), (approve, reject), entry.path)
        return
    if warnings := open_warnings(entry.lesson, details.feedback):
        accept = _choice("It is meant", "confirm", entry.id, "--accept-warnings")
        choices = accept, _choice("It is not", "retire", entry.id)
        yield _Concern("warning", "; ".join(warnings), choices, entry.path)
    if dispute := open_dispute(entry.lesson, details.feedback):
        yield _Concern("disputed", dispute.note, (keep, drop), entry.path)
    if stale := [at for at in details.anchors if at.stale]:
        detail = "; ".join(f"{at} {'is gone' if at.state == 'gone' else 'changed'}" for at in stale)
        if any(at.state == "gone" for at in stale):
            keep = _choice("It holds", "confirm", entry.id, "--drop-gone")
        yield _Concern("stale", detail, (keep, drop), entry.path)
    if moved := [at for at in details.anchors if at.state == "moved"]:
        detail = "; ".join(f"{at.anchor} is now {at}" for at in moved)
        yield _Concern("moved", detail, (_choice("", "check", "--fix"),), entry.path)


def _choice(label: str, *words: str) -> _Choice:
    """Write a command, quoted: an id can be any file's name, and this gets pasted into a shell."""
    return label, shlex.join(("git", "reflect", *words))


def _proposals(evidence: Evidence) -> Iterator[_Concern]:
    # What this user has recalled is private, and the page may be passed on.
    curation = propose(evidence, local=False)
    for proposal in (*curation.proposals, *curation.attention):
        if proposal.action == "prune":
            prune = _choice("", "curate", "apply", proposal.id)
            yield _Concern("upkeep", proposal.reason, (prune,), title=proposal.title)
        elif proposal.other:
            yield _of_pair(proposal)
        elif "superseded" in proposal.reasons:
            retire = _choice("", "retire", proposal.id, "-m", proposal.reason)
            yield _Concern("upkeep", proposal.reason, (retire,), proposal.paths[0])
        elif "gone" not in proposal.reasons:  # which is listed as stale
            keep = _choice("It holds", "confirm", proposal.id)
            retire = _choice("It does not", "retire", proposal.id)
            yield _Concern("upkeep", proposal.reason, (keep, retire), proposal.paths[0])


def _of_pair(proposal: Proposal) -> _Concern:
    first = _choice("Retire the first", "retire", proposal.id)
    second = _choice("Retire the second", "retire", proposal.other)
    choices: tuple[_Choice, ...] = (first, second)
    if proposal.action == "merge":
        choices = (_choice("", "curate", "apply", proposal.id),)
    kind: _Kind = "contradiction" if "contradiction" in proposal.reasons else "duplicate"
    return _Concern(kind, "", choices, proposal.paths[0], other=proposal.other)


def _learning(evidence: Evidence) -> Iterator[_Concern]:
    # A weakness is settled by a goal, and `goals open` opens those of the high ones.
    taken_up = {goal.category for goal in evidence.goals}
    for weakness in patterns.Patterns(evidence).weaknesses:
        if weakness.severity == "high" and weakness.category not in taken_up:
            title = f"{weakness.type.replace('-', ' ').capitalize()} in {weakness.category}"
            detail = "; ".join(weakness.signals.values())
            yield _Concern("weakness", detail, (_choice("", "goals", "open"),), title=title)
    for item in goals.goals_with_advice(evidence):
        if item.goal.status == "open":
            detail = f"stalled, and {item.because}" if item.suggestion else item.evidence
            complete = _choice("It is done", "goals", "complete", item.goal.id)
            skip = _choice("Give it up", "goals", "skip", item.goal.id)
            yield _Concern("goal", detail, (complete, skip), title=item.goal.title)
    for episode in reversed(evidence.predictions):
        if episode.overdue:
            claim = episode.prediction
            detail = f"stated at {claim.confidence:.0%}, due {claim.due}"
            held = _choice("It held", "resolve", claim.id, "--outcome", "confirmed")
            failed = _choice("It did not", "resolve", claim.id, "--outcome", "corrected")
            yield _Concern("overdue", detail, (held, failed), title=claim.claim)


def _faults(evidence: Evidence) -> Iterator[_Concern]:
    of_config = config.load(evidence.repo).problems
    for path, line, message, _ in (*of_config, *evidence.library.problems, *evidence.problems):
        if in_store(path):
            mend = ("Mend it", f"$(git var GIT_EDITOR) {shlex.quote(path)}")
            if path.startswith(f"{LESSONS}/") and path.endswith(".md"):
                mend = _choice("Mend it", "edit", path)
            delete = ("Delete the file", shlex.join(("rm", path)))
            yield _Concern("fault", message, (mend, delete), title=f"{path}:{line}")
