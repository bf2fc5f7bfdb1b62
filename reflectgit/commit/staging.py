"""Move the outbox into commits: stage copies, then drop what landed and withdraw what did not.

`commit_store` makes a commit of the outbox alone.
"""

import os
import re
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from reflectgit.base import GitError, ReflectError, dates, one_line
from reflectgit.base.ids import blob_id
from reflectgit.base.json_text import parse_json
from reflectgit.base.layout import LESSONS, REFLECTIONS, STORE
from reflectgit.git import FileChange, Repo, diff, objects, process, revisions, worktree
from reflectgit.records import pending, record_files
from reflectgit.records.model import UNKNOWN, Record
from reflectgit.safety import policy
from reflectgit.store import config, credential_scan, files, outbox, places, state

DAMAGED = "it is damaged"
# For `git log --grep`: it matches at least every message in which `read_trailers` finds a line.
_NEEDS_READING = "(lesson|confidence|wrong|diff)[^a-z]*:"

_STASHED_DAYS = 30

MESSAGE = "chore: record lessons and reflections"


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
    has_landed = files.read_bytes(outbox.settled_file(repo)) == b""
    return Journal() if has_landed else state.get_record(repo, "journal", "", Journal())


def write_journal(repo: Repo, journal: Journal) -> None:
    files.remove(outbox.settled_file(repo))
    state.put(repo, "journal", "", journal._asdict())


def mark_settled(repo: Repo, record: str) -> None:
    """Tell post-commit's shim that it need not start Python, if the commit turns out as planned.

    The lines are the commit's parent, its one file in the store, and a pattern that its message
    must not have.
    """
    has_notices = state.values(repo, "notice")
    is_busy = outbox.waiting(repo) or outbox.everything(repo, "note", "edit") or has_notices
    if repo.head and repo.branch and not repo.rebasing and not is_busy:
        lines = f"{repo.head}\n{record}\n{_NEEDS_READING}\n"
        files.write_bytes(outbox.settled_file(repo), lines.encode(), durable=False)


def items_for_commit(repo: Repo) -> list[outbox.OutboxItem]:
    """List what a commit on this branch takes along as it is."""
    items = outbox.waiting(repo, "note", "edit", "lesson", "file", "record")
    left = [*_unchanged(repo, items), *_ignored(repo, items), *_edited_on(repo, items)]
    # A record whose commit's parent is HEAD again describes a commit that was undone.
    undone = repo.head or outbox.NO_PARENT
    return [item for item in items if item.parent != undone and item not in left]


def without_damaged(repo: Repo, items: list[outbox.OutboxItem]) -> list[outbox.OutboxItem]:
    """Give up the items that are unfit to commit, so that none of them stops the rest."""
    damaged = list(filter(is_damaged, items))
    for item in damaged:
        outbox.give_up(repo, item, DAMAGED)
        state.post_notice(repo, f"dropped {item.name} from the outbox: {DAMAGED}")
    return [item for item in items if item not in damaged]


def is_damaged(item: outbox.OutboxItem) -> bool:
    if item.kind in ("note", "edit"):
        return False
    try:
        policy.refuse_credentials(text := files.decode(item.data), item.name)
        if item.kind in ("record", "pending"):
            record_files.parse(item.data)
        elif item.target.endswith(".json"):
            parse_json(text)
        elif item.kind == "lesson":
            from reflectgit.lesson import lesson_file

            lesson_file.parse(text)
    except (ReflectError, OSError):
        return True
    return False


def copies_of(repo: Repo, items: list[outbox.OutboxItem]) -> dict[str, bytes | None]:
    """Return the bytes for each target, or `None` where the work tree has its own version."""
    return {
        item.target: None if os.path.lexists(repo.path(item.target)) else item.data
        for item in items
    }


