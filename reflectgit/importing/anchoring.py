"""Anchor imported lessons to the code that they name."""

import os
import posixpath
import re
from collections import Counter
from contextlib import suppress
from functools import cached_property

from reflectgit.anchors.baselines import pin
from reflectgit.anchors.trees import WorkTree
from reflectgit.base.errors import ReflectError
from reflectgit.base.layout import in_store
from reflectgit.git.repo import Repo
from reflectgit.lesson.anchor_syntax import parse_anchor, tree_path
from reflectgit.lesson.model import Anchor, Lesson

_MOST_MENTIONS = 5
_MENTION = (
    r"`([^`\s]{2,200})`|\]\((?:mdc:)?([^)\s]{2,200})\)|(?<![\w/.`-])((?:[\w.-]+/)+[\w-]+\.\w+)"
)


class Anchorer:
    def __init__(self, repo: Repo, *, dry_run: bool) -> None:
        self._repo = repo
        self._tree = WorkTree(repo, {})
        self._dry_run = dry_run
        self._pinned: dict[Anchor, Anchor] = {}

    def anchored(self, lesson: Lesson) -> Lesson:
        """Pin the stated anchors, even if their code is gone, and add the paths in the text."""
        stated = [self._spelled(anchor) for anchor in lesson.anchors]
        # A rule for `*.{ts,tsx}` is not out of date for want of a `.ts` file.
        stated = [a for a in stated if "*" not in a.path or self._tree.has(a.path)] or stated
        folder = next((anchor.path for anchor in stated if anchor.path.endswith("/")), "")
        typed = dict.fromkeys("".join(groups) for groups in re.findall(_MENTION, lesson.text))
        paths = {anchor.path for anchor in stated}
        named = [a for text in typed if (a := self._named(text, folder)) and a.path not in paths]
        anchors = map(self._pin, (*stated, *named[:_MOST_MENTIONS]))
        return lesson._replace(anchors=tuple(dict.fromkeys(anchors)))

    def _named(self, typed: str, folder: str) -> Anchor | None:
        """Find the file that prose names. A bare word is no path, and line numbers are dropped."""
        with suppress(ReflectError):
            anchor = parse_anchor(typed.removeprefix(f"{self._repo.root}/"))._replace(lines=None)
            path = tree_path(re.sub(r"^(?:\.\./)+", "", anchor.path))
            if re.search(r"\w/|\w\.\w", path) and not in_store(path) and path[:5] != ".git/":
                for candidate in (folder + path, path, self._by_name.get(path, "")):
                    if candidate and self._tree.has(candidate):
                        return self._spelled(anchor._replace(path=candidate))
        return None

    def _spelled(self, anchor: Anchor) -> Anchor:
        is_folder = not anchor.path.endswith("/") and os.path.isdir(self._repo.path(anchor.path))
        return anchor._replace(path=f"{anchor.path}/") if is_folder else anchor

    def _pin(self, anchor: Anchor) -> Anchor:
        if anchor.blob or self._dry_run:
            return anchor
        if anchor not in self._pinned:
            try:
                self._pinned[anchor] = pin(self._repo, anchor)
            except ReflectError:  # the passage is gone, and its file is the next best
                self._pinned[anchor] = pin(self._repo, Anchor(anchor.path))
        return self._pinned[anchor]

    @cached_property
    def _by_name(self) -> dict[str, str]:
        """The files whose name no other has."""
        paths = [path for path in self._tree.files if not in_store(path)]
        counts = Counter(map(posixpath.basename, paths))
        return {name: path for path in paths if counts[name := posixpath.basename(path)] == 1}
