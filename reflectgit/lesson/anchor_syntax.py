"""Read anchors as they are typed."""

import os
import posixpath
import re

from reflectgit.base.errors import MalformedError
from reflectgit.base.values import shown
from reflectgit.lesson.model import Anchor


def parse_anchor(text: str) -> Anchor:
    """`path`, `dir/`, a glob, `path:10-24` or `path::symbol`. The path is left as typed."""
    text = text.strip()
    path, separator, symbol = text.partition("::")
    if separator:
        if not symbol.strip():
            raise MalformedError(f"anchor {shown(text)} names no symbol", "Write path::symbol")
        return Anchor(path.strip(), symbol=symbol.strip())
    if match := re.fullmatch(r"(.+?)(?::|#L)(\d+(?:\s*-\s*L?\d+)?)", text):
        return Anchor(match[1], lines=parse_lines(match[2]))
    return Anchor(text)


def parse_lines(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"L?([0-9]{1,9})(?:\s*[-,:]\s*L?([0-9]{1,9}))?", text.strip())
    if not match or not 0 < int(match[1]) <= int(match[2] or match[1]):
        raise MalformedError(f"{shown(text)} is not a range of lines", "Write it like 10-24")
    return int(match[1]), int(match[2] or match[1])


def tree_path(path: str) -> str:
    """A path from the repository's root, in git's spelling, that cannot lead out of it."""
    slashed = path.strip().replace("\\", "/")
    normal = posixpath.normpath(slashed) if slashed else ""
    is_rooted = normal.startswith("/") or os.path.splitdrive(normal)[0]
    if not normal or is_rooted or ".." in normal.split("/") or "\0" in normal:
        raise MalformedError(
            f"anchor {shown(path)} is not a path inside the repository",
            "Write it from the repository's root, like src/app.py",
        )
    return f"{normal}/" if slashed.endswith("/") else normal
