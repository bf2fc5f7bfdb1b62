"""Build the page of `browse`, with what needs attention. Its markup is in templates/browse."""

import base64
import hashlib
import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from string import Template
from typing import Literal, NamedTuple

from reflectgit.authoring import edit
from reflectgit.base import Json, Problem, dates, programs
from reflectgit.base.json_text import escaped_json
from reflectgit.base.layout import CONFIG, MARKDOWN
from reflectgit.git import revisions
from reflectgit.learning import goals, outcomes, patterns
from reflectgit.learning.calibration import SETTLED_RESULTS, calibration_json
from reflectgit.learning.curation import propose
from reflectgit.learning.evidence import Evidence
from reflectgit.lesson.catalog import LINK_FAULT
from reflectgit.lesson.library import Library, open_dispute, open_warnings
from reflectgit.lesson.model import CONFIDENCES, TYPES
from reflectgit.records.model import UNKNOWN
from reflectgit.reports import page_lessons
from reflectgit.reports.check import CIRCLE, broken_links, check
from reflectgit.reports.page_lessons import LessonDetails, without_empty
from reflectgit.risks import gate
from reflectgit.risks.floor import floor
from reflectgit.risks.model import Risk
from reflectgit.safety.credentials import scrubbed, without_credentials
from reflectgit.store import config, places

_Kind = Literal[
    "draft", "warning", "disputed", "stale", "moved", "upkeep",
    "contradiction", "duplicate", "weakness", "goal", "overdue", "fault",
]  # fmt: skip
_Choice = tuple[str, str]  # a label and a command

_STALE = {"changed": "changed", "gone": "is gone", "unmatched": "matches no file"}
_RENEWED_DAYS = 90

_STYLES = ("base", "lessons", "reports")
# In the order in which they run.
_SCRIPTS = (
    *("dom", "data", "route", "widgets", "search", "prose", "facets", "list", "lesson", "lessons"),
    *("layout", "graph", "risk", "calibration", "attention", "main"),
)
_POLICY = (
    "default-src 'none'; style-src {styles}; script-src {scripts}; img-src data:; base-uri 'none'; "
    "form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)

UNREAD = "its lines were not read"
_SHOWN_SIGNALS = 5
_READING_SECONDS = 5.0

_OPEN = "import sys, webbrowser; sys.exit(not webbrowser.open(sys.argv[1]))"
_DESKTOP_VARIABLES = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
_WAIT_SECONDS = 1.0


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


def judge_commits(evidence: Evidence) -> dict[str, Risk]:
    """Judge each commit as `risk --each` does, newest first, reading lines while there is time.

    A record's own verdict may be from other settings, or from before an amend or a squash.
    What was read is cached, so the next run gets further.
    """
    repo = evidence.repo
    settings = config.risk_settings(repo, config.load(repo).settings)  # its faults are listed
    diffs = {commit.id: changes for commit, changes in evidence.commits}
    ids, risks, seconds = dict.fromkeys(change.commit.id for change in evidence.results), {}, 0.0
    with gate.commit_judge(repo, settings) as judging:
        for id_ in evidence.progress("Judging commits", list(ids)):
            if seconds < _READING_SECONDS:
                start = time.process_time()
                risks[id_] = judging(diffs[id_])
                seconds += time.process_time() - start
            else:
                risk = floor(diffs[id_], settings)
                risks[id_] = risk._replace(reason=f"{risk.reason}; {UNREAD}")
    return risks


def render(evidence: Evidence, lessons: page_lessons.Lessons, risks: dict[str, Risk]) -> str:
    """Put the data, styles and scripts into one file that can load and run nothing else."""
    repo = evidence.repo
    calibration = {**calibration_json(evidence.episodes), "settles_at": SETTLED_RESULTS}
    changes = [_change_json(c, risks[c.commit.id], evidence.now) for c in evidence.results]
    data = {
        "repo": without_credentials(repo.project),
        "branch": without_credentials(repo.branch),
        "head": repo.head[:10],
        "shallow": revisions.is_shallow(repo),
        "now": int(evidence.now),
        "types": TYPES,
        "confidences": CONFIDENCES,
        **lessons.to_json(),
        "attention": list(attention_json(evidence, lessons.details)),
        "changes": scrubbed(changes),
        "calibration": scrubbed(calibration),
    }
    styles = [_asset(f"{name}.css") for name in _STYLES]
    scripts = [f'"use strict";\n{_asset(f"{name}.js")}' for name in _SCRIPTS]
    text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return Template(_asset("page.html")).substitute(
        policy=_POLICY.format(styles=_hashes(styles), scripts=_hashes(scripts)),
        styles="\n".join(f"<style>{style}</style>" for style in styles),
        scripts="\n".join(f"<script>{script}</script>" for script in scripts),
        data=escaped_json(text).replace("<", "\\u003c"),
    )


def _change_json(change: outcomes.JudgedChange, risk: Risk, now: float) -> Json:
    """Describe a change. Anyone may have set its time, so that is brought into range."""
    report = change.report
    undone = change.outcomes if change.resolution.outcome == "corrected" else ()
    first = min(undone, key=lambda outcome: outcome.by.time, default=None)
    return {
        **page_lessons.commit_json(change.commit),
        "time": max(0, min(change.commit.landed, int(now))),
        "score": risk.score,
        "surface": risk.surface,
        "review": risk.needs_review,
        "reason": risk.reason,
        "signals": list(map(str, risk.signals[:_SHOWN_SIGNALS])),
        "agent": "" if change.agent == UNKNOWN else change.agent,
        "confidence": report.confidence if report else None,
        "doubt": report.most_likely_wrong if report else None,
        "outcome": first and {"kind": first.kind, **page_lessons.commit_json(first.by)},
    }


def _asset(name: str) -> str:
    return places.shipped_text("templates", "browse", name)


def _hashes(texts: Iterable[str]) -> str:
    digests = (hashlib.sha256(text.encode()).digest() for text in texts)
    return " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)


def open_page(file: str) -> bool:
    """Open a file, and tell whether a browser seems to have taken it."""
    if sys.platform not in ("darwin", "win32") and not any(map(os.environ.get, _DESKTOP_VARIABLES)):
        return False
    # `webbrowser` waits for some browsers to quit, so it gets a process of its own. Without TERM it
    # leaves text browsers alone, and with -I and another folder it runs nothing from the clone.
    try:
        opener = programs.start_detached(
            (sys.executable, "-I", "-S", "-c", _OPEN, Path(file).as_uri()),
            cwd=os.path.dirname(sys.executable),
            env={name: value for name, value in os.environ.items() if name != "TERM"},
        )
        return opener.wait(_WAIT_SECONDS) == 0
    except subprocess.TimeoutExpired:
        return True
    except OSError:
        return False
