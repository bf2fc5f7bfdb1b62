"""The self-review rubric: which dimensions a change owes, and how its rounds go."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from reflectgit.anchors.locator import Locator, anchored_to
from reflectgit.anchors.trees import Tree
from reflectgit.base import values
from reflectgit.base.console import BOLD, Line, Styled
from reflectgit.base.errors import MalformedError
from reflectgit.base.json_text import Json
from reflectgit.base.limits import REPORT_FIELD_CHARS
from reflectgit.base.text import clip, one_line, plural, words
from reflectgit.git import diff, revisions
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.records import capture
from reflectgit.records.model import Answer, Mark, Record, Rubric, ScaleName, SelfReport
from reflectgit.records.self_report import read_report
from reflectgit.safety.policy import redact

DIMENSIONS = {
    "correctness": "Does it do what was asked, and what shows that?",
    "consistency": "Does it agree with DECISIONS.md and the decision lessons?",
    "adherence": "Does it keep to the operating rules and to the task's scope?",
    "completeness": "Is every part there: callers, tests, docs, migrations?",
    "isolation": "Did each role keep to its own context, with a hand-off between roles?",
}
QUESTIONS = (
    "What input, order of events or timing would break this?",
    "What happens if it fails half-way, or runs twice?",
    "How could someone get around the check that it adds or relies on?",
    "Which assumption about the other files did you not verify?",
)


class Scale(NamedTuple):
    dimensions: tuple[str, ...]
    revisions: int


SCALES: dict[ScaleName, Scale] = {
    "small": Scale(("correctness", "adherence"), 1),
    "medium": Scale(tuple(DIMENSIONS), 1),
    "large": Scale(tuple(DIMENSIONS), 2),
}
_SMALL_FILES, _SMALL_LINES = 2, 50
_LARGE_FILES, _LARGE_LINES = 10, 400

_TRIGGER = re.compile(
    r"(?:un|dead)?lock(?:s|ed|ing)?|gate[sd]?|o?auth(?:[nz]|enticat\w+|ori[sz]\w+)?"
    r"|migrat(?:e|ions?)|concurren(?:t|cy|tly)"
)
_GENERIC_WORDS = words("""
    a all and applicable are as been check checked checks correct complete consistent dimensions
    done everything expected fail failed fails fine found good great has here i is issue issues it
    lgtm look looks me n na no none not ok okay pass passed passes passing problem problems reviewed
    seems test tests the this to verified was well works yes