def stage(repo: Repo, texts: dict[str, bytes | None], journal: Journal) -> None:
    """Write and stage files. The journal goes first, so that even a kill can be undone."""
    if not texts and not journal.replaced:
        return
    written = {path: text for path, text in texts.items() if text is not None}
    blobs = {}
    for path in texts:
        file = places.in_tree(repo, path)
        blobs[path] = blob_id(written.get(path) or files.read_bytes(file) or b"", repo.hash_name)
    journal = journal._replace(head=repo.head, staged=blobs, written=tuple(written))
    write_journal(repo, journal)
    try:
        for path, data in written.items():
            policy.refuse_credentials(files.decode(data), path)
            files.write_bytes(places.in_tree(repo, path), data, scratch=places.scratch(repo))
        worktree.stage(repo, blobs)
        worktree.unstage(repo, journal.replaced)
    except (OSError, ReflectError):
        _delete_written(repo, journal, written)
        raise


def back_up(repo: Repo, items: list[outbox.OutboxItem]) -> None:
    """Copy noted files into the outbox: once staged, `reset --hard` would delete them."""
    backups = {}
    for item in (item for item in items if item.kind == "note"):
        with suppress(ReflectError):
            data = files.read_bytes(places.in_tree(repo, item.target)) or b""
            backups[item] = item.with_data(data).payload
    if backups:
        with state.transaction(repo, durable=True):
            for item, payload in backups.items():
                kind: outbox.Kind = "lesson" if item.target.startswith(f"{LESSONS}/") else "file"
                name = outbox.name_of(kind, item.name)
                outbox.change(repo, item, kind=kind, name=name, payload=payload)


def finish_last_attempt(repo: Repo, staged: Collection[FileChange]) -> list[str]:
    """Finish with the last attempt to commit. Returns the paths that are no longer staged."""
    last = read_journal(repo)
    found = outbox.by_place(repo)
    # A new file is done with once any branch has committed it.
    notes = (item for item in found["elsewhere"] if item.kind == "note")
    items = [*found["waiting"], *(item for item in notes if outbox.is_here(repo, item))]
    targets = {*last.staged, *last.replaced, *(item.target for item in items if item.target)}
    in_head = objects.blob_sizes(repo, [f"{repo.head}:{p}" for p in targets if repo.head])
    landed = {name.partition(":")[2] for name in in_head}

    _take_out_landed(repo, items, landed, last.folded if last.record in landed else {})

    left = [path for path in last.staged if path not in landed]
    ours = [c.path for c in staged if c.path in left and c.blob == last.staged[c.path]]
    worktree.unstage(repo, ours)
    # A reset would have unstaged it too, so such a file was deleted by hand.
    removed = {path for path in ours if not os.path.lexists(repo.path(path))}
    for item in (item for item in items if item.target in removed and item.kind != "record"):
        outbox.give_up(repo, item, "its file was removed")
    deleted = {change.old_path for change in staged if change.status in "DR"}
    put_back = [path for path in last.replaced if path in deleted and path in landed]
    worktree.put_back(repo, put_back)
    if repo.head != last.head:
        for path in set(last.replaced) - landed:
            files.remove(places.in_tree(repo, path))
    edited = {change.path for change in staged} - set(ours)
    _delete_written(repo, last, [path for path in left if path not in edited])
    if state.get(repo, "journal") is not None:
        state.delete(repo, "journal", "")
    files.remove(outbox.settled_file(repo))
    return [*ours, *put_back]


def withdraw_undone(repo: Repo, paths: Collection[str]) -> list[str]:
    """Take back those of some new records that name a file which was taken out of their commit."""
    records = {path: record for path in paths if (record := own_record(repo, path))}
    unknown = worktree.never_tracked(repo, {p for r in records.values() for p in r.files_changed})
    undone = [path for path, record in records.items() if unknown & set(record.files_changed)]
    worktree.unstage(repo, undone)
    for path in undone:
        replace_record(repo, path, records[path])
    return undone


def own_record(repo: Repo, path: str) -> Record | None:
    """Read a record of the work tree, if its values are still as a hook wrote them."""
    file = repo.path(path)
    is_record = record_files.is_record(path) and not os.path.islink(file)
    if not (record := record_files.read(file) if is_record else None):
        return None
    return record if record_files.is_unedited(path, files.read_text(file) or "") else None


