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
from typing import Literal, NamedTuple

from reflectgit.base.errors import ReflectError
from reflectgit.clients.folders import matching
from reflectgit.clients.known import claude, gemini
from reflectgit.clients.known.claude import slug
from reflectgit.clients.transcripts import Transcript
from reflectgit.git import index
from reflectgit.git.repo import Repo
from reflectgit.store import files
from reflectgit.store.places import is_within

Owner = Literal["ours", "unsure", "another"]

# Every project has these, so they are evidence of none.
_USUAL_BRANCHES = {"main", "master", "trunk", "develop", "dev", "HEAD"}
_MERGED = r"Merge (?:branch '([^']+)'|pull request #\d+ from [^/\s]+/(\S+))|merge (\S+):|moving from (\S+)"
_MERGES_READ = 2_000


class MemoryFolder(NamedTuple):
    client: str
    path: str
    owner: Owner


def memory_folders(repo: Repo, roots: Sequence[str]) -> Iterator[MemoryFolder]:
    """Yield the folders that are, or may be, this project's."""
    project = _Project(repo, roots)
    named = [
        ("claude", folder, os.path.basename(folder), "") for folder in claude.project_folders()
    ]
    named += [
        ("gemini", folder, slug(path), path) for path, folder in gemini.project_folders().items()
    ]
    for client, folder, name, path in sorted(named, key=lambda each: len(each[2])):
        memory = os.path.join(folder, "memory")
        if os.path.isdir(memory) and (owner := project.owner(folder, name, path)) != "another":
            yield MemoryFolder(client, os.path.realpath(memory), owner)
    if moved := claude.moved_memory():
        yield MemoryFolder("claude", os.path.realpath(moved), "ours")


class _Project:
    def __init__(self, repo: Repo, roots: Sequence[str]) -> None:
        self._repo = repo
        self._roots = roots
        self._name = slug(repo.name)

    def owner(self, folder: str, name: str, path: str) -> Owner:
        if not path and any(claude.is_folder_of(name, root) for root in self._roots):
            return "ours"
        beside = any(name.startswith(f"{slug(os.path.dirname(root))}-") for root in self._roots)
        namesake = f"-{self._name}-" in f"{self._own_part(name)}-"
        if not path and not beside and not namesake:
            return "another"
        started_in, branch = (path, "") if path else _first_start(folder)
        path = started_in or _existing(os.sep, name[1:])
        if path and is_within(path, self._roots):
            return "ours"
        if (path and os.path.exists(path)) or not (beside or namesake):
            return "another"
        return self._owner_of_removed(folder, name, branch, namesake)

    def _owner_of_removed(self, folder: str, name: str, branch: str, namesake: bool) -> Owner:
        # A dot in a path doubles the dash, as in `shop/.claude/worktrees/a`.
        nested = any(name.startswith(f"{slug(root)}--") for root in self._roots)
        managed = namesake and re.search(r"-(?:worktrees?|workspaces)-", self._own_part(name))
        ends = tuple(f"-{slug(end)}" for b in self._branches for end in (b, b.rpartition("/")[2]))
        if nested or managed or branch in self._branches or (namesake and name.endswith(ends)):
            return "ours"
        if not namesake and not name.endswith(ends):
            return "another"
        return "ours" if self._names_our_files(folder) else "unsure"

    def _own_part(self, name: str) -> str:
        """A folder's name, less what it shares with every neighbour of the project."""
        above = os.path.dirname(self._roots[0])
        while not name.startswith(f"{slug(above)}-") and above != os.path.dirname(above):
            above = os.path.dirname(above)
        return f"-{name.removeprefix(slug(above))}"

    @cached_property
    def _branches(self) -> set[str]:
        """The branches that exist, and those that only a merge or the reflog remembers."""
        ask = self._repo.ask
        branches = set(ask("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split())
        branches.update(ask("for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes").split())
        log = ("log", "--no-show-signature", f"-{_MERGES_READ}")
        subjects = ask(*log, "--merges", "--format=%s") + ask(*log, "-g", "--format=%n%gs")
        branches.update("".join(names) for names in re.findall(_MERGED, subjects))
        return branches - _USUAL_BRANCHES

    @cached_property
    def _paths(self) -> set[str]:
        return {path for path in index.blobs(self._repo) if "/" in path and path[0] != "."}

    def _names_our_files(self, folder: str) -> bool:
        text = "\n".join(map(files.text_if_readable, glob(f"{escape(folder)}/memory/*.md")))
        return not self._paths.isdisjoint(re.findall(r"[\w./-]*\w", text))


def _existing(folder: str, rest: str) -> str:
    """Search below `folder` for the path whose slug is `rest`, as a slug cannot be reversed."""
    with suppress(OSError):
        for name in os.listdir(folder):
            part, path = slug(name), os.path.join(folder, name)
            if rest == part:
                return path
            if rest.startswith(f"{part}-") and (below := _existing(path, rest[len(part) + 1 :])):
                return below
    return ""


def _first_start(folder: str) -> tuple[str, str]:
    """The path and the branch that a conversation in this folder began in, if one is left."""
    for file in matching(folder, "*.jsonl"):
        with suppress(OSError, ReflectError):
            if (transcript := Transcript(file)).cwd:
                return transcript.cwd, transcript.branch
    return "", ""
