"""Where things live."""

import os

from reflectgit.base.errors import ReflectError
from reflectgit.git.repo import Repo


def private(repo: Repo, *parts: str) -> str:
    """A path that is private to the clone and shared by its worktrees."""
    return os.path.join(repo.common_dir, "reflect", *parts)


def local(repo: Repo, *parts: str) -> str:
    """A path that is private to one worktree, and goes when the worktree does."""
    return os.path.join(repo.git_dir, "reflect", *parts)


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
    """The first symbolic link on the way from `root` to a path, or nothing."""
    parts = relative.split("/")
    ways = ("/".join(parts[: depth + 1]) for depth in range(len(parts)))
    return next((way for way in ways if os.path.islink(os.path.join(root, way))), "")


def files_under(repo: Repo, folder: str, ending: str) -> list[str]:
    """The paths of the real files in a folder of the work tree, at any depth."""
    found, folders = [], [] if first_link(repo.root, folder) else [folder]
    while folders:
        inside = folders.pop()
        for entry in os.scandir(repo.path(inside)) if os.path.isdir(repo.path(inside)) else ():
            if entry.is_dir(follow_symlinks=False):
                folders.append(f"{inside}/{entry.name}")
            elif entry.name.endswith(ending) and entry.is_file(follow_symlinks=False):
                found.append(f"{inside}/{entry.name}")
    return sorted(found)


def in_tree(repo: Repo, relative: str) -> str:
    """The file at a path of the work tree. A clone's links could lead anywhere, so none is used."""
    if link := first_link(repo.root, relative):
        raise ReflectError(
            f"{link} is a symbolic link, which reflectgit does not follow",
            "Replace it with a real file or folder",
        )
    return repo.path(relative)
