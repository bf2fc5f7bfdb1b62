"""Anchor imported lessons to the code that they name."""

import os
import posixpath
import re
from collections import Counter
from contextlib import suppress
from functools import cached_property

from reflectgit.anchors.passages import pin
from reflectgit.anchors.trees import WorkTree
from reflectgit.base.errors import ReflectError
from reflectgit.base.layout import in_store
from reflectgit.git.repo import Repo
from reflectgit.lesson.anchor_syntax import parse_anchor, tree_path
from reflectgit.lesson.model import Anchor, Lesson
from reflectgit.risks.floor import surfaces_of

_MOST_MENTIONS = 5
_MOST_TOUCHED = 3
_IDENTIFIER = r"\b(?:[A-Za-z][a-z]+[A-Z]\w+|[A-Za-z]+_\w+|\w{4,}(?=\())"
_BOOKKEEPING = r"(?i)(?:^|/)(?:changelog|readme)[^/]*$|\.(?:lock|jsonl)$|-lock\.\w+$"
# A page for further reading, or a picture, is not what the text is about.
_ASIDES = (
    r"(?i)\b(?:see(?: also)?|follow|refer to) (?:\[[^\]]*\])?\S+\.md\b[`)]?|!\[[^\]]*\]\([^)]*\)"
)
_MENTION = (
    r"`([^`\s]{2,200})`|\]\((?:mdc:)?([^)\s]{2,200})\)|(?<![\w/.`-])((?:[\w.-]+/)+[\w-]+\.\w+)"
)


class Anchorer:
    def __init__(self, repo: Repo, *, dry_run: bool) -> None:
        self._repo = repo
        self._tree = WorkTree(repo, {})
        self._dry_run = dry_run
        self._pinned: dict[Anchor, Anchor] = {}

    def anchored(self, lesson: Lesson, *, touched: bool = False) -> Lesson:
        """Pin the stated anchors, even if their code is gone, and add the paths in the text.

        If they are all that was `touched` by a commit, keep those that the text is about.
        """
        stated = [self._spelled(anchor) for anchor in lesson.anchors]
        if touched:
            stated = self._about(lesson, stated)
        folder = next((anchor.path for anchor in stated if anchor.path.endswith("/")), "")
        # Anchors are the scope of a rule, which a file that is named in passing must not change.
        is_scope = lesson.forbid or lesson.require_command or lesson.require_change
        mentions = [] if is_scope else re.findall(_MENTION, re.sub(_ASIDES, "", lesson.text))
        typed = dict.fromkeys("".join(groups) for groups in mentions)
        paths = {anchor.path for anchor in stated}
        named = [a for text in typed if (a := self._named(text, folder)) and a.path not in paths]
        anchors = map(self._pin, (*stated, *named[:_MOST_MENTIONS]))
        return lesson._replace(anchors=tuple(dict.fromkeys(anchors)))

    def has(self, path: str) -> bool:
        return self._tree.has(path)

    def _about(self, lesson: Lesson, anchors: list[Anchor]) -> list[Anchor]:
        """Choose the files that the text names, or that hold the identifiers which it names."""
        folders = [anchor for anchor in anchors if anchor.path.endswith("/")]
        files = [anchor for anchor in anchors if anchor not in folders]
        code = [a for a in files if a.path in lesson.text or not re.search(_BOOKKEEPING, a.path)]
        names = set(re.findall(_IDENTIFIER, lesson.text))
        weights = {anchor: self._weight(anchor.path, lesson.text, names) for anchor in code}
        best = max(weights.values(), default=0)
        if not best:
            return [*folders, *(weights if len(weights) <= _MOST_TOUCHED else list(weights)[:1])]
        ranked = sorted(weights, key=lambda anchor: -weights[anchor])
        return folders + [each for each in ranked if 2 * weights[each] > best][:_MOST_TOUCHED]

    def _weight(self, path: str, text: str, names: set[str]) -> float:
        name = posixpath.basename(path)
        stem = re.escape(name.partition(".")[0] or name)
        content = self._tree.text(path) or ""
        weight = (
            3 * (name in text)
            + 2 * bool(re.search(rf"(?i)(?<![a-z]){stem}(?![a-z])", text))
            + 3 * sum(each in content for each in names) / (len(names) or 1)
        )
        return weight / 2 if "test" in surfaces_of(path) else weight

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
