"""Check added lines against the lessons' `forbid` lists."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from reflectgit.anchors.locator import Locator
from reflectgit.anchors.trees import text_of
from reflectgit.base import globs
from reflectgit.base.errors import MalformedError
from reflectgit.base.layout import in_store
from reflectgit.base.text import clip
from reflectgit.git import objects, patches
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import CommitRange
from reflectgit.lesson import text_pattern
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.model import Anchor
from reflectgit.safety.credentials import without_credentials

_SHOWN_CHARS = 200


class Violation(NamedTuple):
    entry: Entry
    rule: str
    path: str
    line: int
    text: str


def violations(
    repo: Repo,
    entries: Iterable[Entry],
    changes: list[FileChange],
    locator: Locator,
    commits: CommitRange | None = None,
) -> list[Violation]:
    """Find forbidden lines in `commits`, or else in the index. Only the team's lessons count."""
    changes = [change for change in changes if change.status != "D" and not in_store(change.path)]
    watched = [
        (entry, change, anchors)
        for entry in entries
        if entry.has_rules and entry.is_shared
        for change, anchors in _watched(entry, changes, locator)
    ]
    added = patches.added_lines(repo, list({change for _, change, _ in watched}), commits)
    broken = []
    for entry, change, anchors in watched:
        hits = list(_hits(entry, change.path, added.get(change.path, [])))
        if hits and anchors and all(anchor.narrow for anchor in anchors):
            text = text_of(objects.read_blobs(repo, [change.blob]).get(change.blob)) or ""
            ranges = [locator.lines_in(entry, anchor, change.path, text) for anchor in anchors]
            hits = [hit for hit in hits if any(r and r[0] <= hit.line <= r[1] for r in ranges)]
        broken += hits
    return sorted(broken, key=lambda hit: (hit.path, hit.line, hit.entry.id))


def _watched(
    entry: Entry, changes: list[FileChange], locator: Locator
) -> Iterator[tuple[FileChange, list[Anchor]]]:
    located = [(anchor, {anchor.path, locator.path_now(entry, anchor)}) for anchor in entry.anchors]
    for change in changes:
        anchors = [a for a, paths in located if any(globs.matches(p, change.path) for p in paths)]
        if anchors or not located:
            yield change, anchors


def _hits(entry: Entry, path: str, lines: list[patches.Line]) -> Iterator[Violation]:
    tests = {}
    for rule in entry.lesson.forbid:
        with suppress(MalformedError):  # the store reports it as a fault
            tests[rule] = text_pattern.line_test(rule)
    for number, text in lines:
        if rule := next((rule for rule, test in tests.items() if test(text)), ""):
            shown = clip(without_credentials(text.strip()), _SHOWN_CHARS)
            yield Violation(entry, rule, path, number, shown)
