"""Put a review's violations and risk signals on lines, as SARIF 2.1.0 or GitLab's report."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import quote

from reflectgit import __version__
from reflectgit.base import ids
from reflectgit.base.console import printable
from reflectgit.base.json_text import Json
from reflectgit.base.text import clip, markdown_text, one_line, squeezed
from reflectgit.git import diff
from reflectgit.git.diff import ChangedLine
from reflectgit.git.repo import Repo
from reflectgit.lesson.rule_syntax import in_words
from reflectgit.reports.review import Review
from reflectgit.risks.model import Signal
from reflectgit.risks.signals.patterns import ON_REMOVING
from reflectgit.rules.model import Violation
from reflectgit.safety.credentials import without_credentials
from reflectgit.store import config

_SarifLevel = Literal["error", "warning", "note"]

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_CHARS = 500  # GitHub takes 1,024, and escaping can double a text
_MOST_RESULTS = 5_000  # GitHub keeps no more, and refuses a file with many more
_SEVERITIES: dict[_SarifLevel, str] = {"error": "critical", "warning": "major", "note": "minor"}


class Check(NamedTuple):
    """The lesson or the signal that a finding comes from."""

    id: str
    title: str
    explanation: str


class LineFinding(NamedTuple):
    """A finding on a line of the tip, with a fingerprint that outlasts edits around it.

    Its text is untrusted. It never quotes the line, which may hold a secret.
    """

    check: Check
    level: _SarifLevel
    message: str
    path: str
    line: int
    fingerprint: str


def line_findings(repo: Repo, review: Review) -> list[LineFinding]:
    """List a review's findings by place. Like lines of one file are told apart by their order."""
    every = [*map(_of_violation, review.violations), *_of_signals(repo, review)]
    seen: Counter[str] = Counter()
    numbered = []
    for finding in sorted(every, key=lambda each: (each.path, each.line, each.check.id)):
        seen[finding.fingerprint] += 1
        fingerprint = f"{finding.fingerprint}:{seen[finding.fingerprint]}"
        numbered.append(finding._replace(fingerprint=fingerprint))
    return numbered


def _of_violation(violation: Violation) -> LineFinding:
    lesson, rule = violation.guard.lesson, violation.rule
    return LineFinding(
        Check(lesson.id, lesson.title, lesson.body.strip() or lesson.title),
        "error" if violation.fails_change else "warning",
        f"{lesson.title} ({in_words(rule, lesson)})",
        violation.path,
        violation.line or 1,
        _digest(lesson.id, rule.pattern, violation.path, squeezed(violation.text)),
    )


def _digest(*parts: str) -> str:
    return ids.digest("\0".join(parts))


def _of_signals(repo: Repo, review: Review) -> Iterator[LineFinding]:
    span, paths = review.commit_range, {signal.path for signal in review.risk.signals}
    if not paths:
        return
    settings = config.at(repo, span.target).settings.risk.signals
    changes = [change for change in diff.between(repo, span.base, span.tip) if change.path in paths]
    changed = list(diff.changed_lines(repo, changes, span))
    for signal in review.risk.signals:
        on_removal = signal.name in ON_REMOVING or settings[signal.name].on == "removed"
        lines = [line for line in changed if line.change.path == signal.path]
        number, text = _place(signal, lines, on_removal)
        title = f"This change {signal.reason}"
        explanation = (
            f"{title}. The signal {signal.name} gives that a risk of {signal.weight:.2f} "
            f"({signal.surface}). Set its weight under risk.signals in .reflect/config.toml."
        )
        yield LineFinding(
            Check(f"risk/{signal.name}", title, explanation),
            "warning" if review.risk.needs_review else "note",
            title,
            signal.path,
            number,
            _digest(signal.name, signal.path, squeezed(text)),
        )


def _place(signal: Signal, lines: list[ChangedLine], on_removal: bool) -> tuple[int, str]:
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


def sarif(findings: list[LineFinding]) -> Json:
    kept = sorted(findings, key=lambda each: each.level != "error")[:_MOST_RESULTS]
    checks = {finding.check.id: finding.check for finding in kept}
    driver = {
        "name": "reflectgit",
        "version": __version__,
        "rules": list(map(_sarif_rule, checks.values())),
    }
    run = {"tool": {"driver": driver}, "results": list(map(_sarif_result, kept))}
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _sarif_rule(check: Check) -> Json:
    explanation = _sarif_text(check.explanation)
    return {
        "id": check.id,
        "shortDescription": _sarif_text(check.title),
        "fullDescription": explanation,
        "help": {**explanation, "markdown": markdown_text(_plain(check.explanation))},
    }


def _sarif_text(untrusted: str) -> Json:
    """Escape SARIF's links and placeholders, and the tags and mentions that a forge may honour."""
    text = re.sub(r"[\\\[\]]", r"\\\g<0>", _plain(untrusted))
    text = re.sub(r"[@<#](?=[\w/!])", "\\g<0>\u2060", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _plain(untrusted: str) -> str:
    return clip(printable(one_line(without_credentials(untrusted))), _CHARS)


def _sarif_result(finding: LineFinding) -> Json:
    place = {
        "artifactLocation": {"uri": quote(os.fsencode(finding.path))},
        "region": {"startLine": finding.line, "endLine": finding.line},
    }
    return {
        "ruleId": finding.check.id,
        "level": finding.level,
        "message": _sarif_text(finding.message),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"primaryLocationLineHash": finding.fingerprint},
    }


def code_quality(findings: list[LineFinding]) -> list[Json]:
    return [
        {
            "description": _plain(finding.message),
            "check_name": finding.check.id,
            "fingerprint": finding.fingerprint,
            "severity": _SEVERITIES[finding.level],
            "location": {"path": _readable(finding.path), "lines": {"begin": finding.line}},
        }
        for finding in findings
    ]


def _readable(path: str) -> str:
    """Replace the bytes of a path that are not UTF-8, which would spoil the whole report."""
    return os.fsencode(path).decode("utf-8", "replace")
