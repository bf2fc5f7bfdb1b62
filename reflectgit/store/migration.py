"""Read the private files of earlier releases as rows of `state.db`, and then delete them.

No other code knows their layout.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from shutil import rmtree
from typing import cast, get_args

from reflectgit.base import Json, ReflectError, ids, layout
from reflectgit.base.json_text import first_text, mapping, record_or_blank
from reflectgit.git import Repo
from reflectgit.store import files, places
from reflectgit.store.outbox_item import Kind, OutboxItem, name_of

_LARGEST_BYTES = 1 << 28

# The names of the old files and folders: by the kind of mark that each becomes, and the others.
_MARKS = {
    **{name: name for name in ("ack", "decided", "journal", "own", "queue", "reviews", "spent")},
    "agents": "original",
    "bookmarks": "bookmark",
    "drained": "drain",
    "errors": "error",
    "notices": "notice",
    "paused.json": "pause",
    "sessions": "conversation",
}
_LOGS = ("activity", "advice", "firings", "tally", "usage")
_OUTBOXES = ("copies", "dropped", "outbox")
_READ = (*_MARKS, *_LOGS, *_OUTBOXES)

Row = tuple[object, ...]


class OldFile:
    """One file of an `entry`, which is that file's name in the private folder, or its folder's."""

    def __init__(self, repo: Repo, worktree: str, entry: str, file: str, data: bytes) -> None:
        self.repo, self.worktree, self.entry, self.file = repo, worktree, entry, file
        self.name = os.path.basename(file).removesuffix(".json")
        self.time = files.modified(file)
        self.text = data.decode("utf-8", "surrogateescape")
        self.key = ids.digest(repr((worktree, entry, self.name, data)))  # to know it once taken in

    def rows(self) -> tuple[str, list[Row]]:
        """Name the table that the file belongs in, and give its rows."""
        if kind := _MARKS.get(self.entry):
            marks = ((key, json.dumps(value)) for key, value in _marks(self).items() if value)
            return "marks", [(kind, self.worktree, key, value, self.time) for key, value in marks]
        if self.entry in _OUTBOXES:
            read = {"copies": _copy, "dropped": _dropped, "outbox": _queued}[self.entry]
            return "outbox", list(read(self))
        rows = []
        for line in self.text.splitlines():
            with suppress(ValueError, TypeError):  # a torn line
                rows.append(_logged(self, line))
        return "activity" if self.entry == "activity" else "counts", rows


def old_entries(repo: Repo) -> dict[str, str]:
    """Map each file or folder that a release left to its worktree. The main one's come last."""
    linked = os.path.join(repo.common_dir, "worktrees")
    folders = {name: os.path.join(linked, name, "reflect") for name in files.names_in(linked)}
    return {
        os.path.join(folder, name): worktree
        for worktree, folder in (*folders.items(), ("", places.private(repo)))
        for name in files.names_in(folder)
        if name in (*_READ, "editing", "index")
    }


def old_files(repo: Repo, entries: dict[str, str]) -> Iterator[OldFile]:
    for path, worktree in entries.items():
        entry, inside = os.path.basename(path), files.names_in(path)
        for file in [os.path.join(path, name) for name in inside] or [path]:
            with suppress(OSError):  # one that cannot be read stays where it is
                if entry in _READ and (data := files.read_bytes(file, _LARGEST_BYTES)) is not None:
                    yield OldFile(repo, worktree, entry, file, data)


def clear_away(repo: Repo, entries: Iterable[str], taken: Iterable[OldFile]) -> None:
    for old in taken:
        files.remove(old.file)
    for path in entries:
        if path.endswith("editing"):  # text that someone typed, and that was refused
            for name in files.names_in(path):
                os.renames(os.path.join(path, name), places.scratch(repo, name))
        if os.path.isdir(path) and (path.endswith("index") or not files.names_in(path)):
            rmtree(path, ignore_errors=True)


