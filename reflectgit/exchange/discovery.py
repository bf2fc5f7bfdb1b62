"""Find the files to import: in the work tree, at a path, or where this user's agents keep them."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from glob import escape, glob
from itertools import compress
from typing import Literal

from reflectgit.authoring import drafts
from reflectgit.base import ReflectError, layout
from reflectgit.clients import conversations, payloads, protocol
from reflectgit.clients.known import claude, gemini
from reflectgit.clients.known.claude import slug
from reflectgit.exchange import formats, memory_tools
from reflectgit.exchange.reading import UNKNOWN, Format, Skip, SourceFile
from reflectgit.git import Repo, worktree
from reflectgit.store import files, places

_Sources = Iterator[SourceFile | Skip]

_LINK = "a symbolic link, which is not followed"
_NOT_OURS = r"(?:^|/)(?:node_modules|vendor|third[-_]party|site-packages|fixtures|testdata)/"
# People often keep these out of git, and git then does not list them.
_PERSONAL_FILES = ("CLAUDE.local.md", ".agents/MEMORY.md", "MEMORY.md")
_OFTEN_IGNORED = (
    *_PERSONAL_FILES,
    *("CLAUDE.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md", ".cursorrules"),
    *(".claude/CLAUDE.md", ".claude/rules", ".claude/memory", ".cursor/rules"),
    *(".github/copilot-instructions.md", ".github/instructions"),
    *(".mulch", ".agent_memory/packets", ".learnings/documents", "docs/solutions"),
)
_USER_FILES = {
    "claude": ("CLAUDE.md", "rules"),
    "codex": ("AGENTS.md", "AGENTS.override.md"),
    "copilot": ("copilot-instructions.md", "instructions"),
    "gemini": ("GEMINI.md",),
}

_Owner = Literal["ours", "unsure", "another"]

# Every project has these, so they are evidence of none.
_USUAL_BRANCHES = {"main", "master", "trunk", "develop", "dev", "HEAD"}
_MERGED = r"Merge (?:branch '([^']+)'|pull request #\d+ from [^/\s]+/(\S+))|merge (\S+):|moving from (\S+)"
_MERGES_READ = 2_000


def in_repository(repo: Repo) -> _Sources:
    paths = set(repo.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard"))
    links = set()
    for ignored in _OFTEN_IGNORED:
        link = places.first_link(repo.root, ignored)
        if link and os.path.isdir(repo.path(link)):
            links.add(link)
        elif not link or link == ignored:
            paths.update(repo.from_root(file) for file in _walk(repo.path(ignored)))
    yield from (Skip(link, _LINK) for link in sorted(links))
    for path in sorted(paths, key=lambda path: (path.count("/"), path)):
        if path.lower().endswith((".md", ".mdc", ".jsonl", "rules")) and not layout.in_store(path):
            name = None if re.search(_NOT_OURS, path) else formats.by_place(path)
            if name and os.path.lexists(repo.path(path)):
                yield _listed(repo, _source(repo, repo.path(path), name))


def at(repo: Repo, typed: str, format_name: Format | None = None) -> _Sources:
    """Find the files at a typed path. A link is followed, unless the repository put it there."""
    given = os.path.abspath(os.path.expanduser(typed))
    if not os.path.lexists(given):
        given = repo.path(repo.relative(typed))
    real = os.path.realpath(given)
    if not os.path.exists(given):
        raise ReflectError(f"{typed} does not exist", "Check the path")
    if places.is_within(given, [repo.root]) and not places.is_within(real, [repo.root]):
        raise ReflectError(
            f"{typed} is a symbolic link out of the repository, which is not followed",
            "If you mean to read what it points to, give that path",
        )
    if real == repo.root and not format_name:
        yield from in_repository(repo)
    elif os.path.isdir(real):
        yield from _folder(repo, real, format_name)
    elif os.path.isfile(real):
        yield _source(repo, real, format_name or formats.by_place(given.replace(os.sep, "/")))
    else:
        raise ReflectError(f"{typed} is neither a file nor a folder", "Save it as a file first")


def memories(repo: Repo) -> _Sources:
    """Find what agents have noted about this project, in any of its work trees."""
    roots = tuple(worktree.roots(repo))
    project = _Project(repo, roots)
    named = [("claude", each, os.path.basename(each), "") for each in claude.project_folders()]
    named += (("gemini", each, slug(path), path) for path, each in gemini.project_folders().items())
    for client, folder, name, path in sorted(named, key=lambda each: len(each[2])):
        memory = os.path.realpath(os.path.join(folder, "memory"))
        owner = project.owner(folder, name, path) if os.path.isdir(memory) else "another"
        if owner == "ours":
            yield from _of_client(client, _folder(repo, memory, "memory"))
        elif owner == "unsure":
            detail = "If it is this project's, import it by its path"
            yield Skip(memory, "may be another project's memory", detail)
    if moved := claude.moved_memory():
        yield from _of_client("claude", _folder(repo, os.path.realpath(moved), "memory"))
    codex = os.path.join(protocol.load("codex").home(), "memories", "MEMORY.md")
    yield from _of_client("codex", _folder(repo, codex, "memory"), personal=True, roots=roots)
    for root in roots:
        for name in _PERSONAL_FILES:
            file = os.path.join(root, name)
            if os.path.isfile(file) and not places.first_link(root, name):
                yield SourceFile(file, file, name, formats.by_place(name))


def of_user(repo: Repo) -> _Sources:
    """Find this user's instructions for every project."""
    for client, names in _USER_FILES.items():
        for name in names:
            path = os.path.realpath(os.path.join(protocol.load(client).home(), name))
            yield from _of_client(client, _folder(repo, path, "instructions"), personal=True)


