"""Point a lesson's anchors at where their code is now."""

from collections.abc import Collection
from typing import NamedTuple

from reflectgit.anchors.baselines import pin
from reflectgit.anchors.locator import Locator
from reflectgit.authoring import edit as lessons
from reflectgit.base.errors import ReflectError
from reflectgit.git.repo import Repo
from reflectgit.lesson import lesson_file
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Anchor, Located


class Reanchored(NamedTuple):
    entry: Entry
    rewritten: list[Located]
    lost: list[Located]


def fix_moved(library: Library) -> list[Reanchored]:
    """A move changes nothing that a lesson says, so it needs nobody's judgment."""
    own = [entry for entry in library.served if entry.is_shared and entry.is_anchored]
    with Locator(library) as locator:
        done = [_rewrite(library.repo, entry, locator.of(entry), ("moved",)) for entry in own]
    return [each for each in done if each.rewritten]


def reanchor(
    library: Library, entry: Entry, anchors: tuple[Anchor, ...] = (), *, dry_run: bool = False
) -> Reanchored:
    """The lesson still holds: pin it to today's code, or to other `anchors`."""
    if anchors:
        pinned = [pin(library.repo, anchor) for anchor in anchors]
        if not dry_run:
            _store(library.repo, entry, pinned)
        return Reanchored(entry, [Located(a, "fresh", a.path, a.lines) for a in anchors], [])
    with Locator(library) as locator:
        return _rewrite(library.repo, entry, locator.of(entry), ("moved", "changed"), dry_run)


def _rewrite(
    repo: Repo, entry: Entry, found: list[Located], states: Collection[str], dry_run: bool = False
) -> Reanchored:
    anchors, rewritten, lost = [], [], []
    for each in found:
        pinned = _pinned(repo, each) if each.state in states else None
        anchors.append(pinned or each.anchor)
        if pinned:
            rewritten.append(each)
        elif each.stale:
            lost.append(each)
    if rewritten and not dry_run:
        _store(repo, entry, anchors)
    return Reanchored(entry, rewritten, lost)


def _pinned(repo: Repo, found: Located) -> Anchor | None:
    try:
        return pin(repo, found.now)
    except ReflectError:
        return None


def _store(repo: Repo, entry: Entry, anchors: list[Anchor]) -> None:
    lessons.update(repo, entry, {"anchors": list(map(lesson_file.anchor_fields, anchors))})
