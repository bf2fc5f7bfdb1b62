"""Rank and gate lessons by a change: for commits, reviews, and an agent's reads and edits.

There are two kinds of evidence, and either can be enough: the words that a lesson shares with
one file's changed lines, and an anchor on code that few lessons and few commits share.
"""

import heapq
import re
import time
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import closing, nullcontext
from functools import cache
from itertools import groupby
from math import hypot, log, sqrt
from typing import TYPE_CHECKING, Literal, NamedTuple

from reflectgit.anchors.locator import HOOK_SECONDS, Applying, Locator, anchored_to
from reflectgit.base import NotIndexedError, layout
from reflectgit.base.globs import is_glob, matches
from reflectgit.git import Repo, objects
from reflectgit.git.process import Process, git_text
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Anchor
from reflectgit.store import counts
from reflectgit.store.hook_runtime import start_in_background

if TYPE_CHECKING:
    from reflectgit.git import FileChange
    from reflectgit.git.diff import ChangedLine
    from reflectgit.git.revisions import CommitRange

_RECENT_COMMITS = 100
_MOST_FILES = 20  # whose words are read
_MOST_LINES = 3_000  # a file with more changed lines than this was not typed
_LINE_CHARS = 300
_PROSE_AND_DATA = (
    *(".md", ".mdx", ".rst", ".txt", ".adoc"),
    *(".jsonl", ".csv", ".tsv", ".svg", ".snap", ".lock", "-lock.json", "-lock.yaml", ".sum"),
)

# The anchored lines or symbol changed; the file; a folder or glob; or the rest of their file.
Closeness = Literal["passage", "file", "folder", "nearby"]
_Place = tuple[Closeness, str]  # with the file

# What an anchor is worth, and how many lessons may share it before that is divided among them.
_WORTH: dict[Closeness, tuple[float, int]] = {
    "passage": (2.0, 6),
    "file": (1.0, 6),
    "folder": (1.0, 2),
    "nearby": (0.5, 2),
}
_BUSY_COMMITS = 10  # code that this many recent commits changed is shared by the whole store
_FILES_PER_COMMIT = 10  # so many files in the change count as one more such commit
_WORDS_BAR = 0.95
_PROSE_WEIGHT = 0.6  # a manual or a changelog uses the words of every lesson
_EDIT_CHARS = 12_000
_EDIT_TERMS = 300
_CHANGE_TERMS = 2_000
_FEWEST_TERMS = 8
_CONTENDERS = 10  # for each file

SHOWN_AT_COMMIT = 3
_FORGOTTEN_SECONDS = 7 * 86_400
_BAR_PER_SHOWING = 0.5


class FileEdit(NamedTuple):
    """What is done to one file. A file that is only read, or renamed, has no `text`."""

    path: str
    text: str = ""  # the lines that come and go
    # If they are known: the added lines' numbers, and those of the lines that follow removed ones.
    added: Sequence[int] = ()
    cuts: Sequence[int] = ()


class Fit(NamedTuple):
    """How well a lesson fits a change."""

    entry: Entry
    path: str  # the file that gave the evidence
    relevance: float  # the gate opens at 1
    words: Mapping[str, float] = {}

    @property
    def is_relevant(self) -> bool:
        return self.relevance >= 1


def edits_of(
    repo: Repo, changes: "Iterable[FileChange]", commits: "CommitRange | None" = None
) -> list[FileEdit]:
    """Read a range's change, or else the staged one. Of many files, the largest edits of code."""
    from reflectgit.git import diff

    changes = [change for change in changes if not layout.in_store(change.path)]
    typed = [change for change in changes if 0 < change.added + change.deleted <= _MOST_LINES]
    typed.sort(key=lambda change: (not _is_code(change.path), -change.added - change.deleted))
    edits = {path: FileEdit(path) for change in changes for path in change.paths}
    lines = diff.changed_lines(repo, typed[:_MOST_FILES], commits)
    for path, of_file in groupby(lines, lambda line: line.change.path):
        edits[path] = _file_edit(path, of_file)
    return list(edits.values())


def rank(
    library: Library, locator: Locator, edits: list[FileEdit], paths: Sequence[str], base: str = ""
) -> list[Fit]:
    """List the lessons that pass the gate or are anchored to the files, best first.

    `paths` need only be at hand. `base` is the commit before the edits, if history is to count.
    """
    by_path = {edit.path: edit for edit in edits}
    by_path |= {path: FileEdit(path) for path in paths if path not in by_path}
    applying = anchored_to(library.served, list(by_path), locator)
    # Reading the history takes about as long as matching the words, so git does it meanwhile.
    with _recent_commits(library.repo, base) if base and applying else nullcontext() as log:
        places = {match.entry: _closest(locator, match, by_path) for match in applying}
        by_words = _by_words(library, edits, list(places))
        commits = Counter(git_text(log.result().stdout).split("\0") if log else ())
    fits = {fit.entry: fit for fit in _by_anchors(library, places, commits, len(by_path))}
    for worded in by_words:
        if anchored := fits.get(worded.entry):
            stronger = max(worded, anchored, key=lambda fit: fit.relevance)
            both = hypot(worded.relevance, anchored.relevance)
            fits[worded.entry] = Fit(worded.entry, stronger.path, both, worded.words)
        elif worded.is_relevant:
            fits[worded.entry] = worded
    return sorted(fits.values(), key=lambda fit: -fit.relevance)


