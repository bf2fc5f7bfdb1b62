"""The one rule for where an outbox item belongs."""

import os
from functools import cached_property
from typing import Literal

from reflectgit.git import revisions
from reflectgit.git.repo import Repo
from reflectgit.store import cache
from reflectgit.store.outbox_item import OutboxItem

# An item waits for the current branch, belongs to another branch or worktree, or has lost its own.
State = Literal["waiting", "elsewhere", "stranded"]

_SPARE_COMMITS = 1_000


def is_here(repo: Repo, item: OutboxItem) -> bool:
    """Whether it was queued in this worktree, wherever the clone has been moved since."""
    return bool(item.worktree) and _git_dir_now(repo, item.worktree) == _git_dir_now(
        repo, repo.git_dir
    )


def _git_dir_now(repo: Repo, git_dir: str) -> str:
    folder, name = os.path.split(git_dir)
    is_linked = os.path.basename(folder) == "worktrees" and name != ".git"
    return os.path.join(repo.common_dir, "worktrees", name) if is_linked else repo.common_dir


class Place:
    """The current branch and worktree, which ask git once for all items and only if need be."""

    def __init__(self, repo: Repo, items: list[OutboxItem]) -> None:
        self._repo = repo
        self._items = items

    def sort(self) -> dict[State, list[OutboxItem]]:
        states: dict[State, list[OutboxItem]] = {"waiting": [], "elsewhere": [], "stranded": []}
        for item in self._items:
            states[self._state(item)].append(item)
        return states

    def _state(self, item: OutboxItem) -> State:
        repo = self._repo
        if not item.worktree:  # its origin is damaged
            return "stranded"
        on_branch = bool(item.branch) and item.branch == repo.branch
        is_of_worktree = item.kind == "note" or (item.kind == "pending" and not on_branch)
        if is_of_worktree and not is_here(repo, item):
            return "elsewhere" if os.path.isdir(_git_dir_now(repo, item.worktree)) else "stranded"
        if item.kind == "note" and not os.path.isfile(repo.path(item.target)):
            return "elsewhere"  # in a stash, perhaps
        if on_branch:
            return "waiting"
        has_home = self._has_home(item)
        # Uncommitted work follows `git switch -c`, but not a switch to a branch that was there.
        if has_home and repo.branch in item.siblings:
            return "elsewhere"
        if self._has_commit(item):
            return "waiting"
        return "elsewhere" if has_home else "stranded"

    def _has_home(self, item: OutboxItem) -> bool:
        if item.branch:
            return item.branch in self._branches
        return not is_here(self._repo, item) and os.path.isdir(
            _git_dir_now(self._repo, item.worktree)
        )

    def _has_commit(self, item: OutboxItem) -> bool:
        if not item.commit:
            return is_here(self._repo, item)
        if item.marker and os.path.exists(self._repo.path(item.marker)):
            return True
        return item.commit not in self._outside

    @cached_property
    def _branches(self) -> set[str]:
        return set(revisions.branches(self._repo))

    @cached_property
    def _outside(self) -> set[str]:
        """The items' commits that HEAD lacks. Only what HEAD gained since last time is walked."""
        repo = self._repo
        head, known = cache.load(repo, "outbox commits") or ("", set())
        outside: set[str] = known
        if outside and head != repo.head:
            is_there = head and repo.head and revisions.lookup(repo, head)
            outside = outside - revisions.gained(repo, head) if is_there else set()
        asked = {i.commit for i in self._items if not i.branch or i.branch != repo.branch}
        outside = outside | revisions.not_in_head(repo, asked - outside - {"", repo.head})
        if outside and (repo.head, outside) != (head, known):
            # Commits of items that have left are shed when they outnumber the rest by far.
            is_stale = len(outside) > len(asked) + _SPARE_COMMITS
            cache.save(
                repo, "outbox commits", (repo.head, outside & asked if is_stale else outside)
            )
        return outside
