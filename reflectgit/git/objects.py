"""Read trees and blobs without a checkout."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from reflectgit.base.layout import EVENTS, REFLECTIONS
from reflectgit.git.process import git_text
from reflectgit.git.repo import Repo

# Pathspecs that spare git the records and events, whose number grows with the history.
WITHOUT_RECORDS = (f":!{REFLECTIONS}", f":!{EVENTS}")
# How the modes of tree entries start.
_REGULAR = "100"
_LINK = "120"


class TreeChanges(NamedTuple):
    paths: set[str]  # all that differ, the deleted ones too
    files: dict[str, str]  # those that are regular files now, with their blob ids
    links: list[str]


def files_in(repo: Repo, commit: str, *paths: str) -> dict[str, str]:
    """Each regular file of a commit, at or under `paths`, with its blob id."""
    blobs = {}
    for line in repo.fields("--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", *paths):
        about, _, path = line.partition("\t")
        if about.startswith(_REGULAR):
            blobs[path] = about.rpartition(" ")[2]
    return blobs


def compare_trees(repo: Repo, old: str, new: str, *pathspecs: str) -> TreeChanges:
    """List what differs between two trees or commits. No blob is read."""
    options = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames")
    fields = repo.fields("diff-tree", *options, old, new, "--", *pathspecs)
    changed = TreeChanges(set(fields[1::2]), {}, [])
    for about, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, _, blob, _ = about.split(" ")
        if mode.startswith(_REGULAR):
            changed.files[path] = blob
        elif mode.startswith(_LINK):
            changed.links.append(path)
    return changed


def skipped_files(repo: Repo, path: str) -> dict[str, str]:
    """The files under `path` that a sparse checkout keeps off the disk, with their blob ids."""
    if not repo.sparse:
        return {}
    files = {}
    for line in repo.fields("ls-files", "-t", "-s", "-z", "--", path):
        about, _, name = line.partition("\t")
        if about.startswith(f"S {_REGULAR}"):
            files[name] = about.split(" ")[2]
    return files


def read_blobs(repo: Repo, names: Iterable[str], limit: int | None = None) -> dict[str, bytes]:
    """Contents by blob id or `commit:path`, leaving out what is missing.

    A blob over `limit` bytes is not loaded: it comes back as `limit + 1` spaces.
    """
    wanted = list(dict.fromkeys(name for name in names if "\n" not in name))
    contents = {}
    if limit is not None:
        sizes = blob_sizes(repo, wanted)
        contents = {name: b" " * (limit + 1) for name in sizes if sizes[name] > limit}
        wanted = [name for name in sizes if name not in contents]
    output, at = _batch(repo, "--batch", wanted), 0
    for name in wanted:
        end = output.index(b"\n", at)
        header, at = output[at:end].split(b" "), end + 1
        if header[-1].isdigit():
            size = int(header[-1])
            if header[1] == b"blob":
                contents[name] = output[at : at + size]
            at += size + 1
    return contents


def blob_sizes(repo: Repo, names: list[str]) -> dict[str, int]:
    """The size of each named blob that exists."""
    headers = [line.split(b" ") for line in _batch(repo, "--batch-check", names).split(b"\n")]
    return {
        name: int(header[2])
        for name, header in zip(names, headers, strict=False)
        if header[1:2] == [b"blob"] and header[-1].isdigit()
    }


def ids_of(repo: Repo, names: list[str]) -> dict[str, str]:
    """The id of each named object that exists."""
    lines = git_text(_batch(repo, "--batch-check", names)).split("\n")
    found = zip(names, lines, strict=False)
    return {name: line.partition(" ")[0] for name, line in found if line[-1:].isdigit()}


def _batch(repo: Repo, mode: str, names: list[str]) -> bytes:
    asked = os.fsencode("".join(f"{name}\n" for name in names))
    return repo.run("cat-file", mode, "--buffer", stdin=asked) if names else b""
