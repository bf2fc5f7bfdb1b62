"""Point a lesson's anchors at where their code is now."""

from contextlib import suppress
from typing import NamedTuple

from reflectgit.anchors.locator import Locator
from reflectgit.anchors.passages import pin
from reflectgit.authoring import edit
from reflectgit.base.errors import MalformedError, Problem, ReflectError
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


def fix_moved(library: Library, refused: list[Problem]) -> list[Reanchored]:
    """Follow the anchors whose code only moved, which needs nobody's judgment.

    A lesson that a rewrite would damage is left as it is, and goes into `refused`.
    """
    own = [entry for entry in library.served if entry.is_shared and entry.is_anchored]
    done = []
    with Locator(library) as locator:
        for entry in own:
            try:
                done.append(_rewrite(library.repo, entry, locator.of(entry), ("moved",), False))
            except MalformedError as error:
                refused.append(Problem(entry.path, error.line, f"was not fixed: {error}"))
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
            _store(library.repo, entry, {anchor: anchor for anchor in pinned})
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
    anchors, rewritten, lost, dropped = {}, [], [], []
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
        anchors[pinned or located.anchor] = located.anchor
    if (rewritten or dropped) and not dry_run:
        _store(repo, entry, anchors)
    return Reanchored(entry, rewritten, lost, tuple(dropped))


def _store(repo: Repo, entry: Entry, anchors: dict[Anchor, Anchor]) -> None:
    """Write the keys of `anchors`, each with what was noted beside the anchor that it replaces."""
    notes = lesson_file.anchor_notes(edit.source_of(repo, entry)) if entry.is_anchored else {}
    written = []
    for new, old in anchors.items():
        fields = lesson_file.anchor_fields(new)
        if noted := notes.get(old):
            fields = ({"path": fields} if isinstance(fields, str) else fields) | noted
        written.append(fields)
    edit.update(repo, entry, {"anchors": written})
