"""The areas that get reverted or fixed, and how the floor did on them."""

import posixpath
from collections.abc import Iterator

from reflectgit.base.console import DIM, Line, Styled
from reflectgit.base.text import plural
from reflectgit.learning.outcomes.areas import Area, TrackRecord
from reflectgit.learning.view import section

TITLE = "Reverted or fixed: `git reflect outcomes`"
_SHOWN = 5
_FILES = 2
# An area is worth naming to the floor once this many of its failures went unflagged.
_MISSES = 3


def lines(record: TrackRecord) -> Iterator[Line]:
    if record.changes and not record.failed:
        yield from ("", f"No revert or follow-up fix among {plural(record.changes, 'change')}.")
    yield from section(TITLE, rows(record))


def rows(record: TrackRecord) -> Iterator[Line]:
    if not record.failed:
        return
    yield f"Of {plural(record.changes, 'change')}, {_failures(record)}."
    others = f"{record.others_flagged:,} of the latest {plural(record.others, 'other')}"
    rest = f", and {others}" if record.others else ""
    yield f"The floor flagged {record.flagged:,} of those {record.failed:,}{rest}."
    shown = record.areas[:_SHOWN]
    width = max(len(area.folder) for area in shown)
    for area in shown:
        counts = f"{_failures(area)} of {area.changes:,}; {area.flagged:,} flagged"
        names = ", ".join(map(posixpath.basename, area.files[:_FILES]))
        yield f"{area.folder:<{width}}  {counts}", Styled(f"  ({names})", DIM)
    if rest_areas := record.areas[_SHOWN:]:
        yield [Styled(f"and {plural(len(rest_areas), 'more folder')}, in --json", DIM)]
    # One revert may take back a whole series, so an area's reverts count as one.
    if any(bool(area.reverted) + area.fixed - area.flagged >= _MISSES for area in shown):
        yield "To have a path's changes reviewed, list it under `[risk.paths]` in .reflect/config.toml."


def _failures(counts: Area | TrackRecord) -> str:
    both = {"reverted": counts.reverted, "fixed": counts.fixed}
    return " and ".join(f"{count:,} {verb}" for verb, count in both.items() if count)
