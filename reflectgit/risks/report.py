"""What `risk` reports: a verdict beside the likelihood of a bug, which takes a read of the history."""

from collections import Counter
from collections.abc import Iterator
from typing import TypedDict

from reflectgit.base.console import DIM, Line, Styled
from reflectgit.git import FileChange, Repo, history, revisions
from reflectgit.git.messages import mentions_fault
from reflectgit.git.objects import WITHOUT_RECORDS
from reflectgit.git.revisions import Commit, changed_paths
from reflectgit.risks import gate
from reflectgit.risks.likelihood import FixHistory, History, Likelihood
from reflectgit.risks.model import Risk, SignalJson, counted
from reflectgit.store import cache

_LISTED_FILES = 10  # in JSON
_SHOWN_FILES = 3


class FileJson(TypedDict):
    path: str
    likelihood: float


class ChangeRiskJson(TypedDict):
    needs_review: bool
    score: float
    surface: str
    reason: str
    likelihood: float
    likelihood_reason: str
    history: str
    signals: list[SignalJson]
    files: list[FileJson]


class RiskResult(ChangeRiskJson):
    acknowledged: bool


def to_json(repo: Repo, verdict: gate.Verdict) -> RiskResult:
    likely = likelihood_of(repo, verdict.changes, verdict.base)
    return {**change_json(verdict.risk, likely), "acknowledged": verdict.acknowledged}


def lines(repo: Repo, verdict: gate.Verdict) -> Iterator[Line]:
    likely = likelihood_of(repo, verdict.changes, verdict.base)
    yield gate.verdict_line(verdict.risk, verdict.acknowledged)
    if len(verdict.risk.signals) > 1:
        for signal in verdict.risk.signals:
            yield f"  {signal}", Styled(f" ({signal.name})", DIM)
    yield f"likelihood of a bug {likely.value:.2f}: {likely.reason}"
    if len(likely.files) > 1:
        for path, value in likely.files[:_SHOWN_FILES]:
            yield Styled(f"  {value:.2f}  ", DIM), path


def change_json(risk: Risk, likely: Likelihood) -> ChangeRiskJson:
    return {
        "needs_review": risk.needs_review,
        "score": risk.score,
        "surface": risk.surface,
        "reason": risk.reason,
        "likelihood": likely.value,
        "likelihood_reason": likely.reason,
        "history": likely.history,
        "signals": [signal.to_json() for signal in risk.signals],
        "files": [{"path": path, "likelihood": value} for path, value in likely.files],
    }


def likelihood_of(repo: Repo, changes: list[FileChange], base: str) -> Likelihood:
    """Estimate a change on top of the commit `base`, and its likeliest files."""
    fixes = _fixes_up_to(repo, base) if base and counted(changes) else {}
    return Likelihood(changes, fixes, _history(repo, bool(base)), _LISTED_FILES)


def likelihood_of_each(
    repo: Repo, selection: tuple[str, ...]
) -> Iterator[tuple[Commit, list[FileChange], Likelihood]]:
    """Estimate every commit of a range, oldest first."""
    fixes, order = FixHistory(), ("--reverse", "--date-order")
    if earlier := [rev.removeprefix("^") for rev in selection if rev.startswith("^")]:
        for commit, touched in history.touched(repo, *order, *earlier, "--"):
            fixes.add(commit.id, commit.parents, touched if mentions_fault(commit.subject) else ())
    known = {has_parents: _history(repo, has_parents) for has_parents in (False, True)}
    for commit, changes in history.changes(repo, *order, *selection, "--"):
        paths = [path for change in counted(changes) for path in change.paths]
        before = fixes.before(commit.parents, paths)
        yield commit, changes, Likelihood(changes, before, known[bool(commit.parents)])
        fixes.add(commit.id, commit.parents, paths if mentions_fault(commit.subject) else ())


def _fixes_up_to(repo: Repo, base: str) -> dict[str, int]:
    """Count each path's fixes. Only the commits between `base` and the last one asked are read."""
    cut_off = revisions.shallow_commits(repo)
    last, last_cut_off, saved = cache.load(repo, "fixes") or ("", set(), {})
    fixes: Counter[str] = Counter(saved)
    if (last, last_cut_off) == (base, cut_off):
        return fixes
    if last and last_cut_off == cut_off and revisions.lookup(repo, last):
        fixes = fixes + _fixes_in(repo, base, f"^{last}") - _fixes_in(repo, last, f"^{base}")
    else:
        fixes = _fixes_in(repo, base)
    cache.save(repo, "fixes", (base, cut_off, dict(fixes)))
    return fixes


def _fixes_in(repo: Repo, *selection: str) -> Counter[str]:
    commits = history.commits(repo, "--no-merges", *selection, "--")
    listed = "".join(f"{commit.id}\n" for commit in commits if mentions_fault(commit.subject))
    if not listed:
        return Counter()
    return Counter(changed_paths(repo, "--stdin", "--", *WITHOUT_RECORDS, stdin=listed.encode()))


def _history(repo: Repo, has_parents: bool) -> History:
    return "shallow" if revisions.is_shallow(repo) else "full" if has_parents else "none"
