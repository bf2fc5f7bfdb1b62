"""The lines that a diff adds and removes, read as a stream."""

import re
from collections import deque
from collections.abc import Collection, Iterator
from itertools import chain, groupby, islice, takewhile
from typing import NamedTuple

from reflectgit.base.errors import GitError
from reflectgit.base.limits import COMMAND_LINE_PATHS
from reflectgit.base.text import words
from reflectgit.git import diff, large_files
from reflectgit.git.change import FileChange
from reflectgit.git.large_files import SAMPLE_BYTES
from reflectgit.git.process import git_text
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import CommitRange

_CHANGES_A_CALL = COMMAND_LINE_PATHS // 2  # a rename has two paths
_LONG_FILE_LINES = 100_000

# `--text`, or a branch could hide its lines by calling them binary in `.gitattributes`.
_OPTIONS = (
    *("-r", "-p", "-U0", "--inter-hunk-context=0", "--text", "-M", "-l1000", "--no-color"),
    *("--no-ext-diff", "--no-textconv", "--diff-algorithm=myers", "--ignore-submodules=all"),
    *("--src-prefix=a/", "--dst-prefix=b/"),
)
_BINARY_ENDINGS = words("""
    a bin class db dll dylib exe gif gz ico jar jpeg jpg mp3 mp4 o pdf png pyc so sqlite ttf wasm
    webp woff woff2 zip
""")
_CONTROLS = bytes([*range(1, 9), *range(14, 27), *range(28, 32)])


class Line(NamedTuple):
    number: int
    text: str


class ChangedLine(NamedTuple):
    """An added line, numbered in the new file, or a removed one, numbered in the old file."""

    change: FileChange
    added: bool
    number: int
    text: str
    hunk: int = 0  # shared by the lines that replace one another


AddedLines = dict[str, list[Line]]


def changed_lines(
    repo: Repo,
    changes: list[FileChange],
    commits: CommitRange | None = None,
    *,
    on_disk: bool = False,
    clues: Collection[str] = ("",),
) -> Iterator[ChangedLine]:
    """Yield the changed lines of a range of commits, of the work tree, or else of the index.

    They come file by file. Binary files and submodules have none. Lines that have none of the
    lower-case `clues` may be left out. A very long line comes in pieces, which share its number.
    """
    if commits:
        command: tuple[str, ...] = ("diff-tree", commits.base, commits.tip)
    else:
        command = ("diff-index", *(() if on_disk else ("--cached",)), repo.head or repo.empty_tree)
    changes = [change for change in changes if change.alters_content]
    ours = diff.large_among(repo, changes, on_disk)
    # Git's diff leaves out an untracked file, and is a slow way to read a long new one.
    ours |= {c for c in changes if c.status == "A" and (on_disk or c.added > _LONG_FILE_LINES)}
    gits = [change for change in changes if change not in ours]
    for start in range(0, len(gits), _CHANGES_A_CALL):
        batch, read = gits[start : start + _CHANGES_A_CALL], set()
        try:
            for line in _from_git(repo, batch, command):
                read.add(line.change.path)
                yield line
        except GitError:  # out of memory, as a rule, before it printed any of the file at fault
            ours.update(change for change in batch if change.path not in read)
    for change in sorted(ours):
        yield from _without_git(repo, change, on_disk, clues)


def added_lines(
    repo: Repo,
    changes: list[FileChange],
    commits: CommitRange | None = None,
    *,
    on_disk: bool = False,
) -> AddedLines:
    """Collect each path's new lines, up to a number that nobody typed."""
    changed = changed_lines(repo, changes, commits, on_disk=on_disk)
    added = groupby((line for line in changed if line.added), lambda line: line.change.path)
    return {
        path: [Line(line.number, line.text) for line in islice(lines, _LONG_FILE_LINES)]
        for path, lines in added
    }


