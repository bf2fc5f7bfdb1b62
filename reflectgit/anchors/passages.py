"""Pin an anchor to its passage, recover that passage later, and find it in its file or another."""

import io
import os
import posixpath
from collections import Counter
from collections.abc import Collection
from itertools import takewhile
from typing import NamedTuple

from reflectgit.anchors import fingerprints, symbols
from reflectgit.anchors.fingerprints import Lines, PassageMatch
from reflectgit.anchors.trees import SOURCE_BYTES, Tree, WorkTree, committed_text
from reflectgit.base import ReflectError, layout
from reflectgit.base.text import squeezed
from reflectgit.git import FileChange, Repo
from reflectgit.git.change import BLOB_DIGITS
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

    anchor: Anchor
    digest: str
    text: str | None = None
    lines: Lines | None = None

    @property
    def passage(self) -> str:
        return fingerprints.cut(self.text, self.lines) if self.text and self.lines else ""

    def find_in(self, path: str, text: str) -> PassageMatch:
        """Say what became of the passage in a version of its own file."""
        if self.anchor.symbol:
            match = self._match_symbol(self.anchor.symbol, path, text)
        else:
            match = self._match_lines(self.anchor.lines or (1, 1), text)
        if match.state == "fresh" and match.lines and path.endswith(".py"):
            then, now = self.passage, fingerprints.cut(text, match.lines)
            if then != now and squeezed(then) == squeezed(now) and _blocks(then) != _blocks(now):
                return match._replace(state="changed")
        return match

    def copy_in(self, path: str, text: str) -> PassageMatch | None:
        """Find the passage in a file that is not known to be its own, as it was or plainly akin."""
        if not self.anchor.symbol:
            copies = fingerprints.occurrences(text, self.digest)
            return PassageMatch("fresh", copies[0]) if copies else None
        named = symbols.named(path, text, self.anchor.symbol)
        if same := [each for each in named if each.digest == self.digest]:
            return PassageMatch("fresh", same[0].lines)
        old = self.passage
        akin = [each for each in named if not old or fingerprints.likeness(old, each.text) > _ALIKE]
        return PassageMatch("changed", akin[0].lines) if akin else None

    def renamed(self, tree: Tree, among: Collection[str] | None) -> str:
        """Find the new name of a file or folder that is gone, or an empty string."""
        origin, blob = self.anchor.path, self.anchor.blob
        if among is None:
            path, known = _by_history(tree, origin)
            if path:
                return path
            # History settles a committed deletion. It knows nothing of `mv`, or of a shallow past.
            among = () if known else tree.files
        identical = [p for p in among or tree.files if tree.files.get(p, "").startswith(blob)]
        is_telling = self.digest or self.text is None or self.text.strip()
        if blob and len(identical) == 1 and is_telling:
            return identical[0]
        sketch = "" if self.anchor.narrow else self.digest
        sketch = sketch if self.text is None else fingerprints.of_file(self.text)
        if not sketch:
            return ""
        nearest = _nearest(tree, origin, among, alike=True)
        likeness = {p: fingerprints.resemblance(sketch, tree.text(p) or "") for p in nearest}
        best = max(likeness, key=likeness.__getitem__, default="")
        return best if best and likeness[best] >= _SAME_FILE else ""

    def moved(
        self, tree: Tree, among: set[str] | None, lesson_path: str, tip: str
    ) -> tuple[str, PassageMatch] | None:
        """Find another file that holds the passage."""
        origin, symbol = self.anchor.path, self.anchor.symbol
        if not symbol and fingerprints.length(self.digest) < TELLING_CHARS:
            return None
        words = symbols.parts_of(symbol)[-1:] if symbol else self.passage.split()
        word = max(words, key=len, default="")

        def was_twin(path: str) -> bool:
            """Whether a file had its own copy of the passage while the anchor's still had it too."""
            commit, repo = _last_written(tree.repo, lesson_path, tip) or tip, tree.repo.offline()
            texts = ((name, committed_text(repo, f"{commit}:{name}")) for name in (path, origin))
            return bool(commit) and all(text and self.copy_in(n, text) for n, text in texts)

        if among is None:
            among = set(tree.mentioning(word) if symbol else tree.files)
        similar = []
        for path in _nearest(tree, origin, among, alike=not symbol):
            text = tree.text(path) or ""
            match = self.copy_in(path, text) if word in text else None
            if match and not was_twin(path):
                if match.state == "fresh":
                    return path, match
                similar.append((path, match))
        # With nothing to compare, a namesake counts only if it is the one, and its file is gone.
        credible = self.passage or (len(similar) == 1 and not tree.has(origin))
        return similar[0] if similar and credible else None

    def _missing(self) -> PassageMatch:
        return PassageMatch("changed" if self.text is None else "gone", certain=False)

    def _match_symbol(self, symbol: str, path: str, text: str) -> PassageMatch:
        parts = symbols.parts_of(symbol)
        if not symbols.is_supported(path):
            return PassageMatch("fresh") if parts[-1] in text else self._missing()
        named = symbols.named(path, text, symbol)
        for each in named:
            if each.digest == self.digest or not self.digest:
                return PassageMatch("fresh", each.lines)
        before = {each.names: each.lines for each in symbols.definitions(path, self.text or "")}
        for each in named:
            # Another class's method of the same name, which was there all along, is not ours.
            if before.get(each.names, self.lines) == self.lines:
                # Much shorter, it may be the prototype or the wrapper of code that moved.
                stub = 2 * fingerprints.length(each.digest) < fingerprints.length(self.digest)
                return PassageMatch("changed", each.lines, certain=not stub)
        if self.text is not None or fingerprints.length(self.digest) >= 2 * TELLING_CHARS:
            for each in symbols.definitions(path, text):
                same = each.digest == self.digest
                alike = same or fingerprints.likeness(self.passage, each.text) > _ALIKE
                if alike and each.names not in before:
                    name = ".".join(each.names[-len(parts) :])
                    return PassageMatch("moved" if same else "changed", each.lines, name, same)
        return self._missing()

    def _match_lines(self, anchored: Lines, text: str) -> PassageMatch:
        copies = fingerprints.occurrences(text, self.digest)
        nearest = min(copies, key=lambda lines: abs(lines[0] - anchored[0]), default=None)
        if self.text is None or self.lines is None:
            return PassageMatch("fresh", nearest) if nearest else self._missing()
        copies_before = fingerprints.occurrences(self.text, self.digest)
        if len(copies) == len(copies_before) == 1:
            return PassageMatch("fresh", copies[0])

        lines, kept_lines, removed, added = _follow_lines(self.text, text, self.lines)
        for first, last in copies:
            if lines and first <= lines[1] and last >= lines[0] and kept_lines:
                return PassageMatch("fresh", (first, last))
        if copies and len(copies) >= len(copies_before):
            return PassageMatch("fresh", nearest)
        passage = squeezed(self.passage)
        if squeezed(text).count(passage) >= max(1, squeezed(self.text).count(passage)):
            return PassageMatch("fresh", lines)  # only joined to its neighbouring lines

        old_lines = self.text.split("\n")
        kept = squeezed("".join(old_lines[number - 1] for number in kept_lines))
        removed_chars, is_wiped = len(squeezed(removed)), not any(map(str.isalnum, kept))
        if squeezed(added):  # it is gone only if a larger edit took it
            unrelated = fingerprints.likeness(self.passage, added) < _RELATED
            is_gone = is_wiped and unrelated and removed_chars > 2 * len(passage)
        else:  # a diff may line a deleted block's last lines up with its neighbour's
            is_gone = is_wiped or (removed_chars >= len(passage) and len(kept) * 2 < len(passage))
        if is_gone:
            return PassageMatch("gone", certain=False)
        return PassageMatch("changed", lines, certain=len(kept) * 2 >= len(passage))


