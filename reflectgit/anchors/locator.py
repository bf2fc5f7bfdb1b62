"""Say where each anchor's code is now, and which lessons are anchored to some files."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from reflectgit.anchors import fingerprints
from reflectgit.anchors.fingerprints import Lines, PassageMatch, cut, of_passage, paragraph
from reflectgit.base import GitError, ReflectError, globs
from reflectgit.base.text import squeezed
from reflectgit.git import Repo
from reflectgit.git.revisions import changed_paths, is_shallow
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import PASSAGES, Library, Served
from reflectgit.lesson.model import Anchor, Located
from reflectgit.store import cache

if TYPE_CHECKING:
    from reflectgit.anchors.passages import Baseline
    from reflectgit.anchors.trees import Tree

HOOK_SECONDS = 1.0
_MOST_CACHED = 50_000
_TABLES = (
    "stamps",  # of the work tree's files
    "mentions",  # by path, symbol and blob: whether the file holds the symbol's name
    "verdicts",  # by anchor and blob: a `PassageMatch`
    "moves",  # by anchor: where a search of the other files found it, and that file's blob
    "misses",  # by anchor: the commit and the dirty files that were searched in vain
)


class Applying(NamedTuple):
    entry: Entry
    path: str
    exact: bool  # anchored to the very file, not to a folder or a glob


class Locator:
    """Finds anchored code, and saves what it learned at the end of its `with` block.

    Past a `budget` in seconds it looks no deeper than the cache, and a later run goes on from there.
    """

    def __init__(self, library: Library, commit: str | None = None, budget: float = 1e9) -> None:
        self.repo: Repo = library.repo
        self._tip = library.commit or self.repo.head  # of the lessons
        self._commit = library.commit if commit is None else commit
        self._deadline = time.monotonic() + budget
        self._deltas: dict[str, set[str] | None] = {self._commit or self.repo.head: set()}
        self._baselines: dict[object, Baseline] = {}
        self._shallow = is_shallow(self.repo)
        self._loaded: dict[str, Any] = {}

    def __enter__(self) -> "Locator":
        return self

    def __exit__(self, *_: object) -> None:
        if "_cache" in vars(self) and self._cache != self._loaded:  # it is loaded on first use
            too_many = sum(map(len, self._cache.values())) > _MOST_CACHED
            cache.save(self.repo, "anchors", None if too_many else self._cache)

    def of(self, entry: Entry) -> list[Located]:
        return [self.locate(entry, anchor) for anchor in entry.anchors]

    def passages_of(self, entry: Entry) -> list[Located]:
        """Find the passages that a lesson is tied to.

        Unlike code, a sentence has changed once a word is put before or after it.
        """
        found = []
        for located in (self.locate(entry, passage) for passage in entry.passages):
            if entry.is_about_this_repo and located.lines:
                text = self.tree.text(located.path) or ""
                lines = paragraph(text, located.lines)
                if located.stale:  # an order that was added beside it is none of its own
                    old = self._baseline(entry, located.anchor).passage
                    located = located._replace(lines=fingerprints.most_like(old, text, lines))
                elif located.anchor.digest not in ("", of_passage(cut(text, lines))):
                    located = located._replace(state="changed", lines=lines)
            found.append(located)
        return found

    def locate(self, entry: Entry, anchor: Anchor) -> Located:
        if not entry.is_about_this_repo:  # its paths are another repository's
            return Located(anchor, "fresh", anchor.path, anchor.lines)
        if not anchor.narrow and (self.is_on_disk(anchor.path) or self.tree.has(anchor.path)):
            return Located(anchor, "fresh", anchor.path)
        match = PassageMatch("gone", certain=globs.is_glob(anchor.path) and not anchor.blob)
        if anchor.narrow and (blob := self.tree.blob(anchor.path)):
            match = self._in_file(entry, anchor, anchor.path, blob)
        if not match.certain and (elsewhere := self._elsewhere(entry, anchor)):
            return elsewhere
        return Located(anchor, match.state, anchor.path, match.lines, match.symbol)

    def path_now(self, entry: Entry, anchor: Anchor) -> str:
        """Give the path that `locate` would, but quicker for code that is plainly where it was."""
        if anchor.narrow and not anchor.digest and (blob := self.tree.blob(anchor.path)):
            key, mentions = (anchor.path, anchor.symbol, blob), self._cache["mentions"]
            if key not in mentions:
                mentions[key] = anchor.name in (self.tree.text(anchor.path) or "")
            if mentions[key]:
                return anchor.path
        if globs.is_glob(anchor.path) and not anchor.blob:
            return anchor.path
        if anchor.blob and anchor.narrow and self.tree.blob(anchor.path).startswith(anchor.blob):
            return anchor.path
        return self.locate(entry, anchor).path

    def is_on_disk(self, path: str) -> bool:
        """Whether a path is plainly still there, which needs neither the tree nor the cache."""
        return not self._commit and os.path.lexists(f"{self.repo.root}/{path}")

    def lines_in(self, entry: Entry, anchor: Anchor, path: str, text: str) -> Lines | None:
        """Find the passage's lines in some version of a file, such as the staged one."""
        return self._baseline(entry, anchor).find_in(path, text).lines

    def text_of(self, located: Located) -> str | None:
        """Return the located code less its white space, to compare it between two trees."""
        if located.state == "gone":
            return None
        text = self.tree.text(located.path) or ""
        return squeezed(cut(text, located.lines) if located.lines else text)

    @cached_property
    def tree(self) -> "Tree":
        from reflectgit.anchors.trees import Tree, WorkTree

        if self._commit:
            return Tree(self.repo, self._commit)
        return WorkTree(self.repo, self._cache["stamps"])

    @cached_property
    def _cache(self) -> dict[str, dict[Any, Any]]:
        self._loaded = cache.load(self.repo, "anchors") or {name: {} for name in _TABLES}
        return {name: dict(self._loaded.get(name, {})) for name in _TABLES}

    def _key(self, entry: Entry, anchor: Anchor) -> tuple[object, ...]:
        # An anchor with no digest takes its meaning from its lesson's commit.
        return *anchor, "" if anchor.digest else entry.blob, self._shallow

    def _baseline(self, entry: Entry, anchor: Anchor) -> "Baseline":
        from reflectgit.anchors import passages

        if (key := self._key(entry, anchor)) not in self._baselines:
            self._baselines[key] = passages.recover(self.repo, anchor, entry.path, self._tip)
        return self._baselines[key]

    def _in_file(self, entry: Entry, anchor: Anchor, path: str, blob: str) -> PassageMatch:
        untouched = bool(anchor.blob) and blob.startswith(anchor.blob)
        if untouched and not anchor.symbol:
            return PassageMatch("fresh", anchor.lines)
        if (key := (self._key(entry, anchor), blob)) in self._cache["verdicts"]:
            return PassageMatch(*self._cache["verdicts"][key])
        if time.monotonic() > self._deadline:
            return PassageMatch("fresh" if untouched else "changed", anchor.lines)

        from reflectgit.anchors import passages

        text = self.tree.text(path) or ""
        old = passages.baseline_in(anchor, text) if untouched else self._baseline(entry, anchor)
        if not old.digest and old.text is None:  # typed by hand a moment ago
            return passages.baseline_in(anchor, text).find_in(path, text)
        match = old.find_in(path, text)
        self._cache["verdicts"][key] = tuple(match)
        return match

    def _elsewhere(self, entry: Entry, anchor: Anchor) -> Located | None:
        """Find the code in another file. After a failure, only files changed since are searched."""
        key, tree = self._key(entry, anchor), self.tree
        moves, misses = self._cache["moves"], self._cache["misses"]
        if key in moves:
            last, blob = Located(anchor, *moves[key][0]), moves[key][1]
            if tree.has(last.path) and (not anchor.narrow or tree.blob(last.path) == blob):
                return last
        among = self._changed_since(*misses[key]) if key in misses else None
        if among == set() or time.monotonic() > self._deadline:
            return None
        moves.pop(key, None)
        misses.pop(key, None)
        if found := self._search(entry, anchor, among):
            moves[key] = found[1:], tree.blob(found.path)
        elif tree.commit:
            misses[key] = tree.commit, tree.dirty
        return found

    def _search(self, entry: Entry, anchor: Anchor, among: set[str] | None) -> Located | None:
        old, tree = self._baseline(entry, anchor), self.tree
        path = "" if tree.has(anchor.path) else old.renamed(tree, among)
        match = PassageMatch("moved")
        if anchor.narrow and path:
            match = self._in_file(entry, anchor, path, tree.blob(path))
        if anchor.narrow and not (path and match.certain):
            path, match = old.moved(tree, among, entry.path, self._tip) or (path, match)
        state = "moved" if match.state == "fresh" else match.state
        return Located(anchor, state, path, match.lines, match.symbol) if path else None

    def _changed_since(self, commit: str, dirty: Mapping[str, str]) -> set[str] | None:
        """List the paths that changed since a search, or `None` if its commit is gone."""
        if commit not in self._deltas:
            try:
                self._deltas[commit] = {*changed_paths(self.repo, commit, self.tree.commit)}
            except GitError:
                self._deltas[commit] = None
        committed = self._deltas[commit]
        edited = {path for path, _ in dirty.items() ^ self.tree.dirty.items()}
        return None if committed is None else committed | edited