def advise_commit(
    library: Library, staged: "Iterable[FileChange]", skip: Collection[str]
) -> list[Fit]:
    """List the lessons that fit the staged change, best first, and count the first few as shown.

    A lesson that an earlier commit showed lately needs more evidence each time.
    """
    repo, now = library.repo, time.time()
    edits = edits_of(repo, staged)
    with Locator(library, budget=HOOK_SECONDS) as locator:
        try:
            fits = rank(library, locator, edits, (), repo.head)
        except NotIndexedError:
            start_in_background(repo, "index")
            fits = rank(library, locator, [e._replace(text="") for e in edits], (), repo.head)
    shown = counts.Counts(repo, "advised")

    def bar(id_: str) -> float:
        times, last = shown.of("advised", id_)
        return 1 + _BAR_PER_SHOWING * times if now - last < _FORGOTTEN_SECONDS else 1

    chosen = [f for f in fits if f.relevance >= bar(f.entry.id) and f.entry.id not in skip]
    ids = [fit.entry.id for fit in chosen[:SHOWN_AT_COMMIT]]
    counts.add(repo, "shown", ids)
    counts.add(repo, "advised", ids)
    return chosen


def _is_code(path: str) -> bool:
    return not path.lower().endswith(_PROSE_AND_DATA)


def _recent_commits(repo: Repo, base: str) -> Process:
    """Start listing the paths that each of the latest commits changed."""
    listing = ("-c", "log.showRoot=false", "log", f"-{_RECENT_COMMITS}", "--no-merges", "-z")
    every_commit = ("--full-history", "--sparse", base, "--", *objects.WITHOUT_RECORDS)
    return repo.start(*listing, "--format=", "--name-only", "--no-renames", *every_commit)


def _file_edit(path: str, changed: "Iterable[ChangedLine]") -> FileEdit:
    new, old, added, cuts = list[str](), list[str](), list[int](), list[int]()
    for line in changed:
        if line.added:
            added.append(line.number)
        else:
            cuts.append(line.number + len(added) - len(cuts))
        (new if line.added else old).append(line.text[:_LINE_CHARS])
    return FileEdit(path, "\n".join(new + old), added, cuts)


def _by_anchors(
    library: Library, places: dict[Entry, _Place], commits: Counter[str], files: int
) -> Iterable[Fit]:
    sharing = Counter(places.values())
    anchored = len(set().union(*library.served.by_anchor.values())) if commits else 0

    @cache
    def commits_on(anchor: str) -> int:
        if is_glob(anchor):
            return sum(count for path, count in commits.items() if path and matches(anchor, path))
        folder = f"{anchor.rstrip('/')}/"
        return commits[anchor] or sum(n for path, n in commits.items() if path.startswith(folder))

    for entry, (closeness, path) in places.items():
        crowd: float = sharing[closeness, path]
        if commits and closeness != "passage":  # a file's commits say little about one function
            paths = {anchor.path for anchor in entry.anchors}
            # Each further anchor, like a change to many files, is one more way to meet by chance.
            busy = sum(map(commits_on, paths)) + len(paths) - 1 + files // _FILES_PER_COMMIT
            crowd = max(crowd, anchored * busy / _BUSY_COMMITS)
        worth, room = _WORTH[closeness]
        yield Fit(entry, path, worth * min(1, room / crowd))


def _closest(locator: Locator, match: Applying, by_path: Mapping[str, FileEdit]) -> _Place:
    entry, found = match.entry, []
    for anchor in entry.anchors:
        if edit := by_path.get(locator.path_now(entry, anchor)) or by_path.get(anchor.path):
            found.append((_closeness(locator, entry, anchor, edit), edit.path))
    # A rule's folder says where it holds, not what it is about, and it speaks when it is broken.
    wide: Closeness = "nearby" if entry.has_rules else "folder"
    fallback: _Place = ("file" if match.exact else wide, match.path)
    return max(found, key=lambda place: _WORTH[place[0]], default=fallback)


def _closeness(locator: Locator, entry: Entry, anchor: Anchor, edit: FileEdit) -> Closeness:
    if not anchor.narrow:
        return "file"
    name = anchor.name
    is_named = bool(name) and name in re.findall(r"\w+", edit.text[:_EDIT_CHARS])
    if not (edit.added or edit.cuts):
        return "passage" if is_named else "file"
    located = locator.locate(entry, anchor)
    if not located.lines or located.path != edit.path:
        return "passage" if is_named else "nearby" if name else "file"
    first, last = located.lines
    is_added_to = any(first <= line <= last for line in edit.added)
    is_cut = located.stale and any(first <= line <= last + 1 for line in edit.cuts)
    return "passage" if is_added_to or is_cut else "nearby"


def _by_words(
    library: Library, changed: Sequence[FileEdit], anchored: Sequence[Entry]
) -> list[Fit]:
    """Match each file's edit on its own, since a whole diff shares words with every lesson."""
    written = [edit for edit in changed if edit.text.strip()][:_MOST_FILES]
    if not written or not library.served:
        return []
    from reflectgit.search import terms
    from reflectgit.search.index import Index
    from reflectgit.search.ranking import Matcher

    most = min(_EDIT_TERMS, _CHANGE_TERMS // len(written))
    best: dict[Entry, Fit] = {}
    with closing(Index(library)) as index:
        for edit in written:
            held = Counter(terms.of_text(edit.text[:_EDIT_CHARS]))
            telling = heapq.nlargest(most, held, key=lambda t: (t not in terms.EVERYDAY, held[t]))
            query = {term: held[term] for term in telling}
            # Each further term is one more chance of a false match.
            bar = _WORDS_BAR * sqrt(log(max(len(query), _FEWEST_TERMS)))
            weight = (1 if _is_code(edit.path) else _PROSE_WEIGHT) / bar
            found, _ = Matcher(index, query).best(_CONTENDERS, anchored)
            for entry, match in found.items():
                fit = Fit(entry, edit.path, weight * match.relevance, match.words)
                if entry not in best or fit.relevance > best[entry].relevance:
                    best[entry] = fit
    return list(best.values())
