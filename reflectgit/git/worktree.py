"""Everything that is not committed yet: staged, unstaged and untracked."""

import os

from reflectgit.base.ids import blob_id
from reflectgit.git import diff, objects
from reflectgit.git.change import FileChange
from reflectgit.git.patches import AddedLines, Line
from reflectgit.git.repo import Repo

_COUNTED_BYTES = 4 * 1024 * 1024


def status(repo: Repo, *paths: str) -> dict[str, str]:
    """Each changed or untracked path with its two status letters."""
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
    """The change that `git add -A` would stage, plus what only the index holds. Writes nothing."""
    dirty = status(repo)
    if not dirty:
        return []
    changes = {c.path: c for c in diff.staged(repo)}
    changes |= {c.path: c for c in diff.unstaged_too(repo) if c.path in dirty}
    for path, letters in dirty.items():
        if letters == "??" and not path.endswith("/"):  # that would be a nested repository
            changes[path] = FileChange(path, "A", old_path=path, added=_lines(repo.path(path)))
    unhashed = [c.path for c in changes.values() if c.status != "D" and not c.blob.strip("0")]
    for path, blob in _hash_files(repo, unhashed).items():
        changes[path] = changes[path]._replace(blob=blob)
    return list(changes.values())


def added_lines(repo: Repo, changes: list[FileChange]) -> AddedLines:
    """The lines that each file on disk adds to its committed version."""
    from difflib import SequenceMatcher

    committed = objects.read_blobs(repo, (change.old_blob for change in changes), _COUNTED_BYTES)
    added = {}
    for change in changes:
        old = committed.get(change.old_blob, b"").splitlines()
        new = _text_bytes(repo.path(change.path)).splitlines()
        added[change.path] = [
            Line(index + 1, new[index].decode("utf-8", "replace"))
            for kind, _, _, start, end in SequenceMatcher(None, old, new).get_opcodes()
            if kind != "equal"
            for index in range(start, end)
        ]
    return added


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


def _lines(file: str) -> int:
    data = _text_bytes(file)
    return data.count(b"\n") + (bool(data) and not data.endswith(b"\n"))


def _text_bytes(file: str) -> bytes:
    """What git would diff: a link's target, and no bytes of a binary file."""
    if os.path.islink(file):
        return os.fsencode(os.readlink(file))
    try:
        with open(file, "rb") as opened:
            data = opened.read(_COUNTED_BYTES)
    except OSError:
        return b""
    return b"" if b"\0" in data[:8000] else data
