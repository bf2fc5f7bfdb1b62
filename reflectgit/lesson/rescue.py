"""Bring back, as drafts, the lessons and edits that this clone wrote and that are nowhere any more."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache

from reflectgit.base import MalformedError, ReflectError, clip, layout, one_line
from reflectgit.git import Repo, holders, messages, revisions, worktree
from reflectgit.lesson.entry import Entry
from reflectgit.store import files, outbox, places, state
from reflectgit.store.outbox import OutboxItem

_TITLE_CHARS = 60


def rescue(repo: Repo, present: Mapping[str, Entry], kept: str) -> bool:
    """Compare what is kept with the lessons that are `present`. True if the drafts may have changed.

    `kept` selects it, in SQL. Unless a lesson was edited or has left, or its holder has moved, this
    runs no git.
    """
    # Halfway through a rebase or a merge, git keeps work where no ref shows it.
    if repo.rebasing or repo.has_state("MERGE_AUTOSTASH"):
        return False
    lost: list[OutboxItem] = []
    differing: list[OutboxItem] = []
    with suppress(OSError, ReflectError):
        differing += _differing(repo, present, kept)
        away = [item for item in differing if not _followed(repo, item, present.get(item.target))]
        lost += _lost_lessons(repo, [item for item in away if item.kind == "copy"], present)
        edits = (item for item in away if item.kind == "edit")
        lost += [item for item in edits if _is_lost_edit(repo, item, present.get(item.target))]
        if lost:
            _draft(repo, lost)
    return bool(lost) or any(item.state == "rescued" for item in differing)


def _differing(repo: Repo, present: Mapping[str, Entry], kept: str) -> Iterator[OutboxItem]:
    """Yield the copies and edits that are not what the work tree has, nor still with their holder."""
    stamp_of = cache(lambda holder: holders.stamp(repo, holder))
    asked = f"SELECT kind, name, state, target, blob, holder, stamp, time {kept}"
    for kind, name, stage, path, blob, holder, stamp, when in state.State.of(repo).rows(asked):
        entry = present.get(path)
        is_back = entry and (kind == "copy" or entry.blob == blob)
        if stage == "rescued":
            differs = is_back or not os.path.isfile(places.private(repo, "drafts", holder))
        elif entry and is_back:  # an older file is another branch's version
            is_edited = entry.blob != blob and not entry.summary.faults
            differs = is_edited and files.modified(repo.path(path)) >= when
        else:
            differs = not holder or stamp_of(holder) != stamp
        if differs:
            found = outbox.select(repo, "kind = ? AND name = ? AND state = ?", kind, name, stage)
            yield from (item for item in found if kind == "copy" or _is_watched_edit(repo, item))


def _is_watched_edit(repo: Repo, item: OutboxItem) -> bool:
    # The pre-commit framework hides unstaged changes while its hooks run.
    is_visible = outbox.is_here(repo, item) and "PRE_COMMIT" not in os.environ
    return bool(item.payload) and (is_visible or not outbox.has_worktree(repo, item))


def _followed(repo: Repo, item: OutboxItem, entry: Entry | None) -> bool:
    """Deal with an item whose file was edited or is back, or whose draft was decided on."""
    is_its_file = entry and (item.kind == "copy" or entry.blob == item.blob)
    may_be_edited_on = entry and item.state == "queued" and not item.holder
    if entry and may_be_edited_on and entry.blob != item.before and outbox.is_here(repo, item):
        is_its_file = is_its_file or bool(worktree.status(repo, f":(literal){item.target}"))
    if entry and is_its_file:
        if not entry.summary.faults:
            outbox.follow(repo, item, files.read_bytes(repo.path(item.target)) or item.data)
    elif item.state == "rescued":
        outbox.drop(repo, item)
    return bool(is_its_file) or item.state == "rescued"


def _lost_lessons(
    repo: Repo, away: list[OutboxItem], present: Mapping[str, Entry]
) -> list[OutboxItem]:
    """Note each lesson's holder. Of those with none, return the ones that nobody moved or removed."""
    queued = {item.target for item in outbox.everything(repo, "lesson")} if away else set()
    sought = {item.target: item for item in away if item.target not in queued}
    found = holders.find(repo, layout.LESSONS, sought) if sought else {}
    stamps = {holder: holders.stamp(repo, holder) for holder in set(found.values())}
    held = [sought.pop(path)._replace(holder=h, stamp=stamps[h]) for path, h in found.items()]
    state.State.of(repo).insert("outbox", held)
    if not sought:
        return []
    from reflectgit.lesson import draft_files

    by_id = {entry.key: path for path, entry in present.items() if entry.is_shared}
    gone = _removed_on_purpose(repo, list(sought.values()))
    for path, item in sought.items():
        with suppress(MalformedError):
            if moved_to := by_id.get(draft_files.from_lesson(path, item.data)[0].id.lower()):
                outbox.keep(repo, {moved_to: files.read_bytes(repo.path(moved_to)) or item.data})
                gone.add(path)
    outbox.forget(repo, gone)
    for item in outbox.everything(repo, "note"):
        if item.target in sought:
            outbox.drop(repo, item)
    return [item for path, item in sought.items() if path not in gone]


