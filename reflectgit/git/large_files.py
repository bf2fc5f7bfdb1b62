"""Compare two versions of a large file in little memory.

To diff a file of short lines, git takes eight times its size. Here the file is read in blocks, and
a hash is kept of each line. A line is new if the file has more of it than before, so one that
only moves is not counted.
"""

import os
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from io import BytesIO
from itertools import chain
from typing import BinaryIO

from reflectgit.git import objects
from reflectgit.git.change import FileChange, FileVersion
from reflectgit.git.repo import Repo

SAMPLE_BYTES = 8000  # as many as git reads to tell a binary file

_BLOCK_BYTES = 256 * 1024
_OVERLAP_BYTES = 4096  # of the pieces of a long line, so that a match across a cut is found
_LINES_AT_ONCE = 50_000

Marks = bytearray  # a byte for each line of a version: 1 if the other version lacks that line


def among(repo: Repo, changes: list[FileChange], on_disk: bool) -> set[FileChange]:
    """Find the changes of content in which either version is too large to give to git."""
    versions = [(c, each) for c in changes if c.alters_content for each in c.versions(on_disk)]
    sizes = objects.blob_sizes(repo, [version.blob for _, version in versions if version.is_blob])

    def size(version: FileVersion) -> int:
        if version.on_disk:
            with suppress(OSError):
                return os.lstat(repo.path(version.path)).st_size
        return sizes.get(version.blob, 0)

    return {change for change, version in versions if size(version) > objects.LARGE_BYTES}


def counted(repo: Repo, change: FileChange, on_disk: bool) -> FileChange:
    """Count the lines of a change that git passed over. As in `--numstat`, a binary has none."""
    old, new = change.versions(on_disk)
    diff, filter_ = repo.fields("check-attr", "-z", "diff", "filter", "--", new.path)[2::3]
    # A filter, such as that of Git LFS, commits something other than what is on disk.
    is_filtered = new.on_disk and filter_ not in ("unspecified", "unset")
    if diff == "unset" or is_filtered or any(b"\0" in sample(repo, each) for each in (old, new)):
        return change
    removed, added = compare(repo, old, new)
    return change._replace(added=added.count(1), deleted=removed.count(1))


def sample(repo: Repo, version: FileVersion) -> bytes:
    with _open(repo, version) as file:
        return file.read(SAMPLE_BYTES)


def count_lines(repo: Repo, version: FileVersion) -> int:
    lines, block = 0, b"\n"
    for block in _blocks(repo, version):
        lines += block.count(b"\n")
    return lines + (not block.endswith(b"\n"))


def compare(repo: Repo, old: FileVersion, new: FileVersion) -> tuple[Marks, Marks]:
    """Mark the lines that were removed, and those that were added."""
    if not (old.is_blob and (new.is_blob or new.on_disk)):
        return _all_marked(repo, old), _all_marked(repo, new)
    return _compare(repo, old, new) if new.on_disk else _compare_blobs(repo, old, new)


def marked_blocks(repo: Repo, version: FileVersion, marks: Marks) -> Iterator[tuple[int, bytes]]:
    """Yield the blocks that may hold a marked line, each with the index of its first line."""
    first, overlap = 0, b""
    for block in _blocks(repo, version) if 1 in marks else ():
        ends = block.count(b"\n")
        is_unfinished = not block.endswith(b"\n")
        if first + ends + is_unfinished > len(marks):  # it grew on disk since it was marked
            return
        if marks.find(1, first, first + ends + is_unfinished) >= 0:
            yield first, overlap + block
        first, overlap = first + ends, block[-_OVERLAP_BYTES:] if is_unfinished else b""