def learnings(repo: Repo) -> _Sources:
    return _folder(repo, os.path.realpath(os.path.expanduser("~/.learnings/documents")), "ainb")


def with_ignored_personal(repo: Repo, sources: list[SourceFile]) -> list[SourceFile]:
    """Mark as personal the files that git ignores, also where a link leads to one."""
    paths = [repo.from_root(each.file) if each.inside else each.name for each in sources]
    in_trees = [each.inside or each.name in _PERSONAL_FILES for each in sources]
    private = drafts.private_files(repo, set(compress(paths, in_trees)))
    return [
        each._replace(personal=each.personal or path in private)
        for each, path in zip(sources, paths, strict=True)
    ]


def _of_client(
    client: str, sources: _Sources, personal: bool = False, roots: tuple[str, ...] = ()
) -> _Sources:
    for source in sources:
        if isinstance(source, SourceFile):
            name = f"{client} {source.name.removeprefix(f'.{client}/')}"
            source = source._replace(name=name, personal=personal, roots=roots)
        yield source


def _folder(repo: Repo, folder: str, format_name: Format | None) -> _Sources:
    for file in _walk(folder):
        source = _source(repo, file, format_name)
        known = file.endswith((*layout.MARKDOWN, ".mdc", ".cursorrules", *formats.JSON_LINES))
        is_hidden = os.path.basename(file)[0] == "." and not known
        if is_hidden or file.endswith(memory_tools.AINB_SIDECAR):
            continue
        is_lines = file.endswith(formats.JSON_LINES)
        fits = not format_name or is_lines == (format_name in ("mulch", "jsonl"))
        if (known and fits) or os.path.islink(file):
            yield _listed(repo, source)
        else:
            yield Skip(source.shown, UNKNOWN)


def _listed(repo: Repo, source: SourceFile) -> SourceFile | Skip:
    """Resolve a file, and skip any link but one to Markdown in the same tree."""
    real, inside = os.path.realpath(source.file), source.inside
    linked = places.first_link(repo.root, source.name) if inside else os.path.islink(source.file)
    is_safe = inside and places.is_within(real, [repo.root]) and real.endswith(layout.MARKDOWN)
    if linked and (not is_safe or places.is_within(real, [repo.common_dir])):
        return Skip(source.shown, _LINK)
    if not os.path.isfile(real):
        return Skip(source.shown, UNKNOWN)
    return source._replace(file=real)


def _source(repo: Repo, file: str, format_name: Format | None) -> SourceFile:
    slashed = file.replace(os.sep, "/")
    if places.is_within(file, [repo.root]):
        path = repo.from_root(file)
        return SourceFile(file, path, path, format_name or formats.by_place(path), inside=True)
    in_home = os.path.dirname(file) == os.path.realpath(os.path.expanduser("~"))
    name = "/".join(slashed.split("/")[-1 if in_home else -2 :])
    return SourceFile(file, file, name, format_name or formats.by_place(slashed))


def _walk(start: str) -> Iterator[str]:
    """Yield a file, or the files and links in a folder."""
    if os.path.islink(start) or os.path.isfile(start):
        yield start
        return
    for folder, inner, names in os.walk(start):
        links = [name for name in inner if os.path.islink(os.path.join(folder, name))]
        inner[:] = sorted(set(inner) - {".git", "node_modules", ".venv", ".obsidian", ".trash"})
        yield from (os.path.join(folder, name) for name in sorted(names + links))


class _Project:
    """Tells this project's memory folders from its neighbours'.

    A client names a folder after the path that it was started in. Git forgets a work tree that was
    removed, so its folder is known by what is left: where the work tree was, and its branch.
    """

    def __init__(self, repo: Repo, roots: Sequence[str]) -> None:
        self._repo = repo
        self._roots = roots
        self._name = slug(repo.name)

    def owner(self, folder: str, name: str, path: str) -> _Owner:
        if not path and any(claude.is_folder_of(name, root) for root in self._roots):
            return "ours"
        beside = any(name.startswith(f"{slug(os.path.dirname(root))}-") for root in self._roots)
        namesake = f"-{self._name}-" in f"{self._own_part(name)}-"
        if not path and not beside and not namesake:
            return "another"
        started_in, branch = (path, "") if path else _first_start(folder)
        path = started_in or _existing(os.sep, name[1:])
        if path and places.is_within(path, self._roots):
            return "ours"
        if (path and os.path.exists(path)) or not (beside or namesake):
            return "another"
        return self._owner_of_removed(folder, name, branch, namesake)

    def _owner_of_removed(self, folder: str, name: str, branch: str, namesake: bool) -> _Owner:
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
        return {path for path in worktree.blobs(self._repo) if "/" in path and path[0] != "."}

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
    for file in payloads.matching(folder, "*.jsonl"):
        with suppress(OSError, ReflectError):
            if (transcript := conversations.Transcript(file)).cwd:
                return transcript.cwd, transcript.branch
    return "", ""
