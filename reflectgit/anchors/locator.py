"""Say where each anchor's code is now, remembering the verdicts between runs."""

import time
from collections.abc import Collection
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from reflectgit.anchors.trees import Tree, WorkTree
from reflectgit.base.globs import is_glob
from reflectgit.git import revisions
from reflectgit.git.repo import Repo
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Anchor, AnchorState, Located
from reflectgit.store import cache, places

if TYPE_CHECKING:
    from reflectgit.anchors.passages import Baseline

# A state, the lines, a new symbol, and whether there is no need to look elsewhere.
Verdict = tuple[AnchorState, tuple[int, int] | None, str, bool]

HOOK_SECONDS = 1.0
_MOST_VERDICTS = 50_000


class Locator:
    """Use it in a `with` block, at the end of which it saves what it learned.

    Past a `budget` in seconds it looks no deeper than the cache, and a later run goes on from there.
    """

    def __init__(self, library: Library, commit: str | None = None, budget: float = 1e9) -> None:
        self._repo: Repo = library.repo
        self._lessons_tip = library.commit or self._repo.head
        self._commit = library.commit if commit is None else commit
        self._deadline = time.monotonic() + budget
        self._file = places.local(self._repo, "index", "anchors")
        self._loaded: dict[str, dict[Any, Any]] | None = None
        self._deltas: dict[str, set[str] | None] = {}
        self._baselines: dict[object, Baseline] = {}

    def __enter__(self) -> "Locator":
        return self

    def __exit__(self, *_: object) -> None:
        if self._loaded is not None and self._memory != self._loaded:
            too_many = sum(map(len, self._memory.values())) > _MOST_VERDICTS
            cache.save(self._file, None if too_many else self._memory)

    def of(self, entry: Entry) -> list[Located]:
        return [self.locate(entry, anchor) for anchor in entry.anchors]

    def locate(self, entry: Entry, anchor: Anchor) -> Located:
        if not entry.is_about_this_repo:  # its paths are another repository's
            return Located(anchor, "fresh", anchor.path, anchor.lines)
        if not anchor.narrow and self.tree.has(anchor.path):
            return Located(anchor, "fresh", anchor.path)
        state: AnchorState
        state, lines, symbol, certain = "gone", None, "", is_glob(anchor.path) and not anchor.blob
        if anchor.narrow and (blob := self.tree.blob(anchor.path)):
            state, lines, symbol, certain = self._in_file(entry, anchor, anchor.path, blob)
        if not certain and (elsewhere := self._elsewhere(entry, anchor)):
            return elsewhere
        return Located(anchor, state, anchor.path, lines, symbol)

    def path_now(self, entry: Entry, anchor: Anchor) -> str:
        """Quicker than `locate` for an anchor that is plainly where it was."""
        if anchor.narrow and not anchor.digest and (blob := self.tree.blob(anchor.path)):
            key = anchor.path, anchor.symbol, blob
            if key not in self._memory["mentions"]:
                name = anchor.symbol.replace("::", ".").rpartition(".")[2]
                self._memory["mentions"][key] = name in (self.tree.text(anchor.path) or "")
            if self._memory["mentions"][key]:
                return anchor.path
        if is_glob(anchor.path) and not anchor.blob:
            return anchor.path
        if anchor.blob and anchor.narrow and self.tree.blob(anchor.path).startswith(anchor.blob):
            return anchor.path
        return self.locate(entry, anchor).path

    def lines_in(
        self, entry: Entry, anchor: Anchor, path: str, text: str
    ) -> tuple[int, int] | None:
        """The passage's lines in some version of a file, such as the staged one."""
        from reflectgit.anchors.passages import find_in

        return find_in(anchor, self._baseline(entry, anchor), path, text).lines

    def text_of(self, found: Located) -> str | None:
        """The located code less its white space, to tell whether it differs between two trees."""
        if found.state == "gone":
            return None
        lines = (self.tree.text(found.path) or "").split("\n")
        first, last = found.lines or (1, len(lines))
        return "".join("".join(lines[first - 1 : last]).split())

    @cached_property
    def tree(self) -> Tree:
        if self._commit:
            return Tree(self._repo, self._commit)
        return WorkTree(self._repo, self._memory["stamps"])

    @cached_property
    def _memory(self) -> dict[str, dict[Any, Any]]:
        blank: dict[str, Any] = {"stamps": {}, "verdicts": {}, "pursuits": {}, "mentions": {}}
        self._loaded = cache.load(self._file) or blank
        return {name: dict(known) for name, known in self._loaded.items()}

    @cached_property
    def _shallow(self) -> bool:
        return revisions.is_shallow(self._repo)

    def _key(self, entry: Entry, anchor: Anchor) -> tuple[object, ...]:
        # An anchor with no digest takes its meaning from its lesson's commit.
        return *anchor, "" if anchor.digest else entry.blob, self._shallow

    def _baseline(self, entry: Entry, anchor: Anchor) -> "Baseline":
        from reflectgit.anchors import baselines, passages

        key = self._key(entry, anchor)
        if key not in self._baselines:
            old = baselines.recover(self._repo, anchor, entry.path, self._lessons_tip)
            self._baselines[key] = old or passages.Baseline("")
        return self._baselines[key]

    def _in_file(self, entry: Entry, anchor: Anchor, path: str, blob: str) -> Verdict:
        untouched = bool(anchor.blob) and blob.startswith(anchor.blob)
        if untouched and not anchor.symbol:
            return "fresh", anchor.lines, "", True
        key = self._key(entry, anchor), blob
        if key in self._memory["verdicts"]:
            verdict: Verdict = self._memory["verdicts"][key]
            return verdict
        if time.monotonic() > self._deadline:
            return "fresh" if untouched else "changed", anchor.lines, "", True

        from reflectgit.anchors import passages

        text = self.tree.text(path) or ""
        old = passages.baseline_in(anchor, text) if untouched else self._baseline(entry, anchor)
        if not old.digest and old.text is None:  # typed by hand a moment ago
            return passages.find_in(anchor, passages.baseline_in(anchor, text), path, text)
        verdict = self._memory["verdicts"][key] = (*passages.find_in(anchor, old, path, text),)
        return verdict

    def _elsewhere(self, entry: Entry, anchor: Anchor) -> Located | None:
        """After a search has failed, only the files that changed since are searched again."""
        key, tree = self._key(entry, anchor), self.tree
        remembered: Any = self._memory["pursuits"].get(key) or ("", "", (), "", {})
        path, blob, verdict, commit, dirty = remembered
        if path and tree.has(path) and (not anchor.narrow or tree.blob(path) == blob):
            return Located(anchor, verdict[0], path, *verdict[1:])
        among = None if path or not commit else self._changed_since(commit, dirty)
        if among == set() or time.monotonic() > self._deadline:
            return None
        found = self._pursue(entry, anchor, among)
        self._memory["pursuits"][key] = (
            (found.path, tree.blob(found.path), (found.state, found.lines, found.symbol), "", {})
            if found
            else ("", "", (), tree.commit, tree.dirty)
        )
        return found

    def _pursue(
        self, entry: Entry, anchor: Anchor, among: Collection[str] | None
    ) -> Located | None:
        from reflectgit.anchors.baselines import was_twin
        from reflectgit.anchors.moves import MoveFinder

        old = self._baseline(entry, anchor)
        pursuit = MoveFinder(
            self.tree, partial(was_twin, self._repo, anchor, old, entry.path, self._lessons_tip)
        )
        renamed = "" if self.tree.has(anchor.path) else pursuit.renamed(anchor, old, among)
        if not anchor.narrow:
            return Located(anchor, "moved", renamed) if renamed else None
        fallback = None
        if renamed:
            blob = self.tree.blob(renamed)
            state, lines, symbol, certain = self._in_file(entry, anchor, renamed, blob)
            fallback = Located(anchor, _moved(state), renamed, lines, symbol)
            if certain:
                return fallback
        if found := pursuit.moved(anchor, old, among):
            path, fate = found
            return Located(anchor, _moved(fate.state), path, fate.lines)
        return fallback

    def _changed_since(self, commit: str, dirty: dict[str, str]) -> set[str] | None:
        if commit not in self._deltas:
            self._deltas[commit] = set()
            if commit != self.tree.commit:
                asked = ("diff-tree", "-r", "-z", "--name-only", commit, self.tree.commit)
                done = self._repo.attempt(*asked)
                names = done.stdout.decode("utf-8", "surrogateescape").split("\0")[:-1]
                self._deltas[commit] = None if done.returncode else set(names)
        committed = self._deltas[commit]
        edited = {path for path, _ in dirty.items() ^ self.tree.dirty.items()}
        return None if committed is None else committed | edited


def _moved(state: AnchorState) -> AnchorState:
    return "moved" if state == "fresh" else state
