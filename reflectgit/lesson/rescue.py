"""Bring back, as drafts, the lessons that this clone wrote and that are nowhere any more."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress

from reflectgit.base.errors import MalformedError, ReflectError
from reflectgit.base.layout import LESSONS
from reflectgit.base.text import clip, one_line
from reflectgit.git import holders
from reflectgit.git.repo import Repo
from reflectgit.lesson.entry import Entry
from reflectgit.store import copies, files, places, state
from reflectgit.store.copies import Copies, Copy, Ledger

_TITLE_CHARS = 60


def watch(repo: Repo, present: Mapping[str, Entry]) -> None:
    """Compare the copies with the lessons that are `present`, by path, and act on a difference.

    Unless a lesson was edited or has left, or its holder has moved, this runs no git and opens
    no copy.
    """
    ledger = copies.read_ledger(repo)
    if ledger and not any(_differences(repo, ledger, present)):
        return
    # Halfway through a rebase or a merge, git keeps work where no ref shows it.
    if repo.rebasing or repo.has_state("MERGE_AUTOSTASH"):
        return
    with suppress(OSError, ReflectError), copies.opened(repo) as kept:
        edited, missing = _differences(repo, kept.ledger, present)
        for path in edited:
            kept.keep(path, files.read_text(repo.path(present[path].path)) or "")
            kept.ledger.blobs[path] = present[path].blob
        if missing:
            _account_for(repo, kept, missing, present)


def _differences(
    repo: Repo, ledger: Ledger, present: Mapping[str, Entry]
) -> tuple[list[str], list[str]]:
    """List the lessons that are newer than their copies, and those with no known holder."""
    edited, away = [], []
    for path, blob in ledger.blobs.items():
        if (entry := present.get(path)) is None:
            away.append(path)
        elif entry.blob != blob and not entry.summary.faults:
            changed = files.modified(repo.path(entry.path))
            if changed and (not blob or changed >= files.modified(copies.file_for(repo, path))):
                edited.append(path)
    named = {ledger.holders.get(path, "") for path in away} - {""}
    still = {holder for holder in named if holders.stamp(repo, holder) == ledger.stamps.get(holder)}
    return edited, [path for path in away if ledger.holders.get(path) not in still]


def _account_for(
    repo: Repo, kept: Copies, missing: list[str], present: Mapping[str, Entry]
) -> None:
    """Find each lesson's holder. One that has none is forgotten or rescued."""
    from reflectgit.store import outbox

    ledger = kept.ledger
    found = {item.target: item.file for item in outbox.everything(repo, "lesson")}
    for path in [path for path in missing if not ledger.blobs[path]]:
        draft = places.private(repo, "drafts", kept.read(path).draft)
        if os.path.isfile(draft):
            found[path] = draft
        else:  # it was rejected
            kept.forget(path)
    sought = [path for path in missing if path in ledger.blobs and path not in found]
    found |= holders.find(repo, LESSONS, sought) if sought else {}
    if lost := [path for path in sought if path not in found]:
        found |= _rescue(repo, kept, lost, present)

    stamps = {holder: holders.stamp(repo, holder) for holder in set(found.values())}
    for path, holder in list(ledger.holders.items()):
        if holder in stamps and stamps[holder] != ledger.stamps.get(holder):
            del ledger.holders[path]  # a new stamp does not vouch for what it held before
    ledger.holders.update({path: found[path] for path in missing if path in found})
    stamps = ledger.stamps | stamps
    ledger.stamps.clear()
    ledger.stamps.update({holder: stamps[holder] for holder in ledger.holders.values()})


def _rescue(
    repo: Repo, kept: Copies, lost: list[str], present: Mapping[str, Entry]
) -> dict[str, str]:
    """Draft the lost lessons that nobody removed or retired. Returns each one's draft."""
    from reflectgit.lesson import draft_files
    from reflectgit.store import outbox

    by_id = {entry.key: path for path, entry in present.items() if entry.is_shared}
    lost_copies = [kept.read(path) for path in lost]
    removed = _removed_on_purpose(repo, lost_copies, kept.ledger)
    drafts, titles = {}, []
    for path, copy in zip(lost, lost_copies, strict=True):
        try:
            lesson, text = draft_files.from_lesson(path, copy.text)
        except MalformedError:
            kept.forget(path)
            continue
        if moved_to := by_id.get(lesson.id.lower()):
            kept.keep(moved_to, files.read_text(repo.path(present[moved_to].path)) or copy.text)
        if moved_to or path in removed or lesson.status == "retired":
            kept.forget(path)
            continue
        drafts[path] = draft_files.save_again(repo, lesson, text, path)
        kept.save(copy._replace(text=text, draft=draft_files.path_of(repo, drafts[path])))
        titles.append(lesson.title)
    for item in outbox.everything(repo, "note"):
        if item.target in lost:
            outbox.drop(item)
    if titles:
        state.post_notice(repo, _notice(titles))
    return drafts


def _removed_on_purpose(repo: Repo, lost: Collection[Copy], ledger: Ledger) -> set[str]:
    from reflectgit.git import deletions
    from reflectgit.store import outbox
    from reflectgit.store.outbox_states import is_here

    paths = {copy.path for copy in lost}
    folder = repo.path(LESSONS)
    # Git removes a folder that it empties, so it was not git that took this one.
    emptied = os.path.isdir(folder) and not os.listdir(folder)
    noted = {item.target for item in outbox.everything(repo, "note") if is_here(repo, item)}
    if emptied and len(paths) == 1 and paths <= noted - ledger.holders.keys():
        return paths
    deleted = {base: deletions.since(repo, base, LESSONS) for base in {copy.base for copy in lost}}
    return {
        copy.path
        for copy in lost
        if (commit := deleted[copy.base].get(copy.path))
        and not deletions.is_by_revert(repo, commit, copy.path)
    }


def _notice(titles: list[str]) -> str:
    first = f'"{clip(one_line(titles[0]), _TITLE_CHARS)}"'
    if len(titles) == 1:
        return f"the lesson {first} vanished, and is back as a draft: `git reflect drafts`"
    return f"{len(titles):,} lessons vanished, and are back as drafts: `git reflect drafts`"