def is_binary(path: str, sample: bytes) -> bool:
    """Tell binary data by its first bytes. A NUL alone is not enough, or one would hide a file."""
    if b"\0" not in sample:
        return False
    controls = len(sample) - len(sample.translate(None, _CONTROLS))
    is_dense = controls >= 16 and controls * 50 >= len(sample) - sample.count(0)
    return is_dense or path.rpartition(".")[2].lower() in _BINARY_ENDINGS


def decoded(data: bytes) -> str:
    """Decode source text. Dropping NULs makes the ASCII in a UTF-16 file readable."""
    return data.replace(b"\0", b"").decode("utf-8", "replace")


def _without_git(
    repo: Repo, change: FileChange, on_disk: bool, clues: Collection[str]
) -> Iterator[ChangedLine]:
    """Yield a file's removed lines and then its added ones, in little memory."""
    versions = change.versions(on_disk)
    if is_binary(change.path, large_files.sample(repo, versions[change.status != "D"])):
        return
    for added, marks in zip((False, True), large_files.compare(repo, *versions), strict=True):
        for first, block in large_files.marked_blocks(repo, versions[added], marks):
            text = decoded(block)
            if any(map(text.lower().__contains__, clues)):
                for index, line in enumerate(text.removesuffix("\n").split("\n"), first):
                    if marks[index]:
                        yield ChangedLine(change, added, index + 1, line.rstrip("\r"))


def _from_git(
    repo: Repo, changes: list[FileChange], command: tuple[str, ...]
) -> Iterator[ChangedLine]:
    """Run one of git's diff commands on these files alone, and parse its patch."""
    by_path = {path: change for change in changes for path in change.paths}
    only = [f":(literal){path}" for path in by_path]
    name, *sides = command
    with repo.stream("-c", "core.quotePath=true", name, *_OPTIONS, *sides, "--", *only) as patch:
        for path, body in _sections(patch):
            if change := by_path.get(path):
                yield from _lines(change, _unless_binary(path, body))


def _sections(patch: Iterator[bytes]) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Yield each file's path with the lines of its hunks. A link that became a file comes twice."""
    old_name = b""
    for line in patch:
        if line.startswith(b"--- "):
            old_name = line
        elif line.startswith(b"+++ "):
            name = old_name if line == b"+++ /dev/null\n" else line
            body = takewhile(lambda text: not text.startswith(b"diff "), patch)
            yield _path(name[4:]), body
            deque(body, maxlen=0)  # what was not read must not be taken for a header


def _path(name: bytes) -> str:
    """Read a path as a patch writes it: after `a/` or `b/`, and in C's quotes if it is awkward."""
    name = name.removesuffix(b"\n").removesuffix(b"\t")
    if name.startswith(b'"'):
        name = name[1:-1].decode("unicode_escape").encode("latin-1")
    return git_text(name[2:])


def _unless_binary(path: str, body: Iterator[bytes]) -> Iterator[bytes]:
    first, size = [], 0
    for line in body:
        first.append(line)
        size += len(line)
        if size >= SAMPLE_BYTES:
            break
    # What a file used to be says nothing about the lines that it has now.
    sample = [line for line in first if line[:1] == b"+"] or first
    if is_binary(path, b"".join(line[:SAMPLE_BYTES] for line in sample)):
        return iter(())
    return chain(first, body)


def _lines(change: FileChange, body: Iterator[bytes]) -> Iterator[ChangedLine]:
    old = new = hunk = 0
    for line in body:
        sign = line[:1]
        if sign == b"+":
            yield ChangedLine(change, True, new, decoded(line[1:]).rstrip("\r\n"), hunk)
            new += 1
        elif sign == b"-":
            yield ChangedLine(change, False, old, decoded(line[1:]).rstrip("\r\n"), hunk)
            old += 1
        elif starts := re.match(rb"@@ -(\d+)\S* \+(\d+)", line):
            old, new, hunk = int(starts[1]), int(starts[2]), hunk + 1
        elif sign != b"\\":  # context, which `GIT_DIFF_OPTS` can bring back
            old, new = old + 1, new + 1
