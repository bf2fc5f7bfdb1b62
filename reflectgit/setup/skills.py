"""Put our skills in a client's folder, and take them out again."""

import os
from functools import partial

from reflectgit.git.repo import Repo
from reflectgit.store import files, places, steps
from reflectgit.store.steps import Step

_OURS = "  source: reflectgit"


def skills() -> dict[str, str]:
    """Map each skill's path below a skills folder to its text."""
    names = files.names_in(places.shipped("templates", "skills"))
    return {
        f"{n}/SKILL.md": places.shipped_text("templates", "skills", n, "SKILL.md") for n in names
    }


def install(repo: Repo, folder: str) -> list[Step]:
    """A team's own skill of the same name is left alone."""
    writes = []
    for path, text in skills().items():
        file = places.in_tree(repo, through_links(repo, f"{folder}/{path}"))
        now = steps.read(file)
        if not now or _is_ours(now):
            writes += steps.write("", file, text)
    return steps.together(f"write our skills in {_real_folder(repo, folder)}", writes)


def uninstall(repo: Repo, folder: str) -> list[Step]:
    removals = [
        Step("", partial(remove_with_folders, repo, path))
        for path in (through_links(repo, f"{folder}/{name}") for name in skills())
        if not places.first_link(repo.root, path) and _is_ours(steps.read(repo.path(path)))
    ]
    return steps.together(f"remove our skills from {_real_folder(repo, folder)}", removals)


def through_links(repo: Repo, path: str) -> str:
    """Follow the links to a file's folder if they stay in the work tree, as clients often share one."""
    folder, _, name = path.rpartition("/")
    return f"{_real_folder(repo, folder)}/{name}"


def _real_folder(repo: Repo, folder: str) -> str:
    real, root = os.path.realpath(repo.path(folder)), os.path.realpath(repo.root)
    parts = real.removeprefix(root + os.sep).split(os.sep)
    is_in_tree = real.startswith(root + os.sep) and ".git" not in map(str.lower, parts)
    return "/".join(parts) if is_in_tree else folder


def _is_ours(text: str) -> bool:
    return _OURS in text.splitlines()


def remove_with_folders(repo: Repo, path: str) -> None:
    """Remove a file, and the folders that this leaves empty."""
    files.remove(repo.path(path))
    while path := os.path.dirname(path):
        steps.remove_if_empty(repo.path(path))