def replace_record(repo: Repo, path: str, record: Record) -> None:
    """Delete a record's file. The next record of its work inherits its author and self-report."""
    if record.report or record.session_id != UNKNOWN:
        pending.put_pending(repo, path, record)
    files.remove(repo.path(path))


def give_up_outdated(repo: Repo) -> None:
    """Give up the items about uncommitted work that no longer exists."""
    has_stash = cache(lambda: bool(revisions.lookup(repo, revisions.STASH)))

    def may_be_stashed(item: outbox.OutboxItem) -> bool:
        return time.time() - item.time < _STASHED_DAYS * dates.DAY and has_stash()

    _give_up_ignored(repo)
    for item in outbox.everything(repo, "note"):
        is_gone = outbox.is_here(repo, item) and not os.path.lexists(repo.path(item.target))
        if is_gone and not may_be_stashed(item):
            outbox.give_up(repo, item, "its file was removed")
    for item in outbox.by_place(repo, "edit")["elsewhere"]:  # a typed one is rescued instead
        may_go = outbox.is_here(repo, item) and not item.payload and not may_be_stashed(item)
        if may_go and not worktree.status(repo, f":(literal){item.target}"):
            outbox.give_up(repo, item, "the change was undone")
    own = [item for item in outbox.waiting(repo, "pending") if outbox.is_here(repo, item)]
    if not (waiting := pending.drop_repeats(repo, pending.queued(own))):
        return
    uncommitted = dict.fromkeys(worktree.status(repo), "")
    for item, record in waiting:
        is_gone = bool(record.files_changed) and not record.touches(uncommitted)
        if is_gone and not may_be_stashed(item) and not _reports_on_head(repo, record):
            outbox.give_up(repo, item, "the work that it describes is gone")


def commit_store(
    repo: Repo, message: str = MESSAGE, *, dry_run: bool = False
) -> tuple[str, list[str]]:
    """Commit the outbox and the changes under `.reflect/` alone. Returns the id and the paths."""
    config.load(repo).require_known_format()
    if repo.rebasing or repo.has_state("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"):
        raise ReflectError(
            "a merge, rebase, cherry-pick or revert is in progress", "Finish or abort it first"
        )
    withdrawable = read_journal(repo).written if dry_run else ()
    if not dry_run:
        finish_last_attempt(repo, diff.staged(repo))
        without_damaged(repo, outbox.waiting(repo))
        new_records = worktree.status(repo, REFLECTIONS).items()
        withdraw_undone(repo, [path for path, letters in new_records if letters[0] in "A?"])
        give_up_outdated(repo)
    texts = copies_of(repo, items_for_commit(repo))
    unfolded = pending.queued(outbox.waiting(repo, "pending"))
    # A pending record is about all uncommitted files, some of which may never be meant for git.
    unknown = worktree.never_tracked(repo, {p for _, r in unfolded for p in r.files_changed})
    records = dict(record_files.as_file(pending.without_paths(r, unknown)) for _, r in unfolded)
    texts |= {path: records[path] for path in records.keys() - worktree.ignored(repo, records)}
    changed = {
        path: letters
        for path, letters in worktree.status(repo, STORE).items()
        if files.TEMPORARY not in path and path not in withdrawable and letters != "AD"
    }
    paths = sorted({*texts, *changed})
    if problems := credential_scan.in_files(repo, paths):
        raise ReflectError(str(problems[0]))
    if dry_run or not paths:
        return "", paths

    new = {path: None for path, letters in changed.items() if letters == "??"}
    stage(repo, {**new, **texts}, Journal())
    try:
        listed = process.path_list(paths)
        only = ("--only", "--pathspec-from-file=-", "--pathspec-file-nul")
        command = (*worktree.ANY_LINE_ENDS, "--literal-pathspecs", "commit", "-q", "-m", message)
        repo.run(*command, *only, stdin=listed)
    except GitError as error:
        raise ReflectError(error.message, "Nothing was committed, and nothing is lost") from None
    finally:
        repo.head = repo.ask("rev-parse", "-q", "--verify", "HEAD")
        finish_last_attempt(repo, diff.staged(repo))
    for queued in unfolded:
        pending.consume(repo, queued)
    return repo.head, paths


