"""Everything that is not committed yet: staged, unstaged and untracked."""

import os

from reflectgit.base.ids import blob_id
from reflectgit.git import diff, large_files
from reflectgit.git.change import FileChange, FileVersion
from reflectgit.git.large_files import SKIP_LARGE
from reflectgit.git.objects import WITHOUT_RECORDS
from reflectgit.git.repo import Repo


def status(repo: Repo, *paths: str) -> dict[str, str]:
    """Map each changed or untracked path to its status letters; by default, no record or event."""
    paths = paths or WITHOUT_RECORDS
    options = ("--porcelain", "-z", "-uall", "--no-renames")
    listed = repo.fields(*SKIP_LARGE, "status", *options, "--", *paths)
    letters: dict[str, str] = {}
    for line in listed:
        letters.setdefault(line[3:], line[:2])
    return letters


def roots(repo: Repo) -> list[str]:
    """List every work tree of this clone, the main one first."""
    listed = repo.ask("worktree", "list", "--porcelain").splitlines()
    return [os.path.normpath(line[9:]) for line in listed if line.startswith("worktree ")]


def uncommitted(repo: Repo) -> list[FileChange]:
    """List the change that `git add -A` would stage, plus what only the index holds.

    Nothing is written. Records and events are left out.
    """
    dirty = status(repo)
    if not dirty:
        return []
    has_staged = any(letters[0] not in " ?" for letters in dirty.values())
    staged = diff.staged(repo, pathspecs=WITHOUT_RECORDS) if has_staged else []
    changes = {c.path: c for c in staged + diff.unstaged_too(repo, WITHOUT_RECORDS, dirty)}
    for path, letters in dirty.items():
        if letters == "??" and not path.endswith("/"):  # that would be a nested repository
            added = _count_lines(repo, path)
            changes[path] = FileChange(path, "A", old_path=path, added=added)
    unhashed = [c.path for c in changes.values() if c.status != "D" and not c.blob.strip("0")]
    for path, blob in _hash_files(repo, unhashed).items():
        changes[path] = changes[path]._replace(blob=blob)
    return list(changes.values())


def _hash_files(repo: Repo, paths: list[str]) -> dict[str, str]:
    links = {path for path in paths if os.path.islink(repo.path(path))}
    blobs = {p: blob_id(os.fsencode(os.readlink(repo.path(p))), repo.hash_name) for p in links}
    regular = (path for path in paths if path not in links and os.path.isfile(repo.path(path)))
    if files := [path for path in regular if os.access(repo.path(path), os.R_OK)]:
        quoted = b"".join(_quote(path) + b"\n" for path in files)
        hashed = (
            repo.run(*SKIP_LARGE, "hash-object", "--stdin-paths", stdin=quoted).decode().split()
        )
        blobs.update(zip(files, hashed, strict=True))
    return blobs


def _quote(path: str) -> bytes:
    escaped = os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"')
    return b'"%b"' % escaped.replace(b"\n", b"\\n").replace(b"\r", b"\\r")


def _count_lines(repo: Repo, path: str) -> int:
    file = FileVersion(path, on_disk=True)
    is_binary = diff.is_binary(path, large_files.sample(repo, file))
    return 0 if is_binary else large_files.count_lines(repo, file)
