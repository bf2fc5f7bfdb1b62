"""Put our skills in a client's folder, and take them out again."""

import os
from functools import partial

from reflectgit.git.repo import Repo
from reflectgit.store import files, places, steps
from reflectgit.store.steps import Step

_OURS = "  source: reflectgit\n"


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
        file = places.in_tree(repo, f"{folder}/{path}")
        if _OURS in (steps.read(file) or text):
            writes += steps.write("", file, text)
    return steps.together(f"write our skills in {folder}", writes)


def uninstall(repo: Repo, folder: str) -> list[Step]:
    removals = [
        Step("", partial(remove_with_folders, repo, path))
        for path in (f"{folder}/{name}" for name in skills())
        if not places.first_link(repo.root, path) and _OURS in steps.read(repo.path(path))
    ]
    return steps.together(f"remove our skills from {folder}", removals)


def remove_with_folders(repo: Repo, path: str) -> None:
    """Remove a file, and the folders that this leaves empty."""
    files.remove(repo.path(path))
    while path := os.path.dirname(path):
        steps.remove_if_empty(repo.path(path))
