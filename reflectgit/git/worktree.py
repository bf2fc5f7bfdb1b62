"""Everything that is not committed yet: staged, unstaged and untracked."""

import os
from collections.abc import Iterator
from contextlib import suppress

from reflectgit.base.ids import blob_id
from reflectgit.git import diff, patches
from reflectgit.git.change import FileChange
from reflectgit.git.objects import WITHOUT_RECORDS
from reflectgit.git.patches import AddedLines, ChangedLine
from reflectgit.git.repo import Repo


def status(repo: Repo, *paths: str) -> dict[str, str]:
    """Each changed or untracked path with its status letters; by default, no records or events."""
    paths = paths or WITHOUT_RECORDS
    listed = repo.fields("status", "--porcelain", "-z", "-uall", "--no-renames", "--", *paths)
    letters: dict[str, str] = {}
    for line in listed:
        letters.setdefault(line[3:], line[:2])
    return letters


def roots(repo: Repo) -> list[str]:
    """Every work tree of this clone, the main one first."""
    listed = repo.ask("worktree", "list", "--porcelain").splitlines()
    return [os.path.normpath(line[9:]) for line in listed if line.startswith("worktree ")]


def uncommitted(repo: Repo) -> list[FileChange]:
    """The change that `git add -A` would stage, plus what only the index holds. Writes nothing.

    Records and events are left out.
    """
    dirty = status(repo)
    if not dirty:
        return []
    has_staged = any(letters[0] not in " ?" for letters in dirty.values())
    changes = (
        {c.path: c for c in diff.staged(repo, pathspecs=WITHOUT_RECORDS)} if has_staged else {}
    )
    changes |= {c.path: c for c in diff.unstaged_too(repo, WITHOUT_RECORDS) if c.path in dirty}
    for path, letters in dirty.items():
        if letters == "??" and not path.endswith("/"):  # that would be a nested repository
            added = sum(1 for _ in _text_lines(repo.path(path)))
            changes[path] = FileChange(path, "A", old_path=path, added=added)
    unhashed = [c.path for c in changes.values() if c.status != "D" and not c.blob.strip("0")]
    for path, blob in _hash_files(repo, unhashed).items():
        changes[path] = changes[path]._replace(blob=blob)
    return list(changes.values())


def changed_lines(repo: Repo, changes: list[FileChange]) -> Iterator[ChangedLine]:
    """Yield the lines by which the files on disk differ from HEAD, untracked files included."""
    older = [change for change in changes if change.status != "A"]
    if older:
        yield from patches.read_patch(repo, older, "diff-index", repo.head)
    for change in changes:
        if change.status == "A":
            for number, line in enumerate(_text_lines(repo.path(change.path)), 1):
                yield ChangedLine(change, True, number, patches.decoded(line).rstrip("\r\n"))


def added_lines(repo: Repo, changes: list[FileChange]) -> AddedLines:
    """Collect the lines that each file on disk adds to its committed version."""
    return patches.added_by_path(changed_lines(repo, changes))


def _hash_files(repo: Repo, paths: list[str]) -> dict[str, str]:
    links = {path for path in paths if os.path.islink(repo.path(path))}
    blobs = {p: blob_id(os.fsencode(os.readlink(repo.path(p))), repo.hash_name) for p in links}
    regular = (path for path in paths if path not in links and os.path.isfile(repo.path(path)))
    if files := [path for path in regular if os.access(repo.path(path), os.R_OK)]:
        quoted = b"".join(_quote(path) + b"\n" for path in files)
        hashed = repo.run("hash-object", "--stdin-paths", stdin=quoted).decode().split()
        blobs.update(zip(files, hashed, strict=True))
    return blobs


def _quote(path: str) -> bytes:
    escaped = os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"')
    return b'"%b"' % escaped.replace(b"\n", b"\\n").replace(b"\r", b"\\r")


def _text_lines(file: str) -> Iterator[bytes]:
    """Yield what git would diff: a link's target, and no lines of a binary file."""
    if os.path.islink(file):
        yield os.fsencode(os.readlink(file))
    elif os.path.isfile(file):
        with suppress(OSError), open(file, "rb") as opened:
            if not patches.is_binary(file, opened.read(patches.SAMPLE_BYTES)):
                opened.seek(0)
                yield from opened
