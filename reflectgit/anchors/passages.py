"""Look for an anchored passage in one file."""

from typing import NamedTuple

from reflectgit.anchors import fingerprints, symbols
from reflectgit.anchors.fingerprints import Lines
from reflectgit.base.text import squeezed
from reflectgit.lesson.model import Anchor, AnchorState

# A shorter passage turns up elsewhere by chance.
TELLING_CHARS = 24
_RELATED = 0.34


class Baseline(NamedTuple):
    """The passage as it was anchored. `text` is its whole file, if the clone still has that."""

    digest: str
    text: str | None = None
    lines: Lines | None = None

    @property
    def passage(self) -> str:
        return fingerprints.cut(self.text, self.lines) if self.text and self.lines else ""


class PassageMatch(NamedTuple):
    """`state` is fresh, moved (renamed), changed or gone. If not `certain`, look elsewhere too."""

    state: AnchorState
    lines: Lines | None = None
    symbol: str = ""
    certain: bool = True


def baseline_in(anchor: Anchor, text: str) -> Baseline:
    """What the anchor names in this version of its file."""
    if anchor.symbol:
        for found in symbols.named(anchor.path, text, anchor.symbol):
            return Baseline(found.digest, text, found.lines)
        return Baseline("", text)
    if anchor.lines:
        passage = fingerprints.cut(text, anchor.lines)
        return Baseline(fingerprints.of_passage(passage), text, anchor.lines)
    return Baseline(fingerprints.of_file(text), text)


def find_in(anchor: Anchor, old: Baseline, path: str, text: str) -> PassageMatch:
    if anchor.symbol:
        return _symbol_fate(anchor.symbol, old, path, text)
    return _lines_fate(anchor.lines or (1, 1), old, text)


def copy_in(anchor: Anchor, old: Baseline, path: str, text: str) -> PassageMatch | None:
    """The passage in a file that is not known to be its own, as it was or plainly akin."""
    if not anchor.symbol:
        found = fingerprints.occurrences(text, old.digest)
        return PassageMatch("fresh", found[0]) if found else None
    named = symbols.named(path, text, anchor.symbol)
    for each in named:
        if each.digest == old.digest:
            return PassageMatch("fresh", each.lines)
    akin = (e for e in named if not old.passage or fingerprints.likeness(old.passage, e.text) > 0.6)
    return next((PassageMatch("changed", each.lines) for each in akin), None)


def _missing(old: Baseline) -> PassageMatch:
    return PassageMatch("changed" if old.text is None else "gone", certain=False)


def _symbol_fate(symbol: str, old: Baseline, path: str, text: str) -> PassageMatch:
    if not symbols.is_supported(path):
        return PassageMatch("fresh") if symbols.parts_of(symbol)[-1] in text else _missing(old)
    named = symbols.named(path, text, symbol)
    for each in named:
        if each.digest == old.digest or not old.digest:
            return PassageMatch("fresh", each.lines)
    before = {each.names: each for each in symbols.definitions(path, old.text or "")}
    for each in named:
        # Another class's method of the same name, which was there all along, is not ours.
        if each.names not in before or before[each.names].lines == old.lines:
            # Much shorter, it may be the prototype or the wrapper of code that moved.
            stub = 2 * fingerprints.length(each.digest) < fingerprints.length(old.digest)
            return PassageMatch("changed", each.lines, certain=not stub)
    if old.text is not None or fingerprints.length(old.digest) >= 2 * TELLING_CHARS:
        for each in symbols.definitions(path, text):
            same = each.digest == old.digest
            if each.names not in before and (
                same or fingerprints.likeness(old.passage, each.text) > 0.6
            ):
                name = ".".join(each.names[-len(symbols.parts_of(symbol)) :])
                return PassageMatch("moved" if same else "changed", each.lines, name, certain=same)
    return _missing(old)


def _lines_fate(anchored: Lines, old: Baseline, text: str) -> PassageMatch:
    copies = fingerprints.occurrences(text, old.digest)
    if old.text is None or old.lines is None:
        nearest = min(copies, key=lambda lines: abs(lines[0] - anchored[0]), default=None)
        return PassageMatch("fresh", nearest) if nearest else _missing(old)
    copies_before = fingerprints.occurrences(old.text, old.digest)
    if len(copies) == len(copies_before) == 1:
        return PassageMatch("fresh", copies[0])

    from reflectgit.anchors import hunks

    now = hunks.follow(old.text, text, old.lines)
    for first, last in copies:
        if now.lines and first <= now.lines[1] and last >= now.lines[0] and now.kept:
            return PassageMatch("fresh", (first, last))
    if copies and len(copies) >= len(copies_before):
        return PassageMatch("fresh", min(copies, key=lambda lines: abs(lines[0] - anchored[0])))
    passage, added = squeezed(old.passage), squeezed(now.added)
    if passage in squeezed(text) and squeezed(text).count(passage) >= squeezed(old.text).count(
        passage
    ):
        return PassageMatch("fresh", now.lines)  # only joined to its neighbouring lines

    old_lines = old.text.split("\n")
    kept = squeezed("".join(old_lines[number - 1] for number in now.kept))
    if not added:
        # A diff may line a deleted block's last lines up with its neighbour's.
        is_gone = len(squeezed(now.removed)) >= len(passage) and len(kept) * 2 < len(passage)
        is_gone |= not any(map(str.isalnum, kept))
    else:
        swept_up = len(squeezed(now.removed)) > 2 * len(passage)
        unrelated = fingerprints.likeness(old.passage, now.added) < _RELATED
        is_gone = swept_up and unrelated and not any(map(str.isalnum, kept))
    if is_gone:
        return PassageMatch("gone", certain=False)
    return PassageMatch("changed", now.lines, certain=len(kept) * 2 >= len(passage))
