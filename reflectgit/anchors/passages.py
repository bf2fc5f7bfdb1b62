"""Pin an anchor to its passage, recover that passage later, and find it in its file or another."""

import os
import posixpath
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from reflectgit.anchors import fingerprints, symbols
from reflectgit.anchors.anchor_cache import PassageMatch
from reflectgit.anchors.fingerprints import Lines
from reflectgit.anchors.trees import SOURCE_BYTES, Tree, WorkTree, committed_text
from reflectgit.base.errors import ReflectError
from reflectgit.base.layout import in_store
from reflectgit.base.text import squeezed
from reflectgit.git.change import BLOB_DIGITS, FileChange
from reflectgit.git.repo import Repo
from reflectgit.lesson.model import Anchor

# A shorter passage turns up elsewhere by chance.
TELLING_CHARS = 24
_RELATED = 0.34
_ALIKE = 0.6
_MOST_RENAMES = 20
_MOST_FILES = 2_000
_SAME_FILE = 0.66


class Baseline(NamedTuple):
    """The passage as it was anchored. `text` is its whole file, if the clone still has that."""

    digest: str
    text: str | None = None
    lines: Lines | None = None

    @property
    def passage(self) -> str:
        return fingerprints.cut(self.text, self.lines) if self.text and self.lines else ""


class _FollowedLines(NamedTuple):
    """What became of a range of lines."""

    lines: Lines | None  # `None` if none of them is left and nothing took their place
    kept: list[int]  # the old lines that are still there
    removed: str  # all that the hunks touching the range took out, inside it or not
    added: str


def pin(repo: Repo, anchor: Anchor) -> Anchor:
    """Give an anchor its blob and digest. A folder, a glob or a file yet to come has neither."""
    tree = WorkTree(repo, {})
    blob, text = tree.blob(anchor.path), tree.text(anchor.path)
    if anchor.narrow:
        if text is None:
            raise _unreadable(repo, anchor)
        _require_passage(anchor, text)
    if not blob:
        return anchor
    if anchor.narrow and repo.attempt("check-ignore", "-q", "--", anchor.path).returncode:
        # Keep this version, which may never be committed, to diff against.
        blob = repo.ask("hash-object", "-w", "--", anchor.path) or blob
    digest = "" if text is None else baseline_in(anchor, text).digest
    return anchor._replace(blob=blob[:BLOB_DIGITS], digest=digest)


def pin_paragraph(repo: Repo, anchor: Anchor) -> Anchor:
    """Pin the whole paragraphs of some lines of an instruction file."""
    if not anchor.lines:
        raise ReflectError(f"{anchor} names no line", f"Write it like {anchor.path}:12")
    if (text := WorkTree(repo, {}).text(anchor.path)) is None:
        raise _unreadable(repo, anchor)
    _require_passage(anchor, text)
    return pin(repo, Anchor(anchor.path, lines=fingerprints.paragraph(text, anchor.lines)))


def recover(repo: Repo, anchor: Anchor, lesson_path: str, tip: str) -> Baseline:
    """Read the old code from the anchor's blob, or else from its lesson's last commit.

    An anchor that was typed by hand and is not committed yet has none: it means today's code.
    """
    if anchor.blob and (text := committed_text(repo.offline(), anchor.blob)) is not None:
        return baseline_in(anchor, text)
    commit = _last_written(repo, lesson_path, tip)
    text = committed_text(repo.offline(), f"{commit}:{anchor.path}") if commit else None
    bare = Baseline(anchor.digest)
    if text is None:
        return bare
    if not anchor.digest:
        return baseline_in(anchor, text)
    if not anchor.narrow:
        return bare._replace(text=text)
    then = find_in(anchor, bare, anchor.path, text)  # a squash may have kept it whole
    return Baseline(anchor.digest, text, then.lines) if then.state == "fresh" else bare


def baseline_in(anchor: Anchor, text: str) -> Baseline:
    """Cut out what the anchor names in this version of its file."""
    if anchor.symbol:
        named = symbols.named(anchor.path, text, anchor.symbol)
        return Baseline(named[0].digest, text, named[0].lines) if named else Baseline("", text)
    if anchor.lines:
        passage = fingerprints.cut(text, anchor.lines)
        return Baseline(fingerprints.of_passage(passage), text, anchor.lines)
    return Baseline(fingerprints.of_file(text), text)


