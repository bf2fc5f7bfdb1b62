"""List what needs attention on the page, each with the command or the two that settle it."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from reflectgit.authoring import drafts
from reflectgit.base import dates
from reflectgit.base.errors import Problem
from reflectgit.base.json_text import Json
from reflectgit.base.layout import CONFIG, MARKDOWN
from reflectgit.learning import goals, patterns
from reflectgit.learning.curation import propose
from reflectgit.learning.evidence import Evidence
from reflectgit.lesson.catalog import LINK_FAULT
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library, open_dispute, open_warnings
from reflectgit.reports.check import broken_links, check
from reflectgit.reports.page_lessons import LessonDetails, without_empty
from reflectgit.safety.credentials import without_credentials

_Kind = Literal[
    "draft", "warning", "disputed", "stale", "moved", "upkeep",
    "contradiction", "duplicate", "weakness", "goal", "overdue", "fault",
]  # fmt: skip
_Choice = tuple[str, str]  # a label and a command

_STALE = {"changed": "changed", "gone": "is gone", "unmatched": "matches no file"}
_RENEWED_DAYS = 90


class _Concern(NamedTuple):
    """Something about the lesson at the path `lesson`, or else about whatever `title` names."""

    kind: _Kind
    detail: str
    choices: Sequence[_Choice]
    lesson: str = ""
    title: str = ""
    other: str = ""  # the path of a second lesson


def attention_json(evidence: Evidence, lessons: Sequence[LessonDetails]) -> list[Json]:
    """List what needs attention. Each item names its lessons by their index in `lessons`."""
    library, by_path = evidence.library, {details.entry.path: details for details in lessons}
    faults = check(library, warnings=False)
    active = (details for details in lessons if details.status == "active")
    concerns = [
        *(each for details in active for each in _of_lesson(library, details, bool(faults))),
        *_proposals(evidence, by_path),
        *_learning(evidence),
        *(_of_faults(evidence, list(of), by_path) for _, of in groupby(faults, lambda f: f.path)),
    ]
    places = {path: index for index, path in enumerate(by_path)}

    def described(concern: _Concern) -> Json:
        return {
            "detail": without_credentials(concern.detail),
            "title": without_credentials(concern.title),
            "kind": concern.kind,
            "lesson": places.get(concern.lesson),
            "other": places.get(concern.other),
            "choices": [(label, without_credentials(run)) for label, run in concern.choices],
        }

    return [without_empty(described(concern)) for concern in concerns]


def _choice(label: str, *words: str) -> _Choice:
    """Write a command, quoted: an id can be any file's name, and this gets pasted into a shell."""
    return label, shlex.join(("git", "reflect", *words))


def _name(library: Library, entry: Entry) -> str:
    """Name a lesson by its id, unless a command would take that for something else."""
    is_odd = entry.key in library.twins or entry.id.startswith("-") or entry.id.endswith(MARKDOWN)
    return entry.path if is_odd and entry.is_shared else entry.id


def _confirm(library: Library, details: LessonDetails, label: str, *flags: str) -> _Choice:
    if any(guard.waiting for guard in details.guards):
        label += ", and may require its command"
    return _choice(label, "confirm", _name(library, details.entry), *flags)


def _retire(library: Library, details: LessonDetails, label: str, *flags: str) -> _Choice:
    if details.guards and details.status == "active":
        label += ", and its rules end"
    return _choice(label, "retire", _name(library, details.entry), *flags)


