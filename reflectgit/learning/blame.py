"""Trace the code that a fix rewrites to the commits that wrote it.

Only code can be at fault. Bookkeeping files, layout, comments and imports are left out.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from reflectgit.base.layout import in_store
from reflectgit.base.text import jaccard, squeezed
from reflectgit.git import objects
from reflectgit.git.change import FileChange
from reflectgit.git.process import git_text
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit
from reflectgit.learning.timeline import Timeline
from reflectgit.risks import file_kinds

Role = file_kinds.Role | Literal["bookkeeping"]

_GENERATED_HEADER = re.compile(
    r"(?im)^\W+.*(?:@generated|auto-?generated|\bgenerated (?:automatically|by)\b|do not edit)"
)
_HEADER_LINES = 5

# A file is bookkeeping if this share of commits touch it, nearly always beside other work.
_MOST_COMMITS = 0.6
_BESIDE_OTHER_WORK = 0.8
# For a file that is not source code, in a project that has some, this share is enough.
_MANY_COMMITS = 0.2
_LEAST_COMMITS = 5  # fewer than this show no habit

_MOST_BYTES = 1 << 20
# Past this many, one `-L` over them all is quicker, and fits on a command line.
_MOST_RANGES = 50
_BLAMED = r"(?ms)^([0-9a-f]{40,64}) \d+ (\d+) (\d+)\n(.*?)^filename ([^\n]*)"

# Quotes, brackets, commas and semicolons are left out, since formatters change them.
_TOKEN = re.compile(r"\w+|[-+*/%<>=!&|^~?]")
_INERT = re.compile(
    r"\s*(?:$|//|/\*|\*(?:\s|/|$)|<!--|--\s|#(?!\s*(?:define|if|ifn?def|el\w+|undef)\b|[!\[])"
    r"|(?:import|use|using|require)\s[^=]*$|from \S+ import\s"
    r"""|(?:\w+ )*[\W_]*version[\W_]*[=:>]\s*["']?v?\d+\.\d)""",
    re.IGNORECASE,
)
_TRAILING_COMMENT = re.compile(r"\s(?:#|//)\s.*")
_LINE_CHARS = 1000
_SAME_LINE = 0.5  # two lines that share this much of their tokens are versions of one


class FileRoles:
    """Judges a path by its name, by `.gitattributes`, and by how the history treats it."""

    def __init__(self, repo: Repo, timeline: Timeline) -> None:
        commits = [{change.path for change in changes} for _, changes in timeline if changes]
        self._bookkeeping = _touched_by_most(commits) | _marked(repo, set().union(*commits))

    def of(self, path: str) -> Role:
        return "bookkeeping" if path in self._bookkeeping else _role_by_name(path)

    def main_paths(self, paths: Iterable[str]) -> list[str]:
        """Pick the paths that a change is about: its source, or else its config, or else its tests."""
        roles = {path: self.of(path) for path in paths}
        main = next((role for role in ("source", "config") if role in roles.values()), "test")
        return [path for path, role in roles.items() if role == main]


class Trace(NamedTuple):
    """A fix's size, and who wrote the code in the places that it edits. It is cached as JSON."""

    places: int
    rewritten: int
    added: int
    shares: dict[str, float]  # by commit, how many of those places were its work
    paths: dict[str, list[str]]  # by commit, the paths that they had in it


class _Author(NamedTuple):
    commit: str
    path: str
    previous: str  # the file before that commit, as `commit:path`; empty if it was new


class Hunk(NamedTuple):
    """One run of changed lines."""

    rewritten: dict[int, str]  # the old lines by number; none if it only adds
    added: int
    tokens: frozenset[str]  # those that it takes away or brings in


