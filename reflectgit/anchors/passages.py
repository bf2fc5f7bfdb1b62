"""Look for an anchored passage in one file."""

from typing import NamedTuple

from reflectgit.anchors import fingerprints, symbols
from reflectgit.anchors.anchor_cache import PassageMatch
from reflectgit.anchors.fingerprints import Lines
from reflectgit.base.text import squeezed
from reflectgit.lesson.model import Anchor

# A shorter passage turns up elsewhere by chance.
TELLING_CHARS = 24
_RELATED = 0.34
_ALIKE = 0.6


class Baseline(NamedTuple):
    """The passage as it was anchored. `text` is its whole file, if the clone still has that."""

    digest: str
    text: str | None = None
    lines: Lines | None = None

    @property
    def passage(self) -> str:
        return fingerprints.cut(self.text, self.lines) if self.text and self.lines else ""


def baseline_in(anchor: Anchor, text: str) -> Baseline:
    """What the anchor names in this version of its file."""
    if anchor.symbol:
        named = symbols.named(anchor.path, text, anchor.symbol)
        return Baseline(named[0].digest, text, named[0].lines) if named else Baseline("", text)
    if anchor.lines:
        passage = fingerprints.cut(text, anchor.lines)
        return Baseline(fingerprints.of_passage(passage), text, anchor.lines)
    return Baseline(fingerprints.of_file(text), text)


def find_in(anchor: Anchor, old: Baseline, path: str, text: str) -> PassageMatch:
    if anchor.symbol:
        return _match_symbol(anchor.symbol, old, path, text)
    return _match_lines(anchor.lines or (1, 1), old, text)


def copy_in(anchor: Anchor, old: Baseline, path: str, text: str) -> PassageMatch | None:
    """The passage in a file that is not known to be its own, as it was or plainly akin."""
    if not anchor.symbol:
        copies = fingerprints.occurrences(text, old.digest)
        return PassageMatch("fresh", copies[0]) if copies else None
    named = symbols.named(path, text, anchor.symbol)
    for definition in named:
        if definition.digest == old.digest:
            return PassageMatch("fresh", definition.lines)
    for definition in named:
        if not old.passage or fingerprints.likeness(old.passage, definition.text) > _ALIKE:
            return PassageMatch("changed", definition.lines)
    return None


def _missing(old: Baseline) -> PassageMatch:
    return PassageMatch("changed" if old.text is None else "gone", certain=False)


def _match_symbol(symbol: str, old: Baseline, path: str, text: str) -> PassageMatch:
    if not symbols.is_supported(path):
        return PassageMatch("fresh") if symbols.parts_of(symbol)[-1] in text else _missing(old)
    named = symbols.named(path, text, symbol)
    for definition in named:
        if definition.digest == old.digest or not old.digest:
            return PassageMatch("fresh", definition.lines)
    before = {
        definition.names: definition for definition in symbols.definitions(path, old.text or "")
    }
    for definition in named:
        # Another class's method of the same name, which was there all along, is not ours.
        if definition.names not in before or before[definition.names].lines == old.lines:
            # Much shorter, it may be the prototype or the wrapper of code that moved.
            stub = 2 * fingerprints.length(definition.digest) < fingerprints.length(old.digest)
            return PassageMatch("changed", definition.lines, certain=not stub)
    if old.text is not None or fingerprints.length(old.digest) >= 2 * TELLING_CHARS:
        for definition in symbols.definitions(path, text):
            same = definition.digest == old.digest
            alike = same or fingerprints.likeness(old.passage, definition.text) > _ALIKE
            if alike and definition.names not in before:
                name = ".".join(definition.names[-len(symbols.parts_of(symbol)) :])
                return PassageMatch("moved" if same else "changed", definition.lines, name, same)
    return _missing(old)


def _match_lines(anchored: Lines, old: Baseline, text: str) -> PassageMatch:
    copies = fingerprints.occurrences(text, old.digest)
    nearest = min(copies, key=lambda lines: abs(lines[0] - anchored[0]), default=None)
    if old.text is None or old.lines is None:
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
        return PassageMatch("fresh", nearest)
    passage, added = squeezed(old.passage), squeezed(now.added)
    if squeezed(text).count(passage) >= max(1, squeezed(old.text).count(passage)):
        return PassageMatch("fresh", now.lines)  # only joined to its neighbouring lines

    old_lines = old.text.split("\n")
    kept = squeezed("".join(old_lines[number - 1] for number in now.kept))
    if not added:
        # A diff may line a deleted block's last lines up with its neighbour's.
        is_gone = len(squeezed(now.removed)) >= len(passage) and len(kept) * 2 < len(passage)
        is_gone |= not any(map(str.isalnum, kept))
    else:
        in_larger_edit = len(squeezed(now.removed)) > 2 * len(passage)
        unrelated = fingerprints.likeness(old.passage, now.added) < _RELATED
        is_gone = in_larger_edit and unrelated and not any(map(str.isalnum, kept))
    if is_gone:
        return PassageMatch("gone", certain=False)
    return PassageMatch("changed", now.lines, certain=len(kept) * 2 >= len(passage))
