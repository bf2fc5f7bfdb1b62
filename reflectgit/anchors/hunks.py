"""Diff two texts in memory, through pygit2: the one module that imports it.

It is never given the repository, some formats of which it cannot open.
"""

from typing import NamedTuple

import pygit2

from reflectgit.anchors.fingerprints import Lines


class Mapped(NamedTuple):
    """What became of a range of lines."""

    lines: Lines | None  # `None` if none of them is left and nothing took their place
    kept: list[int]  # the old lines that are still there
    removed: str  # all that the hunks touching the range took out, inside it or not
    added: str


def follow(old: str, new: str, lines: Lines) -> Mapped:
    patch = pygit2.Patch.create_from(
        f"{old}\n".encode(),
        f"{new}\n".encode(),
        flag=pygit2.enums.DiffOption.IGNORE_WHITESPACE | pygit2.enums.DiffOption.PATIENCE,
        context_lines=0,
    )
    first, last = lines
    now = {number: number for number in range(first, min(last, old.count("\n") + 1) + 1)}
    replacements: list[int] = []
    removed = added = ""
    for hunk in patch.hunks:
        # An insertion's `old_start` is the line above it.
        start = hunk.old_start + (not hunk.old_lines)
        end = start + hunk.old_lines
        for number in list(now):
            if number >= end:
                now[number] += hunk.new_lines - hunk.old_lines
            elif number >= start:
                del now[number]
        if start <= last and end > first:
            replacements += range(hunk.new_start, hunk.new_start + hunk.new_lines)
            removed += "".join(line.content for line in hunk.lines if line.origin == "-")
            added += "".join(line.content for line in hunk.lines if line.origin == "+")
    numbers = [*now.values(), *replacements]
    return Mapped((min(numbers), max(numbers)) if numbers else None, list(now), removed, added)
