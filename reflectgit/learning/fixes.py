"""Find the commits that were reverted or fixed, by later commits' messages, content and blame."""

import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, Literal, NamedTuple

from reflectgit.base import dates, ids
from reflectgit.base.progress import Progress
from reflectgit.git import revisions
from reflectgit.git.change import FileChange
from reflectgit.git.messages import Reference, is_repair, is_revert, reverted
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit
from reflectgit.learning import timeline
from reflectgit.learning.blame import FileRoles, Trace, trace
from reflectgit.learning.timeline import CommitFinder, Timeline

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
    repo: Repo, commits: Timeline, roles: FileRoles, progress: Progress
) -> list[Outcome]:
    """List the outcomes and the weak guesses, newest first, one for each pair of commits."""
    finder = CommitFinder(repo, commits)
    found = {by.id: [*_reverts(finder, roles, by), *_named_fixes(finder, by)] for by, _ in commits}
    plain = (by for by, _ in commits if len(by.parents) == 1 and not reverted(by.message))
    unexplained = (by for by in plain if not found[by.id] and is_repair(by.subject))
    fixes = [fix for by in unexplained if (fix := _worth_tracing(finder, roles, by))]
    for fix, traced in zip(fixes, _traces(repo, fixes, progress), strict=True):
        found[fix.by.id] = list(_follow_ups(finder, roles, fix, traced))
    by_pair: dict[tuple[str, str], Outcome] = {}
    for outcome in chain.from_iterable(found.values()):
        by_pair.setdefault((outcome.commit.id, outcome.by.id), outcome)
    return list(by_pair.values())


def _reverts(finder: CommitFinder, roles: FileRoles, by: Commit) -> Iterator[Outcome]:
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
        undone = finder.undone_by(by, rest, lambda path: roles.of(path) != "bookkeeping")
        commits = [*undone, *unrecorded] if says_so else [c for c in undone if c in unrecorded]
        yield from (Outcome(commit, "revert", by, "content", paths) for commit in commits)


def _named_fixes(finder: CommitFinder, by: Commit) -> Iterator[Outcome]:
    """Yield the commits that the message of `by` says it fixes."""
    for match in _FIXES.finditer(by.message):
        for id_ in match["ids"].split(","):
            commit, paths = finder.named(Reference(id_.strip().lower(), match["subject"] or ""), by)
            if commit:
                yield Outcome(commit, "fix", by, "message", paths)


def _worth_tracing(finder: CommitFinder, roles: FileRoles, by: Commit) -> _Fix | None:
    """Pick the files of a fix to trace. Return `None` if no commit in the window touched them."""
    work = finder.work_of(by)
    main = set(roles.main_paths(change.path for change in work))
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


def _follow_ups(
    finder: CommitFinder, roles: FileRoles, fix: _Fix, traced: Trace
) -> Iterator[Outcome]:
    """Yield the commits in the window whose code a fix rewrites, weak guesses among them."""
    by, only_tests = fix.by, all(roles.of(c.path) == "test" for c in fix.changes)
    authors = (commit for id_ in traced.shares if (commit := finder.get(id_)))
    for commit in sorted(authors, key=lambda commit: -commit.time):
        if follows_soon(commit, by):
            why_not = _weak_reason(commit, by, traced, only_tests=only_tests)
            yield Outcome(commit, "fix", by, "blame", tuple(traced.paths[commit.id]), why_not)


def _weak_reason(
    suspect: Commit, fix: Commit, traced: Trace, *, only_tests: bool
) -> WeakReason | None:
    """Name the reason not to hold a fix against a commit whose code it rewrites, if there is one."""
    if traced.places > _MOST_PLACES or traced.rewritten > _MOST_REWRITTEN:
        return "sweep"
    if _MIXED.search(fix.subject):
        return "mixed"
    is_mostly_new = traced.added > max(_NEW_LINES, _NEW_TIMES * traced.rewritten)
    if is_mostly_new or _CONTINUES.search(fix.subject):
        return "continued"
    if _TIDIES.search(suspect.subject) or is_revert(suspect.message):
        return "tidying"
    if only_tests and suspect.id not in fix.parents and not _FLAKY.search(fix.subject):
        return "tests"
    if round(traced.shares[suspect.id] / traced.places, 6) < _LEAST_SHARE:
        return "minor"
    return None


def follows_soon(commit: Commit, by: Commit) -> bool:
    """Tell whether `by` is within the window. A rebased change's window opens when it lands."""
    start = commit.landed if commit.time <= commit.landed <= by.time else commit.time
    return by.time - start <= timeline.WINDOW_DAYS * dates.DAY
