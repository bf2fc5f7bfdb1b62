"""The corrections that a person had to make again, by this clone's tally."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reflectgit.base.console import DIM, YELLOW, Line, Styled
from reflectgit.base.text import clip, plural
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.view import section

TITLE = "Corrections that came again: `git reflect impact`"
_SHOWN = 5


class Correction(NamedTuple):
    id: str
    title: str
    repeated: int
    has_rule: bool


def recurring(evidence: Evidence) -> list[Correction]:
    """List them, the most repeated first. Drafts and the user's own lessons are among them."""
    found = [
        Correction(entry.id, entry.lesson.title, counts.repeated, entry.has_rules)
        for entry, counts in evidence.tallied.items()
        if counts.repeated
    ]
    return sorted(found, key=lambda correction: (-correction.repeated, correction.id))


def lines(corrections: Sequence[Correction]) -> Iterator[Line]:
    return section(TITLE, map(row, corrections), _SHOWN)


def row(correction: Correction) -> Line:
    rule = "in spite of its rule" if correction.has_rule else "and it has no rule"
    return (
        Styled(correction.id, YELLOW),
        f"  {clip(correction.title, 70)}",
        Styled(f"  (repeated {plural(correction.repeated, 'time')}, {rule})", DIM),
    )
