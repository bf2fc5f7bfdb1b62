"""Diffs as lists of changed files.

Plumbing with every option spelled out gives the same answer under anyone's git config.
"""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress

from reflectgit.base.errors import GitError
from reflectgit.git import large_files
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo

_SUBMODULE_MODE = "160000"

WITHOUT_COUNTS = (
    *("-r", "-z", "--raw", "--no-abbrev", "-M", "-l1000", "--no-ext-diff"),
    *("--no-textconv", "--diff-algorithm=myers", "--ignore-submodules=dirty"),
)
OPTIONS = (*WITHOUT_COUNTS, "--numstat")


def staged(repo: Repo, base: str = "", pathspecs: Sequence[str] = ()) -> list[FileChange]:
    base = base or repo.head or repo.empty_tree
    return _diff(repo, "diff-index", "--cached", "--ita-invisible-in-index", base, "--", *pathspecs)


def between(repo: Repo, base: str, tip: str) -> list[FileChange]:
    return _diff(repo, "diff-tree", base, tip, "--")


def of_commit(repo: Repo, commit: str) -> list[FileChange]:
    """Diff a commit against its first parent."""
    return _diff(repo, "diff-tree", "-m", "--root", commit, "--")


def unstaged_too(repo: Repo, pathspecs: Sequence[str], dirty: Container[str]) -> list[FileChange]:
    """Diff HEAD against the `dirty` files of the work tree. An unstaged one has no blob yet."""
    base = repo.head or repo.empty_tree
    return _diff(repo, "diff-index", base, "--", *pathspecs, dirty=dirty)


def with_large_counted(
    repo: Repo, changes: list[FileChange], *, on_disk: bool = False
) -> list[FileChange]:
    """Count the lines of the large files, which git passed over."""
    uncounted = [change for change in changes if not (change.added or change.deleted)]
    large = large_among(repo, uncounted, on_disk)
    return [_with_counts(repo, each, on_disk) if each in large else each for each in changes]


def large_among(repo: Repo, changes: list[FileChange], on_disk: bool) -> set[FileChange]:
    """Find the changes of content in which either version is too large to give to git."""
    versions = {change: change.versions(on_disk) for change in changes if change.alters_content}
    large = large_files.large(repo, [each for pair in versions.values() for each in pair])
    return {change for change, pair in versions.items() if not large.isdisjoint(pair)}


def _diff(
    repo: Repo, command: str, *args: str, dirty: Container[str] | None = None
) -> list[FileChange]:
    """Run a diff and count its lines. With `dirty`, it is one of those files on disk."""
    on_disk = dirty is not None

    def listed(*options: str) -> list[FileChange]:
        fields = repo.fields(*large_files.SKIP_LARGE, command, *options, *args)
        changes = next((changes for _, changes in parse_diffs(iter(fields))), [])
        return [change for change in changes if dirty is None or change.path in dirty]

    # Git can still run out of memory. Then it is asked for less, and all lines are counted here.
    with suppress(GitError):
        return with_large_counted(repo, listed(*OPTIONS), on_disk=on_disk)
    try:
        changes = listed(*WITHOUT_COUNTS)
    except GitError:
        changes = listed(*WITHOUT_COUNTS, "-M100%")  # to find only exact renames, it reads no file
    return [_with_counts(repo, c, on_disk) if c.alters_content else c for c in changes]


def _with_counts(repo: Repo, change: FileChange, on_disk: bool) -> FileChange:
    deleted, added = large_files.numstat(repo, *change.versions(on_disk))
    return change._replace(added=added, deleted=deleted)


def parse_diffs(fields: Iterator[str]) -> Iterator[tuple[str, list[FileChange]]]:
    """Read `--raw --numstat -z`. Any other field, such as a commit's id, heads a new diff."""
    heading: str | None = None
    changes: dict[str, FileChange] = {}
    for field in fields:
        field = field.lstrip("\n")
        if field.startswith(":"):
            old_mode, mode, old_blob, blob, status = field[1:].split(" ")
            old_path = next(fields)
            path = next(fields) if status[0] in "RC" else old_path
            is_submodule = (old_mode if status == "D" else mode) == _SUBMODULE_MODE
            changes[path] = FileChange(
                path, status[0], blob, old_path, old_blob, is_submodule=is_submodule
            )
        elif changes and field.count("\t") >= 2 and " " not in field.partition("\t")[0]:
            added, deleted, path = field.split("\t", 2)
            if not path:
                _, path = next(fields), next(fields)
            if added != "-" and path in changes:
                changes[path] = changes[path]._replace(added=int(added), deleted=int(deleted))
        elif field:
            if heading is not None:
                yield heading, list(changes.values())
            heading, changes = field, {}
    if heading is not None or changes:
        yield heading or "", list(changes.values())
