"""Find the commits that were reverted or fixed, by later commits' messages, content and blame.

Only code can be at fault. Blame leaves out bookkeeping files, layout, comments and imports.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from difflib import SequenceMatcher
from itertools import chain, islice
from typing import Any, Literal, NamedTuple

from reflectgit.base import Progress, dates, ids
from reflectgit.base.text import jaccard, squeezed
from reflectgit.git import FileChange, Repo, objects, revisions
from reflectgit.git.messages import Reference, is_repair, is_revert, reverted
from reflectgit.git.revisions import Commit
from reflectgit.learning import timeline

_GENERATED_HEADER = re.compile(
    r"(?im)^\W+.*(?:@generated|auto-?generated|\bgenerated (?:automatically|by)\b|do not edit)"
)
_HEADER_LINES = 5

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

WeakReason = Literal["sweep", "continued", "mixed", "minor", "tidying", "tests"]

# A fix across more files than this says nothing of any one earlier commit.
_MOST_FILES = 20
_SUSPECTS_A_FILE = 200
_TRACES_AT_ONCE = 50

WEAK_REASONS: dict[WeakReason, str] = {
    "sweep": "the fix is a sweep",
    "continued": "the fix mostly carries the work on",
    "mixed": "the fix is one of several things in its commit",
    "minor": "most of what the fix changes is other code",
    "tidying": "it only tidied or put back that code",
    "tests": "the fix changes only tests, which other work may have broken",
}

# A fix that edits more places, or rewrites more lines, is too wide to blame one commit.
_MOST_PLACES = 12
_MOST_REWRITTEN = 60
# A fix that adds more lines than this, and this many times what it rewrites, is new work.
_NEW_LINES = 20
_NEW_TIMES = 5
_LEAST_SHARE = 0.5  # of the places that a fix edits, which the earlier commit has to have written

_FIXES = re.compile(
    r"(?im)(?:^[ \t]*(?:fixes|fixed)(?::|[ \t])|\b(?:introduced|broken|caused|regressed) (?:in|by)\s)"
    r"\s*(?:commit\s+|https?://\S+/commit/)?(?P<ids>[0-9a-f]{7,64}\b(?:, ?[0-9a-f]{7,64}\b)*)"
    r"""(?:\s*\("(?P<subject>.+)"\))?"""
)
_UNDOES = re.compile(r"(?i)\b(?:revert\w*|undo\w*|back(?:ed|ing)? ?out|roll(?:ed|ing)? ?back)\b")
_CONTINUES = re.compile(
    r"(?i)^(?:\w+(?:\(.*?\))?!?: )?(?:finish|complete|continue|migrate|wip|more work)\b"
    r"|\band finish|\b(?:part|step|phase) \d+(?:/| of )\d|\breview (?:comments|feedback)\b"
)
_WORK = r"(?:add|implement|introduce|support|refactor|rename|prepare|release|bump|update|improve)"
_MIXED = re.compile(
    rf"(?i)(?:^|: ){_WORK}\w*\b.*(?:[,;&+]|\band\b).*\bfix|\bfix.*(?:[,;&+]|\band) {_WORK}\b(?! tests?\b)"
    r"|^(?:prepare|release|bump)\b"
)
_TIDIES = re.compile(
    r"(?i)^(?:style\b|(?:\w+(?:\(.*?\))?: )?(?:(?:run|ran|apply|applied|use|cargo|go) )?"
    r"(?:(?:re)?format(?:ting|ted)?|(?:rust|go)?fmt|lint\w*|prettier|black|clippy|rubocop)\b)"
)
_FLAKY = re.compile(r"(?i)\bflak[ey]")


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
        hunk_of = {number: hunk for hunk in hunks for number in hunk.rewritten}
        authors = dict(_blame(repo, fix, change.old_path, hunk_of, since)) if hunk_of else {}
        growth = _growth(repo, set(authors.values()))
        for number, hunk in hunk_of.items():
            author = authors.get(number)
            if author and not _was_inherited(hunk.rewritten[number], hunk, growth[author]):
                shares[author.commit] += 1 / len(hunk.rewritten)
                paths[author.commit].add(author.path)
    rewritten = sum(len(hunk.rewritten) for hunk in everywhere)
    added = sum(hunk.added for hunk in everywhere)
    listed = {commit: sorted(own) for commit, own in paths.items()}
    return Trace(len(everywhere), rewritten, added, dict(shares), listed)


def _read(repo: Repo, names: list[str]) -> dict[str, list[str]]:
    """Read the text files among some blobs, split where git splits them."""
    blobs = objects.read_blobs(repo, names, _MOST_BYTES) if names else {}
    return {
        name: content.decode("utf-8", "replace").split("\n")
        for name, content in blobs.items()
        if b"\0" not in content and len(content) <= _MOST_BYTES
    }


def _blame(
    repo: Repo, fix: Commit, path: str, numbers: Collection[int], since: int
) -> Iterator[tuple[int, _Author]]:
    starts = sorted(number for number in numbers if number - 1 not in numbers)
    ends = sorted(number for number in numbers if number + 1 not in numbers)
    ranges = list(zip(starts, ends, strict=True))
    if len(ranges) > _MOST_RANGES:
        ranges = [(starts[0], ends[-1])]
    output = repo.ask(  # which is empty if the history lacks a blob
        *("-c", "core.quotePath=false", "blame", "--incremental", "-w", "-M", "-C", "--root"),
        *("--no-ignore-revs-file", "--no-textconv", f"--max-age={since}"),
        *(f"-L{first},{last}" for first, last in ranges),
        *(fix.parents[0], "--", path),
    )
    hunks = re.findall(_BLAMED, output)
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
    if earlier is None or jaccard(own, replaced[earlier]) < _SAME_LINE:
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


class Outcome(NamedTuple):
    commit: Commit
    kind: Literal["revert", "fix"]
    by: Commit
    evidence: Literal["message", "content", "blame"]
    paths: tuple[str, ...] = ()  # the part of `commit` that it is about, if not all of it
    weak_reason: WeakReason | None = None  # makes it a weak guess, which counts against nobody


class _Fix(NamedTuple):
    by: Commit
    changes: list[FileChange]
    since: int  # how far back blame has to look

    @property
    def key(self) -> str:
        """Its name in the cache. Which of its files count depends on the rest of the history."""
        return f"{self.by.id} {ids.digest(ascii([change.path for change in self.changes]), 12)}"


def find_outcomes(
    repo: Repo, commits: timeline.Timeline, roles: timeline.FileRoles, progress: Progress
) -> list[Outcome]:
    """List the outcomes and the weak guesses, newest first, one for each pair of commits."""
    finder = timeline.CommitFinder(repo, commits, roles)
    found = {by.id: [*_reverts(finder, by), *_named_fixes(finder, by)] for by, _ in commits}
    plain = (by for by, _ in commits if len(by.parents) == 1 and not reverted(by.message))
    unexplained = (by for by in plain if not found[by.id] and is_repair(by.subject))
    fixes = [fix for by in unexplained if (fix := _worth_tracing(finder, by))]
    for fix, traced in zip(fixes, _traces(repo, fixes, progress), strict=True):
        found[fix.by.id] = list(_follow_ups(finder, fix, traced))
    by_pair: dict[tuple[str, str], Outcome] = {}
    for outcome in chain.from_iterable(found.values()):
        by_pair.setdefault((outcome.commit.id, outcome.by.id), outcome)
    return list(by_pair.values())


def _reverts(finder: timeline.CommitFinder, by: Commit) -> Iterator[Outcome]:
    """Yield what `by` undoes. Its message may name only one of those commits, or none."""
    references, work = reverted(by.message), finder.work_of(by)
    paths = tuple(path for change in work for path in change.paths)  # part of a squash, perhaps
    named = [commit for reference in references if (commit := finder.named(reference, by)[0])]
    yield from (Outcome(commit, "revert", by, "message", paths) for commit in named)
    if not work or any(len(commit.parents) > 1 or not finder.get(commit.id) for commit in named):
        return
    explained = {path for c in named for change in finder.work_of(c) for path in change.paths}
    says_so, unrecorded = references or _UNDOES.search(by.subject), finder.unrecorded_by(by)
    if says_so or unrecorded:
        rest = (change for change in work if change.path not in explained)
        undone = finder.undone_by(by, rest)
        commits = [*undone, *unrecorded] if says_so else [c for c in undone if c in unrecorded]
        yield from (Outcome(commit, "revert", by, "content", paths) for commit in commits)


def _named_fixes(finder: timeline.CommitFinder, by: Commit) -> Iterator[Outcome]:
    """Yield the commits that the message of `by` says it fixes."""
    for match in _FIXES.finditer(by.message):
        for id_ in match["ids"].split(","):
            commit, paths = finder.named(Reference(id_.strip().lower(), match["subject"] or ""), by)
            if commit:
                yield Outcome(commit, "fix", by, "message", paths)


def _worth_tracing(finder: timeline.CommitFinder, by: Commit) -> _Fix | None:
    """Pick the files of a fix to trace. Return `None` if no commit in the window touched them."""
    work = finder.work_of(by)
    main = set(finder.roles.main_paths(change.path for change in work))
    changes = [change for change in work if change.path in main]
    if len(changes) > _MOST_FILES:
        return None
    suspects = {
        commit
        for change in changes
        if change.status in "MRD"
        for commit in islice(finder.before(by, change.old_path), _SUSPECTS_A_FILE)
        if follows_soon(commit, by)
    }
    if not suspects:
        return None
    # Git stops at the first commit that landed earlier, and clocks are not always in order.
    window_start = by.time - timeline.WINDOW_DAYS * dates.DAY
    since = min(window_start, finder.earliest_landing(by, suspects)) - dates.DAY
    return _Fix(by, changes, max(since, 1))


def _traces(repo: Repo, fixes: list[_Fix], progress: Progress) -> list[Trace]:
    by_key = {fix.key: fix for fix in fixes}

    def trace_all(keys: list[str]) -> dict[str, Any]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:  # each thread mostly waits for git
            traces = pool.map(lambda key: tuple(trace(repo, *by_key[key])), keys)
            return dict(zip(keys, traces, strict=True))

    # Blame stops at the edge of a shallow clone, so its answers hold only for that edge.
    name = "-".join(("traces", *sorted(revisions.shallow_commits(repo))[:1]))
    tracing = progress("Tracing fixes", list(by_key))
    known = timeline.remembered(repo, name, tracing, trace_all, _TRACES_AT_ONCE)
    return [Trace._make(known[fix.key]) for fix in fixes]


def _follow_ups(finder: timeline.CommitFinder, fix: _Fix, traced: Trace) -> Iterator[Outcome]:
    """Yield the commits in the window whose code a fix rewrites, weak guesses among them."""
    by, only_tests = fix.by, all(finder.roles.of(c.path) == "test" for c in fix.changes)
    for commit in sorted(filter(None, map(finder.get, traced.shares)), key=lambda c: -c.time):
        if follows_soon(commit, by):
            why_not = _weak_reason(commit, by, traced, only_tests)
            yield Outcome(commit, "fix", by, "blame", tuple(traced.paths[commit.id]), why_not)


def _weak_reason(suspect: Commit, by: Commit, traced: Trace, only_tests: bool) -> WeakReason | None:
    """Name the reason not to hold a fix against a commit whose code it rewrites, if there is one."""
    if traced.places > _MOST_PLACES or traced.rewritten > _MOST_REWRITTEN:
        return "sweep"
    if _MIXED.search(by.subject):
        return "mixed"
    is_mostly_new = traced.added > max(_NEW_LINES, _NEW_TIMES * traced.rewritten)
    if is_mostly_new or _CONTINUES.search(by.subject):
        return "continued"
    if _TIDIES.search(suspect.subject) or is_revert(suspect.message):
        return "tidying"
    if only_tests and suspect.id not in by.parents and not _FLAKY.search(by.subject):
        return "tests"
    return "minor" if round(traced.shares[suspect.id] / traced.places, 6) < _LEAST_SHARE else None


def follows_soon(commit: Commit, by: Commit) -> bool:
    """Tell whether `by` is within the window. A rebased change's window opens when it lands."""
    start = commit.landed if commit.time <= commit.landed <= by.time else commit.time
    return by.time - start <= timeline.WINDOW_DAYS * dates.DAY
