"""Read the private files of earlier releases as rows of `state.db`, and then delete them.

No other code knows their layout.
"""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from shutil import rmtree
from typing import Any, NamedTuple

from reflectgit.base import ids
from reflectgit.git.repo import Repo
from reflectgit.store import files, places

_LARGEST_BYTES = 1 << 28

Rows = Iterator[tuple[str, tuple[object, ...]]]  # each with its table


class OldFile(NamedTuple):
    repo: Repo
    entry: str  # the file's name in the private folder, or its folder's
    file: str
    worktree: str
    data: bytes

    @property
    def key(self) -> str:
        """A digest by which it is known to have been taken in."""
        return ids.digest(repr((self.worktree, self.entry, self.name, self.data)))

    @property
    def name(self) -> str:
        return os.path.basename(self.file).removesuffix(".json")

    @property
    def text(self) -> str:
        return self.data.decode("utf-8", "surrogateescape")

    @property
    def fields(self) -> dict[str, Any]:
        """Its JSON object, which is empty if it is damaged, as it was to the release."""
        return files.read_state(self.file)

    def rows(self) -> Rows:
        return _READERS[self.entry](self)

    def mark(self, kind: str, key: str, value: object) -> Rows:
        if value:
            yield "marks", (kind, self.worktree, key, json.dumps(value), files.modified(self.file))


def old_entries(repo: Repo) -> dict[str, str]:
    """Map each file or folder that a release left to its worktree. The main one's come last."""
    linked = os.path.join(repo.common_dir, "worktrees")
    folders = {name: os.path.join(linked, name, "reflect") for name in files.names_in(linked)}
    return {
        os.path.join(folder, name): worktree
        for worktree, folder in (*folders.items(), ("", places.private(repo)))
        for name in files.names_in(folder)
        if name in (*_READERS, "editing", "index")
    }


def old_files(repo: Repo, entries: dict[str, str]) -> Iterator[OldFile]:
    for path, worktree in entries.items():
        entry, inside = os.path.basename(path), files.names_in(path)
        for file in [os.path.join(path, name) for name in inside] or [path]:
            with suppress(OSError):  # one that cannot be read stays where it is
                data = files.read_bytes(file, _LARGEST_BYTES) if entry in _READERS else None
                if data is not None:
                    yield OldFile(repo, entry, file, worktree, data)


def clear_away(repo: Repo, entries: Iterable[str], taken: Iterable[OldFile]) -> None:
    for old in taken:
        files.remove(old.file)
    for path in entries:
        if path.endswith("editing"):  # text that someone typed, and that was refused
            for name in files.names_in(path):
                os.renames(os.path.join(path, name), places.scratch(repo, name))
        if os.path.isdir(path) and (path.endswith("index") or not files.names_in(path)):
            rmtree(path, ignore_errors=True)


def _json_file(kind: str, old: OldFile) -> Rows:
    return old.mark(kind, "" if old.name == old.entry else old.name, old.fields)


def _text_file(kind: str, old: OldFile) -> Rows:
    return old.mark(kind, "" if old.name == old.entry else old.name, old.text)


def _empty_file(kind: str, old: OldFile) -> Rows:
    return old.mark(kind, old.name, True)


def _pauses(old: OldFile) -> Rows:
    for key, end in old.fields.items():
        yield from old.mark("pause", key, end)


def _notices(old: OldFile) -> Rows:
    for line in old.text.splitlines():
        yield from old.mark("notice", ids.digest(line), line)


def _activity(old: OldFile) -> Rows:
    for line in old.text.splitlines():
        with suppress(ValueError, TypeError):  # a torn line
            kind, about, when = json.loads(line)
            yield "activity", (old.worktree, old.name, str(kind), str(about), float(when))


def _showings(kind: str, old: OldFile) -> Rows:
    for line in old.text.splitlines():
        with suppress(ValueError):
            key, times, when = line.split()
            yield "counts", (kind, key, int(times), float(when), float(when))


def _tally(old: OldFile) -> Rows:
    for line in old.text.splitlines():
        with suppress(ValueError):
            key, kind, when = line.split()
            yield "counts", (kind, key, 1, float(when), float(when))


def _firings(old: OldFile) -> Rows:
    when = files.modified(old.file)
    for line in old.text.splitlines():
        if line.count(" ") >= 2:
            yield "counts", ("violated", line, 1, when, when)


_READERS: dict[str, Callable[[OldFile], Rows]] = {
    "ack": partial(_text_file, "ack"),
    "activity": _activity,
    "advice": partial(_showings, "advised"),
    "agents": partial(_text_file, "original"),
    "bookmarks": partial(_json_file, "bookmark"),
    "decided": partial(_empty_file, "decided"),
    "drained": partial(_json_file, "drain"),
    "errors": partial(_json_file, "error"),
    "firings": _firings,
    "notices": _notices,
    "own": partial(_empty_file, "own"),
    "paused.json": _pauses,
    "queue": partial(_json_file, "queue"),
    "reviews": partial(_json_file, "reviews"),
    "sessions": partial(_json_file, "conversation"),
    "spent": partial(_json_file, "spent"),
    "tally": _tally,
    "usage": partial(_showings, "shown"),
}