""")
_LEAST_WORDS = 2


class Submission(NamedTuple):
    marks: dict[str, Mark]
    revisions: Sequence[str] = ()
    answers: Sequence[str] = ()
    caught: Sequence[int] = ()  # the numbers of the questions that found something


def scale_of(changes: Sequence[FileChange]) -> ScaleName:
    lines = sum(change.added + change.deleted for change in changes)
    if len(changes) >= _LARGE_FILES or lines >= _LARGE_LINES:
        return "large"
    return "small" if len(changes) <= _SMALL_FILES and lines <= _SMALL_LINES else "medium"


def triggers(files: int, texts: Iterable[str]) -> list[str]:
    """List the words that call for the adversarial questions."""
    terms = {word.lower() for text in texts for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", text)}
    return sorted(filter(_TRIGGER.fullmatch, terms)) if files >= 2 else []


def owed(scale: ScaleName, earlier: Rubric | None) -> tuple[str, ...]:
    """List the dimensions to ask about. After a first pass, those are the ones that failed."""
    return earlier.failed if earlier and not earlier.complete else SCALES[scale].dimensions


def advance(earlier: Rubric | None, scale: ScaleName, triggered: bool, given: Submission) -> Rubric:
    """Return the rubric after one more pass."""
    revising = earlier if earlier and not earlier.complete else None
    scale = revising.scale if revising else scale
    _require_dimensions(given.marks, owed(scale, revising), revising is not None)
    marks = {name: Mark(m.passed, _specific(name, m.note)) for name, m in given.marks.items()}
    revisions = tuple(_specific("a revision", text) for text in given.revisions)
    if revising:
        mended = tuple(f"{name}: {mark.note}" for name, mark in marks.items() if mark.passed)
        rubric = revising._replace(
            round=revising.round + 1,
            marks=revising.marks | marks,
            revisions=revising.revisions + (revisions or mended),
        )
    else:
        rubric = Rubric(scale, 0, marks, revisions, _answers(given) if triggered else ())
    return rubric._replace(complete=not rubric.failed or rubric.round >= SCALES[scale].revisions)


def read_submission(data: Mapping[str, object]) -> Submission:
    """Read `{"dimensions": {NAME: {"verdict", "note"}}, "revisions": [], "answers": []}`."""
    dimensions = data.get("dimensions")
    if not isinstance(dimensions, Mapping) or not all(
        isinstance(v, Mapping) for v in dimensions.values()
    ):
        raise MalformedError("`dimensions` must give each dimension a verdict and a note")
    marks = {}
    for name, mark in dimensions.items():
        verdict = values.choice(f"the verdict on {name}", mark.get("verdict"), ("pass", "fail"))
        marks[values.key_name(name)] = Mark(verdict == "pass", str(mark.get("note") or ""))
    revisions, answers, caught = (_listed(data, key) for key in ("revisions", "answers", "caught"))
    return Submission(marks, revisions, answers, [values.count("caught", n) for n in caught])


def _listed(data: Mapping[str, object], key: str) -> list[str]:
    value = data.get(key) or []
    return [str(item) for item in (value if isinstance(value, list) else [value])]


def _require_dimensions(marks: Mapping[str, Mark], due: Sequence[str], revising: bool) -> None:
    for name in marks:
        values.choice("a dimension", name, tuple(DIMENSIONS))
    if missing := [name for name in due if name not in marks]:
        raise MalformedError(
            f"the self-review leaves out {', '.join(missing)}", "Pass or fail each, with a note"
        )
    if revising and (extra := [name for name in marks if name not in due and marks[name].passed]):
        raise MalformedError(
            f"{', '.join(extra)} passed already", f"A revision answers only: {', '.join(due)}"
        )
    if len({one_line(mark.note).lower() for mark in marks.values()}) < len(marks):
        raise MalformedError("two dimensions have the same note", "Say what you checked for each")


def _specific(about: str, note: str) -> str:
    specific = set(re.findall(r"\w+", note.lower())) - _GENERIC_WORDS - set(DIMENSIONS)
    if len(specific) < _LEAST_WORDS and (note.isascii() or len(note) < 8):
        raise MalformedError(
            f"the note on {about} is too generic: {values.shown(note)}",
            "Name what you checked or found: a file, a test, a case",
        )
    return clip(redact(one_line(note)), REPORT_FIELD_CHARS)


def _answers(given: Submission) -> tuple[Answer, ...]:
    if len(given.answers) != len(QUESTIONS) or not set(given.caught) <= {1, 2, 3, 4}:
        raise MalformedError(
            f"this change calls for answers to the {len(QUESTIONS)} adversarial questions",
            "See them with `git reflect assess --rubric`, and give one --answer for each, in order",
        )
    return tuple(
        Answer(question, _specific(f"question {number}", answer), number in given.caught)
        for number, (question, answer) in enumerate(zip(QUESTIONS, given.answers, strict=True), 1)
    )


_NAMED_PATH = re.compile(
    r"(?<![\w/.:@$}>~*-])(?:\.{1,2}/)*(?:[\w.-]+/)+[\w-]+\.[a-z]{1,5}(?![\w/(])"
)
_MOST_LISTED = 20


class Form(NamedTuple):
    scale: ScaleName
    earlier: Rubric | None
    triggers: list[str]
    decisions: list[Entry]
    guardrails: list[Entry]
    decision_files: list[str]
    missing_paths: list[str]


def form_for(repo: Repo, current: capture.CurrentChange, scale: ScaleName | None) -> Form:
    library = Library.of_work_tree(repo, private=False)
    paths = [path for change in current.changes for path in change.paths]
    added = _added_lines(repo, current)
    with Locator(library) as locator:
        relevant = [match.entry for match in anchored_to(library.served, paths, locator)]
        missing = _missing_paths(added, locator.tree)
    relevant += [entry for entry in library.served if not entry.is_anchored]
    filed = capture.filed_report(repo, current)
    earlier = filed.rubric if filed else None
    revising = earlier.scale if earlier and not earlier.complete else None
    texts = [*paths, *(text for lines in added.values() for _, text in lines)]
    guardrails = [e for e in relevant if e.has_rules or e.lesson.type == "guardrail"]
    return Form(
        scale=revising or scale or scale_of(current.changes),
        earlier=earlier,
        triggers=triggers(len(current.changes), texts),
        decisions=[e for e in relevant if e.lesson.type == "decision"][:_MOST_LISTED],
        guardrails=guardrails[:_MOST_LISTED],
        decision_files=[p for p in ("DECISIONS.md", "docs/adr") if os.path.exists(repo.path(p))],
        missing_paths=missing[:_MOST_LISTED],
    )


def adversarial_counts(records: Iterable[Record]) -> tuple[int, int]:
    """Count how often the questions were put, and how often they caught something."""
    reports = (record.report for record in records if record.report)
    asked = {r.rubric.adversarial for r in reports if r.rubric and r.rubric.adversarial}
    return len(asked), sum(any(answer.caught for answer in answers) for answers in asked)


def _added_lines(repo: Repo, current: capture.CurrentChange) -> diff.AddedLines:
    if not (current.commit or current.staged):
        return diff.added_lines(repo, current.changes, on_disk=True)
    commits = revisions.range_of(repo, current.commit.id) if current.commit else None
    return diff.added_lines(repo, current.changes, commits)


def _missing_paths(added: diff.AddedLines, tree: Tree) -> list[str]:
    """List the paths that new lines name and that exist neither from the root nor beside their file."""
    missing = set()
    for path, lines in added.items():
        for name in {name for _, text in lines for name in _NAMED_PATH.findall(text)}:
            is_address = re.match(r"[\w-]+(?:\.[\w-]+)+/", name)
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            if not is_address and not tree.has(beside) and not tree.has(name):
                missing.add(name)
    return sorted(name for name in missing if not any(p.endswith(f"/{name}") for p in tree.files))


_REPORT_KEYS = {"confidence", "most_likely_wrong", "known_not_in_diff", "not_in_diff"}


def submit(repo: Repo, current: capture.CurrentChange, given: Json, scale: object) -> Record:
    if "dimensions" not in given:
        return capture.assess(repo, current, read_report(given))
    report = read_report(given) if given.keys() & _REPORT_KEYS else SelfReport()
    chosen = values.choice("scale", scale, tuple(SCALES)) if scale else None
    evidence = form_for(repo, current, chosen)
    submission = read_submission(given)
    result = advance(evidence.earlier, evidence.scale, bool(evidence.triggers), submission)
    return capture.assess(repo, current, report._replace(rubric=result))


def form_json(evidence: Form, counts: tuple[int, int]) -> Json:
    revising = evidence.earlier is not None and not evidence.earlier.complete
    return {
        "scale": evidence.scale,
        "revising": revising,
        "revision_rounds": SCALES[evidence.scale].revisions,
        "dimensions": {n: DIMENSIONS[n] for n in owed(evidence.scale, evidence.earlier)},
        "triggers": evidence.triggers,
        "questions": list(QUESTIONS) if evidence.triggers and not revising else [],
        "adversarial": {"fired": counts[0], "caught": counts[1]},
        "evidence": {
            "decisions": [{"id": e.id, "title": e.lesson.title} for e in evidence.decisions],
            "guardrails": [{"id": e.id, "title": e.lesson.title} for e in evidence.guardrails],
            "decision_files": evidence.decision_files,
            "missing_paths": evidence.missing_paths,
        },
    }


def form_lines(asked: Json) -> Iterator[Line]:
    rounds = plural(asked["revision_rounds"], "revision round")
    yield [Styled(f"Self-review of a {asked['scale']} change ({rounds})", BOLD)]
    yield from (f"  {name}: {question}" for name, question in asked["dimensions"].items())
    if asked["questions"]:
        fired, caught = asked["adversarial"].values()
        history = f"asked {fired} times here, caught something in {caught}"
        triggers = ", ".join(asked["triggers"])
        yield [Styled(f"Adversarial questions, for: {triggers} ({history})", BOLD)]
        yield from (f"  {n}. {question}" for n, question in enumerate(asked["questions"], 1))
    titles = ("Decisions", "Guardrails", "Also read", "Named in new lines, but missing")
    for title, items in zip(titles, asked["evidence"].values(), strict=True):
        if items:
            yield [Styled(title, BOLD)]
        for item in items:
            yield f"  {item}" if isinstance(item, str) else f"  {item['id']}  {item['title']}"
    answers = ", one --answer for each question" if asked["questions"] else ""
    yield f"Answer with `git reflect assess --pass NAME=NOTE` or `--fail NAME=NOTE`{answers}."


def result_lines(result: Rubric) -> Iterator[Line]:
    yield "## Self-reflection"
    for name, mark in result.marks.items():
        yield f"- {name}: {'pass' if mark.passed else 'fail'}. {mark.note}"
    for answer in result.adversarial:
        yield f"- {answer.question} {answer.answer}{' (caught something)' if answer.caught else ''}"
    yield f"- Revisions made: {'; '.join(result.revisions) or 'none'}"
    if result.complete:
        yield from (f"- Open risk: {failure}" for failure in result.failures)
    else:
        yield from ("", f"Fix only what failed, then assess it again: {', '.join(result.failed)}.")
