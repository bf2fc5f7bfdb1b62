"""Tell the files whose lines can be at fault from those that only keep a project's books."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from reflectgit.base.layout import in_store
from reflectgit.base.text import words
from reflectgit.git.repo import Repo
from reflectgit.learning.outcomes.history import Timeline
from reflectgit.risks.surfaces import surfaces_of

Role = Literal["source", "config", "test", "docs", "bookkeeping"]

_SOURCE_ENDINGS = words("""
    bash c cc cjs clj cpp cs css cxx dart erl ex exs fish fs go groovy h hpp hs html java jl js jsx
    kt l lua m mjs ml mm nim php pl pm proto ps1 py r rb rs scala scss sh sql svelte swift tf ts
    tsx vim vue y zig zsh
""")
_BOOKKEEPING = re.compile(
    r"(?:^|/)(?:change(?:log|s)|history|news|release[-_]?notes|todo|authors|contributors|version)"
    r"(?:\.(?:md|rst|txt|adoc|rdoc))?$"
    r"|(?:^|/)(?:issues|tasks|todos?|backlog|tracker|progress)\.(?:jsonl?|txt|csv|org)$"
    r"|(?:^|/)(?:\.beads|\.seeds|\.mulch|\.changeset|changelog\.d|newsfragments"
    r"|vendor|third_party|node_modules|dist|generated|__generated__|__snapshots__)/"
    r"|[.-]lock(?:b|file|\.json|\.yaml)?$|(?:^|/)(?:go\.sum|npm-shrinkwrap\.json)$"
    r"|\.(?:min\.js|min\.css|map|snap|golden|pot?|log|pb\.\w+|g\.dart)$"
    r"|_pb2\w*\.pyi?$|[._](?:gen|generated)\.\w+$"
)
_MANUAL_PAGE = re.compile(r"\.(?:[1-8]|rdoc)$")
_GENERATED_HEADER = re.compile(
    r"(?im)^\W+.*(?:@generated|auto-?generated|\bgenerated (?:automatically|by)\b|do not edit)"
)
_HEADER_LINES = 5

# A file keeps the books if this share of commits touch it, nearly always beside other work.
_MOST_COMMITS = 0.6
_BESIDE_OTHER_WORK = 0.8
# For a file that is not source code, in a project that has some, this share is enough.
_MANY_COMMITS = 0.2
_LEAST_COMMITS = 5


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


def says_it_is_generated(lines: list[str]) -> bool:
    return any(_GENERATED_HEADER.match(line[:200]) for line in lines[:_HEADER_LINES])


@lru_cache(maxsize=1 << 16)
def _role_by_name(path: str) -> Role:
    if in_store(path) or _BOOKKEEPING.search(path.lower()):
        return "bookkeeping"
    surfaces = surfaces_of(path)
    if "test" in surfaces:
        return "test"
    if "docs" in surfaces or _MANUAL_PAGE.search(path):
        return "docs"
    return "source" if posixpath.splitext(path)[1][1:].lower() in _SOURCE_ENDINGS else "config"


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


def _marked(repo: Repo, paths: set[str]) -> set[str]:
    """Find the files that `.gitattributes` calls generated or vendored."""
    asked = "\0".join(paths).encode("utf-8", "surrogateescape")
    attributes = ("linguist-generated", "linguist-vendored")
    fields = repo.fields("check-attr", "-z", "--stdin", *attributes, stdin=asked)
    answers = zip(fields[::3], fields[2::3], strict=True)
    return {path for path, value in answers if value in ("set", "true")}
