"""What a later commit will carry, and the copies by which vanished work is rescued.

It is one table of `state.db`. docs/outbox.md says where an item belongs.
"""

import functools
import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, Literal

from reflectgit.base import ReflectError, dates, ids, layout
from reflectgit.git import Repo, objects, revisions
from reflectgit.store import cache, files, places
from reflectgit.store.outbox_item import Kind as Kind
from reflectgit.store.outbox_item import OutboxItem as OutboxItem
from reflectgit.store.outbox_item import name_of as name_of
from reflectgit.store.state import State, mark_change, transaction

# A queued item waits for the current branch, belongs to another or to another worktree, or has
# lost its own.
Place = Literal["waiting", "elsewhere", "stranded"]

NO_PARENT = "root"
_IN_WORK_TREE = ("note", "edit")
_DROPPED_DAYS = 30
_MOST_DROPPED = 100
_SPARE_COMMITS = 1_000


def select(repo: Repo, condition: str, *values: object) -> list[OutboxItem]:
    """List the items that meet a condition in SQL, oldest first."""
    asked = f"SELECT * FROM outbox WHERE {condition} ORDER BY time, name"
    return list(map(OutboxItem._make, State.of(repo).rows(asked, *values)))


def find(repo: Repo, kind: Kind, key: str) -> OutboxItem | None:
    found = select(repo, "kind = ? AND name = ? AND state != 'dropped'", kind, name_of(kind, key))
    return found[-1] if found else None


def everything(repo: Repo, *kinds: Kind) -> list[OutboxItem]:
    """List every branch's queued items, or those of some kinds."""
    of_kinds = f"kind IN ({', '.join('?' * len(kinds))})" if kinds else "kind != 'copy'"
    return select(repo, f"{of_kinds} AND state = 'queued'", *kinds)


def waiting(repo: Repo, *kinds: Kind) -> list[OutboxItem]:
    """List the items that belong to the current branch."""
    return by_place(repo, *kinds)["waiting"]


def by_place(repo: Repo, *kinds: Kind) -> dict[Place, list[OutboxItem]]:
    """Sort the queued items. A stranded one is handed on first, unless that cannot be written."""
    found = _sorted(repo, everything(repo, *kinds))
    for item in found["stranded"]:
        with suppress(OSError, ReflectError):
            _hand_on(repo, item)
    return _sorted(repo, everything(repo, *kinds)) if found["stranded"] else found


def dropped(repo: Repo) -> list[OutboxItem]:
    """List what was given up lately, newest first."""
    since = time.time() - _DROPPED_DAYS * dates.DAY
    return select(repo, "state = 'dropped' AND time > ?", since)[::-1]


def put(
    repo: Repo, kind: Kind, key: str, data: bytes = b"", *, committed: bool = False, **fields: Any
) -> None:
    """Queue an item, in place of one with the same key. `committed` says that it is about HEAD."""
    from reflectgit.store import config  # a recall only reads the outbox

    config.load(repo).require_known_format()
    siblings = revisions.branches(repo, repo.head) if repo.head and not committed else []
    new_records = (repo.head, "--diff-filter=A", "--", layout.REFLECTIONS)
    records = revisions.changed_paths(repo, *new_records) if committed else []
    item = OutboxItem(
        kind,
        name_of(kind, key),
        branch=repo.branch,
        commit=repo.head,
        worktree=repo.worktree,
        siblings=" ".join(branch for branch in siblings if branch != repo.branch),
        time=time.time(),
        marker=records[0] if records else "",
        **fields,
    )
    unsettle(repo)
    with transaction(repo, durable=bool(data)):
        save(repo, item.with_data(data) if data else item)


def note(repo: Repo, path: str) -> None:
    """Have the next commit on this branch stage a new file."""
    put(repo, "note", f"{repo.git_dir}\0{path}", target=path)


