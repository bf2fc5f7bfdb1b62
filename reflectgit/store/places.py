"""Where things live."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from reflectgit.base import ReflectError
from reflectgit.git import Repo

# All that the private folder holds. docs/formats.md says what each is.
PRIVATE_ENTRIES = frozenset((
    "state.db", "state.db-journal", "cache.db", "cache.db-journal", "terms", "drafts", "sources",
    "hooks", "locks", "tmp", "settled", "forward", "browse.html",
))  # fmt: skip


def private(repo: Repo, *parts: str) -> str:
    """A path that is private to the clone and shared by its worktrees."""
    return os.path.join(repo.common_dir, "reflect", *parts)


def local(repo: Repo, *parts: str) -> str:
    """A path that is private to one worktree, and goes when the worktree does."""
    return os.path.join(repo.git_dir, "reflect", *parts)


def scratch(repo: Repo, *parts: str) -> str:
    """A path for a file on its way somewhere else, where a kill leaves nothing in the work tree."""
    return private(repo, "tmp", *parts)


def user_store(*parts: str) -> str:
    """The repository of this user's own lessons."""
    home = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.path.join(os.path.abspath(home), "reflectgit", *parts)


def user_config(name: str) -> str:
    home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return os.path.join(os.path.abspath(home), "reflectgit", name)


def shipped(*parts: str) -> str:
    """A file of `hooks/` or `templates/`: inside an installed package, beside a checked-out one."""
    package = os.path.dirname(os.path.dirname(__file__))
    home = os.path.join(package, "shipped")
    return os.path.join(home if os.path.isdir(home) else os.path.dirname(package), *parts)


def shipped_text(*parts: str) -> str:
    with open(shipped(*parts), encoding="utf-8") as file:
        return file.read()


def first_link(root: str, relative: str) -> str:
    """The first symbolic link on the way from `root` to a path; empty if there is none."""
    parts = relative.split("/")
    ways = ("/".join(parts[: depth + 1]) for depth in range(len(parts)))
    return next((way for way in ways if os.path.islink(os.path.join(root, way))), "")


def walk(folder: str, prune: Callable[[str], bool] | None = None) -> Iterator[os.DirEntry[str]]:
    """Yield all below a folder but its folders. No link is followed, and `prune` skips by name."""
    folders = [folder]
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    yield entry
                elif not (prune and prune(entry.name)):
                    folders.append(entry.path)


def files_under(repo: Repo, folder: str, ending: str) -> list[str]:
    """List the paths of the real files in a folder of the work tree, at any depth."""
    if first_link(repo.root, folder):
        return []
    top = repo.path(folder)
    return sorted(
        folder + entry.path.removeprefix(top).replace(os.sep, "/")
        for entry in walk(top)
        if entry.name.endswith(ending) and entry.is_file(follow_symlinks=False)
    )


def in_tree(repo: Repo, relative: str) -> str:
    """The file at a path of the work tree. A clone's links could lead anywhere, so none is used."""
    if link := first_link(repo.root, relative):
        raise ReflectError(
            f"{link} is a symbolic link, which reflectgit does not follow",
            "Replace it with a real file or folder",
        )
    return repo.path(relative)


def is_within(path: str, roots: Sequence[str]) -> bool:
    path = os.path.normcase(path + os.sep)
    return any(path.startswith(os.path.normcase(root + os.sep)) for root in roots)
