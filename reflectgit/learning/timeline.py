"""Read the history, see what its files are for, and find commits in it, even rebased or squashed."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Literal

from reflectgit.base import Json, Progress, layout
from reflectgit.git import FileChange, Repo, diff, history, revisions
from reflectgit.git.messages import Reference, is_revert
from reflectgit.git.revisions import Commit
from reflectgit.learning.model import grouped
from reflectgit.records.record_files import is_record
from reflectgit.risks import file_kinds
from reflectgit.safety.credentials import without_credentials
from reflectgit.store import cache

Timeline = list[tuple[Commit, list[FileChange]]]
Role = file_kinds.Role | Literal["bookkeeping"]

_COMMITS_A_CALL = 400

WINDOW_DAYS = 30  # a later fix is not held against a commit, unless it names it

_LISTED = r"(?m)^(?:\* |    )(\S.*)|^(?:\(cherry picked from )?commit ([0-9a-f]{7})"
_MOST_UNDONE = 20

# A file is bookkeeping if this share of commits touch it, nearly always beside other work.
_MOST_COMMITS = 0.6
_BESIDE_OTHER_WORK = 0.8
# For a file that is not source code, in a project that has some, this share is enough.
_MANY_COMMITS = 0.2
_LEAST_COMMITS = 5  # fewer than this show no habit


class FileRoles:
    """Judges a path by its name, by `.gitattributes`, and by how the history treats it."""

    def __init__(self, repo: Repo, timeline: Timeline) -> None:
        commits = [{change.path for change in changes} for _, changes in timeline if changes]
        self._bookkeeping = _touched_by_most(commits) | _marked(repo, set().union(*commits))

    def of(self, path: str) -> Role:
        return "bookkeeping" if path in self._bookkeeping else _role_by_name(path)

    def main_paths(self, paths: Iterable[str]) -> list[str]:
        """Pick the paths that a change is about: its source, or else its config, or else its tests."""
        roles = {path: self.of(path) for path in paths}
        main = next((role for role in ("source", "config") if role in roles.values()), "test")
        return [path for path, role in roles.items() if role == main]


class CommitFinder:
    """Looks commits up by their index in the timeline, where a higher index is older."""

    def __init__(self, repo: Repo, timeline: Timeline, roles: FileRoles) -> None:
        self.roles = roles
        self._repo = repo
        self._timeline = timeline
        self._indexes = {commit.id: index for index, (commit, _) in enumerate(timeline)}
        self._by_prefix = self._index([commit.id[:7]] for commit, _ in timeline)
        self._by_path = self._index((change.path for change in own) for _, own in timeline)

    @cached_property
    def _by_clue(self) -> dict[str, list[int]]:
        return self._index(_clues(commit, changes) for commit, changes in self._timeline)

    def get(self, id_: str) -> Commit | None:
        return self._timeline[self._indexes[id_]][0] if id_ in self._indexes else None

    def work_of(self, commit: Commit) -> list[FileChange]:
        """List a commit's changes outside our own folder."""
        changes = self._timeline[self._indexes[commit.id]][1] if commit.id in self._indexes else ()
        return [change for change in changes if not layout.in_store(change.path)]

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

    def undone_by(self, commit: Commit, changes: Iterable[FileChange]) -> list[Commit]:
        """List the commits that `changes` undo in every file but the bookkeeping ones."""

        def counted(some: Iterable[FileChange]) -> list[FileChange]:
            return [change for change in some if self.roles.of(change.path) != "bookkeeping"]

        undone = Counter(old for c in counted(changes) for old in self._undone_in_file(commit, c))
        return [old for old, files in undone.items() if files == len(counted(self.work_of(old)))]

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
        return grouped((key, index) for index, own in enumerate(keys) for key in set(own) if key)


def read_timeline(repo: Repo, selection: Sequence[str], progress: Progress) -> Timeline:
    """Read commits, newest first, less a shallow clone's oldest, whose diffs cannot be known."""
    ids = repo.run("rev-list", "--topo-order", *selection, "--").decode().split()
    cut_off = revisions.shallow_commits(repo)
    ids = [id_ for id_ in ids if id_ not in cut_off]

    def fetch(batch: list[str]) -> Json:
        packed = {}
        for commit, changes in history.changes(repo, "--no-walk", *batch, "--", allow_missing=True):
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


def _touched_by_most(commits: list[set[str]]) -> set[str]:
    """Find the files that change whatever the work is, as a tracker or a build stamp does."""
    works = [{p for p in paths if _role_by_name(p) in ("source", "config")} for paths in commits]
    touched = Counter(path for paths in works for path in paths)
    source = {path for path in touched if _role_by_name(path) == "source"}
    busy = {path for path, count in touched.items() if count >= _MOST_COMMITS * len(commits)}
    beside_rest = Counter(path for paths in works if paths - busy for path in paths & busy)
    beside_source = Counter(path for paths in works if paths & source for path in paths)
    always = {
        path
        for path, count in beside_rest.items()
        if count >= max(_BESIDE_OTHER_WORK * touched[path], _LEAST_COMMITS)
    }
    often = max(_MANY_COMMITS * len(commits), _LEAST_COMMITS)
    return always | {p for p in beside_source.keys() - source if touched[p] >= often}


def _role_by_name(path: str) -> Role:
    if layout.in_store(path) or file_kinds.is_bookkeeping(path):
        return "bookkeeping"
    return file_kinds.role_of(path)


def _marked(repo: Repo, paths: set[str]) -> set[str]:
    """Find the files that `.gitattributes` calls generated or vendored."""
    asked = "\0".join(paths).encode("utf-8", "surrogateescape")
    attributes = ("linguist-generated", "linguist-vendored")
    fields = repo.fields("check-attr", "-z", "--stdin", *attributes, stdin=asked)
    answers = zip(fields[::3], fields[2::3], strict=True)
    return {path for path, value in answers if value in ("set", "true")}
