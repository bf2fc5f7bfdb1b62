"""Find the files of ours that make git refuse or stop, where no hook could have prevented it."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from reflectgit.base.errors import MalformedError
from reflectgit.base.layout import LESSONS, STORE
from reflectgit.base.limits import FILE_BYTES
from reflectgit.commits import staging
from reflectgit.git import diff, index, objects, revisions
from reflectgit.git.repo import Repo
from reflectgit.lesson import lesson_file
from reflectgit.store import files, markdown, outbox, places
from reflectgit.store.tree_files import write_in_tree

_BASE, _OURS, _THEIRS = 1, 2, 3


class Obstacle(NamedTuple):
    cause: str
    remedy: str
    mend: Callable[[], object] | None = None


def obstacles(repo: Repo) -> list[Obstacle]:
    return [*_aborted_attempt(repo), *_conflicts(repo), *_untracked_twins(repo)]


def _aborted_attempt(repo: Repo) -> Iterator[Obstacle]:
    last = staging.read_journal(repo)
    if not last.staged and not last.replaced:
        return
    staged = diff.staged(repo)
    left = any(c.blob == last.staged.get(c.path) or c.old_path in last.replaced for c in staged)
    unstaged = set(last.written) & set(index.untracked(repo, STORE))
    if left or unstaged:
        yield Obstacle(
            "an aborted commit left our files in the index or the work tree, "
            "which can stop a rebase or a pull",
            "Commit again, or take them back",
            partial(staging.finish_last_attempt, repo, staged),
        )


def _conflicts(repo: Repo) -> Iterator[Obstacle]:
    for path, stages in index.conflicts(repo, STORE).items():
        if stages.keys() == {_BASE, _OURS} and repo.has_state("REVERT_HEAD"):
            yield Obstacle(
                f"the revert stops at {path}, which only rode along and was changed since",
                "Before `git revert --continue`, keep it",
                partial(index.stage, repo, [path]),
            )
        elif stages.keys() == {_OURS, _THEIRS}:
            # The side that is shared already comes first. A rebase calls that one ours.
            order = (_OURS, _THEIRS) if repo.rebasing else (_THEIRS, _OURS)
            blobs = objects.read_blobs(repo, stages.values(), FILE_BYTES)
            text = _joined(path, *(blobs.get(stages[stage], b"") for stage in order))
            cause = f"both sides added {path}"
            if text is None:
                yield Obstacle(f"{cause}, with different contents", "Edit it, then `git add` it")
            else:
                remedy = "Before you continue, join the two"
                yield Obstacle(f"{cause}, the same lesson", remedy, partial(_put, repo, path, text))


def _untracked_twins(repo: Repo) -> Iterator[Obstacle]:
    """Find the new files that the upstream branch has too: git will not overwrite even a twin."""
    untracked = index.untracked(repo, STORE)
    for name in ("@{upstream}", "FETCH_HEAD") if untracked else ():
        tip = revisions.lookup(repo, name)
        if not tip or revisions.is_ancestor(repo, tip, repo.head):
            continue
        theirs = objects.read_blobs(repo, [f"{tip}:{path}" for path in untracked], FILE_BYTES)
        for named, data in theirs.items():
            path = named.partition(":")[2]
            untracked.remove(path)
            ours = files.read_bytes(places.in_tree(repo, path)) or b""
            cause = f"{path} is untracked here and committed upstream, so a pull stops at it"
            if ours == data or _joined(path, data, ours) == _joined(path, data, data) is not None:
                yield Obstacle(cause, "Remove this copy", partial(_remove, repo, path))
            else:
                yield Obstacle(cause, "They differ: `git reflect commit`, pull, then run `doctor`")


def _joined(path: str, shared: bytes, other: bytes) -> str | None:
    """Add the other's anchors and tags to a lesson. `None` if they differ in more than origin."""
    if not path.startswith(f"{LESSONS}/"):
        return None
    try:
        text = files.decode(shared)
        first, second = lesson_file.parse(text)[0], lesson_file.parse(files.decode(other))[0]
        known = set(map(str, first.anchors))
        joined = first._replace(
            anchors=(*first.anchors, *(a for a in second.anchors if str(a) not in known)),
            tags=tuple(dict.fromkeys(first.tags + second.tags)),
        )
        aligned = second._replace(
            anchors=first.anchors, tags=first.tags, created=first.created, source=first.source
        )
        changed = lesson_file.changed_fields(first, joined)
        if aligned != first:
            return None
        return markdown.rewrite(text, changed) if changed else text
    except MalformedError:
        return None


def _put(repo: Repo, path: str, text: str) -> None:
    write_in_tree(repo, path, text)
    index.stage(repo, [path])


def _remove(repo: Repo, path: str) -> None:
    for item in outbox.waiting(repo):
        if item.target == path:
            outbox.drop(item)
    os.unlink(repo.path(path))