def trace(repo: Repo, fix: Commit, changes: list[FileChange], since: int) -> Trace:
    """Blame the code that a fix rewrites in `changes`. Code from before `since` is nobody's."""
    texts = _read(repo, [blob for change in changes for blob in (change.old_blob, change.blob)])
    everywhere: list[Hunk] = []
    shares: dict[str, float] = defaultdict(float)
    paths: dict[str, set[str]] = defaultdict(set)
    for change in changes:
        old, new = texts.get(change.old_blob, []), texts.get(change.blob, [])
        if any(_GENERATED_HEADER.match(line[:200]) for line in (old or new)[:_HEADER_LINES]):
            continue
        hunks = list(hunks_between(old, new))
        everywhere += hunks
        for author, share in _shares(repo, fix, change.old_path, hunks, since):
            shares[author.commit] += share
            paths[author.commit].add(author.path)
    return Trace(
        places=len(everywhere),
        rewritten=sum(len(hunk.rewritten) for hunk in everywhere),
        added=sum(hunk.added for hunk in everywhere),
        shares=dict(shares),
        paths={commit: sorted(own) for commit, own in paths.items()},
    )


def _read(repo: Repo, names: list[str]) -> dict[str, list[str]]:
    """Read the text files among some blobs, split where git splits them."""
    blobs = objects.read_blobs(repo, names, _MOST_BYTES) if names else {}
    return {
        name: content.decode("utf-8", "replace").split("\n")
        for name, content in blobs.items()
        if b"\0" not in content and len(content) <= _MOST_BYTES
    }


def _shares(
    repo: Repo, fix: Commit, path: str, hunks: list[Hunk], since: int
) -> Iterator[tuple[_Author, float]]:
    """Yield each rewritten line's author, with the line's share of its hunk."""
    numbers = {number for hunk in hunks for number in hunk.rewritten}
    authors = dict(_blame(repo, fix.parents[0], path, numbers, since)) if numbers else {}
    growth = _growth(repo, set(authors.values()))
    for hunk in hunks:
        for number, line in hunk.rewritten.items():
            author = authors.get(number)
            if author and not _was_inherited(line, hunk, growth[author]):
                yield author, 1 / len(hunk.rewritten)


def _blame(
    repo: Repo, commit: str, path: str, numbers: Collection[int], since: int
) -> Iterator[tuple[int, _Author]]:
    starts = sorted(number for number in numbers if number - 1 not in numbers)
    ends = sorted(number for number in numbers if number + 1 not in numbers)
    ranges = list(zip(starts, ends, strict=True))
    if len(ranges) > _MOST_RANGES:
        ranges = [(starts[0], ends[-1])]
    output = repo.run(
        *("-c", "core.quotePath=false", "blame", "--incremental", "-w", "-M", "-C", "--root"),
        *("--no-ignore-revs-file", "--no-textconv", f"--max-age={since}"),
        *(f"-L{first},{last}" for first, last in ranges),
        *(commit, "--", path),
    )
    hunks = re.findall(_BLAMED, git_text(output))
    # The commit where git stopped looking is given every line that is older still.
    edges = {id_ for id_, _, _, about, _ in hunks if "\nboundary\n" in about}
    for id_, first, count, about, name in hunks:
        if id_ not in edges:
            previous = re.search(r"(?m)^previous (\w+) (.*)", about)
            before = f"{previous[1]}:{previous[2]}" if previous else ""
            author = _Author(id_, path if name.startswith('"') else name, before)
            yield from ((number, author) for number in range(int(first), int(first) + int(count)))


def _growth(repo: Repo, authors: set[_Author]) -> dict[_Author, Counter[str]]:
    """Count how many copies of each line each author added to its file, or took away."""
    sides = {author: (author.previous, f"{author.commit}:{author.path}") for author in authors}
    texts = _read(repo, [name for both in sides.values() for name in both if name])
    growth = {}
    for author, (before, after) in sides.items():
        growth[author] = Counter(map(str.strip, texts.get(after, ())))
        growth[author].subtract(map(str.strip, texts.get(before, ())))
    return growth


