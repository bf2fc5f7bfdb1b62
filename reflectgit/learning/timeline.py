"""Read the history with its diffs, and find earlier commits in it, even rebased or squashed."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from reflectgit.base import dates
from reflectgit.base.json_text import Json
from reflectgit.base.layout import REFLECTIONS, in_store
from reflectgit.base.progress import Progress
from reflectgit.git import diff, history, revisions
from reflectgit.git.change import FileChange
from reflectgit.git.messages import Reference, is_revert
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit
from reflectgit.records.record_files import is_record
from reflectgit.safety.credentials import without_credentials
from reflectgit.store import cache

Timeline = list[tuple[Commit, list[FileChange]]]

_COMMITS_A_CALL = 400

WINDOW_DAYS = 30  # a later fix is not held against a commit, unless it names it

_LISTED = r"(?m)^(?:\* |    )(\S.*)|^(?:\(cherry picked from )?commit ([0-9a-f]{7})"
_MOST_UNDONE = 20


class CommitFinder:
    """Looks commits up by their index in the timeline, where a higher index is older."""

    def __init__(self, repo: Repo, timeline: Timeline) -> None:
        self._repo = repo
        self._timeline = timeline
        self._indexes = {commit.id: index for index, (commit, _) in enumerate(timeline)}

    def get(self, id_: str) -> Commit | None:
        return self._timeline[self._indexes[id_]][0] if id_ in self._indexes else None

    def work_of(self, commit: Commit) -> list[FileChange]:
        """List a commit's changes outside our own folder."""
        changes = self._timeline[self._indexes[commit.id]][1] if commit.id in self._indexes else ()
        return [change for change in changes if not in_store(change.path)]

    def before(self, commit: Commit, path: str) -> Iterator[Commit]:
        """Yield the earlier commits that changed a path, newest first."""
        return self._older(self._by_path.get(path, []), commit)

    def earliest_landing(self, commit: Commit, older: Iterable[Commit]) -> int:
        """Return the earliest landing time from `commit` back to the oldest of `older`."""
        end = max(self._indexes[other.id] for other in older)
        between = self._timeline[self._indexes[commit.id] : end + 1]
        return min(other.landed for other, _ in between)

    def named(self, reference: Reference, by: Commit) -> tuple[Commit | None, tuple[str, ...]]:
        """Find the commit that `by` refers to, or a rewrite's copy with the original's paths."""
        candidates = self._older(self._by_prefix.get(reference.id[:7], []), by)
        if exact := next((c for c in candidates if c.id.startswith(reference.id)), None):
            return exact, ()
        id_ = revisions.lookup(self._repo, reference.id) if reference.id else ""
        original = revisions.read_commit(self._repo, id_) if id_ else None
        if original and revisions.is_ancestor(self._repo, id_, by.id):
            return original, ()  # older than the timeline
        changes = diff.of_commit(self._repo, id_) if original else []
        clues = (
            *(change.path for change in changes if change.status == "A" and is_record(change.path)),
            reference.id[:7],
            original.subject if original else reference.subject,
            *(change.blob for change in changes if change.status in "AM"),
        )
        copies = (copy for clue in clues for copy in self._older(self._by_clue.get(clue, []), by))
        return next(copies, None), tuple(change.path for change in changes)

    def undone_by(
        self, commit: Commit, changes: Iterable[FileChange], counts: Callable[[str], bool]
    ) -> list[Commit]:
        """List the commits that `changes` undo in every file for which `counts` is true."""
        counted = (change for change in changes if counts(change.path))
        undone = Counter(old for change in counted for old in self._undone_in_file(commit, change))
        return [
            old
            for old, files in undone.items()
            if files == sum(counts(change.path) for change in self.work_of(old))
        ]

    def unrecorded_by(self, commit: Commit) -> list[Commit]:
        """List the commits whose records `commit` deletes."""
        changes = self._timeline[self._indexes[commit.id]][1]
        lost = (c.path for c in changes if c.status == "D" and is_record(c.path))
        owners = (next(self._older(self._by_clue.get(path, []), commit), None) for path in lost)
        return list(dict.fromkeys(filter(None, owners)))

    def _undone_in_file(self, commit: Commit, change: FileChange) -> list[Commit]:
        chain = []
        for earlier in islice(self.before(commit, change.old_path), _MOST_UNDONE):
            chain.append(earlier)
            steps = (step for step in self.work_of(earlier) if step.path == change.old_path)
            if any(step.old_blob == change.blob for step in steps):
                return chain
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


def read_timeline(repo: Repo, selection: Sequence[str], progress: Progress) -> Timeline:
    """Read commits, newest first, less a shallow clone's oldest, whose diffs cannot be known."""
    ids = repo.run("rev-list", "--topo-order", *selection, "--").decode().split()
    cut_off = revisions.shallow_commits(repo)
    ids = [id_ for id_ in ids if id_ not in cut_off]

    def fetch(batch: list[str]) -> Json:
        packed = {}
        for commit, changes in history.changes(repo, "--no-walk", *batch, "--"):
            safe = commit._replace(message=without_credentials(commit.message))
            packed[commit.id] = tuple(safe), list(map(tuple, changes))
        return packed

    known = remembered(repo, "diffs", progress("Reading history", ids), fetch, _COMMITS_A_CALL)
    rows = (known[id_] for id_ in ids)
    return [(Commit._make(commit), list(map(FileChange._make, files))) for commit, files in rows]


def remembered(
    repo: Repo, name: str, ids: Iterable[str], fetch: Callable[[list[str]], Json], at_once: int
) -> Json:
    """Cache what never changes about some commits. An interrupted run keeps what it fetched."""
    known: Json = cache.load(repo, "history", name) or {}
    before, missing = len(known), (id_ for id_ in ids if id_ not in known)
    try:
        while batch := list(islice(missing, at_once)):
            known |= fetch(batch)
    finally:
        if len(known) > before:
            cache.save(repo, "history", known, name)
    return known


def first_report_time(repo: Repo) -> int | None:
    """Return a time before the first record or `Confidence:` line, if there is one.

    It is 30 days before that was committed, since a record can come later than its commit.
    """
    asked = (
        ("--full-history", "HEAD", "--", REFLECTIONS),
        ("-i", "-E", r"--grep=^[[:space:]*-]*confidence[[:space:]]*:", "HEAD", "--"),
    )
    lines = [repo.ask("rev-list", "--timestamp", *args) for args in asked if repo.head]
    times = [int(stamp) for stamp in " ".join(lines).split()[::2]]
    return min(times) - 30 * dates.DAY if times else None


def _clues(commit: Commit, changes: list[FileChange]) -> Iterator[str]:
    """Yield what outlives a rewrite: records, blobs, and the ids and subjects in a squash."""
    yield from (commit.subject, re.sub(r" \(#\d+\)$", "", commit.subject))
    yield from (subject or prefix for subject, prefix in re.findall(_LISTED, commit.message))
    restores = is_revert(commit.message)  # then its blobs are those of older work
    for change in changes:
        if change.status in "AM" and is_record(change.path):
            yield change.path
        elif change.status in "AM" and not restores:
            yield change.blob
