"""Findings as SARIF 2.1.0, for code scanning, and as GitLab's code quality report."""

import os
import re
from urllib.parse import quote

from reflectgit import __version__
from reflectgit.base.console import printable
from reflectgit.base.json_text import Json
from reflectgit.base.markdown_text import markdown_text
from reflectgit.base.text import clip, one_line
from reflectgit.reviewing.findings import Check, Finding, Level
from reflectgit.safety.credentials import without_credentials

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_CHARS = 500  # GitHub takes 1,024, and escaping can double a text
_MOST_RESULTS = 5_000  # GitHub keeps no more, and refuses a file with many more
_SEVERITIES: dict[Level, str] = {"error": "critical", "warning": "major", "note": "minor"}


def sarif(findings: list[Finding]) -> Json:
    kept = sorted(findings, key=lambda each: each.level != "error")[:_MOST_RESULTS]
    checks = {finding.check.id: finding.check for finding in kept}
    driver = {
        "name": "reflectgit",
        "version": __version__,
        "rules": list(map(_sarif_rule, checks.values())),
    }
    run = {"tool": {"driver": driver}, "results": list(map(_sarif_result, kept))}
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def code_quality(findings: list[Finding]) -> list[Json]:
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


def _sarif_rule(check: Check) -> Json:
    explanation = _sarif_text(check.explanation)
    return {
        "id": check.id,
        "shortDescription": _sarif_text(check.title),
        "fullDescription": explanation,
        "help": {**explanation, "markdown": markdown_text(_plain(check.explanation))},
    }


def _sarif_result(finding: Finding) -> Json:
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


def _sarif_text(untrusted: str) -> Json:
    """Escape SARIF's links and placeholders, and the tags and mentions that a forge may honour."""
    text = re.sub(r"[\\\[\]]", r"\\\g<0>", _plain(untrusted))
    text = re.sub(r"[@<#](?=[\w/!])", "\\g<0>\u2060", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _plain(untrusted: str) -> str:
    return clip(printable(one_line(without_credentials(untrusted))), _CHARS)


def _readable(path: str) -> str:
    """Replace the bytes of a path that are not UTF-8, which would spoil the whole report."""
    return os.fsencode(path).decode("utf-8", "replace")
