"""A change as a query: what it does to each file, and how often those files change."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from reflectgit.base.layout import in_store
from reflectgit.git.objects import WITHOUT_RECORDS
from reflectgit.git.repo import Repo

if TYPE_CHECKING:
    from reflectgit.git.change import FileChange
    from reflectgit.git.diff import ChangedLine
    from reflectgit.git.revisions import CommitRange

RECENT_COMMITS = 100
MOST_FILES = 20  # whose words are read
_MOST_LINES = 3_000  # a file with more changed lines than this was not typed
_LINE_CHARS = 300
_PROSE_AND_DATA = (
    *(".md", ".mdx", ".rst", ".txt", ".adoc"),
    *(".jsonl", ".csv", ".tsv", ".svg", ".snap", ".lock", "-lock.json", "-lock.yaml", ".sum"),
)


class Edit(NamedTuple):
    """What is done to one file. A file that is only read, or renamed, has no `text`."""

    path: str
    text: str = ""  # the lines that come and go
    # If they are known: the added lines' numbers, and those of the lines that follow removed ones.
    added: Sequence[int] = ()
    cuts: Sequence[int] = ()


class Change(NamedTuple):
    edits: Sequence[Edit]
    base: str = ""  # the commit that it follows, if the files' history is to count

    def with_files(self, paths: Iterable[str]) -> "Change":
        """Add some files that are only at hand."""
        known = {edit.path for edit in self.edits}
        more = [Edit(path) for path in dict.fromkeys(paths) if path not in known]
        return self._replace(edits=[*self.edits, *more])


def of_diff(
    repo: Repo, changes: "Iterable[FileChange]", commits: "CommitRange | None" = None
) -> Change:
    """Read a range's change, or else the staged one. Of many files, the largest edits of code."""
    from reflectgit.git import diff

    changes = [change for change in changes if not in_store(change.path)]
    typed = [change for change in changes if 0 < change.added + change.deleted <= _MOST_LINES]
    typed.sort(key=lambda change: (not is_code(change.path), -change.added - change.deleted))
    edits = {path: Edit(path) for change in changes for path in change.paths}
    lines = diff.changed_lines(repo, typed[:MOST_FILES], commits)
    for path, of_file in groupby(lines, lambda line: line.change.path):
        edits[path] = _edit(path, of_file)
    return Change(list(edits.values()), commits.base if commits else repo.head)


def is_code(path: str) -> bool:
    return not path.lower().endswith(_PROSE_AND_DATA)


def recent_commits(repo: Repo, base: str) -> Counter[str]:
    """Count, for each path, how many of the latest commits changed it."""
    listing = ("-c", "log.showRoot=false", "log", f"-{RECENT_COMMITS}", "--no-merges", "-z")
    plainly = ("--format=", "--name-only", "--no-renames", "--no-show-signature", "--no-relative")
    every_commit = ("--full-history", "--sparse", base, "--", *WITHOUT_RECORDS)
    return Counter(repo.ask(*listing, *plainly, *every_commit).split("\0"))


def _edit(path: str, changed: "Iterable[ChangedLine]") -> Edit:
    new, old, added, cuts = list[str](), list[str](), list[int](), list[int]()
    for line in changed:
        if line.added:
            added.append(line.number)
        else:
            cuts.append(line.number + len(added) - len(cuts))
        (new if line.added else old).append(line.text[:_LINE_CHARS])
    return Edit(path, "\n".join(new + old), added, cuts)
