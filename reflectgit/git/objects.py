"""Read trees and blobs without a checkout."""

import os
import sys
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import BufferedReader
from typing import NamedTuple

from reflectgit.base import GitError, layout
from reflectgit.git.process import CHUNK_BYTES, Process
from reflectgit.git.repo import Repo

# Pathspecs that spare git the records and events, whose number grows with the history.
WITHOUT_RECORDS = (f":!{layout.REFLECTIONS}", f":!{layout.EVENTS}")
LARGE_BYTES = 4 * 1024 * 1024
# With this setting git streams a large file, and diffs it as if it were binary.
SKIP_LARGE = ("-c", f"core.bigFileThreshold={LARGE_BYTES}")
# How the modes of tree entries start.
_REGULAR = "100"
_LINK = "120"
# More names are answered sooner by a process of their own, which may buffer its output.
_MOST_SHARED_NAMES = 100
# Reading past a larger object takes longer than starting git again.
_MOST_SKIPPED_BYTES = 512 * 1024

_idle_readers: "dict[Repo, list[BufferedReader[Process]]]" = {}


class _Object(NamedTuple):
    name: str  # as it was asked for
    id: bytes
    kind: bytes
    size: int
    data: bytes | None


def entries(repo: Repo, *command: str) -> Iterator[list[str]]:
    """Yield the columns of each line that `ls-tree` or `ls-files` lists. The last is the path."""
    lines = (line.partition("\t") for line in repo.fields(*command))
    return ([*about.split(" "), path] for about, _, path in lines)


def files_in(repo: Repo, commit: str, *paths: str) -> dict[str, str]:
    """Return each regular file of a commit, at or under `paths`, with its blob id."""
    listed = entries(repo, "--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", *paths)
    return {path: blob for mode, _, blob, path in listed if mode.startswith(_REGULAR)}


def compare_trees(repo: Repo, *sides: str) -> tuple[dict[str, str], list[str]]:
    """List the files, with their blob ids, and the links that `git diff-tree SIDES` finds changed."""
    fields = repo.fields("diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", *sides)
    files, links = {}, []
    for about, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, _, blob, _ = about.split(" ")
        if mode.startswith(_REGULAR):
            files[path] = blob
        elif mode.startswith(_LINK):
            links.append(path)
    return files, links


def skipped_files(repo: Repo, path: str) -> dict[str, str]:
    """Return the files under `path` that a sparse checkout keeps off the disk, with blob ids."""
    listed = entries(repo, "ls-files", "-t", "-s", "-z", "--", path) if repo.sparse else ()
    return {name: blob for tag, mode, blob, _, name in listed if (tag, mode[:3]) == ("S", _REGULAR)}


def read_files(repo: Repo, blobs: Mapping[str, str], limit: int | None = None) -> dict[str, bytes]:
    """Return contents by path, given each path's blob id. Otherwise it is as `read_blobs`."""
    read = read_blobs(repo, blobs.values(), limit)
    return {path: read[blob] for path, blob in blobs.items() if blob in read}


def read_blobs(repo: Repo, names: Iterable[str], limit: int | None = None) -> dict[str, bytes]:
    """Return contents by blob id or `commit:path`, leaving out what is missing.

    A blob over `limit` bytes is not loaded: it comes back as `limit + 1` spaces.
    """
    too_large = b"" if limit is None else b" " * (limit + 1)
    found = each_blob(repo, dict.fromkeys(names), limit)
    return {name: too_large if data is None else data for name, data in found}


def each_blob(
    repo: Repo, names: Iterable[str], limit: int | None
) -> Iterator[tuple[str, bytes | None]]:
    """Yield the named blobs that exist, one at a time. One over `limit` bytes is `None`."""
    found = _cat_file(repo, names, sys.maxsize if limit is None else limit)
    return ((each.name, each.data) for each in found if each.kind == b"blob")


def blob_sizes(repo: Repo, names: list[str]) -> dict[str, int]:
    """Return the size of each named blob that exists."""
    return {each.name: each.size for each in _cat_file(repo, names, -1) if each.kind == b"blob"}


def ids_of(repo: Repo, names: list[str]) -> dict[str, str]:
    """Return the id of each named object that exists."""
    return {each.name: each.id.decode() for each in _cat_file(repo, names, -1)}


def id_if_added(repo: Repo, path: str, data: bytes) -> str:
    """Return the id that this content would have at a path, after git's filters."""
    return repo.run("hash-object", f"--path={path}", "--stdin", stdin=data).decode().strip()


@contextmanager
def one_reader(repo: Repo) -> Iterator[None]:
    """Let the small reads of a block share one `git cat-file`, instead of starting one each."""
    if repo in _idle_readers:
        yield
        return
    _idle_readers[repo] = []
    try:
        yield
    finally:
        for reader in _idle_readers.pop(repo):
            reader.close()


def _cat_file(repo: Repo, names: Iterable[str], limit: int) -> Iterator[_Object]:
    """Yield the named objects that exist, with the data of those within `limit` bytes."""
    unread = deque(name for name in names if "\n" not in name)
    while unread:
        is_shared = repo in _idle_readers and len(unread) <= _MOST_SHARED_NAMES
        with_data = is_shared or limit >= 0
        if is_shared and _idle_readers[repo]:
            reader = _idle_readers[repo].pop()
        else:
            mode = "--batch" if with_data else "--batch-check"
            command = ("cat-file", mode) if is_shared else ("cat-file", mode, "--buffer")
            reader = BufferedReader(Process(command, repo.root, repo.env), CHUNK_BYTES)
        is_reusable = False
        try:
            asked = os.fsencode("".join(f"{name}\n" for name in unread))
            reader.raw.send(asked, last=not is_shared)
            is_reusable = yield from _answers(reader, unread, limit, with_data)
        finally:
            if is_reusable and is_shared and repo in _idle_readers:
                _idle_readers[repo].append(reader)
            else:
                reader.close()


def _answers(
    reader: "BufferedReader[Process]", unread: deque[str], limit: int, with_data: bool
) -> Generator[_Object, None, bool]:
    """Parse `cat-file`'s output. Returns false if it stopped before a large unwanted object."""
    while unread:
        name, header = unread.popleft(), reader.readline().split()
        if not header:
            raise GitError(f"git could not read the object {name}", "Run `git fsck`")
        if not header[-1].isdigit():  # missing
            continue
        id_, kind, size = header[0], header[1], int(header[2])
        if with_data and size > max(limit, _MOST_SKIPPED_BYTES):
            yield _Object(name, id_, kind, size, None)
            return False
        data = None
        if with_data:
            data, _ = reader.read(size), reader.read(1)
        yield _Object(name, id_, kind, size, data if size <= limit else None)
    return True
