"""Compare what patterns find before and after a change, so that what only moved raises nothing."""

import re
from collections.abc import Hashable, Iterator
from itertools import islice, takewhile
from operator import attrgetter
from typing import NamedTuple

from reflectgit.base.text import indent_of, squeezed
from reflectgit.risks.signals.context import ACCEPTS, SplitSource
from reflectgit.risks.signals.edits import FileEdit, is_decorator, unpaired
from reflectgit.risks.signals.patterns import Pattern

_STRICTER = r"(?i)admin|role|perm|staff|superuser|owner|policy|authority|scope"
_TABLE_OF_TESTS = r"parametrize|\.each\b|ParameterizedTest|\[Theory|\[TestCase|t\.Run\(|#\[case"

_MOST_MATCHES = 5000  # for one pattern in one file
_IMPORT = (
    r"\s*(?:import|from|using|use|export \{|module\.exports)\b(?!\()|.*= require\(|\s*\w+,?\s*$"
)
# A drop that only undoes a migration, and a network rule that only lets traffic out or serves pages.
_UNDOES = r"(?i)\b(?:down|downgrade|rollback|teardown)\b"
_OUTWARD = r"(?i)egress|route|\b(?:to_?)?port\W+(?:80|443)\b"


class Occurrence(NamedTuple):
    """A line on which a pattern matches."""

    path: str
    line: int
    text: str  # the line, without white space or comments
    matched: str
    owner: int  # the index of the line that opens its block or that it decorates, or else -1
    owner_text: str


class Sides:
    """What some patterns find in an edit, before and after."""

    def __init__(self, edit: FileEdit, old: list[Pattern], new: list[Pattern]) -> None:
        self.edit = edit
        self.before = _occurrences(edit.new.path, edit.old.source, old) if old else []
        self.after = _occurrences(edit.new.path, edit.new.source, new) if new else []


_in_place = attrgetter("path", "text", "owner_text")
_same_file = attrgetter("path")


def added(found: list[Sides]) -> list[Occurrence]:
    """List what is new: not there before, moved from elsewhere, or left on an edited line."""
    old = [occurrence for sides in found for occurrence in sides.before]
    new = [occurrence for sides in found for occurrence in sides.after]
    return unpaired(new, old, _in_place, _same_line, _same_match)[0]


def deleted_tests(found: list[Sides]) -> list[Occurrence]:
    """List the tests that go with none in their place, as a renamed or moved one has."""
    old, new = [], []
    for sides in found:
        versions = sides.edit.old, sides.edit.new
        tables = [len(re.findall(_TABLE_OF_TESTS, version.text)) for version in versions]
        if len(sides.before) <= len(sides.after) or tables[1] <= tables[0]:  # or they were merged
            old += sides.before
            new += sides.after
    return unpaired(old, new, _in_place, _same_test, _same_file, lambda _: None)[0]


def removed_checks(found: list[Sides]) -> Iterator[Occurrence]:
    """Yield the access checks that go, while what they guarded stays and gains no other."""
    changed = {sides.edit: unpaired(sides.before, sides.after, _in_place) for sides in found}
    moved = {c.text for _, after in changed.values() for c in after if not is_decorator(c.text)}
    for edit, (before, after) in changed.items():
        if not before or not edit.new.text:
            continue
        old, new = edit.old.source, edit.new.source
        lost = [c for c in before if c.text not in moved and _guards_what_stays(c, old, new)]
        gained = [check for check in after if _guards_what_stays(check, new, old)]
        gains_wide = any(check.owner < 0 or "class" in check.owner_text for check in gained)
        if gains_wide and len(lost) > len(gained):
            continue  # one check for the whole class or router replaces many
        lost, gained = unpaired(lost, gained, _same_line, _is_strict)
        yield from filter(_is_strict, lost)
        yield from [check for check in lost if not _is_strict(check)][len(gained) :]


def _same_line(occurrence: Occurrence) -> Hashable:
    return occurrence.text.replace("'", '"').rstrip(",;")


def _same_match(occurrence: Occurrence) -> Hashable:
    return occurrence.path, occurrence.matched.replace("'", '"')


def _same_test(occurrence: Occurrence) -> Hashable:
    return occurrence.owner_text if is_decorator(occurrence.text) else occurrence.text


def _is_strict(check: Occurrence) -> bool:
    """Whether a check asks for more than being logged in."""
    return bool(re.search(_STRICTER, check.text if is_decorator(check.text) else check.matched))


