"""Find the files to import: in the work tree, at a path, or where this user's agents keep them."""

import os
import re
from collections.abc import Iterator

from reflectgit.base.errors import ReflectError
from reflectgit.base.layout import in_store
from reflectgit.clients import protocol
from reflectgit.git import worktree
from reflectgit.git.repo import Repo
from reflectgit.importing import detect_format
from reflectgit.importing.formats import ainb
from reflectgit.importing.memory_folders import memory_folders
from reflectgit.importing.model import UNKNOWN, Format, Skip, Source
from reflectgit.lesson.listing import MARKDOWN
from reflectgit.store import places
from reflectgit.store.places import is_within

Sources = Iterator[Source | Skip]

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


def in_repository(repo: Repo) -> Sources:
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
        if path.lower().endswith((".md", ".mdc", ".jsonl", "rules")) and not in_store(path):
            name = None if re.search(_NOT_OURS, path) else detect_format.by_place(path)
            if name and os.path.lexists(repo.path(path)):
                yield _listed(repo, _source(repo, repo.path(path), name))


def at(repo: Repo, typed: str, format_name: Format | None = None) -> Sources:
    """Find the files at a typed path. A link is followed, unless the repository put it there."""
    given = os.path.abspath(os.path.expanduser(typed))
    if not os.path.lexists(given):
        given = repo.path(repo.relative(typed))
    real = os.path.realpath(given)
    if not os.path.exists(given):
        raise ReflectError(f"{typed} does not exist", "Check the path")
    if is_within(given, [repo.root]) and not is_within(real, [repo.root]):
        raise ReflectError(
            f"{typed} is a symbolic link out of the repository, which is not followed",
            "If you mean to read what it points to, give that path",
        )
    if real == repo.root and not format_name:
        yield from in_repository(repo)
    elif os.path.isdir(real):
        yield from _folder(repo, real, format_name)
    elif os.path.isfile(real):
        yield _source(repo, real, format_name or detect_format.by_place(given.replace(os.sep, "/")))
    else:
        raise ReflectError(f"{typed} is neither a file nor a folder", "Save it as a file first")


def memories(repo: Repo) -> Sources:
    """Find what agents have noted about this project, in any of its work trees."""
    roots = tuple(worktree.roots(repo))
    for client, folder, owner in memory_folders(repo, roots):
        if owner == "ours":
            yield from _of_client(client, _folder(repo, folder, "memory"))
        else:
            detail = "If it is this project's, import it by its path"
            yield Skip(folder, "may be another project's memory", detail)
    codex = _folder(
        repo, os.path.join(protocol.load("codex").home(), "memories", "MEMORY.md"), "memory"
    )
    yield from _of_client("codex", codex, personal=True, roots=roots)
    for root in roots:
        for name in _PERSONAL_FILES:
            file = os.path.join(root, name)
            if os.path.isfile(file) and not places.first_link(root, name):
                yield Source(file, file, name, detect_format.by_place(name))


def of_user(repo: Repo) -> Sources:
    """Find this user's instructions for every project."""
    for client, names in _USER_FILES.items():
        for name in names:
            path = os.path.realpath(os.path.join(protocol.load(client).home(), name))
            yield from _of_client(client, _folder(repo, path, "instructions"), personal=True)


def learnings(repo: Repo) -> Sources:
    return _folder(repo, os.path.realpath(os.path.expanduser("~/.learnings/documents")), "ainb")


def _of_client(
    client: str, sources: Sources, personal: bool = False, roots: tuple[str, ...] = ()
) -> Sources:
    for source in sources:
        if isinstance(source, Source):
            name = f"{client} {source.name.removeprefix(f'.{client}/')}"
            source = source._replace(name=name, personal=personal, roots=roots)
        yield source


def _folder(repo: Repo, folder: str, format_name: Format | None) -> Sources:
    for file in _walk(folder):
        source = _source(repo, file, format_name)
        known = file.endswith((*MARKDOWN, ".mdc", ".cursorrules", *detect_format.JSON_LINES))
        if file.endswith(ainb.SIDECAR) or (os.path.basename(file)[0] == "." and not known):
            continue
        is_lines = file.endswith(detect_format.JSON_LINES)
        fits = not format_name or is_lines == (format_name in ("mulch", "jsonl"))
        if (known and fits) or os.path.islink(file):
            yield _listed(repo, source)
        else:
            yield Skip(source.shown, UNKNOWN)


def _listed(repo: Repo, source: Source) -> Source | Skip:
    """Resolve a file, and skip any link but one to Markdown in the same tree."""
    real = os.path.realpath(source.file)
    linked = (
        places.first_link(repo.root, source.name) if source.inside else os.path.islink(source.file)
    )
    is_safe = source.inside and is_within(real, [repo.root]) and real.endswith(MARKDOWN)
    if linked and (not is_safe or is_within(real, [repo.common_dir])):
        return Skip(source.shown, _LINK)
    if not os.path.isfile(real):
        return Skip(source.shown, UNKNOWN)
    return source._replace(file=real)


def _source(repo: Repo, file: str, format_name: Format | None) -> Source:
    slashed = file.replace(os.sep, "/")
    if is_within(file, [repo.root]):
        path = repo.from_root(file)
        return Source(file, path, path, format_name or detect_format.by_place(path), inside=True)
    in_home = os.path.dirname(file) == os.path.realpath(os.path.expanduser("~"))
    name = "/".join(slashed.split("/")[-1 if in_home else -2 :])
    return Source(file, file, name, format_name or detect_format.by_place(slashed))


def _walk(start: str) -> Iterator[str]:
    """Yield a file, or the files and links in a folder."""
    if os.path.islink(start) or os.path.isfile(start):
        yield start
        return
    for folder, inner, names in os.walk(start):
        links = [name for name in inner if os.path.islink(os.path.join(folder, name))]
        inner[:] = sorted(set(inner) - {".git", "node_modules", ".venv", ".obsidian", ".trash"})
        yield from (os.path.join(folder, name) for name in sorted(names + links))
