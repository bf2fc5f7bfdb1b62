"""Read a diff: the files that it changes, and as a stream the lines that it adds and removes.

Plumbing with every option spelled out gives the same answer under anyone's git config.
"""

import re
from collections import deque
from collections.abc import Collection, Container, Iterator, Sequence
from contextlib import suppress
from itertools import chain, takewhile
from typing import NamedTuple

from reflectgit.base import GitError, limits, words
from reflectgit.git import large_files, objects, process, revisions, worktree
from reflectgit.git.change import FileChange, FileVersion
from reflectgit.git.repo import Repo

_SUBMODULE_MODE = "160000"

WITHOUT_COUNTS = (
    *("-r", "-z", "--raw", "--no-abbrev", "-M", "-l1000", "--no-ext-diff"),
    *("--no-textconv", "--diff-algorithm=myers", "--ignore-submodules=dirty"),
)
WITH_COUNTS = (*WITHOUT_COUNTS, "--numstat")

_CHANGES_A_CALL = limits.COMMAND_LINE_PATHS // 2  # a rename has two paths
_LONG_FILE_LINES = 100_000

# `--text`, or a branch could hide its lines by calling them binary in `.gitattributes`.
_PATCH_OPTIONS = (
    *("-r", "-p", "-U0", "--inter-hunk-context=0", "--text", "-M", "-l1000", "--no-color"),
    *("--no-ext-diff", "--no-textconv", "--diff-algorithm=myers", "--ignore-submodules=all"),
    *("--src-prefix=a/", "--dst-prefix=b/"),
)
_BINARY_ENDINGS = words("""
    a bin class db dll dylib exe gif gz ico jar jpeg jpg mp3 mp4 o pdf png pyc so sqlite ttf wasm
    webp woff woff2 zip
""")
_CONTROLS = bytes([*range(1, 9), *range(14, 27), *range(28, 32)])


class ChangedLine(NamedTuple):
    """An added line, numbered in the new file, or a removed one, numbered in the old file."""

    change: FileChange
    added: bool
    number: int
    text: str
    hunk: int = 0  # shared by the lines that replace one another


def staged(repo: Repo, base: str = "", pathspecs: Sequence[str] = ()) -> list[FileChange]:
    base = base or repo.head or repo.empty_tree
    return _diff(repo, "diff-index", "--cached", "--ita-invisible-in-index", base, "--", *pathspecs)


def between(repo: Repo, base: str, tip: str) -> list[FileChange]:
    return _diff(repo, "diff-tree", base, tip, "--")


def of_commit(repo: Repo, commit: str) -> list[FileChange]:
    """Diff a commit against its first parent."""
    return _diff(repo, "diff-tree", "-m", "--root", commit, "--")


def uncommitted(repo: Repo) -> list[FileChange]:
    """List the change that `git add -A` would stage, plus what only the index holds.

    Nothing is written. Records and events are left out.
    """
    dirty = worktree.status(repo)
    if not dirty:
        return []
    has_staged = any(letters[0] not in " ?" for letters in dirty.values())
    listed = staged(repo, pathspecs=objects.WITHOUT_RECORDS) if has_staged else []
    base = repo.head or repo.empty_tree
    listed += _diff(repo, "diff-index", base, "--", *objects.WITHOUT_RECORDS, dirty=dirty)
    changes = {change.path: change for change in listed}
    for path, letters in dirty.items():
        if letters == "??" and not path.endswith("/"):  # that would be a nested repository
            file = FileVersion(path, on_disk=True)
            is_text = not is_binary(path, large_files.sample(repo, file))
            added = large_files.count_lines(repo, file) if is_text else 0
            changes[path] = FileChange(path, "A", old_path=path, added=added)
    unhashed = [c.path for c in changes.values() if c.status != "D" and not c.blob.strip("0")]
    for path, blob in worktree.hash_files(repo, unhashed).items():
        changes[path] = changes[path]._replace(blob=blob)
    return list(changes.values())


def changed_lines(
    repo: Repo,
    changes: list[FileChange],
    commits: revisions.CommitRange | None = None,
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
    ours = large_files.among(repo, changes, on_disk)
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


def with_large_counted(
    repo: Repo, changes: list[FileChange], *, on_disk: bool = False
) -> list[FileChange]:
    """Count the lines of the large files, which git passed over."""
    uncounted = [change for change in changes if not (change.added or change.deleted)]
    large = large_files.among(repo, uncounted, on_disk)
    return [large_files.counted(repo, c, on_disk) if c in large else c for c in changes]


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
                path, status[0], blob, old_path, old_blob, 0, 0, is_submodule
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


def _diff(
    repo: Repo, command: str, *args: str, dirty: Container[str] | None = None
) -> list[FileChange]:
    """Run a diff and count its lines. With `dirty`, it is one of those files on disk."""
    on_disk = dirty is not None

    def listed(*options: str) -> list[FileChange]:
        fields = repo.fields(*objects.SKIP_LARGE, command, *options, *args)
        changes = next((changes for _, changes in parse_diffs(iter(fields))), [])
        return [change for change in changes if dirty is None or change.path in dirty]

    # Git can still run out of memory. Then it is asked for less, and all lines are counted here.
    with suppress(GitError):
        return with_large_counted(repo, listed(*WITH_COUNTS), on_disk=on_disk)
    try:
        changes = listed(*WITHOUT_COUNTS)
    except GitError:
        changes = listed(*WITHOUT_COUNTS, "-M100%")  # to find only exact renames, it reads no file
    return [large_files.counted(repo, c, on_disk) if c.alters_content else c for c in changes]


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
    asked = ("-c", "core.quotePath=true", name, *_PATCH_OPTIONS, *sides, "--", *only)
    with repo.stream(*asked) as patch:
        for path, body in _sections(patch):
            if change := by_path.get(path):
                yield from _hunk_lines(change, _unless_binary(path, body))


def _sections(patch: Iterator[bytes]) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Yield each file's path with the lines of its hunks. A link that became a file comes twice."""
    old_name = b""
    for line in patch:
        if line.startswith(b"--- "):
            old_name = line
        elif line.startswith(b"+++ "):
            name = old_name if line == b"+++ /dev/null\n" else line
            body = takewhile(lambda text: not text.startswith(b"diff "), patch)
            yield _patch_path(name[4:]), body
            deque(body, maxlen=0)  # what was not read must not be taken for a header


def _patch_path(name: bytes) -> str:
    """Read a path as a patch writes it: after `a/` or `b/`, and in C's quotes if it is awkward."""
    name = name.removesuffix(b"\n").removesuffix(b"\t")
    if name.startswith(b'"'):
        name = name[1:-1].decode("unicode_escape").encode("latin-1")
    return process.git_text(name[2:])


def _unless_binary(path: str, body: Iterator[bytes]) -> Iterator[bytes]:
    first, size = [], 0
    for line in body:
        first.append(line)
        size += len(line)
        if size >= large_files.SAMPLE_BYTES:
            break
    # What a file used to be says nothing about the lines that it has now.
    sample = [line for line in first if line[:1] == b"+"] or first
    if is_binary(path, b"".join(line[: large_files.SAMPLE_BYTES] for line in sample)):
        return iter(())
    return chain(first, body)


def _hunk_lines(change: FileChange, body: Iterator[bytes]) -> Iterator[ChangedLine]:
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
