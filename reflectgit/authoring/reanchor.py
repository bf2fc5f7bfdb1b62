"""Point a lesson's anchors at where their code is now."""

from contextlib import suppress
from typing import NamedTuple

from reflectgit.anchors.baselines import pin
from reflectgit.anchors.locator import Locator
from reflectgit.authoring import edit
from reflectgit.base.errors import ReflectError
from reflectgit.git.repo import Repo
from reflectgit.lesson import lesson_file
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Anchor, AnchorState, Located


class Reanchored(NamedTuple):
    entry: Entry
    rewritten: list[Located]
    lost: list[Located]
    dropped: tuple[Anchor, ...] = ()


def fix_moved(library: Library) -> list[Reanchored]:
    """Follow the anchors whose code only moved, which needs nobody's judgment."""
    own = [entry for entry in library.served if entry.is_shared and entry.is_anchored]
    with Locator(library) as locator:
        done = [_rewrite(library.repo, e, locator.of(e), ("moved",), dry_run=False) for e in own]
    return [result for result in done if result.rewritten]


def reanchor(
    library: Library,
    entry: Entry,
    anchors: tuple[Anchor, ...] = (),
    *,
    dry_run: bool = False,
    drop_gone: bool = False,
) -> Reanchored:
    """Pin a lesson that still holds to today's code, or to other `anchors`."""
    if anchors:
        pinned = [pin(library.repo, anchor) for anchor in anchors]
        if not dry_run:
            _store(library.repo, entry, pinned)
        return Reanchored(entry, [Located(a, "fresh", a.path, a.lines) for a in anchors], [])
    with Locator(library) as locator:
        return _rewrite(
            library.repo, entry, locator.of(entry), ("moved", "changed"), dry_run, drop_gone
        )


def _rewrite(
    repo: Repo,
    entry: Entry,
    now: list[Located],
    states: tuple[AnchorState, ...],
    dry_run: bool,
    drop_gone: bool = False,
) -> Reanchored:
    anchors, rewritten, lost, dropped = [], [], [], []
    for located in now:
        pinned = None
        if located.state in states:
            with suppress(ReflectError):
                pinned = pin(repo, located.now)
                rewritten.append(located)
        if located.stale and not pinned and drop_gone:
            pinned = pin(repo, Anchor(located.path))
            if not pinned.blob:
                dropped.append(located.anchor)
                continue
            rewritten.append(Located(pinned, "fresh", pinned.path))
        if located.stale and not pinned:
            lost.append(located)
        anchors.append(pinned or located.anchor)
    if (rewritten or dropped) and not dry_run:
        _store(repo, entry, list(dict.fromkeys(anchors)))
    return Reanchored(entry, rewritten, lost, tuple(dropped))


def _store(repo: Repo, entry: Entry, anchors: list[Anchor]) -> None:
    edit.update(repo, entry, {"anchors": list(map(lesson_file.anchor_fields, anchors))})
