"""Gather the evidence for a self-review of the current change."""

import os
import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple

from reflectgit.anchors.locator import Locator, anchored_to
from reflectgit.anchors.trees import Tree
from reflectgit.git import diff, revisions
from reflectgit.git.repo import Repo
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.records import assess, rubric
from reflectgit.records.model import Reflection, Rubric, ScaleName

_NAMED_PATH = re.compile(
    r"(?<![\w/.:@$}>~*-])(?:\.{1,2}/)*(?:[\w.-]+/)+[\w-]+\.[a-z]{1,5}(?![\w/(])"
)
_MOST_LISTED = 20


class Evidence(NamedTuple):
    scale: ScaleName
    earlier: Rubric | None
    triggers: list[str]
    decisions: list[Entry]
    guardrails: list[Entry]
    decision_files: list[str]
    missing_paths: list[str]


def evidence(repo: Repo, current: assess.CurrentChange, scale: ScaleName | None) -> Evidence:
    library = Library.of_work_tree(repo, private=False)
    paths = [path for change in current.changes for path in change.paths]
    added = _added_lines(repo, current)
    with Locator(library) as locator:
        relevant = [match.entry for match in anchored_to(library.served, paths, locator)]
        missing = _missing_paths(added, locator.tree)
    relevant += [entry for entry in library.served if not entry.is_anchored]
    filed = assess.filed_report(repo, current)
    earlier = filed.rubric if filed else None
    revising = earlier.scale if earlier and not earlier.complete else None
    texts = [*paths, *(text for lines in added.values() for _, text in lines)]
    guardrails = [e for e in relevant if e.has_rules or e.lesson.type == "guardrail"]
    return Evidence(
        scale=revising or scale or rubric.scale_of(current.changes),
        earlier=earlier,
        triggers=rubric.triggers(len(current.changes), texts),
        decisions=[e for e in relevant if e.lesson.type == "decision"][:_MOST_LISTED],
        guardrails=guardrails[:_MOST_LISTED],
        decision_files=[p for p in ("DECISIONS.md", "docs/adr") if os.path.exists(repo.path(p))],
        missing_paths=missing[:_MOST_LISTED],
    )


def adversarial_counts(records: Iterable[Reflection]) -> tuple[int, int]:
    """Count how often the questions were put, and how often they caught something."""
    reports = (record.report for record in records if record.report)
    asked = {r.rubric.adversarial for r in reports if r.rubric and r.rubric.adversarial}
    return len(asked), sum(any(answer.caught for answer in answers) for answers in asked)


def _added_lines(repo: Repo, current: assess.CurrentChange) -> diff.AddedLines:
    if not (current.commit or current.staged):
        return diff.added_lines(repo, current.changes, on_disk=True)
    commits = revisions.range_of(repo, current.commit.id) if current.commit else None
    return diff.added_lines(repo, current.changes, commits)


def _missing_paths(added: diff.AddedLines, tree: Tree) -> list[str]:
    """List the paths that new lines name and that exist neither from the root nor beside their file."""
    missing = set()
    for path, lines in added.items():
        for name in {name for _, text in lines for name in _NAMED_PATH.findall(text)}:
            is_address = re.match(r"[\w-]+(?:\.[\w-]+)+/", name)
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            if not is_address and not tree.has(beside) and not tree.has(name):
                missing.add(name)
    return sorted(name for name in missing if not any(p.endswith(f"/{name}") for p in tree.files))
