"""Find the earlier commit that a later one is about, wherever a rebase or a squash has put it."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from reflectgit.base.layout import in_store
from reflectgit.git import diff, revisions
from reflectgit.git.change import FileChange
from reflectgit.git.messages import Reference, is_revert
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit
from reflectgit.learning.outcomes.history import Timeline
from reflectgit.records.record_files import is_record

_LISTED = r"(?m)^(?:\* |    )(\S.*)|^(?:\(cherry picked from )?commit ([0-9a-f]{7})"
_MOST_UNDONE = 20


class Named(NamedTuple):
    commit: Commit | None
    paths: tuple[str, ...] = ()  # if it was rewritten, those that the original changed


class CommitFinder:
    """Looks commits up by their index in the timeline, where a higher index is older."""

    def __init__(self, repo: Repo, timeline: Timeline) -> None:
        self._repo = repo
        self._timeline = timeline
        self._indexes = {commit.id: index for index, (commit, _) in enumerate(timeline)}

    def get(self, id_: str) -> Commit | None:
        return self._timeline[self._indexes[id_]][0] if id_ in self._indexes else None

    def work_of(self, commit: Commit) -> list[FileChange]:
        """A commit's changes outside our own folder."""
        changes = self._timeline[self._indexes[commit.id]][1] if commit.id in self._indexes else ()
        return [change for change in changes if not in_store(change.path)]

    def before(self, commit: Commit, path: str) -> Iterator[Commit]:
        """The earlier commits that changed a path, newest first."""
        return self._older(self._by_path.get(path, []), commit)

    def earliest_landing(self, commit: Commit, older: Iterable[Commit]) -> int:
        """The earliest landing time from `commit` back to the oldest of `older`."""
        end = max(self._indexes[other.id] for other in older)
        between = self._timeline[self._indexes[commit.id] : end + 1]
        return min(other.landed for other, _ in between)

    def named(self, reference: Reference, by: Commit) -> Named:
        """Find the commit that `by` refers to, or the copy that a rewrite made of it."""
        candidates = self._older(self._by_prefix.get(reference.id[:7], []), by)
        if exact := next((c for c in candidates if c.id.startswith(reference.id)), None):
            return Named(exact)
        id_ = revisions.lookup(self._repo, reference.id) if reference.id else ""
        original = revisions.read_commit(self._repo, id_) if id_ else None
        if original and revisions.is_ancestor(self._repo, id_, by.id):
            return Named(original)  # older than the timeline
        changes = diff.of_commit(self._repo, id_) if original else []
        clues = (
            *(change.path for change in changes if change.status == "A" and is_record(change.path)),
            reference.id[:7],
            original.subject if original else reference.subject,
            *(change.blob for change in changes if change.status in "AM"),
        )
        copies = (copy for clue in clues for copy in self._older(self._by_clue.get(clue, []), by))
        return Named(next(copies, None), tuple(change.path for change in changes))

    def undone_by(
        self, commit: Commit, changes: Iterable[FileChange], counts: Callable[[str], bool]
    ) -> list[Commit]:
        """The commits whose every file that `counts` these changes put back as it was before."""
        counted = (change for change in changes if counts(change.path))
        undone = Counter(old for change in counted for old in self._undone_in_file(commit, change))
        return [
            old
            for old, files in undone.items()
            if files == sum(counts(change.path) for change in self.work_of(old))
        ]

    def unrecorded_by(self, commit: Commit) -> list[Commit]:
        """The commits whose records `commit` deletes."""
        changes = self._timeline[self._indexes[commit.id]][1]
        lost = (c.path for c in changes if c.status == "D" and is_record(c.path))
        owners = (next(self._older(self._by_clue.get(path, []), commit), None) for path in lost)
        return list(dict.fromkeys(filter(None, owners)))

    def _undone_in_file(self, commit: Commit, change: FileChange) -> list[Commit]:
        chain = []
        for earlier in self.before(commit, change.old_path):
            chain.append(earlier)
            steps = (step for step in self.work_of(earlier) if step.path == change.old_path)
            if any(step.old_blob == change.blob for step in steps):
                return chain
            if len(chain) == _MOST_UNDONE:
                break
        return []

    def _older(self, indexes: list[int], than: Commit) -> Iterator[Commit]:
        start = bisect_right(indexes, self._indexes[than.id])
        return (self._timeline[indexes[at]][0] for at in range(start, len(indexes)))

    def _index(self, keys: Iterable[Iterable[str]]) -> dict[str, list[int]]:
        indexes = defaultdict(list)
        for index, own in enumerate(keys):
            for key in set(own) - {""}:
                indexes[key].append(index)
        return indexes

    @cached_property
    def _by_prefix(self) -> dict[str, list[int]]:
        return self._index([commit.id[:7]] for commit, _ in self._timeline)

    @cached_property
    def _by_path(self) -> dict[str, list[int]]:
        return self._index((change.path for change in changes) for _, changes in self._timeline)

    @cached_property
    def _by_clue(self) -> dict[str, list[int]]:
        return self._index(_clues(commit, changes) for commit, changes in self._timeline)


def _clues(commit: Commit, changes: list[FileChange]) -> Iterator[str]:
    """What outlives a rewrite: records, blobs, and the ids and subjects that a squash lists."""
    yield from (commit.subject, re.sub(r" \(#\d+\)$", "", commit.subject))
    yield from (subject or prefix for subject, prefix in re.findall(_LISTED, commit.message))
    restores = is_revert(commit.message)  # then its blobs are those of older work
    for change in changes:
        if change.status in "AM" and is_record(change.path):
            yield change.path
        elif change.status in "AM" and not restores:
            yield change.blob
