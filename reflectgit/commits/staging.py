"""Move the outbox into commits: stage copies, then drop what landed and withdraw what did not."""

import os
from collections.abc import Collection
from contextlib import suppress

from reflectgit.base.errors import ReflectError
from reflectgit.base.ids import blob_id
from reflectgit.base.layout import LESSONS
from reflectgit.commits import journal
from reflectgit.commits.journal import Journal
from reflectgit.git import index, objects, revisions
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.records import pending as reflections
from reflectgit.store import files, outbox, places
from reflectgit.store.tree_files import write_in_tree


def items_for_commit(repo: Repo) -> list[outbox.OutboxItem]:
    """What a commit on this branch takes along as it is."""
    return [
        item
        for item in outbox.waiting(repo, "note", "lesson", "file", "record")
        # A record whose commit's parent is HEAD again describes a commit that was undone.
        if item.target and item.parent != (repo.head or "root")
    ]


def copies_of(repo: Repo, items: list[outbox.OutboxItem]) -> dict[str, str | None]:
    """The text for each target, or `None` where the work tree has its own version."""
    return {
        item.target: None if os.path.lexists(repo.path(item.target)) else files.read_text(item.file)
        for item in items
    }


def stage(repo: Repo, texts: dict[str, str | None], entry: Journal) -> None:
    """Write and stage files. The journal goes first, so that even a kill can be undone."""
    written = {path: text for path, text in texts.items() if text is not None}
    blobs = {}
    for path in texts:
        file = places.in_tree(repo, path)
        data = written[path].encode("utf-8", "replace") if path in written else None
        blobs[path] = blob_id(data or files.read_bytes(file) or b"", repo.hash_name)
    entry = entry._replace(head=repo.head, staged=blobs, written=tuple(written))
    journal.write(repo, entry)
    try:
        for path, text in written.items():
            write_in_tree(repo, path, text)
        index.stage(repo, blobs)
    except (OSError, ReflectError):
        _delete_written(repo, entry, written)
        raise


def back_up(repo: Repo, items: list[outbox.OutboxItem]) -> None:
    """Copy noted files into the outbox: once staged, `reset --hard` would delete them."""
    for item in items:
        if item.kind == "note":
            kind: outbox.Kind = "lesson" if item.target.startswith(f"{LESSONS}/") else "file"
            with suppress(ReflectError):
                text = files.read_text(places.in_tree(repo, item.target)) or ""
                outbox.save(
                    item._replace(file=outbox.file_for(repo, kind, item.name), kind=kind), text
                )
                outbox.drop(item)


def finish_last_attempt(repo: Repo, staged: Collection[FileChange]) -> list[str]:
    """Finish with the last attempt to commit. Returns the paths that it took out of the index."""
    last = journal.read(repo)
    items = outbox.everything(repo)
    targets = {*last.staged, *(item.target for item in items if item.target)}
    in_head = objects.blob_sizes(repo, [f"{repo.head}:{p}" for p in targets if repo.head])
    landed = {name.partition(":")[2] for name in in_head}

    if last.record in landed:
        for pending in reflections.queued([item for item in items if item.name in last.folded]):
            if pending.digest == last.folded[pending.item.name]:
                reflections.consume(repo, pending)
    for item in items:
        if item.target in landed or _was_deleted_since(repo, item):
            outbox.drop(item)

    left = [path for path in last.staged if path not in landed]
    ours = [c.path for c in staged if c.path in left and c.blob == last.staged[c.path]]
    index.unstage_new(repo, ours)
    edited = {change.path for change in staged} - set(ours)
    _delete_written(repo, last, [path for path in left if path not in edited])
    journal.clear(repo)
    return ours


def _was_deleted_since(repo: Repo, item: outbox.OutboxItem) -> bool:
    """It landed while no hook of ours ran, and a reviewer has removed it again."""
    if item.kind != "lesson" or item.branch != repo.branch or item.commit in ("", repo.head):
        return False
    known = revisions.lookup(repo, item.commit)
    return bool(known and revisions.last_added(repo, item.target, repo.head, f"^{item.commit}"))


def _delete_written(repo: Repo, entry: Journal, paths: Collection[str]) -> None:
    for path in paths:
        if path in entry.written and not places.first_link(repo.root, path):
            data = files.read_bytes(repo.path(path))
            if data is not None and blob_id(data, repo.hash_name) == entry.staged[path]:
                files.remove(repo.path(path))
