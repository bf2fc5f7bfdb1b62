"""Read the private files of earlier releases as rows of `state.db`, and then delete them.

No other code knows their layout.
"""

import json
import os
import time
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from functools import partial
from shutil import rmtree
from typing import Any, NamedTuple, cast, get_args

from reflectgit.base import ids
from reflectgit.base.errors import ReflectError
from reflectgit.base.layout import LESSONS
from reflectgit.git.repo import Repo
from reflectgit.store import files, places
from reflectgit.store.outbox_item import Kind, OutboxItem, name_of

_LARGEST_BYTES = 1 << 28

Row = tuple[object, ...]
Rows = Iterator[tuple[str, Row]]  # each with its table


class _Origin(NamedTuple):
    target: str = ""
    branch: str = ""
    commit: str = ""
    parent: str = ""
    worktree: str = ""  # its git folder
    siblings: tuple[str, ...] = ()
    time: float = 0.0
    marker: str = ""


class _Copy(NamedTuple):
    path: str = ""
    text: str = ""
    base: str = ""
    draft: str = ""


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
    def time(self) -> float:
        return files.modified(self.file)

    @property
    def text(self) -> str:
        return self.data.decode("utf-8", "surrogateescape")

    @property
    def fields(self) -> dict[str, Any]:
        """Its JSON object, which is empty if it is damaged, as it was to the release."""
        return files.read_state(self.file)

    def mark(self, kind: str, key: str, value: object) -> Rows:
        if value:
            yield "marks", (kind, self.worktree, key, json.dumps(value), self.time)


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


def new_rows(taken: Iterable[OldFile], done: Container[str]) -> dict[str, list[Row]]:
    """Give each table's rows for the files that are not `done` yet, and a mark for each file."""
    tables: dict[str, list[Row]] = {"marks": []}
    for old in (old for old in taken if old.key not in done):
        tables["marks"].append(("migrated", "", old.key, "true", time.time()))
        for table, row in _READERS[old.entry](old):
            tables.setdefault(table, []).append(row)
    return tables


def clear_away(repo: Repo, entries: Iterable[str], taken: Iterable[OldFile]) -> None:
    for old in taken:
        files.remove(old.file)
    for path in entries:
        if path.endswith("editing"):  # text that someone typed, and that was refused
            for name in files.names_in(path):
                os.renames(os.path.join(path, name), places.scratch(repo, name))
        if os.path.isdir(path) and (path.endswith("index") or not files.names_in(path)):
            rmtree(path, ignore_errors=True)


def _outbox(old: OldFile) -> Rows:
    """Read an item: a payload beside its `.origin`, or a note, which has only that."""
    name = old.name.partition(".")[0]
    kind, file = name.partition("-")[0], old.file.removesuffix(".origin")
    if (kind == "note") == (file == old.file) or kind not in get_args(Kind):
        return
    origin = files.read_record(f"{file}.origin", _Origin())
    folder, leaf = os.path.split(origin.worktree)
    fields: dict[str, Any] = origin._asdict() | {
        "worktree": leaf if os.path.basename(folder) == "worktrees" and leaf != ".git" else "",
        "siblings": " ".join(map(str, origin.siblings)),
        "payload": "" if kind == "note" else old.text,
    }
    item = OutboxItem(cast(Kind, kind), name, **fields)
    if kind == "lesson" and not item.target:  # its origin is damaged, so it becomes a draft
        yield "outbox", _copy_of(old, f"{LESSONS}/{name}.md", old.text)
    elif kind != "pending" and not item.target:
        yield "outbox", item._replace(state="dropped", reason="it is damaged", time=old.time)
    else:
        yield "outbox", item
    # The first release kept no copies.
    is_noted = kind == "note" and item.target.startswith(f"{LESSONS}/")
    if is_noted and not os.path.isdir(places.private(old.repo, "copies")):
        data = files.read_bytes(os.path.join(_root_of(old.repo, item.worktree), item.target))
        with suppress(ReflectError):
            if data:
                yield "outbox", _copy_of(old, item.target, "", item.commit).with_data(data)


def _root_of(repo: Repo, worktree: str) -> str:
    if worktree == repo.worktree:
        return repo.root
    link = os.path.join(repo.common_dir, "worktrees", worktree, "gitdir")
    return os.path.dirname(files.text_if_readable(link).strip() if worktree else repo.common_dir)


def _copy(old: OldFile) -> Rows:
    path, text, base, draft = files.read_record(old.file, _Copy())
    if path:
        copy = _copy_of(old, path, text, base)
        yield "outbox", copy._replace(state="rescued", holder=draft) if draft else copy


def _copy_of(old: OldFile, path: str, text: str, base: str = "") -> OutboxItem:
    blob = ids.blob_id(text.encode("utf-8", "replace"), old.repo.hash_name) if text else ""
    name = name_of("copy", path)
    return OutboxItem(
        "copy", name, "kept", path, commit=base, time=old.time, blob=blob, payload=text
    )


def _dropped(old: OldFile) -> Rows:
    if old.file.endswith(".reason") and (about := old.fields):
        data = files.read_bytes(old.file.removesuffix(".reason")) or b""
        item = OutboxItem(about.get("kind", "file"), old.name.partition(".")[0], "dropped")
        yield (
            "outbox",
            item._replace(
                target=str(about.get("path", "")),
                reason=str(about.get("reason", "")),
                time=about["time"] if isinstance(about.get("time"), float) else old.time,
                payload=data.decode("utf-8", "surrogateescape"),
            ),
        )


def _journal(old: OldFile) -> Rows:
    if journal := old.fields:
        folded = journal.get("folded")
        pairs = folded.items() if isinstance(folded, dict) else ()
        journal["folded"] = {name.removesuffix(".json"): digest for name, digest in pairs}
        yield from old.mark("journal", "", journal)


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
    when = old.time
    for line in old.text.splitlines():
        if line.count(" ") >= 2:
            yield "counts", ("violated", line, 1, when, when)


_READERS: dict[str, Callable[[OldFile], Rows]] = {
    "ack": partial(_text_file, "ack"),
    "activity": _activity,
    "advice": partial(_showings, "advised"),
    "agents": partial(_text_file, "original"),
    "bookmarks": partial(_json_file, "bookmark"),
    "copies": _copy,
    "decided": partial(_empty_file, "decided"),
    "drained": partial(_json_file, "drain"),
    "dropped": _dropped,
    "errors": partial(_json_file, "error"),
    "firings": _firings,
    "journal": _journal,
    "notices": _notices,
    "outbox": _outbox,
    "own": partial(_empty_file, "own"),
    "paused.json": _pauses,
    "queue": partial(_json_file, "queue"),
    "reviews": partial(_json_file, "reviews"),
    "sessions": partial(_json_file, "conversation"),
    "spent": partial(_json_file, "spent"),
    "tally": _tally,
    "usage": partial(_showings, "shown"),
}