def _marks(old: OldFile) -> Json:
    """Read a file's values by key. Damaged JSON is empty, as it was to the release."""
    key = "" if old.name == old.entry else old.name
    if old.entry in ("ack", "agents"):
        return {key: old.text}
    if old.entry in ("decided", "own"):
        return {old.name: True}
    if old.entry == "notices":
        return {ids.digest(line): line for line in old.text.splitlines()}
    fields = files.read_state(old.file)
    if old.entry == "journal" and fields:
        folded = mapping(fields.get("folded")).items()
        fields["folded"] = {name.removesuffix(".json"): digest for name, digest in folded}
    return fields if old.entry == "paused.json" else {key: fields}


def _logged(old: OldFile, line: str) -> Row:
    if old.entry == "activity":
        kind, about, when = json.loads(line)
        return old.worktree, old.name, str(kind), str(about), float(when)
    if old.entry == "firings":
        change, surface, id_ = line.split(" ", 2)
        return "violated", f"{change} {surface} {id_}", 1, old.time, old.time
    key, what, when = line.split()
    if old.entry == "tally":
        return what, key, 1, float(when), float(when)
    return "advised" if old.entry == "advice" else "shown", key, int(what), float(when), float(when)


def _queued(old: OldFile) -> Iterator[OutboxItem]:
    """Read an item: a payload beside its `.origin`, or a note, which has only that."""
    name = old.name.partition(".")[0]
    kind, file = name.partition("-")[0], old.file.removesuffix(".origin")
    if (kind == "note") == (file == old.file) or kind not in get_args(Kind):
        return
    origin = files.read_state(f"{file}.origin")
    if isinstance(siblings := origin.get("siblings"), list):
        origin["siblings"] = " ".join(map(str, siblings))
    item = record_or_blank(origin, OutboxItem(cast(Kind, kind), name))
    folder, leaf = os.path.split(item.worktree)  # which was its git folder
    worktree = leaf if os.path.basename(folder) == "worktrees" and leaf != ".git" else ""
    item = item._replace(worktree=worktree, payload="" if kind == "note" else old.text)
    if kind == "lesson" and not item.target:  # its origin is damaged, so it becomes a draft
        yield _copy_of(old, f"{layout.LESSONS}/{name}.md", old.text)
    elif kind != "pending" and not item.target:
        yield item._replace(state="dropped", reason="it is damaged", time=old.time)
    else:
        yield item
    # The first release kept no copies.
    is_noted = kind == "note" and item.target.startswith(f"{layout.LESSONS}/")
    if is_noted and not os.path.isdir(places.private(old.repo, "copies")):
        data = files.read_bytes(os.path.join(_root_of(old.repo, worktree), item.target))
        with suppress(ReflectError):
            if data:
                yield _copy_of(old, item.target, "", item.commit).with_data(data)


def _root_of(repo: Repo, worktree: str) -> str:
    if worktree == repo.worktree:
        return repo.root
    link = os.path.join(repo.common_dir, "worktrees", worktree, "gitdir")
    return os.path.dirname(files.text_if_readable(link).strip() if worktree else repo.common_dir)


def _copy(old: OldFile) -> Iterator[OutboxItem]:
    saved = files.read_state(old.file)
    path, text, base, draft = (first_text(saved, key) for key in ("path", "text", "base", "draft"))
    if path:
        copy = _copy_of(old, path, text, base)
        yield copy._replace(state="rescued", holder=draft) if draft else copy


def _copy_of(old: OldFile, path: str, text: str, base: str = "") -> OutboxItem:
    blob = ids.blob_id(text.encode("utf-8", "replace"), old.repo.hash_name) if text else ""
    copy = OutboxItem("copy", name_of("copy", path), "kept", path)
    return copy._replace(commit=base, time=old.time, blob=blob, payload=text)


def _dropped(old: OldFile) -> Iterator[OutboxItem]:
    if old.file.endswith(".reason") and (about := files.read_state(old.file)):
        data = files.read_bytes(old.file.removesuffix(".reason")) or b""
        item = OutboxItem(about.get("kind", "file"), old.name.partition(".")[0], "dropped")
        yield item._replace(
            target=first_text(about, "path"),
            reason=first_text(about, "reason"),
            time=about["time"] if isinstance(about.get("time"), float) else old.time,
            payload=data.decode("utf-8", "surrogateescape"),
        )
