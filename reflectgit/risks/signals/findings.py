"""Run rules over one version of a file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reflectgit.base.text import indent_of, squeezed
from reflectgit.risks.signals.context import ACCEPTS
from reflectgit.risks.signals.languages import is_decorator
from reflectgit.risks.signals.rules import Rule
from reflectgit.risks.signals.source import Source

_MOST_MATCHES = 5000  # for one rule in one file
_IMPORT = (
    r"\s*(?:import|from|using|use|export \{|module\.exports)\b(?!\()|.*= require\(|\s*\w+,?\s*$"
)
# A drop that only undoes a migration, and a network rule that only lets traffic out or serves pages.
_UNDOES = r"(?i)\b(?:down|downgrade|rollback|teardown)\b"
_OUTWARD = r"(?i)egress|route|\b(?:to_?)?port\W+(?:80|443)\b"


class Finding(NamedTuple):
    path: str
    line: int
    text: str  # the line, without white space or comments
    matched: str
    owner: int  # the index of the line that opens its block or that it decorates, or else -1
    owner_text: str


def findings(path: str, source: Source, rules: list[Rule]) -> list[Finding]:
    """List the lines on which a rule matches, once each."""
    by_line: dict[int, Finding] = {}
    for rule in rules:
        for match in _matches(source, rule):
            start = match.start() + len(match[0]) - len(match[0].lstrip())
            index = source.line_index(match.end() - 1 if "${{" in match[0] else start)
            line, owner = source.lines[index], _owner(source.lines, index)
            if index in by_line or _is_excused(source, index, owner, match[0]):
                continue
            string = source.string_at(start) if rule.context == "built query" else None
            is_built = rule.context in ("built command", "shell option", "filled string")
            matched = string.text if string else line if is_built else match[0]
            owner_text = squeezed(source.lines[owner]) if owner >= 0 else ""
            by_line[index] = Finding(
                path, index + 1, squeezed(line), squeezed(matched), owner, owner_text
            )
    return [by_line[index] for index in sorted(by_line)]


def _matches(source: Source, rule: Rule) -> Iterator[re.Match[str]]:
    """Yield the matches that stand in the right context, and at most one for each string."""
    if rule.needs and not re.search(rule.needs, source.code):
        return
    last = None
    matches = re.finditer(rule.pattern, source.code, re.MULTILINE)
    for match, _ in zip(matches, range(_MOST_MATCHES), strict=False):
        string = source.string_at(match.start())
        if rule.context == "built query" and string is last:
            continue
        last = string
        if ACCEPTS[rule.context](source, match):
            yield match


def _is_excused(source: Source, index: int, owner: int, matched: str) -> bool:
    """Whether a line only imports or defines the name, or does what is meant and harmless."""
    lines = source.lines
    line = lines[index][:500]
    if source.language not in ("shell", "yaml", "sql", "ruby") and re.match(_IMPORT, line):
        return not re.match(r"\s*\w+,\s*$", line) or bool(re.match(_IMPORT, lines[owner]))
    if "test" not in matched.lower() and re.search(
        rf"\b(?:def|function|func|fn|class|fun)\s+(?:\([^)]*\) )?{re.escape(matched)}", line
    ):
        return True
    if "drop" in matched.lower() or "remove" in matched.lower():
        outer = _owner(lines, owner) if owner >= 0 else -1
        return any(at >= 0 and re.search(_UNDOES, lines[at][:200]) for at in (owner, outer))
    if "/0" in matched and owner >= 0:
        return bool(
            re.search(_OUTWARD, "\n".join([*lines[owner : index + 1], *_rest(lines, index)]))
        )
    return False


def _rest(lines: list[str], index: int) -> Iterator[str]:
    """Yield the lines after one, to the end of its block."""
    for line in lines[index + 1 : index + 10]:
        if line.strip() and indent_of(line) < indent_of(lines[index]):
            return
        yield line


def _owner(lines: list[str], index: int) -> int:
    depth = indent_of(lines[index])
    if is_decorator(lines[index]) and not lines[index].rstrip().endswith(("{", "}")):
        for at in range(index + 1, min(index + 30, len(lines))):
            text = lines[at].strip()
            if (
                text
                and indent_of(lines[at]) <= depth
                and not (is_decorator(text) or text[0] in ")}")
            ):
                return at
    for at in range(index - 1, max(index - 300, -1) if depth else index, -1):
        if len(lines[at].strip()) > 3 and indent_of(lines[at]) < depth:
            return at
    return -1