def note_edit(repo: Repo, path: str, old: bytes, new: bytes, *, is_typed: bool = False) -> None:
    """Have the next commit stage a changed file. What a person typed can also be rescued."""
    before, blob = (ids.blob_id(data, repo.hash_name) for data in (old, new))
    items = select(repo, "target = ? AND state = 'queued' AND worktree = ?", path, repo.worktree)
    id_of = functools.partial(repo.ask, "rev-parse", "-q", "--verify")
    if not repo.head or not id_of(f"{repo.head}:{path}"):
        keep(repo, {path: new} if path.startswith(f"{layout.LESSONS}/") else {})
        for backup in (item for item in items if item.payload):
            save(repo, backup.with_data(new))
        if not items:
            note(repo, path)
        return
    keep(repo, {path: new}, only_known=True)
    earlier = next((item for item in items if item.kind == "edit" and item.blob == before), None)
    if earlier:
        before, is_typed = earlier.before, is_typed or bool(earlier.payload)
    elif not is_typed and id_of(f":0:{path}") != objects.id_if_added(repo, path, old):
        return  # it would take along what a person wrote there and has not staged
    if blob != before:
        key, typed = f"{repo.worktree}\0{path}\0{before}", new if is_typed else b""
        put(repo, "edit", key, typed, target=path, blob=blob, before=before)
    elif earlier:
        drop(repo, earlier)


def save(repo: Repo, item: OutboxItem) -> None:
    State.of(repo).insert("outbox", [item])
    mark_change(repo)  # a lesson here has rules too


def change(repo: Repo, item: OutboxItem, **fields: Any) -> None:
    """Move an item to another state or kind."""
    with transaction(repo):
        drop(repo, item)
        save(repo, item._replace(**fields))


def drop(repo: Repo, item: OutboxItem) -> None:
    """Remove an item whose content lives on elsewhere."""
    asked = "DELETE FROM outbox WHERE kind = ? AND name = ? AND state = ?"
    State.of(repo).change(asked, item.kind, item.name, item.state)


def give_up(repo: Repo, item: OutboxItem, reason: str) -> None:
    """Take out an item that no commit will carry, and keep it for a while with the reason."""
    with transaction(repo):
        change(repo, item, state="dropped", reason=reason, time=time.time())
        recent = dropped(repo)[:_MOST_DROPPED]
        for old in select(repo, "state = 'dropped' AND time < ?", recent[-1].time):
            drop(repo, old)


def keep(repo: Repo, contents: Mapping[str, bytes], *, only_known: bool = False) -> None:
    """Copy lessons, by path. A failure is passed over, since the lessons themselves are saved."""
    for path, data in contents.items():
        old = find(repo, "copy", path)
        if old or not only_known:
            with suppress(OSError):
                blank = OutboxItem("copy", name_of("copy", path), "kept", path, commit=repo.head)
                follow(repo, old or blank, data)


def follow(repo: Repo, item: OutboxItem, data: bytes) -> None:
    """Bring a copy or an edit up to date with its file. A draft of it goes, unless that was edited."""
    try:
        fields = item.with_data(data)._asdict()
    except ReflectError:  # the last text that was fit to keep stays
        return
    draft = places.private(repo, "drafts", item.target.removeprefix(f"{layout.LESSONS}/"))
    if item.state == "rescued":
        draft = places.private(repo, "drafts", item.holder)
        fields["state"] = "kept" if item.kind == "copy" else "queued"
    blob = ids.blob_id(data, repo.hash_name)
    change(repo, item, **fields | {"blob": blob, "holder": "", "stamp": 0, "time": time.time()})
    if (item.kind == "copy" or item.holder) and files.read_bytes(draft) in (item.data, data):
        files.remove(draft)


def forget(repo: Repo, paths: Iterable[str]) -> None:
    """Let go of the copies and edits of lessons that someone removed on purpose."""
    asked = "DELETE FROM outbox WHERE kind IN ('copy', 'edit') AND target = ?"
    State.of(repo).change_each(asked, ((path,) for path in paths))


def settled_file(repo: Repo) -> str:
    """Name the file in which pre-commit tells post-commit's shim that there is nothing to do.

    The shim empties it if the commit was made as planned.
    """
    return places.local(repo, "settled")


def unsettle(repo: Repo) -> None:
    """Have post-commit run after all, since there is now something for it to do."""
    if files.read_bytes(settled_file(repo)):
        files.remove(settled_file(repo))


