"""The self-review rubric: which dimensions a change owes, and how its rounds go."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from reflectgit.base import values
from reflectgit.base.errors import MalformedError
from reflectgit.base.limits import REPORT_FIELD_CHARS
from reflectgit.base.text import clip, one_line, words
from reflectgit.git.change import FileChange
from reflectgit.records.model import Answer, Mark, Rubric, ScaleName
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