def _guards_what_stays(check: Occurrence, here: SplitSource, there: SplitSource) -> bool:
    """Whether the route, function or file around a check is in the other version too."""
    line = here.lines[check.line - 1]
    if route := re.search(r"""(?<!url=)["'`](/[^"'`]*)["'`]""", line):
        return bool(re.search(f"[\"'`]{re.escape(route[1])}[\"'`]", there.code))
    if check.owner < 0 and not re.match(r"(?:async )?def |class |func ", line):
        return True
    owner = check.line - 1 if re.match(r"\s*(?:async )?(?:def|class) ", line) else check.owner
    head = here.lines[owner]
    name = re.search(r"\b(?:def|class|fn|public) ", head) and re.match(r"[^(]*\w\(", head.strip())
    opening = name[0] if name else head.strip()
    if there.code.count(opening) >= here.code.count(opening):
        return True
    block = _block(here.lines[owner + 1 : owner + 30], indent_of(head) + 1)
    body = [text.strip() for text in block if len(squeezed(text)) > 8 and text != line]
    kept = sum(there.code.count(text) >= here.code.count(text) for text in body)
    return kept * 2 > len(body)


def _occurrences(path: str, source: SplitSource, patterns: list[Pattern]) -> list[Occurrence]:
    """List the lines on which a pattern matches, once each."""
    by_line: dict[int, Occurrence] = {}
    for pattern in patterns:
        for match in _matches(source, pattern):
            start = match.start() + len(match[0]) - len(match[0].lstrip())
            index = source.line_index(match.end() - 1 if "${{" in match[0] else start)
            line, owner = source.lines[index], _owner(source.lines, index)
            if index in by_line or _is_excused(source, index, owner, match[0]):
                continue
            string = source.string_at(start) if pattern.context == "built query" else None
            is_built = pattern.context in ("built command", "shell option", "filled string")
            matched = string.text if string else line if is_built else match[0]
            owner_text = squeezed(source.lines[owner]) if owner >= 0 else ""
            by_line[index] = Occurrence(
                path, index + 1, squeezed(line), squeezed(matched), owner, owner_text
            )
    return [by_line[index] for index in sorted(by_line)]


def _matches(source: SplitSource, pattern: Pattern) -> Iterator[re.Match[str]]:
    """Yield the matches that stand in the right context, and at most one for each string."""
    if pattern.needs and not re.search(pattern.needs, source.code):
        return
    last = None
    for match in islice(re.finditer(pattern.regex, source.code, re.MULTILINE), _MOST_MATCHES):
        string = source.string_at(match.start())
        if pattern.context == "built query" and string is last:
            continue
        last = string
        if ACCEPTS[pattern.context](source, match):
            yield match


def _is_excused(source: SplitSource, index: int, owner: int, matched: str) -> bool:
    """Whether a line only imports or defines the name, or does what is meant and harmless."""
    lines = source.lines
    line = lines[index][:500]
    if source.language not in ("shell", "yaml", "sql", "ruby") and re.match(_IMPORT, line):
        return not re.match(r"\s*\w+,\s*$", line) or bool(re.match(_IMPORT, lines[owner]))
    defines = rf"\b(?:def|function|func|fn|class|fun)\s+(?:\([^)]*\) )?{re.escape(matched)}"
    if "test" not in matched.lower() and re.search(defines, line):
        return True
    if "drop" in matched.lower() or "remove" in matched.lower():
        outer = _owner(lines, owner) if owner >= 0 else -1
        return any(at >= 0 and re.search(_UNDOES, lines[at][:200]) for at in (owner, outer))
    if "/0" in matched and owner >= 0:
        rest = _block(lines[index + 1 : index + 10], indent_of(lines[index]))
        return bool(re.search(_OUTWARD, "\n".join([*lines[owner : index + 1], *rest])))
    return False


def _block(lines: list[str], indent: int) -> Iterator[str]:
    """Yield lines up to the first that is indented less."""
    return takewhile(lambda line: not line.strip() or indent_of(line) >= indent, lines)


def _owner(lines: list[str], index: int) -> int:
    depth = indent_of(lines[index])
    if is_decorator(lines[index]) and not lines[index].rstrip().endswith(("{", "}")):
        for at in range(index + 1, min(index + 30, len(lines))):
            text = lines[at].strip()
            is_statement = text and not (is_decorator(text) or text[0] in ")}")
            if is_statement and indent_of(lines[at]) <= depth:
                return at
    for at in range(index - 1, max(index - 300, -1) if depth else index, -1):
        if len(lines[at].strip()) > 3 and indent_of(lines[at]) < depth:
            return at
    return -1
