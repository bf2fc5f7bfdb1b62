"""Stream long histories from git, without holding them in memory."""

from collections.abc import Iterator
from itertools import islice

from reflectgit.base import GitError
from reflectgit.git import diff, objects, process, revisions
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo

_FORMAT = ("--encoding=UTF-8", "--format=%H %at %ct %P%n%B")
_PATHS_ONLY = ("-z", "--raw", "--no-renames", "--no-abbrev")


def commits(repo: Repo, *selection: str) -> Iterator[revisions.Commit]:
    """Yield the commits that `git log SELECTION` lists."""
    return map(_commit, filter(None, _fields(repo, "log", "-z", *_FORMAT, *selection)))


def changes(
    repo: Repo, *selection: str, lines: bool = True, allow_missing: bool = False
) -> Iterator[tuple[revisions.Commit, list[FileChange]]]:
    """Yield those commits with their diffs, in one pass. A merge has no diff of its own.

    With `allow_missing`, a commit that needs a blob which the clone lacks comes with no line counts.
    """
    if not lines:
        yield from _diffs(repo, *diff.WITHOUT_COUNTS, *selection)
        return
    done = 0
    with objects.one_reader(repo):
        try:
            for commit, changed in _diffs(repo, *diff.WITH_COUNTS, *selection):
                yield commit, diff.with_large_counted(repo, changed)
                done += 1
        except GitError:  # out of memory, as a rule, which the diff of one commit gets round
            for commit, changed in islice(_diffs(repo, *_PATHS_ONLY, *selection), done, None):
                try:
                    changed = diff.of_commit(repo, commit.id) if changed else []
                except GitError:
                    if not allow_missing:
                        raise
                yield commit, changed


def touched(repo: Repo, *selection: str) -> Iterator[tuple[revisions.Commit, list[str]]]:
    """Yield those commits with only their paths, for which git reads no file's content."""
    for commit, changed in _diffs(repo, *_PATHS_ONLY, *selection):
        yield commit, [change.path for change in changed]


def made_here(repo: Repo) -> Iterator[str]:
    """Yield the commits that the reflogs show were written in this clone, and not just replayed."""
    logged = repo.ask("log", "-g", "--all", "--format=%H%x00%ae%x00%ce%x00%gs", "--")
    for line in filter(None, logged.split("\n")):
        commit, author, committer, action = line.split("\0", 3)
        if action.startswith("commit:") or (action.startswith("commit") and author == committer):
            yield commit


def _diffs(repo: Repo, *args: str) -> Iterator[tuple[revisions.Commit, list[FileChange]]]:
    fields = _fields(repo, *objects.SKIP_LARGE, "log", *_FORMAT, *args)
    return ((_commit(heading), changed) for heading, changed in diff.parse_diffs(fields))


def _commit(heading: str) -> revisions.Commit:
    first, _, message = heading.partition("\n")
    commit, time, landed, *parents = first.split(" ")
    parent_ids = tuple(filter(None, parents))
    return revisions.Commit(commit, parent_ids, int(time or 0), message.strip(), int(landed or 0))


def _fields(repo: Repo, *args: str) -> Iterator[str]:
    """Yield the NUL-separated fields of a command's output as they come."""
    with repo.stream(*args) as output:
        rest = b""
        while chunk := output.read1():
            whole, separator, rest = (rest + chunk).rpartition(b"\0")
            if separator:
                yield from process.git_text(whole).split("\0")
    if rest.strip():
        yield process.git_text(rest)
