"""What the next commit on a branch will carry. docs/outbox.md gives the states and the rule.

An item is a payload that reads like the file it will become, beside an `.origin` that says where
it was queued. The origin is written first and removed last, so a payload always has one.
"""

import os
import time
from contextlib import suppress
from typing import cast

from reflectgit.base import ids
from reflectgit.base.errors import ReflectError
from reflectgit.base.json_text import json_text
from reflectgit.base.layout import LESSONS, REFLECTIONS
from reflectgit.git import revisions
from reflectgit.git.repo import Repo
from reflectgit.store import files, places
from reflectgit.store import mapped_cache as cache
from reflectgit.store.files import stamp_of
from reflectgit.store.outbox_item import Kind as Kind
from reflectgit.store.outbox_item import OutboxItem as OutboxItem
from reflectgit.store.outbox_states import Place, State, is_here

NO_PARENT = "root"
SETTLED = "settled"  # the file by which pre-commit says that post-commit has nothing to do
_ORIGIN = ".origin"
_UNCOMMITTED = ("note", "pending")
_FEW_ITEMS = 8  # quicker to read than to cache


def file_for(repo: Repo, kind: Kind, key: str) -> str:
    ending = {"lesson": ".md", "record": ".json", "pending": ".json"}.get(kind, "")
    return places.private(repo, "outbox", f"{kind}-{ids.digest(key)}{ending}")


def kind_of(file: str) -> Kind:
    return cast(Kind, os.path.basename(file).partition("-")[0])


def put(
    repo: Repo,
    kind: Kind,
    key: str,
    text: str = "",
    *,
    target: str = "",
    parent: str = "",
    committed: bool = False,
) -> OutboxItem:
    """Queue an item, in place of one with the same key. `committed` says it is about HEAD."""
    from reflectgit.store import config  # a recall only reads the outbox

    config.load(repo).require_known_format()
    siblings = () if committed or not repo.head else tuple(revisions.branches(repo, repo.head))
    records = revisions.added_by(repo, repo.head, REFLECTIONS) if committed else []
    item = OutboxItem(
        file=file_for(repo, kind, key),
        kind=kind,
        target=target,
        branch=repo.branch,
        commit=repo.head,
        parent=parent,
        worktree=repo.git_dir,
        siblings=tuple(branch for branch in siblings if branch != repo.branch),
        time=time.time(),
        marker=records[0] if records else "",
    )
    files.remove(places.local(repo, SETTLED))
    save(item, text)
    return item


def note(repo: Repo, path: str) -> None:
    """Have the next commit on this branch stage a new file."""
    put(repo, "note", f"{repo.git_dir}\0{path}", target=path)


def save(item: OutboxItem, text: str = "") -> None:
    origin = {key: value for key, value in item._asdict().items() if key != "file"}
    files.write_bytes(item.file + _ORIGIN, json_text(origin).encode())
    if text:
        files.write_text(item.file, text)


def drop(item: OutboxItem) -> None:
    """Remove an item whose content lives on elsewhere."""
    files.remove(item.file)
    files.remove(item.file + _ORIGIN)


def give_up(repo: Repo, item: OutboxItem, reason: str) -> None:
    """Remove an item that no commit will carry, and keep it for a while with the reason."""
    from reflectgit.store import dropped

    dropped.add(repo, item.file, dropped.Dropped(item.kind, item.target, reason, time.time()))
    drop(item)


def everything(repo: Repo, *kinds: Kind) -> list[OutboxItem]:
    """List every branch's items, or those of some kinds, oldest first."""
    folder = places.private(repo, "outbox")
    names = files.names_in(folder)
    wanted = {name for name in names if not kinds or name.startswith(kinds)}
    if len(wanted) <= 2 * _FEW_ITEMS:
        return _read(folder, wanted)
    return [item for item in _read_cached(repo, folder) if not kinds or item.kind in kinds]


def waiting(repo: Repo, *kinds: Kind) -> list[OutboxItem]:
    """List the items that belong to the current branch."""
    return by_state(repo, *kinds)["waiting"]


def by_state(repo: Repo, *kinds: Kind) -> dict[State, list[OutboxItem]]:
    """Sort the items by state. A stranded one is settled first, unless that cannot be written."""
    states = Place(repo, everything(repo, *kinds)).sort()
    if states["stranded"]:
        for item in states["stranded"]:
            with suppress(OSError, ReflectError):
                _settle(repo, item)
        states = Place(repo, everything(repo, *kinds)).sort()
    return states


def _settle(repo: Repo, item: OutboxItem) -> None:
    """Hand an item whose branch or worktree is gone to its heir. With none, it leaves."""
    here = item._replace(branch=repo.branch, commit=repo.head, worktree=repo.git_dir, siblings=())
    if item.kind in _UNCOMMITTED:
        if item.worktree and not is_here(repo, item):
            give_up(repo, item, "its worktree was removed")
        else:
            save(here)
    elif heir := _heir(repo, item):
        save(item._replace(branch=heir))
    elif item.target and (item.kind == "file" or revisions.has_copy_of(repo, item.commit)):
        save(here._replace(parent=""))
    elif item.kind == "lesson":
        from reflectgit.store import copies

        with copies.opened(repo) as kept, suppress(ReflectError):  # the next recall drafts it
            kept.keep(item.target or f"{LESSONS}/{item.name}", files.read_text(item.file) or "")
        drop(item)
    else:
        give_up(repo, item, "its commit is on no branch" if item.target else "it is damaged")


def _heir(repo: Repo, item: OutboxItem) -> str:
    """Name the branch that the item's own was renamed to, or else one that has its commit."""
    renamed = revisions.renamed_to(repo, item.branch) if item.branch else ""
    return renamed or next(iter(revisions.branches(repo, item.commit) if item.commit else ()), "")


def _read(folder: str, names: set[str]) -> list[OutboxItem]:
    items = []
    for name in {name.removesuffix(_ORIGIN) for name in names}:
        file = os.path.join(folder, name)
        item = files.read_record(file + _ORIGIN, OutboxItem(file, kind_of(name)))
        if item.target if item.kind == "note" else name in names:
            items.append(item)
    return sorted(items, key=lambda item: (item.time, item.file))


def _read_cached(repo: Repo, folder: str) -> list[OutboxItem]:
    """Read a large outbox from one file. Every write to an item is a rename in its folder."""
    file = places.private(repo, "tmp", "outbox-items")
    stamp = stamp_of(os.stat(folder), time.time_ns())
    saved_folder, saved_stamp, saved = cache.load(file) or ("", 0, [])
    if stamp and (folder, stamp) == (saved_folder, saved_stamp):
        return list(map(OutboxItem._make, saved))
    items = _read(folder, set(files.names_in(folder)))
    if stamp:
        cache.save(file, (folder, stamp, list(map(tuple, items))))
    return items
