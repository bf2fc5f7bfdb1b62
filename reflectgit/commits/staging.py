"""Move the outbox into commits: stage copies, then drop what landed and withdraw what did not."""

import json
import os
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from reflectgit.base.errors import ReflectError
from reflectgit.base.ids import blob_id
from reflectgit.base.layout import LESSONS
from reflectgit.git import index, objects, revisions
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.records import pending
from reflectgit.store import files, outbox, places
from reflectgit.store.tree_files import write_in_tree


class Journal(NamedTuple):
    """What pre-commit did in the current attempt to commit, kept in case that is aborted."""

    head: str = ""
    staged: dict[str, str] = {}  # noqa: RUF012  # path to blob id
    written: tuple[str, ...] = ()  # the staged files that we also created
    record: str = ""
    folded: dict[str, str] = {}  # noqa: RUF012  # outbox item to a digest of what it held
    replay: bool = False  # a merge, pick or revert, whose changes have records already


def read_journal(repo: Repo) -> Journal:
    return files.read_record(places.local(repo, "journal"), Journal())


def write_journal(repo: Repo, journal: Journal) -> None:
    data = json.dumps(journal._asdict()).encode()
    files.write_bytes(places.local(repo, "journal"), data, durable=False)


def items_for_commit(repo: Repo) -> list[outbox.OutboxItem]:
    """List what a commit on this branch takes along as it is."""
    return [
        item
        for item in outbox.waiting(repo, "note", "lesson", "file", "record")
        # A record whose commit's parent is HEAD again describes a commit that was undone.
        if item.target and item.parent != (repo.head or outbox.NO_PARENT)
    ]


def copies_of(repo: Repo, items: list[outbox.OutboxItem]) -> dict[str, str | None]:
    """Return the text for each target, or `None` where the work tree has its own version."""
    return {
        item.target: None if os.path.lexists(repo.path(item.target)) else files.read_text(item.file)
        for item in items
    }


def stage(repo: Repo, texts: dict[str, str | None], journal: Journal) -> None:
    """Write and stage files. The journal goes first, so that even a kill can be undone."""
    written = {path: text for path, text in texts.items() if text is not None}
    blobs = {}
    for path in texts:
        file = places.in_tree(repo, path)
        data = written[path].encode("utf-8", "replace") if path in written else None
        blobs[path] = blob_id(data or files.read_bytes(file) or b"", repo.hash_name)
    journal = journal._replace(head=repo.head, staged=blobs, written=tuple(written))
    write_journal(repo, journal)
    try:
        for path, text in written.items():
            write_in_tree(repo, path, text)
        index.stage(repo, blobs)
    except (OSError, ReflectError):
        _delete_written(repo, journal, written)
        raise


def back_up(repo: Repo, items: list[outbox.OutboxItem]) -> None:
    """Copy noted files into the outbox: once staged, `reset --hard` would delete them."""
    for item in items:
        if item.kind == "note":
            kind: outbox.Kind = "lesson" if item.target.startswith(f"{LESSONS}/") else "file"
            with suppress(ReflectError):
                text = files.read_text(places.in_tree(repo, item.target)) or ""
                file = outbox.file_for(repo, kind, item.name)
                outbox.save(item._replace(file=file, kind=kind), text)
                outbox.drop(item)


def finish_last_attempt(repo: Repo, staged: Collection[FileChange]) -> list[str]:
    """Finish with the last attempt to commit. Returns the paths that it took out of the index."""
    last = read_journal(repo)
    items = outbox.everything(repo)
    targets = {*last.staged, *(item.target for item in items if item.target)}
    in_head = objects.blob_sizes(repo, [f"{repo.head}:{p}" for p in targets if repo.head])
    landed = {name.partition(":")[2] for name in in_head}

    if last.record in landed:
        for queued in pending.queued([item for item in items if item.name in last.folded]):
            if queued.digest == last.folded[queued.item.name]:
                pending.consume(repo, queued)
    for item in items:
        if item.target in landed or _was_deleted_since(repo, item):
            outbox.drop(item)

    left = [path for path in last.staged if path not in landed]
    ours = [c.path for c in staged if c.path in left and c.blob == last.staged[c.path]]
    index.unstage_new(repo, ours)
    edited = {change.path for change in staged} - set(ours)
    _delete_written(repo, last, [path for path in left if path not in edited])
    files.remove(places.local(repo, "journal"))
    return ours


def _was_deleted_since(repo: Repo, item: outbox.OutboxItem) -> bool:
    """Whether a lesson landed while no hook of ours ran, and was then removed again."""
    if item.kind != "lesson" or item.branch != repo.branch or item.commit in ("", repo.head):
        return False
    known = revisions.lookup(repo, item.commit)
    return bool(known and revisions.last_added(repo, item.target, repo.head, f"^{item.commit}"))


def _delete_written(repo: Repo, journal: Journal, paths: Collection[str]) -> None:
    for path in paths:
        if path in journal.written and not places.first_link(repo.root, path):
            data = files.read_bytes(repo.path(path))
            if data is not None and blob_id(data, repo.hash_name) == journal.staged[path]:
                files.remove(repo.path(path))
