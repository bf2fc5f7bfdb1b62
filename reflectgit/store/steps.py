"""Changes to a user's set-up, described before they are made."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from reflectgit.git import Repo
from reflectgit.store import files

_FOREIGN_BYTES = 64 * 1024 * 1024


class Step(NamedTuple):
    """One change. With no description, it is bookkeeping that the user is not told about."""

    description: str
    apply: Callable[[], object]
    creates: tuple[str, ...] = ()


def together(description: str, many: list[Step]) -> list[Step]:
    """Join several steps under one description."""
    created = tuple(file for step in many for file in step.creates)
    return [Step(description, lambda: [step.apply() for step in many], created)] if many else []


def without_repeats(many: list[Step]) -> list[Step]:
    """Keep one step of each description: two hooks, or two clients, may need the same one."""
    return list({step.description or number: step for number, step in enumerate(many)}.values())


def shown(repo: Repo, file: str) -> str:
    inside = repo.from_root(file)
    return file if inside.startswith("..") or os.path.isabs(inside) else inside


def read(file: str) -> str:
    """Read another tool's file so that `write` gives the same bytes back. Empty if missing."""
    data = files.read_bytes(file, _FOREIGN_BYTES) if os.path.isfile(file) else b""
    return (data or b"").decode("utf-8", "surrogateescape")


def write(description: str, file: str, text: str, *, executable: bool = False) -> list[Step]:
    """Plan a write, unless the file is like that already. CRLF stays, except in a script."""
    old = read(file)
    if "\r\n" in old and "\r" not in text and not executable:  # as `core.autocrlf` checks it out
        text = text.replace("\n", "\r\n")
    if old == text and (not executable or os.access(file, os.X_OK)):
        return []
    created = () if os.path.lexists(file) else (file,)
    return [Step(description, partial(save, file, text, executable=executable), created)]


def save(file: str, text: str, *, executable: bool = False) -> None:
    files.write_bytes(file, text.encode("utf-8", "surrogateescape"), executable=executable)


def delete(description: str, file: str) -> list[Step]:
    return [Step(description, partial(files.remove, file))] if os.path.lexists(file) else []


def remove_if_empty(folder: str) -> None:
    with suppress(OSError):
        os.rmdir(folder)


def remove_with_folders(repo: Repo, path: str) -> None:
    """Remove a file, and the folders that this leaves empty."""
    files.remove(repo.path(path))
    while path := os.path.dirname(path):
        remove_if_empty(repo.path(path))
