"""Put a review's violations and risk signals on lines, as SARIF 2.1.0 or GitLab's report."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import quote

from reflectgit import __version__
from reflectgit.base import Json, clip, ids, one_line
from reflectgit.base.console import printable
from reflectgit.base.text import markdown_text, squeezed
from reflectgit.git import diff
from reflectgit.lesson.rule_syntax import in_words
from reflectgit.reports.review import Review
from reflectgit.risks.model import Signal
from reflectgit.risks.signals.patterns import ON_REMOVING
from reflectgit.rules.model import Violation
from reflectgit.safety.credentials import without_credentials

_SarifLevel = Literal["error", "warning", "note"]

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_CHARS = 500  # GitHub takes 1,024, and escaping can double a text
_MOST_RESULTS = 5_000  # GitHub keeps no more, and refuses a file with many more
_SEVERITIES: dict[_SarifLevel, str] = {"error": "critical", "warning": "major", "note": "minor"}


class _Finding(NamedTuple):
    """A finding on a line of the tip, which it never quotes: that may hold a secret."""

    check: str  # the lesson or the signal that it comes from
    title: str
    explanation: str
    level: _SarifLevel
    message: str
    path: str
    line: int
    identity: tuple[str, ...]  # what outlasts edits around it


def _by_fingerprint(review: Review) -> dict[str, _Finding]:
    """List a review's findings by place. Like lines of one file are told apart by their order."""
    every = [*map(_of_violation, review.violations), *_of_signals(review)]
    seen, numbered = Counter[str](), {}
    for finding in sorted(every, key=lambda each: (each.path, each.line, each.check)):
        seen[digest := ids.digest("\0".join(finding.identity))] += 1
        numbered[f"{digest}:{seen[digest]}"] = finding
    return numbered


def _of_violation(violation: Violation) -> _Finding:
    guard, rule, text, path, line, _ = violation
    lesson, identity = guard.lesson, (violation.id, rule.pattern, path, squeezed(text))
    level: _SarifLevel = "error" if violation.fails_change else "warning"
    why, message = lesson.body.strip() or lesson.title, f"{lesson.title} ({in_words(rule, lesson)})"
    return _Finding(lesson.id, lesson.title, why, level, message, path, line or 1, identity)


def _of_signals(review: Review) -> Iterator[_Finding]:
    paths = {signal.path for signal in review.risk.signals}
    changes = [change for change in review.changes if change.path in paths]
    changed = list(diff.changed_lines(review.repo, changes, review.span))
    level: _SarifLevel = "warning" if review.risk.needs_review else "note"
    for signal in review.risk.signals:
        name, path, title = signal.name, signal.path, f"This change {signal.reason}"
        on_removal = name in ON_REMOVING or review.settings.signals[name].on == "removed"
        lines = [line for line in changed if line.change.path == path]
        number, text = _place(signal, lines, on_removal)
        why = (
            f"{title}. The signal {name} gives that a risk of {signal.weight:.2f} "
            f"({signal.surface}). Set its weight under risk.signals in .reflect/config.toml."
        )
        identity = name, path, squeezed(text)
        yield _Finding(f"risk/{name}", title, why, level, title, path, number, identity)


def _place(signal: Signal, lines: list[diff.ChangedLine], on_removal: bool) -> tuple[int, str]:
    """Return a signal's line number in the tip, and its line's text if that changed.

    A removed line is placed on what replaces it, or else on the line above the gap.
    """
    numbered = {line.added: line for line in lines if line.number == signal.line}
    removed = numbered.get(False)
    if not (on_removal and removed):
        return signal.line, numbered[True].text if True in numbered else ""
    if new := next((line for line in lines if line.added and line.hunk == removed.hunk), None):
        return new.number, removed.text
    growth = sum(1 if line.added else -1 for line in lines[: lines.index(removed)])
    return max(removed.number + growth - 1, 1), removed.text


def sarif(review: Review) -> Json:
    found = _by_fingerprint(review)
    kept = sorted(found, key=lambda each: found[each].level != "error")[:_MOST_RESULTS]
    rules = {found[each].check: _sarif_rule(found[each]) for each in kept}
    driver = {"name": "reflectgit", "version": __version__, "rules": list(rules.values())}
    run = {"tool": {"driver": driver}, "results": [_sarif_result(e, found[e]) for e in kept]}
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _sarif_rule(finding: _Finding) -> Json:
    explanation = _sarif_text(finding.explanation)
    return {
        "id": finding.check,
        "shortDescription": _sarif_text(finding.title),
        "fullDescription": explanation,
        "help": {**explanation, "markdown": markdown_text(_plain(finding.explanation))},
    }


def _sarif_text(untrusted: str) -> Json:
    """Escape SARIF's links and placeholders, and the tags and mentions that a forge may honour."""
    text = re.sub(r"[\\\[\]]", r"\\\g<0>", _plain(untrusted))
    text = re.sub(r"[@<#](?=[\w/!])", "\\g<0>\u2060", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _plain(untrusted: str) -> str:
    return clip(printable(one_line(without_credentials(untrusted))), _CHARS)


def _sarif_result(fingerprint: str, finding: _Finding) -> Json:
    place = {
        "artifactLocation": {"uri": quote(os.fsencode(finding.path))},
        "region": {"startLine": finding.line, "endLine": finding.line},
    }
    return {
        "ruleId": finding.check,
        "level": finding.level,
        "message": _sarif_text(finding.message),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
    }


def code_quality(review: Review) -> Iterator[Json]:
    for fingerprint, finding in _by_fingerprint(review).items():
        # Bytes that are not UTF-8 would spoil the whole report.
        path = os.fsencode(finding.path).decode("utf-8", "replace")
        yield {
            "description": _plain(finding.message),
            "check_name": finding.check,
            "fingerprint": fingerprint,
            "severity": _SEVERITIES[finding.level],
            "location": {"path": path, "lines": {"begin": finding.line}},
        }