def find_in(anchor: Anchor, old: Baseline, path: str, text: str) -> PassageMatch:
    """Say what became of the passage in a version of its own file."""
    if anchor.symbol:
        return _match_symbol(anchor.symbol, old, path, text)
    return _match_lines(anchor.lines or (1, 1), old, text)


def copy_in(anchor: Anchor, old: Baseline, path: str, text: str) -> PassageMatch | None:
    """Find the passage in a file that is not known to be its own, as it was or plainly akin."""
    if not anchor.symbol:
        copies = fingerprints.occurrences(text, old.digest)
        return PassageMatch("fresh", copies[0]) if copies else None
    named = symbols.named(path, text, anchor.symbol)
    for definition in named:
        if definition.digest == old.digest:
            return PassageMatch("fresh", definition.lines)
    for definition in named:
        if not old.passage or fingerprints.likeness(old.passage, definition.text) > _ALIKE:
            return PassageMatch("changed", definition.lines)
    return None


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
    lesson_path: str,
    tip: str,
) -> tuple[str, PassageMatch] | None:
    """Find another file that holds the passage."""
    if not anchor.symbol and fingerprints.length(old.digest) < TELLING_CHARS:
        return None
    words = symbols.parts_of(anchor.symbol)[-1:] if anchor.symbol else old.passage.split()
    word = max(words, key=len, default="")
    if among is None:
        among = tree.mentioning(word) if anchor.symbol else tree.files
    similar = []
    for path in _nearest(tree, anchor.path, among, alike=not anchor.symbol):
        text = tree.text(path) or ""
        match = copy_in(anchor, old, path, text) if word in text else None
        if match and not _was_twin(tree.repo, anchor, old, lesson_path, tip, path):
            if match.state == "fresh":
                return path, match
            similar.append((path, match))
    # With nothing to compare, a namesake counts only if it is the one, and its file is gone.
    credible = old.passage or (len(similar) == 1 and not tree.has(anchor.path))
    return similar[0] if similar and credible else None


def _was_twin(
    repo: Repo, anchor: Anchor, old: Baseline, lesson_path: str, tip: str, path: str
) -> bool:
    """Whether `path` had its own copy of the passage while the anchor's file still had it too."""
    commit = _last_written(repo, lesson_path, tip) or tip
    texts = (
        (name, committed_text(repo.offline(), f"{commit}:{name}")) for name in (path, anchor.path)
    )
    return bool(commit) and all(text and copy_in(anchor, old, name, text) for name, text in texts)


def _last_written(repo: Repo, lesson_path: str, tip: str) -> str:
    return repo.ask("--literal-pathspecs", "rev-list", "-1", tip, "--", lesson_path) if tip else ""


def _unreadable(repo: Repo, anchor: Anchor) -> ReflectError:
    file, hint = repo.path(anchor.path), "Anchor to the path alone"
    if not os.path.lexists(file):
        why, hint = "does not exist", "Check the path"
    elif os.path.islink(file):
        why, hint = "is a symbolic link", "Anchor to the file that it leads to"
    elif os.path.isdir(file):
        why = "is a folder"
    elif os.path.getsize(file) > SOURCE_BYTES:
        why = f"is larger than the limit of {SOURCE_BYTES >> 20} MiB for lines and symbols"
    elif not os.access(file, os.R_OK):
        why, hint = "cannot be read", "Check its permissions"
    else:
        why = "is not a text file"
    return ReflectError(f"cannot anchor to {anchor}: {anchor.path} {why}", hint)


def _require_passage(anchor: Anchor, text: str) -> None:
    if anchor.lines and not anchor.symbol:
        count = text.count("\n") + (not text.endswith("\n"))
        if anchor.lines[1] > count or not fingerprints.cut(text, anchor.lines).strip():
            why = f"the file has {count} lines" if anchor.lines[1] > count else "they are blank"
            raise ReflectError(f"cannot anchor to {anchor}: {why}", "Check the line numbers")
        return
    if not symbols.is_supported(anchor.path):
        raise ReflectError(
            f"cannot anchor to {anchor}: reflectgit does not know this language's symbols",
            f"Anchor to lines, like {anchor.path}:10-24",
        )
    named = symbols.named(anchor.path, text, anchor.symbol)
    if not named:
        from difflib import get_close_matches

        known = [definition.names[-1] for definition in symbols.definitions(anchor.path, text)]
        close = get_close_matches(anchor.symbol, known, 1)
        hint = f"Did you mean `{close[0]}`?" if close else "Check the name, or anchor to lines"
        raise ReflectError(f"{anchor.path} does not define `{anchor.symbol}`", hint)
    if named[1:] and len(named[0].names) == len(named[1].names):
        choices = " or ".join(f"`{definition}`" for definition in named[:4])
        raise ReflectError(f"`{anchor.symbol}` is ambiguous in {anchor.path}", f"Write {choices}")


