"""List what needs attention on the page, each with the command or the two that settle it."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Literal, NamedTuple

from reflectgit.authoring import edit
from reflectgit.base import Json, Problem, dates
from reflectgit.base.layout import CONFIG, MARKDOWN
from reflectgit.learning import goals, patterns
from reflectgit.learning.curation import propose
from reflectgit.learning.evidence import Evidence
from reflectgit.lesson.catalog import LINK_FAULT
from reflectgit.lesson.library import Library, open_dispute, open_warnings
from reflectgit.reports.check import CIRCLE, broken_links, check
from reflectgit.reports.page_lessons import LessonDetails, without_empty
from reflectgit.safety.credentials import scrubbed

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


def attention_json(evidence: Evidence, lessons: Sequence[LessonDetails]) -> Iterator[Json]:
    """Yield what needs attention. Each item names its lessons by their index in `lessons`."""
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
    for concern in concerns:
        indexes = {"lesson": places.get(concern.lesson), "other": places.get(concern.other)}
        yield without_empty(scrubbed(concern._asdict()) | indexes)


def _choice(label: str, *words: str) -> _Choice:
    """Write a command, quoted: an id can be any file's name, and this gets pasted into a shell."""
    return label, shlex.join(("git", "reflect", *words))


def _settle(library: Library, details: LessonDetails, label: str, *words: str) -> _Choice:
    """Write a command about a lesson, and add to its label what it does to the rules."""
    entry, (command, *flags) = details.entry, words
    if command == "confirm" and any(guard.waiting for guard in details.guards):
        label += ", and may require its command"
    if command == "retire" and details.guards and details.status == "active":
        label += ", and its rules end"
    # A command would take such an id for something else.
    is_odd = entry.key in library.twins or entry.id.startswith("-") or entry.id.endswith(MARKDOWN)
    name = entry.path if is_odd and entry.is_shared else entry.id
    return _choice(label, *command.split(), name, *flags)


def _of_lesson(library: Library, details: LessonDetails, has_faults: bool) -> Iterator[_Concern]:
    entry, settle = details.entry, partial(_settle, library, details)
    if entry.origin == "draft":  # whatever else is wrong with it, this is the decision to make
        detail = "\n".join((*entry.lesson.warnings, *edit.rule_changes(library, entry.lesson)))
        choices = settle("Keep it", "drafts approve"), settle("Drop it", "drafts reject")
        yield _Concern("draft", detail, choices, entry.path)
        return
    keep, drop = settle("It holds", "confirm"), settle("It does not", "retire")
    if warnings := open_warnings(entry.lesson, details.feedback):
        accept = settle("It is meant", "confirm", "--accept-warnings")
        choices = accept, settle("It is not", "retire")
        yield _Concern("warning", "; ".join(warnings), choices, entry.path)
    if dispute := open_dispute(entry.lesson, details.feedback):
        yield _Concern("disputed", dispute.note, (keep, drop), entry.path)
    places = (*details.anchors, *details.passages)
    if moved := [at for at in places if at.state == "moved"]:
        detail = "; ".join(f"{at.anchor} is now {at}" for at in moved)
        fix = keep if has_faults else _choice("", "check", "--fix")  # which any fault fails
        yield _Concern("moved", detail, (fix,), entry.path)
    kept = {anchor for event in details.feedback for anchor in event.texts("kept")}
    if stale := [a for a in places if a.stale and (a.state != "gone" or str(a.anchor) not in kept)]:
        detail = "; ".join(f"{at} {_STALE[at.label]}" for at in stale)
        if any(at.state == "gone" for at in stale):
            keep = settle("It holds", "confirm", "--drop-gone")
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
        settle = partial(_settle, library, by_path[path])
        if "contradiction" in reasons:
            first = settle("The first is wrong", "retire")
            second = _settle(library, by_path[other], "The second is wrong", "retire")
            yield _Concern("contradiction", "", (first, second), path, other=other)
        elif other:
            merge = settle("Merge them", "curate apply")
            yield _Concern("duplicate", "", (merge,), path, other=other)
        elif "superseded" in reasons:
            retire = settle("", "retire", "-m", proposal.reason)
            yield _Concern("upkeep", proposal.reason, (retire,), path)
        elif "lapsed" in reasons:
            day = dates.day(evidence.now + _RENEWED_DAYS * dates.DAY)
            choices = [settle("It is over", "retire")]
            if not by_path[path].entry.problems:  # for which `edit` would refuse
                choices.append(settle("It holds again", "edit", "--expires", day))
            yield _Concern("upkeep", proposal.reason, choices, path)
        elif "gone" not in reasons:  # which is listed as stale
            choices = [settle("It holds", "confirm"), settle("It does not", "retire")]
            yield _Concern("upkeep", proposal.reason, choices, path)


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
        links = dict(broken_links(library, entry))
        flags = [f"--unlink={link}" for link in links]
        target, twins = path, library.twins.get(entry.key, [])
        if len(twins) == 2 and len(faults) == 1:  # the first keeps its feedback and its links
            target = max(twins, key=lambda twin: (evidence.added(twin.path), len(twin.path))).path
        flags += ["--new-id"] if twins else []
        choices = [_choice("Mend it", "edit", path)]
        if len(flags) == len(faults):
            label = "Give the copy its own id" if twins else "Remove the link"
            label += ", so that the other lesson holds again" * (CIRCLE in links.values())
            choices.insert(0, _choice(label, "edit", target, *flags))
    if not choices or not (details or path == CONFIG):
        choices.append(("Delete the file", shlex.join(("rm", path))))
    detail = "\n".join(f"Line {fault.line}: {fault.message}" for fault in faults)
    return _Concern("fault", detail, choices, path, path)
