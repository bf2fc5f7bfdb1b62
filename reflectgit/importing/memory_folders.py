"""Which of the agents' memory folders belong to this project.

A client names a folder after the path that it was started in. Git forgets a work tree that was
removed, so such a folder is told from a neighbouring project's by what is left: where the work
tree was, and the branch that it was on.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from glob import escape, glob

from reflectgit.clients import homes
from reflectgit.clients.homes import slug
from reflectgit.git import index
from reflectgit.git.repo import Repo
from reflectgit.store import files
from reflectgit.store.places import is_within

# Every project has these, so they are evidence of none.
_USUAL_BRANCHES = {"main", "master", "trunk", "develop", "dev", "HEAD"}
_MERGED = r"Merge (?:branch '([^']+)'|pull request #\d+ from [^/\s]+/(\S+))|merge (\S+):|moving from (\S+)"
_MERGES_READ = 2_000


def memory_folders(repo: Repo, roots: Sequence[str]) -> Iterator[tuple[str, str, bool]]:
    """Each client's name and folder, and whether it is certain to be this project's."""
    project = _Project(repo, roots)
    named = [("claude", folder, os.path.basename(folder), "") for folder in homes.claude_folders()]
    named += [("gemini", folder, slug(path), path) for path, folder in homes.gemini_folders()]
    for client, folder, name, path in sorted(named, key=lambda each: len(each[2])):
        memory = os.path.join(folder, "memory")
        if os.path.isdir(memory) and (certain := project.owns(folder, name, path)) is not None:
            yield client, os.path.realpath(memory), certain
    if moved := homes.claude_moved_memory():
        yield "claude", os.path.realpath(moved), True


class _Project:
    def __init__(self, repo: Repo, roots: Sequence[str]) -> None:
        self._repo = repo
        self._roots = roots
        self._name = slug(repo.name)

    def owns(self, folder: str, name: str, path: str) -> bool | None:
        """Nothing if it is another project's, and false if that cannot be told."""
        if not path and any(homes.is_folder_of(name, root) for root in self._roots):
            return True
        beside = any(name.startswith(f"{slug(os.path.dirname(root))}-") for root in self._roots)
        namesake = f"-{self._name}-" in f"{self._own_part(name)}-"
        if not path and not beside and not namesake:
            return None
        started_in, branch = (path, "") if path else homes.claude_start(folder)
        path = started_in or _existing(os.sep, name[1:])
        if path and is_within(path, self._roots):
            return True
        if (path and os.path.exists(path)) or not (beside or namesake):
            return None
        return self._was_work_tree(folder, name, branch, namesake)

    def _was_work_tree(self, folder: str, name: str, branch: str, namesake: bool) -> bool | None:
        # A dot in a path doubles the dash, as in `shop/.claude/worktrees/a`.
        nested = any(name.startswith(f"{slug(root)}--") for root in self._roots)
        managed = namesake and re.search(r"-(?:worktrees?|workspaces)-", self._own_part(name))
        ends = tuple(f"-{slug(end)}" for b in self._branches for end in (b, b.rpartition("/")[2]))
        if nested or managed or branch in self._branches or (namesake and name.endswith(ends)):
            return True
        if namesake:
            return self._names_our_files(folder)
        return self._names_our_files(folder) if name.endswith(ends) else None

    def _own_part(self, name: str) -> str:
        """Without the folders that it shares with every neighbour of the project."""
        above = os.path.dirname(self._roots[0])
        while not name.startswith(f"{slug(above)}-") and above != os.path.dirname(above):
            above = os.path.dirname(above)
        return f"-{name.removeprefix(slug(above))}"

    @cached_property
    def _branches(self) -> set[str]:
        """Those that exist, and those that only a merge or the reflog remembers."""
        ask = self._repo.ask
        found = set(ask("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split())
        found.update(ask("for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes").split())
        log = ("log", "--no-show-signature", f"-{_MERGES_READ}")
        said = ask(*log, "--merges", "--format=%s") + ask(*log, "-g", "--format=%n%gs")
        found.update("".join(names) for names in re.findall(_MERGED, said))
        return found - _USUAL_BRANCHES

    @cached_property
    def _paths(self) -> set[str]:
        return {path for path in index.blobs(self._repo) if "/" in path and path[0] != "."}

    def _names_our_files(self, folder: str) -> bool:
        notes = filter(os.path.isfile, glob(f"{escape(folder)}/memory/*.md"))
        with suppress(OSError):
            text = b"\n".join(files.read_bytes(file) or b"" for file in notes)
            named = re.findall(r"[\w./-]*\w", text.decode("utf-8", "replace"))
            return not self._paths.isdisjoint(named)
        return False


def _existing(folder: str, rest: str) -> str:
    """A folder below this one whose path has that slug. A slug cannot be read backwards."""
    with suppress(OSError):
        for name in os.listdir(folder):
            part, path = slug(name), os.path.join(folder, name)
            if rest == part:
                return path
            if rest.startswith(f"{part}-") and (found := _existing(path, rest[len(part) + 1 :])):
                return found
    return ""