def _compare(repo: Repo, old: FileVersion, new: FileVersion) -> tuple[Marks, Marks]:
    old_blocks, new_blocks = _blocks(repo, old), _blocks(repo, new)
    same = 0
    while (one := next(old_blocks, b"")) == (other := next(new_blocks, b"")) and one[-1:] == b"\n":
        same += one.count(b"\n")
    rests = chain([one], old_blocks), chain([other], new_blocks)
    with suppress(MemoryError):
        # Git may turn the line ends of a file on disk as it commits it.
        removed, added = _surplus(*(_line_hashes(rest, new.on_disk) for rest in rests))
        return Marks(same) + removed, Marks(same) + added
    # Without room for the hashes, every line from here on counts as changed, and so is checked.
    return _all_marked(repo, old, same), _all_marked(repo, new, same)


# One commit asks for the counts, and then for the lines.
_compare_blobs = lru_cache(maxsize=4)(_compare)


def _all_marked(repo: Repo, version: FileVersion, start: int = 0) -> Marks:
    return Marks(start) + b"\1" * (count_lines(repo, version) - start)


def _line_hashes(blocks: Iterable[bytes], any_line_ends: bool) -> "array[int]":
    """Hash each line. Python's hash is keyed, so no line can be made to pass for another."""
    hashes, unfinished = array("q"), b""
    for block in blocks:
        *lines, rest = (block.replace(b"\r\n", b"\n") if any_line_ends else block).split(b"\n")
        if lines:
            lines[0], unfinished = unfinished + lines[0], b""
            hashes.fromlist(list(map(hash, lines)))
        if rest:
            unfinished = b"\n%d" % hash(unfinished + rest)
    if unfinished:
        hashes.append(hash(unfinished))
    return hashes


def _surplus(before: "array[int]", after: "array[int]") -> tuple[Marks, Marks]:
    """Mark on each side the lines of which it has more, between the common start and end."""
    head = _common_start(memoryview(before), memoryview(after))
    tail = _common_start(memoryview(before)[head:][::-1], memoryview(after)[head:][::-1])
    # Equal lines fall in one group, and a group is small enough to count in a dictionary.
    count = max(len(before), len(after)) // _LINES_AT_ONCE + 1
    groups = (_grouped(each, range(head, len(each) - tail), count) for each in (before, after))
    removed, added = Marks(len(before)), Marks(len(after))
    for in_old, in_new in zip(*groups, strict=True):
        _mark_unmatched(removed, before, in_old, Counter(map(after.__getitem__, in_new)))
        _mark_unmatched(added, after, in_new, Counter(map(before.__getitem__, in_old)))
    return removed, added


def _mark_unmatched(
    marks: Marks, hashes: "array[int]", indexes: Iterable[int], others: Counter[int]
) -> None:
    for index in indexes:
        if left := others.get(key := hashes[index]):
            others[key] = left - 1
        else:
            marks[index] = 1


def _common_start(one: memoryview, other: memoryview) -> int:
    """Count the leading items that are equal."""
    same, step = 0, _LINES_AT_ONCE
    while step:
        end = same + step
        if end <= min(len(one), len(other)) and one[same:end] == other[same:end]:
            same = end
        else:
            step //= 2
    return same


def _grouped(hashes: "array[int]", indexes: range, count: int) -> "list[array[int]]":
    groups = [array("I") for _ in range(count)]
    for index in indexes:
        groups[hashes[index] % count].append(index)
    return groups


def _blocks(repo: Repo, version: FileVersion) -> Iterator[bytes]:
    """Yield blocks of whole lines. A longer line is cut, at the same places wherever it stands."""
    with _open(repo, version) as file:
        rest = b""
        while block := rest + file.read(_BLOCK_BYTES - len(rest)):
            end = block.rfind(b"\n") + 1 or len(block)
            yield block[:end]
            rest = block[end:]


def _open(repo: Repo, version: FileVersion) -> BinaryIO:
    """Open what git would diff: of a link its target, and of an unreadable file nothing."""
    if version.is_blob:
        return repo.stream(*objects.SKIP_LARGE, "cat-file", "blob", version.blob)
    file = repo.path(version.path)
    with suppress(OSError):
        if version.on_disk and os.path.islink(file):
            return BytesIO(os.fsencode(os.readlink(file)))
        if version.on_disk and os.path.isfile(file):
            return open(file, "rb")
    return BytesIO()
