"""What each lesson has done in this clone."""

from collections.abc import Iterator
from typing import NamedTuple

from reflectgit.base.console import BOLD, DIM, YELLOW, Line, Styled
from reflectgit.base.json_text import Json
from reflectgit.base.text import clip, plural
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.store.counts import Counts, RuleCounts

_SHOWN = 30
_HEADS = ("shown", "stopped", "complied", "went ahead", "corrected again")


class Impact(NamedTuple):
    entry: Entry
    shown: int
    counts: RuleCounts


def of_library(library: Library) -> list[Impact]:
    """List each served lesson's counts, with the most telling first."""
    counts = Counts(library.repo)
    impacts = [
        Impact(entry, counts.of("shown", entry.id).times, counts.of_rules(entry.id))
        for entry in library.served
    ]
    return sorted(
        impacts,
        key=lambda each: (-each.counts.stopped, -each.counts.repeated, -each.shown, each.entry.id),
    )


def to_json(impacts: list[Impact]) -> Json:
    lessons = [
        {
            "id": entry.id,
            "title": entry.lesson.title,
            "shown": shown,
            "stopped": counts.stopped,
            "complied": counts.complied,
            "overridden": counts.overridden,
            "repeated": counts.repeated,
        }
        for entry, shown, counts in impacts
    ]
    return {"lessons": lessons}


def lines(impacts: list[Impact]) -> Iterator[Line]:
    active = [each for each in impacts if each.shown or any(each.counts)]
    if not active:
        yield "No lesson has been shown or has stopped a call in this clone yet."
        return
    yield [Styled("  ".join((" " * 8, *_HEADS)), BOLD)]
    for entry, shown, counts in active[:_SHOWN]:
        numbers = shown, counts.stopped, counts.complied, counts.overridden, counts.repeated
        cells = "".join(f"  {n:>{len(head)}}" for n, head in zip(numbers, _HEADS, strict=True))
        yield Styled(f"{entry.id:<8}", YELLOW), cells, f"  {clip(entry.lesson.title, 60)}"
    if rest := len(impacts) - len(active[:_SHOWN]):
        yield [Styled(f"And {plural(rest, 'more lesson')}, used less or never: see --json.", DIM)]
    if any(each.counts.repeated and not each.entry.has_rules for each in active):
        yield "A correction that keeps coming needs a rule: see `git reflect edit -h`."
