"""The self-review: what a change is asked, with what evidence, and how its rounds go."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, groupby, islice

from reflectgit.anchors.locator import Locator, anchored_to
from reflectgit.anchors.trees import Tree
from reflectgit.base import Json, MalformedError, clip, limits, one_line, plural, values, words
from reflectgit.base.console import BOLD, Line, Styled
from reflectgit.git import FileChange, Repo, diff, revisions
from reflectgit.lesson.library import Library
from reflectgit.records import capture, record_files, self_report
from reflectgit.records.model import Answer, Mark, Record, Rubric, ScaleName, SelfReport
from reflectgit.safety.policy import redact

_MOST_LINES = 100_000  # that are read of one file: nobody typed more
_DIMENSIONS = {
    "correctness": "Does it do what was asked, and what shows that?",
    "consistency": "Does it agree with DECISIONS.md and the decision lessons?",
    "adherence": "Does it keep to the operating rules and to the task's scope?",
    "completeness": "Is every part there: callers, tests, docs, migrations?",
    "isolation": "Did each role keep to its own context, with a hand-off between roles?",
}
_QUESTIONS = (
    "What input, order of events or timing would break this?",
    "What happens if it fails half-way, or runs twice?",
    "How could someone get around the check that it adds or relies on?",
    "Which assumption about the other files did you not verify?",
)

SCALES: dict[ScaleName, int] = {"small": 1, "medium": 1, "large": 2}  # the rounds of revision
_SMALL_DIMENSIONS = ("correctness", "adherence")
_SMALL_FILES, _SMALL_LINES = 2, 50
_LARGE_FILES, _LARGE_LINES = 10, 400

_TRIGGER = re.compile(
    r"(?:un|dead)?lock(?:s|ed|ing)?|gate[sd]?|o?auth(?:[nz]|enticat\w+|ori[sz]\w+)?"
    r"|migrat(?:e|ions?)|concurren(?:t|cy|tly)"
)
_WORD = r"[A-Z]?[a-z]+|[A-Z]+"
_GENERIC_WORDS = words("""
    a all and applicable are as been check checked checks correct complete consistent dimensions
    done everything expected fail failed fails fine found good great has here i is issue issues it
    lgtm look looks me n na no none not ok okay pass passed passes passing problem problems reviewed
    seems test tests the this to verified was well works yes
""")
_LEAST_WORDS = 2

_NAMED_PATH = re.compile(
    r"(?<![\w/.:@$}>~*-])(?:\.{1,2}/)*(?:[\w.-]+/)+[\w-]+\.[a-z]{1,5}(?![\w/(])"
)
_DECISION_FILES = ("DECISIONS.md", "docs/adr")
_MOST_LISTED = 20

_REPORT_KEYS = {"confidence", "most_likely_wrong", "known_not_in_diff", "not_in_diff"}


class Round:
    """The next round of a change's self-review. `last` is the unfinished one that it revises."""

    def __init__(self, repo: Repo, current: capture.CurrentChange, scale: ScaleName | None) -> None:
        self._repo, self._current = repo, current
        filed = (capture.filed_report(repo, current) or SelfReport()).rubric
        self.last = last = filed if filed and not filed.complete else None
        self.scale = last.scale if last else scale or _scale_of(current.changes)
        dimensions = _SMALL_DIMENSIONS if self.scale == "small" else tuple(_DIMENSIONS)
        self.due = last.failed if last else dimensions
        self._paths = [path for change in current.changes for path in change.paths]

    @cached_property
    def _added(self) -> dict[str, list[str]]:
        repo, current = self._repo, self._current
        commits = revisions.range_of(repo, current.commit.id) if current.commit else None
        changed = diff.changed_lines(repo, current.changes, commits, on_disk=current.on_disk)
        by_path = groupby((line for line in changed if line.added), lambda line: line.change.path)
        return {path: [each.text for each in islice(lines, _MOST_LINES)] for path, lines in by_path}

    @cached_property
    def triggers(self) -> list[str]:
        """The words that call for the adversarial questions. A change of one file has none."""
        texts = chain(self._paths, *self._added.values()) if self._current.changes[1:] else ()
        terms = {word.lower() for text in texts for word in re.findall(_WORD, text)}
        return sorted(filter(_TRIGGER.fullmatch, terms))

    def answered(self, given: Json) -> Rubric:
        last = self.last
        marks = _marks(given["dimensions"], self.due, revising=last is not None)
        revisions = tuple(_specific("a revision", text) for text in _listed(given, "revisions"))
        caught = {values.count("caught", number) for number in _listed(given, "caught")}
        if last:
            mended = tuple(f"{name}: {mark.note}" for name, mark in marks.items() if mark.passed)
            revisions, marks = last.revisions + (revisions or mended), last.marks | marks
            rubric = last._replace(round=last.round + 1, marks=marks, revisions=revisions)
        else:
            answers = _answers(_listed(given, "answers"), caught) if self.triggers else ()
            rubric = Rubric(self.scale, 0, marks, revisions, answers)
        return rubric._replace(complete=not rubric.failed or rubric.round >= SCALES[self.scale])

    def form(self) -> Json:
        """Give the questions, with the evidence for answering them."""
        repo, library = self._repo, Library.of_work_tree(self._repo, private=False)
        with Locator(library) as locator:
            relevant = [match.entry for match in anchored_to(library.served, self._paths, locator)]
            missing = _missing_paths(self._added, locator.tree)
        relevant += [entry for entry in library.served if not entry.is_anchored]
        decisions = [e for e in relevant if e.lesson.type == "decision"][:_MOST_LISTED]
        rules = [e for e in relevant if e.has_rules or e.lesson.type == "guardrail"][:_MOST_LISTED]
        return {
            "scale": self.scale,
            "revising": self.last is not None,
            "revision_rounds": SCALES[self.scale],
            "dimensions": {name: _DIMENSIONS[name] for name in self.due},
            "triggers": self.triggers,
            "questions": list(_QUESTIONS) if self.triggers and not self.last else [],
            "adversarial": adversarial_counts(record_files.on_disk(repo).values()),
            "evidence": {
                "decisions": [{"id": e.id, "title": e.lesson.title} for e in decisions],
                "guardrails": [{"id": e.id, "title": e.lesson.title} for e in rules],
                "decision_files": [p for p in _DECISION_FILES if os.path.exists(repo.path(p))],
                "missing_paths": missing[:_MOST_LISTED],
            },
        }


