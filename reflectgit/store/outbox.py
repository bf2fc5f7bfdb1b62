"""What the next commit on a branch will carry.

An item is a payload that reads like the file it will become, beside an `.origin` that says where
it was queued. The origin is written first and removed last, so a payload always has one.
"""

import os
import time
from typing import Literal, NamedTuple, cast

from reflectgit.base import ids
from reflectgit.base.json_text import json_text
from reflectgit.git import revisions
from reflectgit.git.repo import Repo
from reflectgit.store import files, places

Kind = Literal["lesson", "record", "file", "note", "pending"]

NO_PARENT = "root"
_ORIGIN = ".origin"


class OutboxItem(NamedTuple):
    """One waiting item. `kind` is one of:

    - `lesson`, `record` or any other `file`: a payload to copy to `target`;
    - `note`: no payload, `target` is a new file of the work tree;
    - `pending`: a reflection on uncommitted work, to fold into that work's record.
    """

    file: str
    kind: Kind = "pending"
    target: str = ""
    branch: str = ""
    commit: str = ""
    parent: str = ""  # of `commit`, for a late record
    worktree: str = ""
    siblings: tuple[str, ...] = ()  # other branches that already held `commit`
    time: float = 0.0

    @property
    def name(self) -> str:
        return os.path.basename(self.file)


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
    )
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
    files.remove(item.file)
    files.remove(item.file + _ORIGIN)


def everything(repo: Repo, *kinds: Kind) -> list[OutboxItem]:
    """List every branch's items, or those of some kinds, oldest first."""
    folder = places.private(repo, "outbox")
    listed = {n for n in files.names_in(folder) if not kinds or kind_of(n) in kinds}
    items = []
    for name in {name.removesuffix(_ORIGIN) for name in listed}:
        file = os.path.join(folder, name)
        # An item whose origin is damaged belongs nowhere, until `doctor` adopts it.
        item = files.read_record(file + _ORIGIN, OutboxItem(file, kind_of(name)))
        if item.target if item.kind == "note" else name in listed:
            items.append(item)
    return sorted(items, key=lambda item: (item.time, item.file))


def waiting(repo: Repo, *kinds: Kind) -> list[OutboxItem]:
    """List the items that belong to the current branch."""
    ancestry: dict[str, bool] = {}
    return [item for item in everything(repo, *kinds) if _belongs(repo, item, ancestry)]


def adopt(repo: Repo, item: OutboxItem) -> None:
    """Hand an item to the current branch."""
    unlinked = item._replace(parent="", siblings=())
    save(unlinked._replace(branch=repo.branch, commit=repo.head, worktree=repo.git_dir))


def _belongs(repo: Repo, item: OutboxItem, ancestry: dict[str, bool]) -> bool:
    here = item.worktree == repo.git_dir
    if item.kind == "note" and not (here and os.path.isfile(repo.path(item.target))):
        return False
    if not item.worktree or (item.branch and item.branch == repo.branch):
        return bool(item.worktree)
    # Uncommitted work follows `git switch -c`, but not a switch to a branch that was there before.
    if item.kind == "pending" and not here:
        return False
    if repo.branch in item.siblings and item.branch in revisions.branches(repo):
        return False
    if item.commit not in ancestry:
        ancestry[item.commit] = revisions.is_ancestor(repo, item.commit, repo.head) or (
            item.kind in ("lesson", "record")
            and item.branch not in revisions.branches(repo)
            and revisions.was_replayed(repo, item.commit)
        )
    return ancestry[item.commit] if item.commit else here
