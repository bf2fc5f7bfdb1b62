"""Find what is wrong with this clone's set-up, and mend it."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from operator import attrgetter
from shutil import rmtree, which
from typing import NamedTuple

from reflectgit.base import MalformedError, ReflectError, layout, plural
from reflectgit.base.limits import FILE_BYTES
from reflectgit.commit import staging
from reflectgit.git import Repo, diff, objects, revisions, worktree
from reflectgit.lesson import lesson_file
from reflectgit.lesson.library import Library
from reflectgit.search import semantic
from reflectgit.search.index import Index, index_is_damaged
from reflectgit.setup import client_settings, formatters, hook_routes, init, shims
from reflectgit.store import config, documents, error_log, files, markdown, outbox, places, steps
from reflectgit.store.cache import Cache
from reflectgit.store.state import State

_RUN_INIT = "Run `git reflect init`"

_BASE, _OURS, _THEIRS = 1, 2, 3  # the index's stages in a conflict


class Diagnosis(NamedTuple):
    """Something wrong. `mend` is what `--fix` does. Without one, `remedy` is for the user to do."""

    topic: str
    message: str
    remedy: str
    mend: Callable[[], object] | None = None
    fault: bool = True


def examine(repo: Repo) -> list[Diagnosis]:
    of_store = (_databases, _index, _store)
    of_git = (_aborted_attempt, _conflicts, _untracked_twins)  # what makes git refuse or stop
    checks = (*of_store, _hooks, *of_git, _agents, _formatters, _outbox, _model, _errors)
    return [found for check in checks for found in check(repo)]


def _store(repo: Repo) -> Iterator[Diagnosis]:
    loaded = config.load(repo)
    if not loaded.exists:
        yield Diagnosis("store", "this branch has no .reflect/config.toml", _RUN_INIT)
    try:
        loaded.require_known_format()
    except ReflectError as error:
        yield Diagnosis("store", error.message, error.hint)
    for problem in (*loaded.problems, *Library.of_work_tree(repo).problems):
        yield Diagnosis("store", str(problem), "Edit the file", fault=problem.fault)
    if not os.access(repo.common_dir, os.W_OK):
        yield Diagnosis("store", f"{repo.common_dir} is read-only", "Make it writable")


def _hooks(repo: Repo) -> Iterator[Diagnosis]:
    reinstall = partial(_apply, hook_routes.install_steps, repo)
    if hook_routes.saved_mode(repo) == "none":
        return
    python = shims.installed_python(repo)
    if python and not shims.can_run(python):
        message = f"the hooks' interpreter, {python}, is missing or no longer has reflectgit"
        yield Diagnosis("interpreter", message, _RUN_INIT, reinstall)
    for sentence in hook_routes.unreached(repo):
        yield Diagnosis("hooks", sentence, _RUN_INIT, reinstall)


def _agents(repo: Repo) -> Iterator[Diagnosis]:
    installed = client_settings.installed_agents(repo)
    if installed and not which("git-reflect"):
        message = "agents' hooks run `git-reflect`, which is not on PATH"
        yield Diagnosis("agents", message, "Put it there")
    for name in client_settings.outdated(repo):
        message = f"our hooks or skills for {name} are out of date, so rules may not be enforced"
        update = partial(_apply, client_settings.install, repo, name)
        yield Diagnosis("agents", message, "Update them", update, fault=False)
    ruled = (entry.lesson for entry in Library.of_work_tree(repo).served if entry.has_rules)
    for sentence in client_settings.unchecked(repo, ruled):
        yield Diagnosis("agents", sentence, client_settings.TO_CHECK_ALL)
    for name in installed:
        with suppress(ReflectError):  # `init` says why not
            for step in filter(attrgetter("description"), client_settings.grant_permit(repo, name)):
                message = f"saving a draft needs a permit, to {step.description}"
                grant = partial(_apply, client_settings.grant_permit, repo, name)
                yield Diagnosis("agents", message, _RUN_INIT, grant, fault=False)


def _formatters(repo: Repo) -> Iterator[Diagnosis]:
    if not config.load(repo).exists:
        return
    for tool, planned, to_do in formatters.additions(repo, init.own_files(repo)):
        message, mend = f"{tool} would check our files", planned[0].apply if planned else None
        yield Diagnosis("formatters", message, to_do or "Put them on its ignore list", mend, False)


def _model(repo: Repo) -> Iterator[Diagnosis]:
    choice = semantic.chosen()
    if choice.obstacle:
        message = f"recall ranks by keywords alone: {choice.obstacle}"
        remedy = "To rank by meaning too, install the `semantic` extra and run `git reflect semantic setup`"
        yield Diagnosis("semantic", message, remedy, fault=False)


def _outbox(repo: Repo) -> Iterator[Diagnosis]:
    states = outbox.by_place(repo)
    for item in states["stranded"]:
        what = os.path.basename(item.target) or item.name
        message = f"{what} is stranded in the outbox, which cannot be changed"
        yield Diagnosis("outbox", message, f"Make {State.of(repo).file} writable")
    for item in filter(staging.is_damaged, states["waiting"]):
        drop = partial(outbox.give_up, repo, item, staging.DAMAGED)
        yield Diagnosis("outbox", f"{item.name} in the outbox is damaged", "Drop it", drop)


def _databases(repo: Repo) -> Iterator[Diagnosis]:
    """Check both files. A damaged one is repaired by whatever meets it, and is named here."""
    for database in (State.of(repo), Cache.of(repo)):
        is_state, aside = isinstance(database, State), database.damaged_file
        before = files.modified(aside)
        database.check()
        name = steps.shown(repo, database.file)
        if obstacle := database.why_unwritable():
            remedy = "Make it writable, end what holds it open, or make room on the disk"
            yield Diagnosis("store", f"{name} cannot be written: {obstacle}", remedy)
        if is_state and os.path.exists(aside):
            kept = aside.removesuffix("damaged") + "old"
            yield Diagnosis(
                "store",
                f"{name} was damaged, and what could be read of it was saved. Look for what is "
                "missing with `git reflect status` and `git reflect guard`",
                f"Put the damaged file away as {steps.shown(repo, kept)}",
                partial(os.replace, aside, kept),
            )
        elif os.path.exists(aside):
            message = f"{name} was damaged, and is being filled again"
            is_news, remove = files.modified(aside) != before, partial(files.remove, aside)
            yield Diagnosis("index", message, "Delete the damaged file", remove, fault=is_news)


def _index(repo: Repo) -> Iterator[Diagnosis]:
    def rebuild() -> None:
        rmtree(places.private(repo, "terms"), ignore_errors=True)
        Index(Library.of_work_tree(repo)).close()

    if index_is_damaged(repo):
        remedy = "Rebuild it, as the next recall would"
        yield Diagnosis("index", "the search index is damaged", remedy, rebuild)


def _errors(repo: Repo) -> Iterator[Diagnosis]:
    if count := len(error_log.unacknowledged(repo)):
        message = f"hooks logged {plural(count, 'error')}"
        yield Diagnosis("errors", message, "Read them with `git reflect errors`", fault=False)


def _apply(plan: Callable[..., list[steps.Step]], *args: object) -> None:
    """Plan only now, since an earlier mend may have changed what is needed."""
    for step in plan(*args):
        step.apply()


def _aborted_attempt(repo: Repo) -> Iterator[Diagnosis]:
    last = staging.read_journal(repo)
    if not last.staged and not last.replaced:
        return
    staged = diff.staged(repo)
    left = any(c.blob == last.staged.get(c.path) or c.old_path in last.replaced for c in staged)
    unstaged = set(last.written) & set(worktree.untracked(repo, layout.STORE))
    if left or unstaged:
        yield Diagnosis(
            "git",
            "an aborted commit left our files in the index or the work tree, "
            "which can stop a rebase or a pull",
            "Commit again, or take them back",
            partial(staging.finish_last_attempt, repo, staged),
        )


def _conflicts(repo: Repo) -> Iterator[Diagnosis]:
    for path, stages in worktree.conflicts(repo, layout.STORE).items():
        if stages.keys() == {_BASE, _OURS} and repo.has_state("REVERT_HEAD"):
            cause = f"the revert stops at {path}, which only rode along and was changed since"
            keep = partial(worktree.stage, repo, [path])
            yield Diagnosis("git", cause, "Before `git revert --continue`, keep it", keep)
        elif stages.keys() == {_OURS, _THEIRS}:
            # The side that is shared already comes first. A rebase calls that one ours.
            order = (_OURS, _THEIRS) if repo.rebasing else (_THEIRS, _OURS)
            blobs = objects.read_blobs(repo, stages.values(), FILE_BYTES)
            text = _joined(path, *(blobs.get(stages[stage], b"") for stage in order))
            if text is None:
                cause = f"both sides added {path}, with different contents"
                yield Diagnosis("git", cause, "Edit it, then `git add` it")
            else:
                cause = f"both sides added {path}, the same lesson"
                join = partial(_put, repo, path, text)
                yield Diagnosis("git", cause, "Before you continue, join the two", join)


def _untracked_twins(repo: Repo) -> Iterator[Diagnosis]:
    """Find the new files that the upstream branch has too: git will not overwrite even a twin."""
    untracked = worktree.untracked(repo, layout.STORE)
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
                yield Diagnosis("git", cause, "Remove this copy", partial(_remove, repo, path))
            else:
                remedy = "They differ: `git reflect commit`, pull, then run `doctor`"
                yield Diagnosis("git", cause, remedy)


def _joined(path: str, shared: bytes, other: bytes) -> str | None:
    """Add the other's anchors and tags to a lesson. `None` if they differ in more than origin."""
    if not path.startswith(f"{layout.LESSONS}/"):
        return None
    with suppress(MalformedError):
        text = files.decode(shared)
        first, second = lesson_file.parse(text)[0], lesson_file.parse(files.decode(other))[0]
        if first == second._replace(**first.stated(("anchors", "tags", "created", "source"))):
            known = set(map(str, first.anchors))
            anchors = (*first.anchors, *(a for a in second.anchors if str(a) not in known))
            tags = tuple(dict.fromkeys(first.tags + second.tags))
            changed = lesson_file.changed_fields(first, first._replace(anchors=anchors, tags=tags))
            return markdown.rewrite(text, changed) if changed else text
    return None


def _put(repo: Repo, path: str, text: str) -> None:
    documents.write_in_tree(repo, path, text)
    worktree.stage(repo, [path])


def _remove(repo: Repo, path: str) -> None:
    for item in outbox.waiting(repo):
        if item.target == path:
            outbox.drop(repo, item)
    os.unlink(repo.path(path))
