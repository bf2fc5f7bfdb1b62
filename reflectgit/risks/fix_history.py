"""Read the history that a change's likelihood needs."""

from collections import Counter
from collections.abc import Iterator

from reflectgit.base.limits import COMMAND_LINE_PATHS
from reflectgit.git import history, revisions
from reflectgit.git.change import FileChange
from reflectgit.git.messages import mentions_fault
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit
from reflectgit.risks import likelihood
from reflectgit.risks.change import counted
from reflectgit.risks.likelihood import FixHistory, History, Likelihood

_SHOWN_FILES = 10


def of_change(
    repo: Repo, changes: list[FileChange], base: str
) -> tuple[Likelihood, list[tuple[str, Likelihood]]]:
    """Estimate a change on top of the commit `base`, and its likeliest files."""
    paths = [path for change in counted(changes) for path in change.paths]
    fixes: Counter[str] = Counter()
    if base and paths:
        only = [f":(literal){path}" for path in paths] if len(paths) <= COMMAND_LINE_PATHS else []
        for commit, touched in history.touched(repo, "--full-history", base, "--", *only):
            if mentions_fault(commit.subject):
                fixes.update(touched)
    known = _history(repo, bool(base))
    files = likelihood.by_file(changes, fixes, known)[:_SHOWN_FILES]
    return likelihood.estimate(changes, fixes, known), files


def of_each(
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
        yield commit, changes, likelihood.estimate(changes, before, known[bool(commit.parents)])
        fixes.add(commit.id, commit.parents, paths if mentions_fault(commit.subject) else ())


def _history(repo: Repo, has_parents: bool) -> History:
    return "shallow" if revisions.is_shallow(repo) else "full" if has_parents else "none"
