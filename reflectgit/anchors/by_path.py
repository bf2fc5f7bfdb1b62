"""Which lessons are anchored to some files."""

import os
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from reflectgit.anchors.locator import Locator
from reflectgit.base.errors import ReflectError
from reflectgit.base.globs import PathSet
from reflectgit.git.repo import Repo
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.snapshot import PASSAGES, Served


class Applying(NamedTuple):
    entry: Entry
    path: str
    exact: bool  # anchored to the very file, not to a folder or a glob


def typed_paths(repo: Repo, typed: Iterable[str]) -> list[str]:
    """Files and folders as someone names them, as seen from the root."""
    paths = []
    for text in typed:
        path = repo.relative(text)
        if path.split("/")[0] == ".." or os.path.isabs(path):
            raise ReflectError(f"{text} is outside the repository", f"Name a file in {repo.root}")
        paths.append(f"{path.rstrip('/')}/" if os.path.isdir(repo.path(path)) else path)
    return paths


def anchored_to(entries: Iterable[Entry], paths: Sequence[str], locator: Locator) -> list[Applying]:
    """List the lessons whose code was or is in `paths`, the most specific first.

    A `folder/` among `paths` stands for all that is in it.
    """
    if not paths:
        return []
    wanted = PathSet([path.rstrip("/") for path in paths])
    folders = tuple(path.removeprefix("./") for path in paths if path.endswith("/"))

    def first_under(anchored: str) -> str:
        return wanted.first(anchored) or (anchored if anchored.startswith(folders) else "")

    if isinstance(entries, Served):  # pass over the anchors that are plainly on other files
        groups = (
            numbers
            for path, numbers in entries.by_anchor.items()
            if path == PASSAGES or first_under(path) or not locator.is_on_disk(path)
        )
        entries = list(map(entries.__getitem__, sorted(set(chain.from_iterable(groups)))))

    def match(entry: Entry, anchored: str) -> Applying | None:
        path = first_under(anchored)
        return Applying(entry, path, path == anchored) if path else None

    applying = []
    for entry in entries:
        if entry.is_anchored and entry.origin != "source":
            matches = [
                match(entry, anchor.path) or match(entry, locator.path_now(entry, anchor))
                for anchor in entry.anchors
            ]
            if best := max(filter(None, matches), key=lambda one: one.exact, default=None):
                applying.append(best)
    return sorted(
        applying, key=lambda a: (a.exact, a.entry.lesson.created, a.entry.id), reverse=True
    )