def words_in(repo: Repo, path: str) -> list[str]:
    """List what someone wrote in a record or an event, so that it is not committed unseen."""
    text = files.text_if_readable(repo.path(path)) if path.endswith(".json") else ""
    pairs = re.findall(r'"(\w+)":\s*("(?:[^"\\]|\\.)+")', text)
    said = (value for key, value in pairs if key == "note" or (" " in value and key != "reason"))
    return [one_line(str(parse_json(value))) for value in said]


def _unchanged(repo: Repo, items: list[outbox.OutboxItem]) -> list[outbox.OutboxItem]:
    """List the edits whose files are as HEAD has them."""
    edits = [item for item in items if item.kind == "edit"]
    changed = worktree.status(repo, STORE, *objects.WITHOUT_RECORDS) if edits else {}
    return [item for item in edits if item.target not in changed]


def _ignored(repo: Repo, items: list[outbox.OutboxItem]) -> list[outbox.OutboxItem]:
    ignored = worktree.ignored(repo, [item.target for item in items])
    return [item for item in items if item.target in ignored]


def _give_up_ignored(repo: Repo) -> None:
    """Give up the items that git ignores. All but a record stay, as files that no commit takes."""
    for item in _ignored(repo, outbox.waiting(repo, "note", "lesson", "file", "record")):
        if item.kind in ("lesson", "file") and not os.path.lexists(repo.path(item.target)):
            files.write_bytes(places.in_tree(repo, item.target), item.data)
        outbox.give_up(repo, item, "git ignores its file")


def _edited_on(repo: Repo, items: list[outbox.OutboxItem]) -> Iterator[outbox.OutboxItem]:
    """Yield the changes that nobody typed, such as a moved anchor, whose file was then edited."""
    for item in (item for item in items if item.kind == "edit" and not item.payload):
        if blob_id(files.read_bytes(repo.path(item.target)) or b"", repo.hash_name) != item.blob:
            yield item


def _take_out_landed(
    repo: Repo, items: list[outbox.OutboxItem], landed: set[str], folded: dict[str, str]
) -> None:
    """Take out the items that HEAD has, whole or `folded` into its record."""
    for queued in pending.queued([item for item in items if item.name in folded]):
        if queued.digest == folded[queued.item.name]:
            pending.consume(repo, queued)
    for item in _unchanged(repo, items):
        _land_edit(repo, item)
    for item in (item for item in items if item.kind != "edit"):
        if item.target in landed:
            _land(repo, item)
        elif _was_deleted_since(repo, item):
            outbox.give_up(repo, item, "a commit deleted it")


def _land(repo: Repo, item: outbox.OutboxItem) -> None:
    """Drop an item that HEAD has, unless only a copy of its commit is here and its branch lives."""
    is_borrowed = (
        item.marker
        and item.branch != repo.branch
        and item.branch in revisions.branches(repo)
        and not revisions.is_ancestor(repo, item.commit, repo.head)
    )
    if is_borrowed:
        outbox.save(repo, item._replace(marker=""))
    else:
        outbox.drop(repo, item)


def _land_edit(repo: Repo, item: outbox.OutboxItem) -> None:
    """Keep what was typed, in case its commit is lost. If HEAD has other text, the rescue decides."""
    data = files.read_bytes(repo.path(item.target)) or b""
    if not item.payload:
        outbox.drop(repo, item)
    elif blob_id(data, repo.hash_name) == item.blob:
        outbox.change(repo, item, state="kept")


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


def _reports_on_head(repo: Repo, record: Record) -> bool:
    """Whether it has a self-report on work that was committed while no hook of ours ran."""
    if not record.report or not repo.head:
        return False
    committed = objects.files_in(repo, repo.head, *record.blobs)
    return any(blob.startswith(record.blobs.get(path, " ")) for path, blob in committed.items())