def pin(repo: Repo, anchor: Anchor) -> Anchor:
    """Give an anchor its blob and digest. A folder, a glob or a file yet to come has neither."""
    tree = WorkTree(repo, {})
    text = _passage_file(tree, anchor) if anchor.narrow else tree.text(anchor.path)
    if not (blob := tree.blob(anchor.path)):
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
    text = _passage_file(WorkTree(repo, {}), anchor)
    return pin(repo, Anchor(anchor.path, lines=fingerprints.paragraph(text, anchor.lines)))


def recover(repo: Repo, anchor: Anchor, lesson_path: str, tip: str) -> Baseline:
    """Read the old code from the anchor's blob, or else from its lesson's last commit.

    An anchor that was typed by hand and is not committed yet has none: it means today's code.
    """
    if anchor.blob and (text := committed_text(repo.offline(), anchor.blob)) is not None:
        return baseline_in(anchor, text)
    commit = _last_written(repo, lesson_path, tip)
    text = committed_text(repo.offline(), f"{commit}:{anchor.path}") if commit else None
    bare = Baseline(anchor, anchor.digest)
    if text is None:
        return bare
    if not anchor.digest:
        return baseline_in(anchor, text)
    if not anchor.narrow:
        return bare._replace(text=text)
    then = bare.find_in(anchor.path, text)  # a squash may have kept it whole
    return Baseline(anchor, anchor.digest, text, then.lines) if then.state == "fresh" else bare


