"""Find the file that an anchor's code went to."""

import posixpath
from collections import Counter
from collections.abc import Callable, Collection

from reflectgit.anchors import fingerprints, passages, symbols
from reflectgit.anchors.anchor_cache import PassageMatch
from reflectgit.anchors.passages import Baseline
from reflectgit.anchors.trees import Tree, WorkTree
from reflectgit.base.layout import in_store
from reflectgit.git import diff
from reflectgit.git.change import FileChange
from reflectgit.lesson.model import Anchor

_MOST_RENAMES = 20
_MOST_FILES = 2_000
_SAME_FILE = 0.66


def renamed(tree: Tree, anchor: Anchor, old: Baseline, among: Collection[str] | None) -> str:
    """Find the new name of a file or folder that is gone, or an empty string."""
    if among is None:
        path, known = _by_history(tree, anchor.path)
        if path:
            return path
        # History settles a committed deletion. It knows nothing of `mv`, or of a shallow past.
        among = () if known else tree.files
    identical = [
        path
        for path in among or tree.files
        if anchor.blob and tree.files.get(path, "").startswith(anchor.blob)
    ]
    if len(identical) == 1 and (old.digest or old.text is None or old.text.strip()):
        return identical[0]
    sketch = "" if anchor.narrow else old.digest
    sketch = sketch if old.text is None else fingerprints.of_file(old.text)
    if not sketch:
        return ""
    likeness = {
        path: fingerprints.resemblance(sketch, tree.text(path) or "")
        for path in _nearest(tree, anchor.path, among, alike=True)
    }
    best = max(likeness, key=likeness.__getitem__, default="")
    return best if best and likeness[best] >= _SAME_FILE else ""


def moved(
    tree: Tree,
    anchor: Anchor,
    old: Baseline,
    among: Collection[str] | None,
    was_twin: Callable[[str], bool],
) -> tuple[str, PassageMatch] | None:
    """Find another file that holds the passage."""
    if not anchor.symbol and fingerprints.length(old.digest) < passages.TELLING_CHARS:
        return None
    words = symbols.parts_of(anchor.symbol)[-1:] if anchor.symbol else old.passage.split()
    word = max(words, key=len, default="")
    if among is None:
        among = tree.mentioning(word) if anchor.symbol else tree.files
    similar = []
    for path in _nearest(tree, anchor.path, among, alike=not anchor.symbol):
        text = tree.text(path) or ""
        match = passages.copy_in(anchor, old, path, text) if word in text else None
        if match and not was_twin(path):
            if match.state == "fresh":
                return path, match
            similar.append((path, match))
    # With nothing to compare, a namesake counts only if it is the one, and its file is gone.
    credible = old.passage or (len(similar) == 1 and not tree.has(anchor.path))
    return similar[0] if similar and credible else None


def _nearest(tree: Tree, origin: str, paths: Collection[str], alike: bool) -> list[str]:
    """Sort paths likeliest first, and preload them. `alike` keeps to the same kind of file."""
    name, ending = posixpath.basename(origin), posixpath.splitext(origin)[1]
    dirty = tree.dirty
    candidates = [
        path
        for path in paths
        if path != origin
        and not in_store(path)
        and (not alike or path in dirty or posixpath.splitext(path)[1] == ending)
    ]

    def distance(path: str) -> tuple[bool, bool, int, str]:
        common = len(posixpath.commonprefix([path, origin]))
        return path not in dirty, posixpath.basename(path) != name, -common, path

    candidates = sorted(candidates, key=distance)[:_MOST_FILES]
    tree.preload(candidates)
    return candidates


def _by_history(tree: Tree, path: str) -> tuple[str, bool]:
    """Follow git's renames. Also says whether the trail ends in a committed deletion."""
    tip = tree.commit
    staged = diff.staged(tree.repo) if isinstance(tree, WorkTree) else []
    for _ in range(_MOST_RENAMES):
        if not (new := _renamed_in(staged, path)):
            asked = ("log", "-1", "--format=%H", "--no-show-signature", "--no-follow")
            last = tree.repo.ask("--literal-pathspecs", *asked, tip, "--", path) if tip else ""
            changes = diff.of_commit(tree.repo, last) if last else []
            if not (new := _renamed_in(changes, path)):
                return "", any(c.status == "D" and c.path == path for c in changes)
        if tree.has(path := new):
            return path, True
    return "", True


def _renamed_in(changes: list[FileChange], path: str) -> str:
    """Return the path's new name, if it has one. A folder went where most of its files did."""
    folder, destinations = f"{path.rstrip('/')}/", Counter[str]()
    for change in changes:
        if change.status == "R" and change.old_path == path:
            return change.path
        if change.status == "R" and change.old_path.startswith(folder):
            inside = change.old_path.removeprefix(folder)
            if change.path.endswith(f"/{inside}"):
                destinations[change.path.removesuffix(inside)] += 1
    return max(destinations, key=destinations.__getitem__, default="")
