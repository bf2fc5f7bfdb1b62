"""Decide whether blame shows that a fix mended a commit, or is only a weak guess."""

import re
from typing import Literal

from reflectgit.git.messages import is_revert
from reflectgit.git.revisions import Commit
from reflectgit.learning.outcomes.trace import Trace

Doubt = Literal["sweep", "continued", "mixed", "minor", "tidying", "tests"]

WORDING: dict[Doubt, str] = {
    "sweep": "the fix is a sweep",
    "continued": "the fix mostly carries the work on",
    "mixed": "the fix is one of several things in its commit",
    "minor": "most of what the fix changes is other code",
    "tidying": "it only tidied or put back that code",
    "tests": "the fix changes only tests, which other work may have broken",
}

_MOST_PLACES = 12
_MOST_REWRITTEN = 60
# A fix that adds more lines than this, and this many times what it rewrites, is new work.
_NEW_LINES = 20
_NEW_TIMES = 5
_LEAST_SHARE = 0.5

_CONTINUES = re.compile(
    r"(?i)^(?:\w+(?:\(.*?\))?!?: )?(?:finish|complete|continue|migrate|wip|more work)\b"
    r"|\band finish|\b(?:part|step|phase) \d+(?:/| of )\d|\breview (?:comments|feedback)\b"
)
_WORK = r"(?:add|implement|introduce|support|refactor|rename|prepare|release|bump|update|improve)"
_MIXED = re.compile(
    rf"(?i)(?:^|: ){_WORK}\w*\b.*(?:[,;&+]|\band\b).*\bfix|\bfix.*(?:[,;&+]|\band) {_WORK}\b(?! tests?\b)"
    r"|^(?:prepare|release|bump)\b"
)
_TIDIES = re.compile(
    r"(?i)^(?:style\b|(?:\w+(?:\(.*?\))?: )?(?:(?:run|ran|apply|applied|use|cargo|go) )?"
    r"(?:(?:re)?format(?:ting|ted)?|(?:rust|go)?fmt|lint\w*|prettier|black|clippy|rubocop)\b)"
)
_FLAKY = re.compile(r"(?i)\bflak[ey]")


def doubt(suspect: Commit, fix: Commit, traced: Trace, *, only_tests: bool) -> Doubt | None:
    """Name the reason not to hold a fix against a commit whose code it rewrites, if there is one."""
    if traced.places > _MOST_PLACES or traced.rewritten > _MOST_REWRITTEN:
        return "sweep"
    if _MIXED.search(fix.subject):
        return "mixed"
    is_mostly_new = traced.added > max(_NEW_LINES, _NEW_TIMES * traced.rewritten)
    if is_mostly_new or _CONTINUES.search(fix.subject):
        return "continued"
    if _TIDIES.search(suspect.subject) or is_revert(suspect.message):
        return "tidying"
    if only_tests and suspect.id not in fix.parents and not _FLAKY.search(fix.subject):
        return "tests"
    if round(traced.shares[suspect.id] / traced.places, 6) < _LEAST_SHARE:
        return "minor"
    return None