def baseline_in(anchor: Anchor, text: str) -> Baseline:
    """Cut out what the anchor names in this version of its file."""
    if anchor.symbol:
        named = symbols.named(anchor.path, text, anchor.symbol)
        digest, lines = (named[0].digest, named[0].lines) if named else ("", None)
    elif lines := anchor.lines:
        digest = fingerprints.of_passage(fingerprints.cut(text, lines))
    else:
        digest = fingerprints.of_file(text)
    return Baseline(anchor, digest, text, lines)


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


def _passage_file(tree: Tree, anchor: Anchor) -> str:
    """Read an anchor's file, or say why the passage that it names is not there."""
    if (text := tree.text(anchor.path)) is None:
        raise _unreadable(tree.repo, anchor)
    if anchor.lines and not anchor.symbol:
        count = text.count("\n") + (not text.endswith("\n"))
        if anchor.lines[1] > count or not fingerprints.cut(text, anchor.lines).strip():
            why = f"the file ends at line {count}" if anchor.lines[1] > count else "they are blank"
            raise ReflectError(f"cannot anchor to {anchor}: {why}", "Check the line numbers")
        return text
    if not symbols.is_supported(anchor.path):
        fault = f"cannot anchor to {anchor}: reflectgit does not know this language's symbols"
        raise ReflectError(fault, f"Anchor to lines, like {anchor.path}:10-24")
    if not (named := symbols.named(anchor.path, text, anchor.symbol)):
        from difflib import get_close_matches

        known = [definition.names[-1] for definition in symbols.definitions(anchor.path, text)]
        close = get_close_matches(anchor.symbol, known, 1)
        hint = f"Did you mean `{close[0]}`?" if close else "Check the name, or anchor to lines"
        raise ReflectError(f"{anchor.path} does not define `{anchor.symbol}`", hint)
    if named[1:] and len(named[0].names) == len(named[1].names):
        choices = " or ".join(f"`{definition}`" for definition in named[:4])
        raise ReflectError(f"`{anchor.symbol}` is ambiguous in {anchor.path}", f"Write {choices}")
    return text


def _blocks(python: str) -> list[int]:
    """List where statements end and blocks open and close, which no digest tells."""
    from textwrap import dedent
    from tokenize import DEDENT, INDENT, NEWLINE, TokenError, generate_tokens

    tokens = generate_tokens(io.StringIO(dedent(python)).readline)
    try:
        return [token.type for token in tokens if token.type in (NEWLINE, INDENT, DEDENT)]
    except (TokenError, SyntaxError):  # the lines begin or end inside a statement
        return []


def _follow_lines(old: str, new: str, lines: Lines) -> tuple[Lines | None, list[int], str, str]:
    """Say where some lines are now, which are left, and all that their hunks removed and added."""
    import pygit2  # slow to load. It is not given the repository: some formats it cannot open

    flag = pygit2.enums.DiffOption.IGNORE_WHITESPACE | pygit2.enums.DiffOption.PATIENCE
    before, after = f"{old}\n".encode(), f"{new}\n".encode()
    patch = pygit2.Patch.create_from(before, after, flag=flag, context_lines=0)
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
    return (min(numbers), max(numbers)) if numbers else None, list(now), removed, added


def _nearest(tree: Tree, origin: str, paths: Collection[str], alike: bool) -> list[str]:
    """Sort paths likeliest first, and preload them. `alike` keeps to the same kind of file."""
    name, ending = posixpath.basename(origin), posixpath.splitext(origin)[1]
    dirty = tree.dirty
    candidates = [path for path in paths if path != origin and not layout.in_store(path)]
    if alike:
        candidates = [p for p in candidates if p in dirty or posixpath.splitext(p)[1] == ending]

    def distance(path: str) -> tuple[bool, bool, int, str]:
        common = sum(takewhile(bool, map(str.__eq__, path, origin)))  # leading characters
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
