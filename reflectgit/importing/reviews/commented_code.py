"""Find in today's files the code that a comment was about."""

import re
from functools import cached_property

from reflectgit.anchors.trees import WorkTree, committed_text
from reflectgit.base.errors import MalformedError
from reflectgit.base.layout import in_store
from reflectgit.base.text import squeezed
from reflectgit.git import history
from reflectgit.git.repo import Repo
from reflectgit.importing.reviews.comments import Place
from reflectgit.lesson.anchor_syntax import tree_path
from reflectgit.lesson.model import Anchor

_CONTEXT_LINES = 3
_TELLING_CHARS = 8  # fewer, as in `} else {`, could be any code


class CommentedCode:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self.tree = WorkTree(repo, {})

    def anchor(self, place: Place) -> Anchor | None:
        """Anchor to the commented lines if they are still there, and otherwise to their file."""
        try:
            path = tree_path(place.path)
        except MalformedError:
            return None
        if in_store(path) or path.startswith(".git/"):
            return None
        if not self.tree.has(path):
            path = self._renamed.get(path, path)
        text = self.tree.text(path)
        return Anchor(
            path, lines=_find(self._ending_at(place), place.length, text) if text else None
        )

    def _ending_at(self, place: Place) -> list[str]:
        """List the lines as the reviewer saw them, up to the last commented one."""
        if place.hunk:
            lines = [
                line for line in place.hunk.rstrip("\n").split("\n") if line[:1] not in ("@", "\\")
            ]
            other_side = "+" if lines and lines[-1].startswith("-") else "-"
            return [line[1:] for line in lines if not line.startswith(other_side)]
        if not place.line or not re.fullmatch(r"[0-9a-f]{7,64}", place.commit):
            return []
        text = committed_text(self._repo, f"{place.commit}:{place.path}")
        return text.split("\n")[: place.line] if text else []

    @cached_property
    def _renamed(self) -> dict[str, str]:
        latest: dict[str, str] = {}
        if self._repo.head:
            renames = history.changes(self._repo, "--diff-filter=R", "HEAD", "--", lines=False)
            for change in (change for _, changes in renames for change in changes):
                latest.setdefault(change.old_path, latest.get(change.path, change.path))
        return latest


def _find(seen: list[str], length: int, text: str) -> tuple[int, int] | None:
    """Find the last `length` lines of `seen`, taking in lines above until only one place fits."""
    wanted, lines = list(map(squeezed, seen)), list(map(squeezed, text.split("\n")))
    for size in range(min(length, len(wanted)), min(length + _CONTEXT_LINES, len(wanted)) + 1):
        passage = wanted[-size:]
        if len("".join(passage)) < _TELLING_CHARS:
            continue
        starts = [at for at, line in enumerate(lines) if line == passage[0]]
        starts = [at for at in starts if lines[at : at + size] == passage]
        if len(starts) == 1:
            return starts[0] + 1, starts[0] + size
    return None
