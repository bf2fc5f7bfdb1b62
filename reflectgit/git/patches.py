"""The lines that a diff adds, and those that it takes away."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reflectgit.base.limits import COMMAND_LINE_PATHS
from reflectgit.base.text import squeezed
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import CommitRange


class Line(NamedTuple):
    number: int
    text: str


AddedLines = dict[str, list[Line]]

# `--text`, or a branch could hide its lines by calling them binary in `.gitattributes`.
_OPTIONS = (
    *("-r", "-p", "-U0", "--inter-hunk-context=0", "--full-index", "--text", "-M", "-l1000"),
    *("--no-color", "--no-ext-diff", "--no-textconv", "--diff-algorithm=myers"),
)


def added_lines(
    repo: Repo, changes: list[FileChange], span: CommitRange | None = None
) -> AddedLines:
    """Each path's new lines with their numbers: in a range of commits, or else in the index."""
    base = repo.head or repo.empty_tree
    sides = ("diff-tree", span.base, span.tip) if span else ("diff-index", "--cached", base)
    by_path: AddedLines = {}
    for change, hunk in _hunks(repo, changes, *sides):
        if added := _side(hunk, "+"):
            by_path.setdefault(change.path, []).extend(added)
    return by_path


def rewritten_lines(
    repo: Repo, changes: list[FileChange], base: str, tip: str
) -> dict[str, list[int]]:
    """The numbers of the lines of `base` that go or change in more than white space."""
    by_path: dict[str, list[int]] = {}
    for change, hunk in _hunks(repo, changes, "diff-tree", "-w", base, tip):
        old, new = _side(hunk, "-"), _side(hunk, "+")
        if _squeezed(old) != _squeezed(new) and (lines := [n for n, text in old if text.strip()]):
            by_path.setdefault(change.old_path, []).extend(lines)
    return by_path


def _hunks(
    repo: Repo, changes: list[FileChange], command: str, *sides: str
) -> Iterator[tuple[FileChange, str]]:
    if not changes:
        return
    paths = [path for change in changes for path in change.paths]
    only = paths if len(paths) <= COMMAND_LINE_PATHS else ()
    patch = repo.run("--literal-pathspecs", command, *_OPTIONS, *sides, "--", *only)
    # A patch quotes awkward paths, but it also names each file by its two blobs.
    by_blobs = {}
    for section in f"\n{patch.decode('utf-8', 'replace')}".split("\ndiff --git ")[1:]:
        header, *hunks = section.split("\n@@ ")
        blobs = re.search(r"\nindex (\w+\.\.\w+)", header)
        is_submodule = re.search(r"(?m)^(?:index \S+|\w+ file mode) 160000$", header)
        if blobs and "\0" not in section and not is_submodule:
            by_blobs[blobs[1]] = hunks
    for change in changes:
        for hunk in by_blobs.get(f"{change.old_blob}..{change.blob}", ()):
            yield change, hunk


def _side(hunk: str, sign: str) -> list[Line]:
    ranges, *lines = hunk.split("\n")
    old, new = ranges.split(" ")[:2]
    start = abs(int((new if sign == "+" else old).partition(",")[0]))
    texts = (line[1:].rstrip("\r") for line in lines if line.startswith(sign))
    return [Line(number, text) for number, text in enumerate(texts, start)]


def _squeezed(lines: list[Line]) -> str:
    return squeezed("".join(line.text for line in lines))
