"""Find the commits that were reverted or fixed."""

import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, Literal, NamedTuple

from reflectgit.base import dates
from reflectgit.base.progress import Progress, quietly
from reflectgit.git import blame, revisions
from reflectgit.git.change import FileChange
from reflectgit.git.messages import is_repair, reverted
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit
from reflectgit.learning.outcomes import history, messages
from reflectgit.learning.outcomes.history import Timeline
from reflectgit.learning.outcomes.rewrites import CommitFinder

# A fix across more files than this is a sweep, and says nothing of any one earlier commit.
_MOST_FILES = 100
_SUSPECTS_A_FILE = 200
_BLAMES_AT_ONCE = 50


class Outcome(NamedTuple):
    commit: Commit
    kind: Literal["revert", "fix"]
    by: Commit
    evidence: Literal["message", "content", "blame"]
    paths: tuple[str, ...] = ()  # the part of `commit` that it is about, if not all of it

    @property
    def is_prompt(self) -> bool:
        return _is_prompt(self.commit, self.by)


def find(repo: Repo, commits: Timeline, progress: Progress = quietly) -> list[Outcome]:
    """List the outcomes, newest first, one for each pair of commits."""
    finder = CommitFinder(repo, commits)
    stated = {by.id: [*_reverts(finder, by), *_named_fixes(finder, by)] for by, _ in commits}
    repairs = {
        by.id: (by, since)
        for by, _ in commits
        if not stated[by.id] and _is_repair(by) and (since := _worth_blaming_since(finder, by))
    }

    def blame_one(id_: str) -> list[tuple[str, str]]:
        by, since = repairs[id_]
        return sorted(blame.changed_authors(repo, by, _edits(finder, by), since))

    def blame_all(ids: list[str]) -> dict[str, Any]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:  # each thread only waits for git
            return dict(zip(ids, pool.map(blame_one, ids), strict=True))

    # Blame stops at the edge of a shallow clone, so its answers hold only for that edge.
    name = "-".join(("blames", *sorted(revisions.shallow_commits(repo))[:1]))
    tracing = progress("Tracing fixes", list(repairs))
    blamed = history.remembered(repo, name, tracing, blame_all, _BLAMES_AT_ONCE)
    for by, _ in repairs.values():
        stated[by.id] = list(_follow_ups(finder, by, blamed[by.id]))
    by_pair: dict[tuple[str, str], Outcome] = {}
    for outcome in chain.from_iterable(stated.values()):
        by_pair.setdefault((outcome.commit.id, outcome.by.id), outcome)
    return list(by_pair.values())


def _reverts(finder: CommitFinder, by: Commit) -> Iterator[Outcome]:
    """Yield what `by` undoes. Its message may name only one of those commits, or none."""
    references, work = reverted(by.message), finder.work_of(by)
    paths = tuple(path for change in work for path in change.paths)  # part of a squash, perhaps
    named = [commit for reference in references if (commit := finder.named(reference, by).commit)]
    yield from (Outcome(commit, "revert", by, "message", paths) for commit in named)
    if not work or any(len(commit.parents) > 1 or not finder.get(commit.id) for commit in named):
        return
    explained = {path for c in named for change in finder.work_of(c) for path in change.paths}
    says_so, unrecorded = references or messages.says_undo(by.subject), finder.unrecorded_by(by)
    if says_so or unrecorded:
        undone = finder.undone_by(by, (change for change in work if change.path not in explained))
        commits = [*undone, *unrecorded] if says_so else [c for c in undone if c in unrecorded]
        yield from (Outcome(commit, "revert", by, "content", paths) for commit in commits)


def _named_fixes(finder: CommitFinder, by: Commit) -> Iterator[Outcome]:
    for reference in messages.fixed(by.message):
        commit, paths = finder.named(reference, by)
        if commit:
            yield Outcome(commit, "fix", by, "message", paths)


def _is_repair(commit: Commit) -> bool:
    plain = len(commit.parents) == 1 and not reverted(commit.message)
    return plain and is_repair(commit.subject)


def _worth_blaming_since(finder: CommitFinder, by: Commit) -> int | None:
    """How far back blame has to look, or `None` if no commit in the window touched these files."""
    edits = _edits(finder, by)
    if len(edits) > _MOST_FILES:
        return None
    suspects = {
        commit
        for change in edits
        for commit in islice(finder.before(by, change.old_path), _SUSPECTS_A_FILE)
        if _is_prompt(commit, by)
    }
    if not suspects:
        return None
    # Git stops at the first commit that landed earlier, and clocks are not always in order.
    window_start = by.time - messages.WINDOW_DAYS * dates.DAY
    return max(min(window_start, finder.earliest_landing(by, suspects)) - dates.DAY, 1)


def _edits(finder: CommitFinder, by: Commit) -> list[FileChange]:
    """The changes that can have lines to blame."""
    return [change for change in finder.work_of(by) if change.status in "MRD"]


def _follow_ups(finder: CommitFinder, by: Commit, authors: list[tuple[str, str]]) -> list[Outcome]:
    paths = defaultdict(list)
    for id_, path in authors:
        if (commit := finder.get(id_)) and _is_prompt(commit, by):
            paths[commit].append(path)
    newest = sorted(paths, key=lambda commit: -commit.time)
    return [Outcome(commit, "fix", by, "blame", tuple(paths[commit])) for commit in newest]


def _is_prompt(commit: Commit, by: Commit) -> bool:
    return messages.follows_soon(commit.time, commit.landed, by.time)
