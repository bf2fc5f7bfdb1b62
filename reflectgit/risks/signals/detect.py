"""Find the signals in a change. Nothing is compiled or parsed until a rule's clue turns up."""

import re
from collections.abc import Iterator, Mapping

from reflectgit.base.text import words
from reflectgit.risks.model import Signal
from reflectgit.risks.signals.edits import Edit, Version
from reflectgit.risks.signals.languages import may_be_code
from reflectgit.risks.signals.rules import ON_ADDING, ON_REMOVING, Rule
from reflectgit.risks.surfaces import surfaces_of
from reflectgit.store.settings import SignalSettings

_MOST_SIGNALS = 50
_NOT_OURS = words("node_modules third_party vendor vendored fixtures __fixtures__ locales i18n")
_GENERATED = (".min.js", ".d.ts", "-lock.json", "-lock.yaml", ".down.sql", "/down.sql")

Wanted = Mapping[str, SignalSettings]


def reads(path: str, wanted: Wanted) -> bool:
    """Whether any signal could be in this file."""
    if teams := [signal for signal in wanted.values() if signal.pattern and signal.weight]:
        from reflectgit.risks.signals import own

        if any(own.applies(signal, path) for signal in teams):
            return True
    return may_be_code(path) and _is_our_code(path)


def signals_in(edits: list[Edit], wanted: Wanted) -> tuple[Signal, ...]:
    """List a change's signals, heaviest first."""
    signals = {
        Signal(wanted[name].surface, wanted[name].weight, path, line, wanted[name].reason, name)
        for name, path, line in (*_built_in(edits, wanted), *_teams(edits, wanted))
    }
    ordered = sorted(
        signals, key=lambda signal: (-signal.weight, signal.path, signal.line, signal.name)
    )
    return tuple(ordered[:_MOST_SIGNALS])


def _built_in(edits: list[Edit], wanted: Wanted) -> Iterator[tuple[str, str, int]]:
    clued = [
        (name, table is ON_ADDING, searches)
        for table in (ON_ADDING, ON_REMOVING)
        for name, rules in table.items()
        if wanted[name].weight
        and (table is ON_ADDING or _loses_a_clue(name, rules, edits))
        and (searches := list(_clued(name, rules, edits)))
    ]
    if not clued:
        return
    from reflectgit.risks.signals.compare import Comparison, Search

    comparison = Comparison()
    for name, on_adding, found in clued:
        listed = [Search(*search) for search in found]
        if on_adding:
            findings = comparison.added(listed)
        elif name == "test-deleted":
            findings = comparison.deleted_tests(listed)
        else:
            findings = list(comparison.removed_checks(listed))
        yield from ((name, finding.path, finding.line) for finding in findings)


def _clued(
    name: str, rules: tuple[Rule, ...], edits: list[Edit]
) -> Iterator[tuple[Edit, list[Rule], list[Rule]]]:
    """Yield each edit that a rule may match, with the rules for its old and its new version."""
    for edit in edits:
        old, new = _rules_for(name, rules, edit.old), _rules_for(name, rules, edit.new)
        likely = {rule for rule in {*old, *new} if _may_match(rule, edit)}
        if likely:
            yield edit, [r for r in old if r in likely], [r for r in new if r in likely]


def _loses_a_clue(name: str, rules: tuple[Rule, ...], edits: list[Edit]) -> bool:
    return any(
        _has_clue(rule, edit.removed)
        for edit in edits
        for rule in _rules_for(name, rules, edit.old)
    )


def _may_match(rule: Rule, edit: Edit) -> bool:
    if not _has_clue(rule, edit.nearby):
        return False
    if edit.new.language in ("sql", "yaml"):
        return True  # a statement or a step can be longer than the excerpt
    return bool(re.search(rule.pattern, edit.excerpt, re.MULTILINE))


def _has_clue(rule: Rule, text: str) -> bool:
    return any(map(text.__contains__, rule.clues.split("|")))


def _rules_for(name: str, rules: tuple[Rule, ...], version: Version) -> list[Rule]:
    if not _concerns(name, version):
        return []
    return [rule for rule in rules if not rule.languages or version.language in rule.languages]


def _concerns(name: str, version: Version) -> bool:
    """Whether a signal counts in a file. A test may do dangerous things; only a test has tests."""
    if not version.text or not version.language or not _is_our_code(version.path):
        return False
    is_test = surfaces_of(version.path) == ["test"]
    if name == "test-deleted":
        return is_test or version.language in ("rust", "java", "csharp")
    return name.startswith("test-") or not is_test


def _is_our_code(path: str) -> bool:
    if path.endswith(_GENERATED) or not _NOT_OURS.isdisjoint(path.split("/")):
        return False
    return surfaces_of(path) != ["docs"]


def _teams(edits: list[Edit], wanted: Wanted) -> Iterator[tuple[str, str, int]]:
    for name, signal in wanted.items():
        if signal.pattern and signal.weight:
            from reflectgit.risks.signals import own

            yield from ((name, path, line) for path, line in own.places(signal, edits))
