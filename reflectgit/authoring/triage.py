"""Rank drafts by what a team stands to gain from them.

The best is a rule or a pitfall, with a reason, specific, about code that still exists.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from reflectgit.base.text import jaccard, one_line
from reflectgit.lesson.model import CONFIDENCES, Lesson

_OPENING_CHARS = 700
_LONG_CHARS = 1_200
_FRAGMENT_WORDS = 5
_SAME_WORDS = 0.7
_COMPARED = 200  # the best so many are checked for saying the same


class _Sign(NamedTuple):
    """Words that make a draft better or worse, by this much in its title and in its opening."""

    pattern: str
    in_title: float
    in_opening: float


_ORDER = _Sign(
    r"(?i)(?:^|[:;.\u2014,] \**|^[-*\d.]+ )(?:never|always|do not|don['\u2019]t|avoid|prefer|use|keep|no|only"
    r"|run|add|put|write|make|check|follow|pin|update|ensure|treat|call|pass|validate|wrap|set|fix)\b(?!-)"
    r"|\b(?:must|should|shall|ha(?:s|ve) to|needs? to|we will|we are going to)\b",
    3,
    1.5,
)
_SIGNS = (
    _ORDER,
    _Sign(r"(?i)\b(?:never|must|do not|don['\u2019]t|always|avoid|forbidden)\b", 1, 0.5),
    _Sign(  # a pitfall
        r"(?i)\b(?:silently|fail(?:s|ed|ing)?|br(?:eaks?|oke)|crash\w*|hangs?|leaks?|race|deadlocks?"
        r"|corrupt\w*|flak\w+|wrong\w*|threw|gotcha|pitfall|beware|reverted|los(?:es|t|s)|bug)\b",
        1.5,
        1,
    ),
    _Sign(  # a reason
        r"(?i)\b(?:because|otherwise|since|so that|caus(?:e[sd]?|ing)|due to|to (?:avoid|prevent)"
        r"|or else|would|prevents?|leads? to|which (?:means|makes))\b|[,;] so "
        r"|\b(?:why|reason|rationale)\W{0,2}:",
        2,
        2,
    ),
    _Sign(
        r"(?i)\b(?:instead|rather than)\b|[,\u2014] not |\b(?:resolution|fix|solution)\W{0,2}:",
        1,
        1,
    ),
    _Sign(r"`[^`]+`|\b[a-z]+[A-Z]\w+|\w_\w|\w\.\w{2,4}\b|\s--\w", 1, 0.7),  # it is specific
    _Sign(  # a tour, or a reference
        r"(?i)\b(?:overview|layout|structure|tech stack|at a glance|further reading|documentation map"
        r"|references?|table of contents)(?::|$)|[├└]──|(?:^|: )\[[^\]]+\]\("
        r"|\bthis (?:directory|folder|repo\w*|project) (?:contains|is)\b",
        -4,
        -2,
    ),
    _Sign(  # a changelog entry, or the state of a task
        r"(?i)(?:^|: )(?:added|implemented|shipped|bumped|released|renamed|introduced|migrated|wip|todo"
        r"|v?\d+\.\d+\.\d+)\b|\b(?:now (?:supports?|has|uses|accepts)|phase \d|next steps?)\b",
        -4,
        -1,
    ),
    _Sign(  # it tells what the code does, which the code says too
        r"(?i)\b(?:exports|provides|contains|implements|emits|accepts|supports|ships|registers|lives? in"
        r"|renders|surfaces|walks|mirrors|defaults to)\b",
        -2,
        -0.5,
    ),
    _Sign(
        r"(?i)\b(?:clean|readable|best practices|meaningful|high.quality|appropriate\w*)\b", -1.5, 0
    ),
    _Sign(r"…$|^(?:It|They|These|Those)\b|(?:^|: )(?:See|Read|Refer to) \S*[/.]\w", -2, 0),
)


class _Gist(NamedTuple):
    title: frozenset[str]
    opening: frozenset[str]

    def repeats(self, other: "_Gist") -> bool:
        is_long = len(self.opening) > _FRAGMENT_WORDS
        has_same_title = len(self.title) > 2 and self.title == other.title
        return has_same_title or (is_long and jaccard(self.opening, other.opening) > _SAME_WORDS)


def best_first(lessons: Sequence[Lesson], exists: Callable[[str], bool]) -> list[Lesson]:
    """Rank drafts. One that says what a better one says goes last."""
    ranked = sorted(lessons, key=lambda lesson: (-score(lesson, exists), lesson.id))
    seen: list[_Gist] = []
    repeats = set()
    for lesson in ranked[:_COMPARED]:
        gist = _Gist(_terms(lesson.title.rpartition(": ")[2]), _terms(lesson.text[:_OPENING_CHARS]))
        if any(gist.repeats(each) for each in seen):
            repeats.add(lesson.id)
        seen.append(gist)
    return sorted(ranked, key=lambda lesson: lesson.id in repeats)


def score(lesson: Lesson, exists: Callable[[str], bool]) -> float:
    prose = re.sub(
        r"(?s)```.*?```", lambda code: "├──" if "├──" in code[0] else "`code`", lesson.body
    )
    opening = one_line(prose[:_OPENING_CHARS])
    total = sum(_weight(sign, lesson.title, opening) for sign in _SIGNS)
    total += 2 * CONFIDENCES.index(lesson.confidence)
    total += 3 * bool(lesson.rules)
    total += 1.5 * (lesson.type in ("correction", "guardrail")) + (lesson.type == "decision")
    total -= min(len(lesson.text) / _LONG_CHARS, 2)
    total -= 6 * bool(lesson.warnings)
    is_order = re.search(_ORDER.pattern, lesson.title)
    if len(lesson.text.split()) < _FRAGMENT_WORDS and not is_order:
        total -= 3
    # A glob may be for files that are yet to be written.
    present = [exists(anchor.path) for anchor in lesson.anchors if "*" not in anchor.path]
    if present:
        total += 0.5 if all(present) else -1 if any(present) else -8
    return total


def _terms(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w{3,}", text.lower()))


def _weight(sign: _Sign, title: str, opening: str) -> float:
    if re.search(sign.pattern, title):
        return sign.in_title
    return sign.in_opening if re.search(sign.pattern, opening) else 0
