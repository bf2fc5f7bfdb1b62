"""The commits that added, edited and renamed each lesson."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from reflectgit.base.layout import LESSONS
from reflectgit.git import history, revisions
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit


class Edit(NamedTuple):
    """`action` is added, edited, renamed, or present where a shallow clone's history ends."""

    action: str
    commit: Commit


def of_lessons(repo: Repo, paths: Iterable[str]) -> dict[str, list[Edit]]:
    """By today's path, newest first, from one pass over the history."""
    if not repo.head:
        return {}
    today = {path: path for path in paths}
    cut_off = revisions.shallow_commits(repo)
    found = defaultdict(list)
    selection = ("--topo-order", repo.head, "--", LESSONS)
    for commit, changes in history.changes(repo, *selection, lines=False):
        followed = [(c, today.pop(c.path)) for c in changes if c.path in today and c.status != "D"]
        for change, path in followed:
            action = "present" if commit.id in cut_off else _action(change)
            found[path].append(Edit(action, commit))
            if change.status != "A":  # before that, the name was another lesson's or nobody's
                today[change.old_path] = path
    return dict(found)


def _action(change: FileChange) -> str:
    if change.status == "A":
        return "added"
    return "renamed" if change.blob == change.old_blob else "edited"