def _of_lesson(library: Library, details: LessonDetails, has_faults: bool) -> Iterator[_Concern]:
    entry = details.entry
    if entry.origin == "draft":  # whatever else is wrong with it, this is the decision to make
        approve = _choice("Keep it", "drafts", "approve", entry.id)
        reject = _choice("Drop it", "drafts", "reject", entry.id)
        detail = "\n".join((*entry.lesson.warnings, *drafts.rule_changes(library, entry)))
        yield _Concern("draft", detail, (approve, reject), entry.path)
        return
    keep, drop = _confirm(library, details, "It holds"), _retire(library, details, "It does not")
    if warnings := open_warnings(entry.lesson, details.feedback):
        accept = _confirm(library, details, "It is meant", "--accept-warnings")
        choices = accept, _retire(library, details, "It is not")
        yield _Concern("warning", "; ".join(warnings), choices, entry.path)
    if dispute := open_dispute(entry.lesson, details.feedback):
        yield _Concern("disputed", dispute.note, (keep, drop), entry.path)
    places = (*details.anchors, *details.passages)
    if moved := [at for at in places if at.state == "moved"]:
        detail = "; ".join(f"{at.anchor} is now {at}" for at in moved)
        fix = keep if has_faults else _choice("", "check", "--fix")  # which any fault fails
        yield _Concern("moved", detail, (fix,), entry.path)
    kept = {anchor for event in details.feedback for anchor in event.texts("kept")}
    places = tuple(at for at in places if at.state != "gone" or str(at.anchor) not in kept)
    if stale := [at for at in places if at.stale]:
        detail = "; ".join(f"{at} {_STALE[at.label]}" for at in stale)
        if any(at.state == "gone" for at in stale):
            keep = _confirm(library, details, "It holds", "--drop-gone")
        yield _Concern("stale", detail, (keep, drop), entry.path)


def _proposals(evidence: Evidence, by_path: Mapping[str, LessonDetails]) -> Iterator[_Concern]:
    # What this user has recalled is private, and the page may be passed on.
    library, curation = evidence.library, propose(evidence, local=False)
    for proposal in (*curation.proposals, *curation.attention):
        reasons, path, other = proposal.reasons, proposal.paths[0], proposal.other_path
        if proposal.action == "prune":
            prune = _choice("", "curate", "apply", proposal.id)
            yield _Concern("upkeep", proposal.reason, (prune,), title=proposal.title)
            continue
        details = by_path[path]
        name, retire = _name(library, details.entry), _retire(library, details, "It does not")
        if "contradiction" in reasons:
            first = _retire(library, details, "The first is wrong")
            second = _retire(library, by_path[other], "The second is wrong")
            yield _Concern("contradiction", "", (first, second), path, other=other)
        elif other:
            merge = _choice("Merge them", "curate", "apply", name)
            yield _Concern("duplicate", "", (merge,), path, other=other)
        elif "superseded" in reasons:
            retire = _retire(library, details, "", "-m", proposal.reason)
            yield _Concern("upkeep", proposal.reason, (retire,), path)
        elif "lapsed" in reasons:
            day = dates.day(evidence.now + _RENEWED_DAYS * dates.DAY)
            renew = _choice("It holds again", "edit", name, "--expires", day)
            yield _Concern(
                "upkeep", proposal.reason, (_choice("It is over", "retire", name), renew), path
            )
        elif "gone" not in reasons:  # which is listed as stale
            keep = _confirm(library, details, "It holds")
            yield _Concern("upkeep", proposal.reason, (keep, retire), path)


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


def _of_faults(
    evidence: Evidence, faults: Sequence[Problem], by_path: Mapping[str, LessonDetails]
) -> _Concern:
    """Make one item of a file's faults. It is not offered for deletion if more would go with it."""
    library, path = evidence.library, faults[0].path
    entry, details = library.by_path.get(path), by_path.get(path)
    choices = [("Mend it", f"$(git var GIT_EDITOR) {shlex.quote(path)}")]
    if faults[0].message == LINK_FAULT:
        choices = []
    elif entry:
        flags = [f"--unlink={link}" for link, _ in broken_links(library, entry)]
        target, twins = path, library.twins.get(entry.key, [])
        if len(twins) == 2 and len(faults) == 1:  # the first keeps its feedback and its links
            target = max(twins, key=lambda twin: (evidence.added(twin.path), len(twin.path))).path
        flags += ["--new-id"] if twins else []
        choices = [_choice("Mend it", "edit", path)]
        if len(flags) == len(faults):
            label = "Give the copy its own id" if twins else "Remove the link"
            choices.insert(0, _choice(label, "edit", target, *flags))
    if not choices or not (details or path == CONFIG):
        choices.append(("Delete the file", shlex.join(("rm", path))))
    detail = "\n".join(f"Line {fault.line}: {fault.message}" for fault in faults)
    return _Concern("fault", detail, choices, path, path)
