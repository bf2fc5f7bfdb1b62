"""A team's own signals, which `[risk.signals.NAME]` describes."""

from collections import Counter
from collections.abc import Iterator

from reflectgit.base import globs
from reflectgit.base.text import squeezed
from reflectgit.lesson import text_pattern
from reflectgit.risks.signals.edits import Edit, Version
from reflectgit.risks.surfaces import surfaces_of
from reflectgit.store.settings import SignalSettings


def applies(signal: SignalSettings, path: str) -> bool:
    """Whether a signal reads a file: one of its `paths`, or without them anything but docs."""
    if signal.paths:
        return any(globs.matches(pattern, path) for pattern in signal.paths)
    return surfaces_of(path) != ["docs"]


def places(signal: SignalSettings, edits: list[Edit]) -> Iterator[tuple[str, int]]:
    """Yield the path and number of each matching line that is added, or removed, and not moved."""
    clues = text_pattern.clues(f"re:{signal.pattern}")
    edits = [edit for edit in edits if any(clue in edit.nearby for clue in clues)]
    sides = [
        (edit.new, edit.old) if signal.on == "added" else (edit.old, edit.new) for edit in edits
    ]
    spare: Counter[str] = Counter()
    unpaired = []
    for edit, (version, other) in zip(edits, sides, strict=True):
        in_file = Counter(text for _, text in _matching(signal, other))
        for number, text in _matching(signal, version):
            in_file[text] -= 1
            if in_file[text] < 0:
                unpaired.append((edit.new.path, number, text))
        spare += +in_file
    for path, number, text in unpaired:
        spare[text] -= 1
        if spare[text] < 0:
            yield path, number


def _matching(signal: SignalSettings, version: Version) -> Iterator[tuple[int, str]]:
    from reflectgit.risks.signals.source import Source

    if not applies(signal, version.path):
        return
    matches = text_pattern.line_test(f"re:{signal.pattern}")
    code = Source(version.text, version.language).code if version.language else version.text
    for number, line in enumerate(code.split("\n"), 1):
        if line.strip() and matches(line.rstrip()):
            yield number, squeezed(line)
