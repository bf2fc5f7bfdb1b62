"""Diffs as lists of changed files.

Plumbing with every option spelled out gives the same answer under anyone's git config.
"""

from collections.abc import Iterator, Sequence

from reflectgit.git import objects
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo

_SUBMODULE_MODE = "160000"
_LARGE_BYTES = 4 * 1024 * 1024

OPTIONS = (
    *("-r", "-z", "--raw", "--numstat", "--no-abbrev", "-M", "-l1000", "--no-ext-diff"),
    *("--no-textconv", "--diff-algorithm=myers", "--ignore-submodules=dirty"),
)


def staged(repo: Repo, base: str = "", pathspecs: Sequence[str] = ()) -> list[FileChange]:
    base = base or repo.head or repo.empty_tree
    options = (*OPTIONS, "--cached", "--ita-invisible-in-index")
    return _diff(repo, "diff-index", *options, base, "--", *pathspecs)


def between(repo: Repo, base: str, tip: str) -> list[FileChange]:
    return _diff(repo, "diff-tree", *OPTIONS, base, tip, "--")


def of_commit(repo: Repo, commit: str) -> list[FileChange]:
    """Diff a commit against its first parent."""
    return _diff(repo, "diff-tree", *OPTIONS, "-m", "--root", commit, "--")


def unstaged_too(repo: Repo, pathspecs: Sequence[str]) -> list[FileChange]:
    """HEAD against the work tree. Files that were only touched are listed, with no blob."""
    base = repo.head or repo.empty_tree
    return _parse_diff(repo.fields("diff-index", *OPTIONS, base, "--", *pathspecs))


def _diff(repo: Repo, *command: str) -> list[FileChange]:
    """Run a diff of blobs. The lines of a large file that comes or goes whole are counted here."""
    changes = _parse_diff(repo.fields("-c", f"core.bigFileThreshold={_LARGE_BYTES}", *command))
    uncounted = [
        change
        for change in changes
        if not (change.added or change.deleted or change.is_submodule)
        and change.blob != change.old_blob
    ]
    blobs = [blob for c in uncounted for blob in (c.blob, c.old_blob) if blob.strip("0")]
    large = {blob for blob, size in objects.blob_sizes(repo, blobs).items() if size > _LARGE_BYTES}
    skipped = {change for change in uncounted if change.blob in large or change.old_blob in large}
    if any(change.status not in "AD" for change in skipped):
        return _parse_diff(repo.fields(*command))
    return [_with_lines(repo, change) if change in skipped else change for change in changes]


def _with_lines(repo: Repo, change: FileChange) -> FileChange:
    from reflectgit.git.large_files import count_lines

    if change.status == "A":
        return change._replace(added=count_lines(repo, change.path, change.blob))
    return change._replace(deleted=count_lines(repo, change.path, change.old_blob))


def _parse_diff(fields: list[str]) -> list[FileChange]:
    return next((changes for _, changes in parse_diffs(iter(fields))), [])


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
