"""Find the signals in a change. Nothing is compiled or parsed until a pattern's clue turns up."""

import re
from collections.abc import Iterator, Mapping
from operator import itemgetter

from reflectgit.base import globs, words
from reflectgit.base.text import squeezed
from reflectgit.risks.file_kinds import is_bookkeeping, kinds_of, role_of
from reflectgit.risks.model import Signal
from reflectgit.risks.signals.edits import FileEdit, FileText, may_be_code, unpaired
from reflectgit.risks.signals.patterns import ON_ADDING, ON_REMOVING, Pattern
from reflectgit.store.settings import SignalSettings

_MOST_SIGNALS = 50
_NOT_OURS = words("node_modules third_party vendor vendored fixtures __fixtures__ locales i18n")
_GENERATED = (".min.js", ".d.ts", "-lock.json", "-lock.yaml", ".down.sql", "/down.sql")

Wanted = Mapping[str, SignalSettings]


def reads(path: str, wanted: Wanted) -> bool:
    """Whether any signal could be in this file."""
    if any(_team_signal_reads(signal, path) for signal in _of_the_team(wanted).values()):
        return True
    return may_be_code(path) and _is_our_code(path)


def signals_in(edits: list[FileEdit], wanted: Wanted) -> tuple[Signal, ...]:
    """List a change's signals, heaviest first."""
    signals = {
        Signal(wanted[name].surface, wanted[name].weight, path, line, wanted[name].reason, name)
        for name, path, line in (*_built_in(edits, wanted), *_teams(edits, wanted))
    }
    ordered = sorted(signals, key=lambda each: (-each.weight, each.path, each.line, each.name))
    return tuple(ordered[:_MOST_SIGNALS])


def _built_in(edits: list[FileEdit], wanted: Wanted) -> Iterator[tuple[str, str, int]]:
    for table in (ON_ADDING, ON_REMOVING):
        for name, patterns in table.items():
            is_on = wanted[name].weight
            is_possible = is_on and (table is ON_ADDING or _loses_a_clue(name, patterns, edits))
            if is_possible and (clued := list(_clued(name, patterns, edits))):
                from reflectgit.risks.signals import compare

                gone = compare.deleted_tests if name == "test-deleted" else compare.removed_checks
                find = compare.added if table is ON_ADDING else gone
                found = find([compare.Sides(*search) for search in clued])
                yield from ((name, occurrence.path, occurrence.line) for occurrence in found)


def _clued(
    name: str, patterns: tuple[Pattern, ...], edits: list[FileEdit]
) -> Iterator[tuple[FileEdit, list[Pattern], list[Pattern]]]:
    """Yield each edit that a pattern may match, with the patterns for each of its versions."""
    for edit in edits:
        old, new = _patterns_for(name, patterns, edit.old), _patterns_for(name, patterns, edit.new)
        likely = {pattern for pattern in {*old, *new} if _may_match(pattern, edit)}
        if likely:
            yield edit, [p for p in old if p in likely], [p for p in new if p in likely]


def _loses_a_clue(name: str, patterns: tuple[Pattern, ...], edits: list[FileEdit]) -> bool:
    return any(
        _has_clue(pattern, edit.removed)
        for edit in edits
        for pattern in _patterns_for(name, patterns, edit.old)
    )


def _may_match(pattern: Pattern, edit: FileEdit) -> bool:
    if not _has_clue(pattern, edit.nearby):
        return False
    if edit.new.language in ("sql", "yaml"):
        return True  # a statement or a step can be longer than the excerpt
    return bool(re.search(pattern.regex, edit.excerpt, re.MULTILINE))


def _has_clue(pattern: Pattern, text: str) -> bool:
    return any(map(text.__contains__, pattern.clues.split("|")))


def _patterns_for(name: str, patterns: tuple[Pattern, ...], version: FileText) -> list[Pattern]:
    known = [each for each in patterns if not each.languages or version.language in each.languages]
    return known if _concerns(name, version) else []


def _concerns(name: str, version: FileText) -> bool:
    """Whether a signal counts in a file. A test may do dangerous things; only a test has tests."""
    if not version.text or not version.language or not _is_our_code(version.path):
        return False
    is_test = "test" in kinds_of(version.path)
    if name == "test-deleted":
        return is_test or version.language in ("rust", "java", "csharp")
    return name.startswith("test-") or not is_test


def _is_our_code(path: str) -> bool:
    if path.endswith(_GENERATED) or not _NOT_OURS.isdisjoint(path.split("/")):
        return False
    return role_of(path) != "docs" and not ("test" in kinds_of(path) and is_bookkeeping(path))


def _of_the_team(wanted: Wanted) -> Wanted:
    """Pick the signals that the config describes under `[risk.signals.NAME]`, if they are on."""
    return {name: signal for name, signal in wanted.items() if signal.pattern and signal.weight}


def _team_signal_reads(signal: SignalSettings, path: str) -> bool:
    """Whether a signal reads a file: one of its `paths`, or without them anything but docs."""
    if signal.paths:
        return any(globs.matches(pattern, path) for pattern in signal.paths)
    return role_of(path) != "docs"


def _teams(edits: list[FileEdit], wanted: Wanted) -> Iterator[tuple[str, str, int]]:
    """Yield the team's signals, on each matching line that is added, or removed, and not moved."""
    for name, signal in _of_the_team(wanted).items():
        from reflectgit.lesson import text_pattern

        clues = text_pattern.clues(f"re:{signal.pattern}")
        clued = [edit for edit in edits if any(clue in edit.nearby for clue in clues)]
        old = [(e.new.path, *line) for e in clued for line in _team_matches(signal, e.old)]
        new = [(e.new.path, *line) for e in clued for line in _team_matches(signal, e.new)]
        # A line is paired with the same text in its own file, and then in any.
        added, removed = unpaired(new, old, itemgetter(0, 2), itemgetter(2))
        for path, number, _ in added if signal.on == "added" else removed:
            yield name, path, number


def _team_matches(signal: SignalSettings, version: FileText) -> Iterator[tuple[int, str]]:
    from reflectgit.lesson import text_pattern

    if not _team_signal_reads(signal, version.path):
        return
    matches = text_pattern.line_test(f"re:{signal.pattern}")
    code = version.source.code if version.language else version.text
    for number, line in enumerate(code.split("\n"), 1):
        if line.strip() and matches(line.rstrip()):
            yield number, squeezed(line)