def _missing(old: Baseline) -> PassageMatch:
    return PassageMatch("changed" if old.text is None else "gone", certain=False)


def _match_symbol(symbol: str, old: Baseline, path: str, text: str) -> PassageMatch:
    if not symbols.is_supported(path):
        return PassageMatch("fresh") if symbols.parts_of(symbol)[-1] in text else _missing(old)
    named = symbols.named(path, text, symbol)
    for definition in named:
        if definition.digest == old.digest or not old.digest:
            return PassageMatch("fresh", definition.lines)
    before = {
        definition.names: definition for definition in symbols.definitions(path, old.text or "")
    }
    for definition in named:
        # Another class's method of the same name, which was there all along, is not ours.
        if definition.names not in before or before[definition.names].lines == old.lines:
            # Much shorter, it may be the prototype or the wrapper of code that moved.
            stub = 2 * fingerprints.length(definition.digest) < fingerprints.length(old.digest)
            return PassageMatch("changed", definition.lines, certain=not stub)
    if old.text is not None or fingerprints.length(old.digest) >= 2 * TELLING_CHARS:
        for definition in symbols.definitions(path, text):
            same = definition.digest == old.digest
            alike = same or fingerprints.likeness(old.passage, definition.text) > _ALIKE
            if alike and definition.names not in before:
                name = ".".join(definition.names[-len(symbols.parts_of(symbol)) :])
                return PassageMatch("moved" if same else "changed", definition.lines, name, same)
    return _missing(old)


def _match_lines(anchored: Lines, old: Baseline, text: str) -> PassageMatch:
    copies = fingerprints.occurrences(text, old.digest)
    nearest = min(copies, key=lambda lines: abs(lines[0] - anchored[0]), default=None)
    if old.text is None or old.lines is None:
        return PassageMatch("fresh", nearest) if nearest else _missing(old)
    copies_before = fingerprints.occurrences(old.text, old.digest)
    if len(copies) == len(copies_before) == 1:
        return PassageMatch("fresh", copies[0])

    now = _follow_lines(old.text, text, old.lines)
    for first, last in copies:
        if now.lines and first <= now.lines[1] and last >= now.lines[0] and now.kept:
            return PassageMatch("fresh", (first, last))
    if copies and len(copies) >= len(copies_before):
        return PassageMatch("fresh", nearest)
    passage, added = squeezed(old.passage), squeezed(now.added)
    if squeezed(text).count(passage) >= max(1, squeezed(old.text).count(passage)):
        return PassageMatch("fresh", now.lines)  # only joined to its neighbouring lines

    old_lines = old.text.split("\n")
    kept = squeezed("".join(old_lines[number - 1] for number in now.kept))
    if not added:
        # A diff may line a deleted block's last lines up with its neighbour's.
        is_gone = len(squeezed(now.removed)) >= len(passage) and len(kept) * 2 < len(passage)
        is_gone |= not any(map(str.isalnum, kept))
    else:
        in_larger_edit = len(squeezed(now.removed)) > 2 * len(passage)
        unrelated = fingerprints.likeness(old.passage, now.added) < _RELATED
        is_gone = in_larger_edit and unrelated and not any(map(str.isalnum, kept))
    if is_gone:
        return PassageMatch("gone", certain=False)
    return PassageMatch("changed", now.lines, certain=len(kept) * 2 >= len(passage))


def _follow_lines(old: str, new: str, lines: Lines) -> _FollowedLines:
    """Diff two texts in memory. pygit2 is not given the repository: some formats it cannot open."""
    import pygit2  # slow to load, and most lookups end without it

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
    return _FollowedLines(
        (min(numbers), max(numbers)) if numbers else None, list(now), removed, added
    )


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
    from reflectgit.git import diff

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
