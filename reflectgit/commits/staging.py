"""Move the outbox into commits: stage copies, then drop what landed and withdraw what did not."""

import json
import os
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from reflectgit.base.errors import ReflectError
from reflectgit.base.ids import blob_id
from reflectgit.base.json_text import parse_json
from reflectgit.base.layout import LESSONS
from reflectgit.git import index, objects, revisions
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.records import pending, record_files
from reflectgit.safety import policy
from reflectgit.store import files, outbox, places, state
from reflectgit.store.outbox_states import is_here
from reflectgit.store.tree_files import write_in_tree

DAMAGED = "it is damaged"
# For `git log --grep`: it matches at least every message in which `read_trailers` finds a line.
_NEEDS_READING = "(lesson|confidence|wrong|diff)[^a-z]*:"


class Journal(NamedTuple):
    """What pre-commit did in the current attempt to commit, kept in case that is aborted."""

    head: str = ""
    staged: dict[str, str] = {}  # noqa: RUF012  # path to blob id
    written: tuple[str, ...] = ()  # the staged files that we also created
    record: str = ""
    folded: dict[str, str] = {}  # noqa: RUF012  # outbox item to a digest of what it held
    replaced: tuple[str, ...] = ()  # the records of an amended commit, taken out of the index
    replay: bool = False  # a merge, pick or revert, whose changes have records already


def read_journal(repo: Repo) -> Journal:
    return files.read_record(places.local(repo, "journal"), Journal())


def write_journal(repo: Repo, journal: Journal) -> None:
    data = json.dumps(journal._asdict()).encode()
    files.write_bytes(places.local(repo, "journal"), data, durable=False)


def mark_settled(repo: Repo, record: str) -> None:
    """Tell post-commit's shim that it need not start Python, if the commit turns out as planned.

    The lines are a pattern that the message must not have, the commit's parent, and its one file
    in the store.
    """
    has_notices = state.values(repo, "notice")
    is_busy = outbox.waiting(repo) or outbox.everything(repo, "note") or has_notices
    if repo.head and repo.branch and not repo.rebasing and not is_busy:
        lines = f"{_NEEDS_READING}\n{repo.head}\n{record}\n"
        files.write_bytes(places.local(repo, outbox.SETTLED), lines.encode(), durable=False)


def items_for_commit(repo: Repo) -> list[outbox.OutboxItem]:
    """List what a commit on this branch takes along as it is."""
    return [
        item
        for item in outbox.waiting(repo, "note", "lesson", "file", "record")
        # A record whose commit's parent is HEAD again describes a commit that was undone.
        if item.target and item.parent != (repo.head or outbox.NO_PARENT)
    ]


def without_damaged(repo: Repo, items: list[outbox.OutboxItem]) -> list[outbox.OutboxItem]:
    """Give up the items that are unfit to commit, so that none of them stops the rest."""
    damaged = list(filter(is_damaged, items))
    for item in damaged:
        outbox.give_up(repo, item, DAMAGED)
        state.post_notice(repo, f"dropped {item.name} from the outbox: {DAMAGED}")
    return [item for item in items if item not in damaged]


def is_damaged(item: outbox.OutboxItem) -> bool:
    try:
        _check_payload(item)
    except (ReflectError, OSError):
        return True
    return False


def _check_payload(item: outbox.OutboxItem) -> None:
    if item.kind == "note":
        return
    data = files.read_bytes(item.file) or b""
    text = files.decode(data)
    policy.refuse_credentials(text, item.name)
    if item.kind in ("record", "pending"):
        record_files.parse(data)
    elif item.target.endswith(".json"):
        parse_json(text)
    elif item.kind == "lesson":
        from reflectgit.lesson import lesson_file

        lesson_file.parse(text)


def copies_of(repo: Repo, items: list[outbox.OutboxItem]) -> dict[str, str | None]:
    """Return the text for each target, or `None` where the work tree has its own version."""
    return {
        item.target: None if os.path.lexists(repo.path(item.target)) else files.read_text(item.file)
        for item in items
    }


def stage(repo: Repo, texts: dict[str, str | None], journal: Journal) -> None:
    """Write and stage files. The journal goes first, so that even a kill can be undone."""
    if not texts and not journal.replaced:
        return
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
        index.unstage(repo, journal.replaced)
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
    """Finish with the last attempt to commit. Returns the paths that are no longer staged."""
    last = read_journal(repo)
    files.remove(places.local(repo, outbox.SETTLED))
    states = outbox.by_state(repo)
    # A new file is done with once any branch has committed it.
    notes = (item for item in states["elsewhere"] if item.kind == "note" and is_here(repo, item))
    items = [*states["waiting"], *notes]
    targets = {*last.staged, *last.replaced, *(item.target for item in items if item.target)}
    in_head = objects.blob_sizes(repo, [f"{repo.head}:{p}" for p in targets if repo.head])
    landed = {name.partition(":")[2] for name in in_head}

    if last.record in landed:
        for queued in pending.queued([item for item in items if item.name in last.folded]):
            if queued.digest == last.folded[queued.item.name]:
                pending.consume(repo, queued)
    for item in items:
        if item.target in landed:
            _land(repo, item)
        elif _was_deleted_since(repo, item):
            outbox.give_up(repo, item, "a commit deleted it")

    left = [path for path in last.staged if path not in landed]
    ours = [c.path for c in staged if c.path in left and c.blob == last.staged[c.path]]
    index.unstage(repo, ours)
    deleted = {change.old_path for change in staged if change.status in "DR"}
    put_back = [path for path in last.replaced if path in deleted and path in landed]
    index.put_back(repo, put_back)
    if repo.head != last.head:
        for path in set(last.replaced) - landed:
            files.remove(places.in_tree(repo, path))
    edited = {change.path for change in staged} - set(ours)
    _delete_written(repo, last, [path for path in left if path not in edited])
    files.remove(places.local(repo, "journal"))
    return [*ours, *put_back]


def _land(repo: Repo, item: outbox.OutboxItem) -> None:
    """Drop an item that HEAD has, unless only a copy of its commit is here and its branch lives."""
    is_borrowed = (
        item.marker
        and item.branch != repo.branch
        and item.branch in revisions.branches(repo)
        and not revisions.is_ancestor(repo, item.commit, repo.head)
    )
    if is_borrowed:
        outbox.save(item._replace(marker=""))
    else:
        outbox.drop(item)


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