def _was_inherited(line: str, hunk: Hunk, growth: Mapping[str, int]) -> bool:
    """Tell whether what `hunk` changes in a line predates the commit that last touched it.

    `growth` says how many copies of each line that commit added to the file, or took away.
    """
    if growth.get(line.strip(), 1) <= 0:
        return True  # it only moved the line
    own = set(_tokens([line]))
    replaced = {other: set(_tokens([other])) for other, count in growth.items() if count < 0}
    earlier = max(replaced, key=lambda other: jaccard(own, replaced[other]), default=None)
    if earlier is None:
        return False
    if jaccard(own, replaced[earlier]) < _SAME_LINE:
        return any(squeezed(line) in squeezed(other) for other in replaced)  # it wrapped that line
    return hunk.tokens.isdisjoint(_difference([earlier], [line]))


def _tokens(lines: Iterable[str]) -> list[str]:
    return _TOKEN.findall(_code(lines))


def _code(lines: Iterable[str]) -> str:
    starts = (line[:_LINE_CHARS] for line in lines)
    return "\n".join(_TRAILING_COMMENT.sub("", line) for line in starts if not _INERT.match(line))


def _difference(old: Iterable[str], new: Iterable[str]) -> frozenset[str]:
    """Find the tokens that only one side has, or else those that changed places."""
    before, after = _tokens(old), _tokens(new)
    if counted := (Counter(before) - Counter(after)) + (Counter(after) - Counter(before)):
        return frozenset(counted)
    return frozenset(one for one, other in zip(before, after, strict=True) if one != other)


def hunks_between(old: list[str], new: list[str]) -> Iterator[Hunk]:
    """Yield the runs of lines whose change alters what the file does."""
    matcher = SequenceMatcher(None, list(map(squeezed, old)), list(map(squeezed, new)))
    runs = [run[1:] for run in matcher.get_opcodes() if run[0] != "equal"]
    arrived = {squeezed(line) for _, _, start, end in runs for line in new[start:end]}
    for start, end, new_start, new_end in runs:
        before = {n: line for n, line in enumerate(old[start:end], start + 1) if _tokens([line])}
        after = [line for line in new[new_start:new_end] if _tokens([line])]
        changed = _difference(before.values(), after)
        if changed or _grouping(before.values()) != _grouping(after):
            # A line that is still there was wrapped or moved. Alone, its move is the edit.
            gone = {n: line for n, line in before.items() if squeezed(line) not in arrived}
            yield Hunk(gone or before, len(after), changed)


def _grouping(lines: Iterable[str]) -> list[str]:
    """List the tokens with their brackets, which are all that a fix of precedence changes."""
    return re.findall(rf"{_TOKEN.pattern}|[()\[\]]", _code(lines))


def _touched_by_most(commits: list[set[str]]) -> set[str]:
    """Find the files that change whatever the work is, as a tracker or a build stamp does."""
    works = [{p for p in paths if _role_by_name(p) in ("source", "config")} for paths in commits]
    touched = Counter(path for paths in works for path in paths)
    source = {path for path in touched if _role_by_name(path) == "source"}
    busy = {path for path, count in touched.items() if count >= _MOST_COMMITS * len(commits)}
    beside_rest = Counter(path for paths in works if paths - busy for path in paths & busy)
    beside_source = Counter(path for paths in works if paths & source for path in paths)
    always = {
        path
        for path, count in beside_rest.items()
        if count >= max(_BESIDE_OTHER_WORK * touched[path], _LEAST_COMMITS)
    }
    often = max(_MANY_COMMITS * len(commits), _LEAST_COMMITS)
    return always | {p for p in beside_source.keys() - source if touched[p] >= often}


def _role_by_name(path: str) -> Role:
    if in_store(path) or file_kinds.is_bookkeeping(path):
        return "bookkeeping"
    return file_kinds.role_of(path)


def _marked(repo: Repo, paths: set[str]) -> set[str]:
    """Find the files that `.gitattributes` calls generated or vendored."""
    asked = "\0".join(paths).encode("utf-8", "surrogateescape")
    attributes = ("linguist-generated", "linguist-vendored")
    fields = repo.fields("check-attr", "-z", "--stdin", *attributes, stdin=asked)
    answers = zip(fields[::3], fields[2::3], strict=True)
    return {path for path, value in answers if value in ("set", "true")}
