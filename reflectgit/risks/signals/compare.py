"""Compare what rules find before and after a change, so that what only moved raises nothing."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from reflectgit.base.text import indent_of, squeezed
from reflectgit.risks.signals.edits import Edit, Version
from reflectgit.risks.signals.findings import Finding, findings
from reflectgit.risks.signals.languages import is_decorator
from reflectgit.risks.signals.rules import Rule
from reflectgit.risks.signals.source import Source

_STRICTER = r"(?i)admin|role|perm|staff|superuser|owner|policy|authority|scope"
_TABLE_OF_TESTS = r"parametrize|\.each\b|ParameterizedTest|\[Theory|\[TestCase|t\.Run\(|#\[case"

Key = Callable[[Finding], Hashable]


class Search(NamedTuple):
    """The rules to run on each side of an edit."""

    edit: Edit
    old_rules: list[Rule]
    new_rules: list[Rule]


class Comparison:
    """Compares the files of one change. Each is split into code and strings only once."""

    def __init__(self) -> None:
        self.source = cache(_source)

    def added(self, searches: list[Search]) -> list[Finding]:
        """List what is new: not there before, moved from elsewhere, or left on an edited line."""
        sides = [self._both(search) for search in searches]
        old = [finding for before, _ in sides for finding in before]
        new = [finding for _, after in sides for finding in after]
        return _unpaired(new, old, _in_place, _same_line, _same_match)[0]

    def deleted_tests(self, searches: list[Search]) -> list[Finding]:
        """List the tests that go with none in their place, as a renamed or moved one has."""
        old, new = [], []
        for search in searches:
            before, after = self._both(search)
            tables = [
                len(re.findall(_TABLE_OF_TESTS, v.text)) for v in (search.edit.old, search.edit.new)
            ]
            if len(before) <= len(after) or tables[1] <= tables[0]:  # or else they were merged
                old += before
                new += after
        return _unpaired(old, new, _in_place, _same_test, _same_file, lambda _: None)[0]

    def removed_checks(self, searches: list[Search]) -> Iterator[Finding]:
        """Yield the access checks that go, while what they guarded stays and gains no other."""
        sides = [_unpaired(*self._both(search), _in_place) for search in searches]
        moved = {f.text for _, after in sides for f in after if not is_decorator(f.text)}
        for search, (before, after) in zip(searches, sides, strict=True):
            if not before or not search.edit.new.text:
                continue
            old, new = self.source(search.edit.old), self.source(search.edit.new)
            lost = [f for f in before if f.text not in moved and _guards_what_stays(f, old, new)]
            gained = [f for f in after if _guards_what_stays(f, new, old)]
            if any(f.owner < 0 or "class" in f.owner_text for f in gained) and len(lost) > len(
                gained
            ):
                continue  # one check for the whole class or router replaces many
            lost, gained = _unpaired(lost, gained, _same_line, _is_strict)
            strict = [finding for finding in lost if _is_strict(finding)]
            yield from (
                strict + [finding for finding in lost if finding not in strict][len(gained) :]
            )

    def _both(self, search: Search) -> tuple[list[Finding], list[Finding]]:
        edit = search.edit
        old, new = (
            findings(edit.new.path, self.source(version), rules) if rules and version.text else []
            for version, rules in ((edit.old, search.old_rules), (edit.new, search.new_rules))
        )
        return old, new


def _source(version: Version) -> Source:
    return Source(version.text, version.language or "json")


def _unpaired(
    ours: list[Finding], theirs: list[Finding], *keys: Key
) -> tuple[list[Finding], list[Finding]]:
    """Pair findings off by each key in turn, and return what is left of both sides."""
    for key in keys:
        ours, theirs = _without(ours, theirs, key), _without(theirs, ours, key)
    return ours, theirs


def _without(ours: list[Finding], theirs: list[Finding], key: Key) -> list[Finding]:
    spare, left = Counter(map(key, theirs)), []
    for finding in ours:
        spare[key(finding)] -= 1
        if spare[key(finding)] < 0:
            left.append(finding)
    return left


def _in_place(finding: Finding) -> Hashable:
    return finding.path, finding.text, finding.owner_text


def _same_line(finding: Finding) -> Hashable:
    return finding.text.replace("'", '"').rstrip(",;")


def _same_match(finding: Finding) -> Hashable:
    return finding.path, finding.matched.replace("'", '"')


def _same_test(finding: Finding) -> Hashable:
    return finding.owner_text if is_decorator(finding.text) else finding.text


def _same_file(finding: Finding) -> Hashable:
    return finding.path


def _is_strict(finding: Finding) -> bool:
    """Whether a check asks for more than being logged in."""
    return bool(
        re.search(_STRICTER, finding.text if is_decorator(finding.text) else finding.matched)
    )


def _guards_what_stays(check: Finding, here: Source, there: Source) -> bool:
    """Whether the route, function or file around a check is in the other version too."""
    line = here.lines[check.line - 1]
    if route := re.search(r"""(?<!url=)["'`](/[^"'`]*)["'`]""", line):
        return bool(re.search(f"[\"'`]{re.escape(route[1])}[\"'`]", there.code))
    if check.owner < 0 and not re.match(r"(?:async )?def |class |func ", line):
        return True
    owner = check.line - 1 if re.match(r"\s*(?:async )?(?:def|class) ", line) else check.owner
    head = here.lines[owner]
    name = (
        re.match(r"[^(]*\w\(", head.strip())
        if re.search(r"\b(?:def|class|fn|public) ", head)
        else None
    )
    opening = name[0] if name else head.strip()
    if there.code.count(opening) >= here.code.count(opening):
        return True
    block = takewhile(
        lambda text: not text.strip() or indent_of(text) > indent_of(head),
        here.lines[owner + 1 : owner + 30],
    )
    body = [text.strip() for text in block if len(squeezed(text)) > 8 and text != line]
    kept = sum(there.code.count(text) >= here.code.count(text) for text in body)
    return kept * 2 > len(body)