def is_here(repo: Repo, item: OutboxItem) -> bool:
    return item.worktree == repo.worktree


def has_worktree(repo: Repo, item: OutboxItem) -> bool:
    linked = os.path.join(repo.common_dir, "worktrees", item.worktree)
    return not item.worktree or os.path.isdir(linked)


def _hand_on(repo: Repo, item: OutboxItem) -> None:
    """Hand an item whose branch or worktree is gone to its heir. With none, it leaves the queue."""
    here = item._replace(branch=repo.branch, commit=repo.head, worktree=repo.worktree, siblings="")
    if item.kind in (*_IN_WORK_TREE, "pending"):
        if is_here(repo, item):
            save(repo, here)
        elif item.kind == "edit" and item.payload:
            change(repo, item, state="kept", before="")  # the next reader drafts it
        else:
            give_up(repo, item, "its worktree was removed")
    elif heir := revisions.heir(repo, item.branch, item.commit):
        save(repo, item._replace(branch=heir))
    elif item.kind == "file" or revisions.has_copy_of(repo, item.commit):
        save(repo, here._replace(parent=""))
    elif item.kind == "lesson":
        with transaction(repo):
            keep(repo, {item.target: item.data})  # the next reader drafts it
            drop(repo, item)
    else:
        give_up(repo, item, "its commit is on no branch")


def _sorted(repo: Repo, items: list[OutboxItem]) -> dict[Place, list[OutboxItem]]:
    """The one rule for where an item belongs. It asks git once for all items, and only if need be."""
    branches = functools.cache(lambda: set(revisions.branches(repo)))
    outside = functools.cache(lambda: _commits_outside(repo, items))

    def place(item: OutboxItem) -> Place:
        on_branch, here = bool(item.branch) and item.branch == repo.branch, is_here(repo, item)
        if not here and (item.kind in _IN_WORK_TREE or (item.kind == "pending" and not on_branch)):
            return "elsewhere" if has_worktree(repo, item) else "stranded"
        if item.kind in _IN_WORK_TREE and not _is_in_work_tree(repo, item):
            return "elsewhere"  # in a stash, perhaps
        if on_branch:
            return "waiting"
        is_of_other_worktree = not here and has_worktree(repo, item)
        has_home = item.branch in branches() if item.branch else is_of_other_worktree
        # Uncommitted work follows `git switch -c`, but not a switch to a branch that was there.
        if has_home and repo.branch in item.siblings.split():
            return "elsewhere"
        has_marker = item.marker and os.path.exists(repo.path(item.marker))
        has_commit = (has_marker or item.commit not in outside()) if item.commit else here
        if has_commit:
            return "waiting"
        return "elsewhere" if has_home else "stranded"

    found: dict[Place, list[OutboxItem]] = {"waiting": [], "elsewhere": [], "stranded": []}
    for item in items:
        found[place(item)].append(item)
    return found


def _is_in_work_tree(repo: Repo, item: OutboxItem) -> bool:
    if not os.path.isfile(file := repo.path(item.target)):
        return False
    data = files.read_bytes(file) if item.before else None
    return data is None or ids.blob_id(data, repo.hash_name) != item.before


def _commits_outside(repo: Repo, items: list[OutboxItem]) -> set[str]:
    """Find the items' commits that HEAD lacks. Only what HEAD gained since last time is walked."""
    head, known = cache.load(repo, "outbox commits") or ("", set())
    outside: set[str] = known
    if outside and head != repo.head:
        is_there = head and repo.head and revisions.lookup(repo, head)
        outside = outside - revisions.gained(repo, head) if is_there else set()
    asked = {item.commit for item in items if not item.branch or item.branch != repo.branch}
    outside = outside | revisions.not_in_head(repo, asked - outside - {"", repo.head})
    if outside and (repo.head, outside) != (head, known):
        # Commits of items that have left are shed when they outnumber the rest by far.
        kept = outside & asked if len(outside) > len(asked) + _SPARE_COMMITS else outside
        cache.save(repo, "outbox commits", (repo.head, kept))
    return outside