def submit(repo: Repo, current: capture.CurrentChange, given: Json, scale: object) -> Record:
    """File what `assess` was given: a self-report, a round of the self-review, or both."""
    if "dimensions" not in given:
        return capture.assess(repo, current, self_report.read_report(given))
    report = self_report.read_report(given) if given.keys() & _REPORT_KEYS else SelfReport()
    chosen = values.choice("scale", scale, tuple(SCALES)) if scale else None
    rubric = Round(repo, current, chosen).answered(given)
    return capture.assess(repo, current, report._replace(rubric=rubric))


def adversarial_counts(records: Iterable[Record]) -> dict[str, int]:
    """Count how often the questions were put, and how often they caught something."""
    reports = (record.report for record in records if record.report)
    asked = {r.rubric.adversarial for r in reports if r.rubric and r.rubric.adversarial}
    return {"fired": len(asked), "caught": sum(any(a.caught for a in each) for each in asked)}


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


def _scale_of(changes: Sequence[FileChange]) -> ScaleName:
    lines = sum(change.added + change.deleted for change in changes)
    if len(changes) >= _LARGE_FILES or lines >= _LARGE_LINES:
        return "large"
    return "small" if len(changes) <= _SMALL_FILES and lines <= _SMALL_LINES else "medium"


def _listed(data: Mapping[str, object], key: str) -> list[str]:
    value = data.get(key) or []
    return [str(item) for item in (value if isinstance(value, list) else [value])]


def _marks(given: object, due: Sequence[str], revising: bool) -> dict[str, Mark]:
    """Read `{NAME: {"verdict", "note"}}`, which has to answer what is `due`, each in its own words."""
    if not isinstance(given, Mapping) or not all(isinstance(v, Mapping) for v in given.values()):
        raise MalformedError("`dimensions` must give each dimension a verdict and a note")
    marks = {}
    for name, mark in given.items():
        verdict = values.choice(f"the verdict on {name}", mark.get("verdict"), ("pass", "fail"))
        marks[values.key_name(name)] = Mark(verdict == "pass", str(mark.get("note") or ""))
    for name in marks:
        values.choice("a dimension", name, tuple(_DIMENSIONS))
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
    return {name: Mark(mark.passed, _specific(name, mark.note)) for name, mark in marks.items()}


def _specific(about: str, note: str) -> str:
    specific = set(re.findall(r"\w+", note.lower())) - _GENERIC_WORDS - set(_DIMENSIONS)
    if len(specific) < _LEAST_WORDS and (note.isascii() or len(note) < 8):
        raise MalformedError(
            f"the note on {about} is too generic: {values.shown(note)}",
            "Name what you checked or found: a file, a test, a case",
        )
    return clip(redact(one_line(note)), limits.REPORT_FIELD_CHARS)


def _missing_paths(added: dict[str, list[str]], tree: Tree) -> list[str]:
    """List the paths that new lines name and that exist neither from the root nor beside their file."""
    missing = set()
    for path, lines in added.items():
        for name in {name for line in lines for name in _NAMED_PATH.findall(line)}:
            is_address = re.match(r"[\w-]+(?:\.[\w-]+)+/", name)
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            if not is_address and not tree.has(beside) and not tree.has(name):
                missing.add(name)
    return sorted(name for name in missing if not any(p.endswith(f"/{name}") for p in tree.files))


def _answers(answers: Sequence[str], caught: set[int]) -> tuple[Answer, ...]:
    if len(answers) != len(_QUESTIONS) or not caught <= {1, 2, 3, 4}:
        raise MalformedError(
            f"this change calls for answers to the {len(_QUESTIONS)} adversarial questions",
            "See them with `git reflect assess --rubric`, and give one --answer for each, in order",
        )
    return tuple(
        Answer(question, _specific(f"question {number}", answer), number in caught)
        for number, (question, answer) in enumerate(zip(_QUESTIONS, answers, strict=True), 1)
    )
