"""The lines that a diff adds and removes, read as a stream."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile
from typing import NamedTuple

from reflectgit.base.limits import COMMAND_LINE_PATHS
from reflectgit.base.text import words
from reflectgit.git.change import FileChange
from reflectgit.git.process import git_text
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import CommitRange

SAMPLE_BYTES = 8000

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
    repo: Repo, changes: list[FileChange], commits: CommitRange | None = None
) -> Iterator[ChangedLine]:
    """Yield the changed lines of a range of commits, or else of the index, file by file.

    Binary files and submodules have none. `worktree.changed_lines` reads the work tree.
    """
    if commits:
        return read_patch(repo, changes, "diff-tree", commits.base, commits.tip)
    return read_patch(repo, changes, "diff-index", "--cached", repo.head or repo.empty_tree)


def added_lines(
    repo: Repo, changes: list[FileChange], span: CommitRange | None = None
) -> AddedLines:
    """Collect each path's new lines: in a range of commits, or else in the index."""
    return added_by_path(changed_lines(repo, changes, span))


def added_by_path(lines: Iterable[ChangedLine]) -> AddedLines:
    by_path: AddedLines = {}
    for line in lines:
        if line.added:
            by_path.setdefault(line.change.path, []).append(Line(line.number, line.text))
    return by_path


def read_patch(
    repo: Repo, changes: list[FileChange], command: str, *sides: str
) -> Iterator[ChangedLine]:
    """Run one of git's diff commands, and yield the lines that it finds in `changes`."""
    if not changes:
        return
    by_path = {path: change for change in changes for path in change.paths}
    only = [f":(literal){path}" for path in by_path] if len(by_path) <= COMMAND_LINE_PATHS else []
    patch = _output(repo, "-c", "core.quotePath=true", command, *_OPTIONS, *sides, "--", *only)
    for path, body in _sections(patch):
        if change := by_path.get(path):
            yield from _lines(change, _unless_binary(path, body))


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


def _output(repo: Repo, *args: str) -> Iterator[bytes]:
    from subprocess import DEVNULL, PIPE, Popen

    with Popen(
        ("git", *args), cwd=repo.root, env=repo.env, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL
    ) as git:
        assert git.stdout
        yield from git.stdout
    if git.returncode:
        repo.run(*args)  # fails again, with git's reason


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