def _removed_on_purpose(repo: Repo, lost: list[OutboxItem]) -> set[str]:
    folder = repo.path(layout.LESSONS)
    # Git removes a folder that it empties, so it was not git that took this one.
    emptied = os.path.isdir(folder) and not os.listdir(folder)
    noted = {item.target for item in outbox.everything(repo, "note") if outbox.is_here(repo, item)}
    if emptied and len(lost) == 1 and lost[0].target in noted and not lost[0].holder:
        return {lost[0].target}
    deleted = {c: revisions.last_deleted(repo, c, layout.LESSONS) for c in {i.commit for i in lost}}
    return {
        item.target
        for item in lost
        if (commit := deleted[item.commit].get(item.target))
        and not messages.deleted_by_revert(repo, commit, item.target)
    }


def _is_lost_edit(repo: Repo, item: OutboxItem, entry: Entry | None) -> bool:
    """Note an edit's holder, or forget one that later work has replaced. True if neither is so."""
    if not entry and outbox.find(repo, "copy", item.target):  # it goes with the whole lesson
        outbox.drop(repo, item)
        return False
    holder = holders.of_version(repo, item.target, item.data, item.commit)
    if holder and holder != "HEAD":
        outbox.save(repo, item._replace(holder=holder, stamp=holders.stamp(repo, holder)))
        return False
    last = repo.ask("log", "-1", "--format=%ae%n%ct%n%B", "--", f":(literal){item.target}")
    author, when, message = last.split("\n", 2) if last.count("\n") > 1 else ("", "0", "")
    is_undone = not item.before or bool(entry and entry.blob == item.before)
    if holder:
        is_lost = is_undone and bool(messages.reverted(message))
    elif item.state == "kept":  # a reviewer may have reworded it before the squash
        is_lost = is_undone
    else:  # or it was edited on by hand, and committed
        is_own = int(when) >= int(item.time) and author == repo.ask("config", "user.email")
        is_lost = is_undone or not is_own
    if not is_lost:
        outbox.drop(repo, item)
    return is_lost


def _draft(repo: Repo, lost: list[OutboxItem]) -> None:
    from reflectgit.lesson import draft_files

    titles = []
    with state.transaction(repo):
        for item in lost:
            if item not in outbox.select(repo, "kind = ? AND name = ?", item.kind, item.name):
                continue  # another process has seen to it
            drafted = draft_files.save_again(repo, item.target, item.data, item.kind == "edit")
            if drafted:
                title, draft, data = drafted
                outbox.change(repo, item.with_data(data), state="rescued", holder=draft)
                titles.append(f'"{clip(one_line(title), _TITLE_CHARS)}"')
            else:
                outbox.drop(repo, item)
        if titles:
            what = "your edit of" if lost[0].kind == "edit" else "the lesson"
            vanished = f"{what} {titles[0]} vanished, and is back as a draft"
            if len(titles) > 1:
                vanished = f"{len(titles):,} lessons vanished, and are back as drafts"
            state.post_notice(repo, f"{vanished}: `git reflect drafts`")
