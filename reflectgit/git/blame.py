"""Which commits wrote the lines that a commit changes."""

import re
from collections.abc import Iterator
from itertools import chain

from reflectgit.git import history, patches
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit

# Past this many, one `-L` over them all is quicker, and fits on a command line.
_MOST_RANGES = 50


def changed_authors(
    repo: Repo, commit: Commit, changes: list[FileChange], since: int
) -> set[tuple[str, str]]:
    """Find the commits after `since` that wrote a changed line, each with the path it had."""
    parent = commit.parents[0]
    removed = patches.rewritten_lines(repo, changes, parent, commit.id)
    blamed = (_blame(repo, parent, path, lines, since) for path, lines in removed.items())
    return set(chain.from_iterable(blamed))


def _blame(
    repo: Repo, commit: str, path: str, lines: list[int], since: int
) -> Iterator[tuple[str, str]]:
    wanted = set(lines)
    starts = [line for line in lines if line - 1 not in wanted]
    ends = [line for line in lines if line + 1 not in wanted]
    ranges = list(zip(starts, ends, strict=True))
    if len(ranges) > _MOST_RANGES:
        ranges = [(lines[0], lines[-1])]
    output = history.output(
        repo,
        *("-c", "core.quotePath=false", "blame", "--incremental", "-w", "-M", "--root"),
        *("--no-ignore-revs-file", "--no-textconv", f"--max-age={since}"),
        *(f"-L{first},{last}" for first, last in ranges),
        *(commit, "--", path),
    )
    hunks = re.findall(r"(?ms)^([0-9a-f]{40,64}) \d+ (\d+) (\d+)\n(.*?)^filename ([^\n]*)", output)
    # The commit where git stopped looking is given every line that is older still.
    edges = {id_ for id_, _, _, about, _ in hunks if "\nboundary\n" in about}
    for id_, first, count, _, name in hunks:
        if id_ not in edges and not wanted.isdisjoint(range(int(first), int(first) + int(count))):
            yield id_, path if name.startswith('"') else name