def anchored_to(served: Served, paths: Sequence[str], locator: Locator) -> list[Applying]:
    """List the lessons whose code was or is in `paths`, the most specific first.

    A `folder/` among `paths` stands for all that is in it.
    """
    if not paths:
        return []
    wanted = globs.PathSet([path.rstrip("/") for path in paths])
    folders = tuple(path.removeprefix("./") for path in paths if path.endswith("/"))

    def first_under(anchored: str) -> str:
        return wanted.first(anchored) or (anchored if anchored.startswith(folders) else "")

    numbers: set[int] = set()  # less the lessons whose anchors are plainly on other files
    for path, group in served.by_anchor.items():
        if path == PASSAGES or first_under(path) or not locator.is_on_disk(path):
            numbers.update(group)
    entries = map(served.__getitem__, sorted(numbers))

    def matches(entry: Entry) -> Iterator[Applying]:
        for anchor in entry.anchors:
            now = anchor.path if first_under(anchor.path) else locator.path_now(entry, anchor)
            if path := first_under(now):
                yield Applying(entry, path, path == now)

    anchored = (entry for entry in entries if entry.is_anchored and entry.origin != "source")
    best = (max(matches(entry), key=lambda one: one.exact, default=None) for entry in anchored)
    found = filter(None, best)
    return sorted(found, key=lambda a: (a.exact, a.entry.lesson.created, a.entry.id), reverse=True)


def typed_paths(repo: Repo, typed: Iterable[str]) -> list[str]:
    """Spell from the root the files and folders that someone typed."""
    paths = []
    for text in typed:
        path = repo.relative(text)
        if path.split("/")[0] == ".." or os.path.isabs(path):
            raise ReflectError(f"{text} is outside the repository", f"Name a file in {repo.root}")
        paths.append(f"{path.rstrip('/')}/" if os.path.isdir(repo.path(path)) else path)
    return paths
