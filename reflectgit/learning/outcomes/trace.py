"""Trace the code that a fix rewrites to the commits that wrote it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from reflectgit.git import history, objects
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit
from reflectgit.learning.outcomes.edits import Edit, edits_between, was_inherited
from reflectgit.learning.outcomes.file_roles import says_it_is_generated

_MOST_BYTES = 1 << 20
# Past this many, one `-L` over them all is quicker, and fits on a command line.
_MOST_RANGES = 50
_BLAMED = r"(?ms)^([0-9a-f]{40,64}) \d+ (\d+) (\d+)\n(.*?)^filename ([^\n]*)"


class Trace(NamedTuple):
    """A fix's size, and who wrote the code in the places that it edits. It is cached as JSON."""

    places: int
    rewritten: int
    added: int
    shares: dict[str, float]  # by commit, how many of those places were its work
    paths: dict[str, list[str]]  # by commit, the paths that they had in it


class _Author(NamedTuple):
    commit: str
    path: str
    previous: str  # the file before that commit, as `commit:path`; empty if it was new


def trace(repo: Repo, fix: Commit, changes: list[FileChange], since: int) -> Trace:
    """Trace some of a fix's files. Code from before `since` is nobody's."""
    texts = _read(repo, [blob for change in changes for blob in (change.old_blob, change.blob)])
    everywhere: list[Edit] = []
    shares: dict[str, float] = defaultdict(float)
    paths: dict[str, set[str]] = defaultdict(set)
    for change in changes:
        old, new = texts.get(change.old_blob, []), texts.get(change.blob, [])
        if says_it_is_generated(old or new):
            continue
        edits = list(edits_between(old, new))
        everywhere += edits
        for author, share in _shares(repo, fix, change.old_path, edits, since):
            shares[author.commit] += share
            paths[author.commit].add(author.path)
    return Trace(
        places=len(everywhere),
        rewritten=sum(len(edit.rewritten) for edit in everywhere),
        added=sum(edit.added for edit in everywhere),
        shares=dict(shares),
        paths={commit: sorted(own) for commit, own in paths.items()},
    )


def _shares(
    repo: Repo, fix: Commit, path: str, edits: list[Edit], since: int
) -> Iterator[tuple[_Author, float]]:
    """Yield each rewritten line's author, with the line's share of its edit."""
    numbers = {number for edit in edits for number in edit.rewritten}
    authors = dict(_blame(repo, fix.parents[0], path, numbers, since)) if numbers else {}
    growth = _growth(repo, set(authors.values()))
    for edit in edits:
        for number, line in edit.rewritten.items():
            author = authors.get(number)
            if author and not was_inherited(line, edit, growth[author]):
                yield author, 1 / len(edit.rewritten)


def _growth(repo: Repo, authors: set[_Author]) -> dict[_Author, Counter[str]]:
    """Count how many copies of each line each author added to its file, or took away."""
    sides = {author: (author.previous, f"{author.commit}:{author.path}") for author in authors}
    texts = _read(repo, [name for both in sides.values() for name in both if name])
    growth = {}
    for author, (before, after) in sides.items():
        growth[author] = Counter(map(str.strip, texts.get(after, ())))
        growth[author].subtract(map(str.strip, texts.get(before, ())))
    return growth


def _blame(
    repo: Repo, commit: str, path: str, numbers: Collection[int], since: int
) -> Iterator[tuple[int, _Author]]:
    starts = sorted(number for number in numbers if number - 1 not in numbers)
    ends = sorted(number for number in numbers if number + 1 not in numbers)
    ranges = list(zip(starts, ends, strict=True))
    if len(ranges) > _MOST_RANGES:
        ranges = [(starts[0], ends[-1])]
    output = history.output(
        repo,
        *("-c", "core.quotePath=false", "blame", "--incremental", "-w", "-M", "-C", "--root"),
        *("--no-ignore-revs-file", "--no-textconv", f"--max-age={since}"),
        *(f"-L{first},{last}" for first, last in ranges),
        *(commit, "--", path),
    )
    hunks = re.findall(_BLAMED, output)
    # The commit where git stopped looking is given every line that is older still.
    edges = {id_ for id_, _, _, about, _ in hunks if "\nboundary\n" in about}
    for id_, first, count, about, name in hunks:
        if id_ not in edges:
            previous = re.search(r"(?m)^previous (\w+) (.*)", about)
            before = f"{previous[1]}:{previous[2]}" if previous else ""
            author = _Author(id_, path if name.startswith('"') else name, before)
            yield from ((number, author) for number in range(int(first), int(first) + int(count)))


def _read(repo: Repo, names: list[str]) -> dict[str, list[str]]:
    """Read the text files among some blobs, split where git splits them."""
    blobs = objects.read_blobs(repo, names, _MOST_BYTES) if names else {}
    return {
        name: content.decode("utf-8", "replace").split("\n")
        for name, content in blobs.items()
        if b"\0" not in content and len(content) <= _MOST_BYTES
    }
