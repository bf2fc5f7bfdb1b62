"""Find the commits that were reverted or fixed."""

import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from reflectgit.base import dates
from reflectgit.base.progress import Progress, quietly
from reflectgit.git import blame, revisions
from reflectgit.git.change import FileChange
from reflectgit.git.messages import is_repair, reverted
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit
from reflectgit.learning.outcomes import history as timeline
from reflectgit.learning.outcomes import messages as followups
from reflectgit.learning.outcomes.history import Timeline
from reflectgit.learning.outcomes.rewrites import Lineage

# A fix across more files than this is a sweep, and says nothing of any one earlier commit.
_MOST_FILES = 100
_SUSPECTS_A_FILE = 200
_BLAMES_AT_ONCE = 50


class Outcome(NamedTuple):
    """`kind` is revert or fix. `evidence` is message, content or blame."""

    commit: Commit
    kind: str
    by: Commit
    evidence: str
    paths: tuple[str, ...] = ()  # the part of `commit` that it is about, if not all of it

    @property
    def is_prompt(self) -> bool:
        return _is_prompt(self.commit, self.by)


def find(repo: Repo, commits: Timeline, progress: Progress = quietly) -> list[Outcome]:
    """Newest first, and one for each pair of commits."""
    lineage = Lineage(repo, commits)
    stated = {by.id: [*_reverts(lineage, by), *_named_fixes(lineage, by)] for by, _ in commits}
    repairs = {
        by.id: (by, since)
        for by, _ in commits
        if not stated[by.id] and _is_repair(by) and (since := _worth_blaming_since(lineage, by))
    }

    def blame_all(ids: list[str]) -> dict[str, Any]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:  # each thread only waits for git
            authors = pool.map(partial(_blame, repo, lineage), (repairs[id_] for id_ in ids))
            return dict(zip(ids, authors, strict=True))

    # Blame stops at the edge of a shallow clone, so its answers hold only for that edge.
    name = "-".join(("blames", *sorted(revisions.shallow_commits(repo))[:1]))
    tracing = progress("Tracing fixes", list(repairs))
    blamed = timeline.remembered(repo, name, tracing, blame_all, _BLAMES_AT_ONCE)
    for by, _ in repairs.values():
        stated[by.id] = list(_follow_ups(lineage, by, blamed[by.id]))
    found: dict[tuple[str, str], Outcome] = {}
    for outcome in (outcome for each in stated.values() for outcome in each):
        found.setdefault((outcome.commit.id, outcome.by.id), outcome)
    return list(found.values())


def _reverts(lineage: Lineage, by: Commit) -> Iterator[Outcome]:
    """A message may name only one of the commits that it undoes, or none of them."""
    references, work = reverted(by.message), lineage.work_of(by)
    paths = tuple(path for change in work for path in change.paths)  # part of a squash, perhaps
    named = [found for each in references if (found := lineage.named(each, by)[0])]
    yield from (Outcome(commit, "revert", by, "message", paths) for commit in named)
    if not work or any(len(commit.parents) > 1 or not lineage.get(commit.id) for commit in named):
        return
    explained = {
        path for commit in named for change in lineage.work_of(commit) for path in change.paths
    }
    says_so, unrecorded = references or followups.says_undo(by.subject), lineage.unrecorded_by(by)
    if says_so or unrecorded:
        undone = lineage.undone_by(by, (change for change in work if change.path not in explained))
        commits = [*undone, *unrecorded] if says_so else [c for c in undone if c in unrecorded]
        yield from (Outcome(commit, "revert", by, "content", paths) for commit in commits)


def _named_fixes(lineage: Lineage, by: Commit) -> Iterator[Outcome]:
    for reference in followups.fixed(by.message):
        commit, paths = lineage.named(reference, by)
        if commit:
            yield Outcome(commit, "fix", by, "message", paths)


def _is_repair(commit: Commit) -> bool:
    plain = len(commit.parents) == 1 and not reverted(commit.message)
    return plain and is_repair(commit.subject)


def _worth_blaming_since(lineage: Lineage, by: Commit) -> int | None:
    """How far back blame has to look. Nothing if no commit touched these files in the window."""
    edits = _edits(lineage, by)
    suspects = {
        commit
        for change in (edits if len(edits) <= _MOST_FILES else ())
        for commit in islice(lineage.before(by, change.old_path), _SUSPECTS_A_FILE)
        if _is_prompt(commit, by)
    }
    if not suspects:
        return None
    # Git stops at the first commit that landed earlier, and clocks are not always in order.
    window_start = by.time - followups.WINDOW_DAYS * dates.DAY
    return max(min(window_start, lineage.earliest_landing(by, suspects)) - dates.DAY, 1)


def _blame(repo: Repo, lineage: Lineage, repair: tuple[Commit, int]) -> list[tuple[str, str]]:
    by, since = repair
    return sorted(blame.changed_authors(repo, by, _edits(lineage, by), since))


def _edits(lineage: Lineage, by: Commit) -> list[FileChange]:
    """Those that can have lines to blame."""
    return [change for change in lineage.work_of(by) if change.status in "MRD"]


def _follow_ups(lineage: Lineage, by: Commit, authors: list[tuple[str, str]]) -> list[Outcome]:
    paths = defaultdict(list)
    for id_, path in authors:
        if (commit := lineage.get(id_)) and _is_prompt(commit, by):
            paths[commit].append(path)
    newest = sorted(paths, key=lambda commit: -commit.time)
    return [Outcome(commit, "fix", by, "blame", tuple(paths[commit])) for commit in newest]


def _is_prompt(commit: Commit, by: Commit) -> bool:
    return followups.follows_soon(commit.time, commit.landed, by.time)
