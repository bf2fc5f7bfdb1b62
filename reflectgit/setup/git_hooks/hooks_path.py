"""Ways in through git's config, for a hooks folder that we must not write to."""

import os
from functools import partial
from shutil import rmtree

from reflectgit.base.errors import ReflectError
from reflectgit.base.text import words
from reflectgit.git.repo import Repo
from reflectgit.setup.git_hooks import shims
from reflectgit.store import places, steps
from reflectgit.store.steps import Step

_FORWARDED = "reflect.forwardedHooksPath"
_WAS_LOCAL = "reflect.forwardedWasLocal"

_ALWAYS_FORWARDED = words("""
    applypatch-msg commit-msg post-applypatch post-checkout post-merge post-receive post-rewrite
    post-update pre-applypatch pre-auto-gc pre-merge-commit pre-push pre-rebase pre-receive
    prepare-commit-msg sendemail-validate update
""")
# Merely existing, these slow git down or change what it does.
_FORWARDED_IF_PRESENT = words("""
    p4-changelist p4-post-changelist p4-pre-submit p4-prepare-changelist post-index-change
    proc-receive push-to-checkout reference-transaction
""")


def has_config_hooks(repo: Repo) -> bool:
    probe = ("-c", "hook.probe.event=pre-commit", "-c", "hook.probe.command=:")
    return "probe" in repo.ask(*probe, "hook", "list", "pre-commit").split()


def config_hook(repo: Repo, event: str) -> list[Step]:
    wanted = {f"hook.reflectgit-{event}.command": shims.call(event)}
    wanted[f"hook.reflectgit-{event}.event"] = event
    if all(repo.ask("config", "--local", key) == value for key, value in wanted.items()):
        return []
    return [Step(f"add the {event} hook to this clone's git config", partial(_set, repo, wanted))]


def _forward_folder(repo: Repo) -> str:
    return places.private(repo, "forward")


def forwarded_path(repo: Repo) -> str:
    """The hooks folder that ours forwards to; empty if it does not."""
    is_forwarding = repo.ask("config", "--local", "core.hooksPath").endswith("reflect/forward")
    return repo.ask("config", "--local", "--type=path", _FORWARDED) if is_forwarding else ""


def forward(repo: Repo, shared: str, python: str) -> list[Step]:
    """Point this clone at a folder of ours, whose hooks each run the shared one."""
    folder, planned = _forward_folder(repo), []
    present = (
        name for name in _FORWARDED_IF_PRESENT if os.path.exists(repo.path(f"{shared}/{name}"))
    )
    for name in sorted({*shims.EVENTS, *_ALWAYS_FORWARDED, *present}):
        earlier = shims.quote(os.path.join(shared, name))
        text = (
            shims.git_hook(name, python, earlier)
            if name in shims.EVENTS
            else shims.render("forward", earlier=earlier)
        )
        planned += steps.write("", os.path.join(folder, name), text, executable=True)
    if repo.ask("config", "core.hooksPath") != folder.replace(os.sep, "/"):
        description = f"set this clone's core.hooksPath to a folder that runs {shared}, then ours"
        planned.append(Step(description, partial(_point_at, repo, folder.replace(os.sep, "/"))))
    return planned


def uninstall(repo: Repo) -> list[Step]:
    planned = [
        Step(
            f"remove the {event} hook from this clone's git config",
            partial(repo.run, "config", "--local", "--remove-section", f"hook.reflectgit-{event}"),
        )
        for event in shims.EVENTS
        if repo.ask("config", "--local", f"hook.reflectgit-{event}.event")
    ]
    if forwarded_path(repo):
        planned.append(Step("restore core.hooksPath", partial(_point_back, repo)))
    return planned


def _set(repo: Repo, settings: dict[str, str]) -> None:
    for key, value in settings.items():
        repo.run("config", "--local", "--replace-all", key, value)


def _point_at(repo: Repo, folder: str) -> None:
    if not forwarded_path(repo):
        was_local = bool(repo.ask("config", "--local", "core.hooksPath"))
        before = repo.ask("config", "core.hooksPath") or os.path.join(repo.common_dir, "hooks")
        _set(repo, {_FORWARDED: before, _WAS_LOCAL: str(was_local).lower()})
    _set(repo, {"core.hooksPath": folder})
    if repo.ask("config", "core.hooksPath") != folder:
        _point_back(repo)
        raise ReflectError(
            "core.hooksPath is set in a place that overrides this clone's config",
            "Call reflectgit from those hooks by hand, as docs/hooks.md shows",
        )


def _point_back(repo: Repo) -> None:
    if repo.ask("config", "--local", _WAS_LOCAL) == "true":
        _set(repo, {"core.hooksPath": repo.ask("config", "--local", _FORWARDED)})
    else:
        repo.run("config", "--local", "--unset", "core.hooksPath")
    for key in (_FORWARDED, _WAS_LOCAL):
        repo.attempt("config", "--local", "--unset", key)
    rmtree(_forward_folder(repo), ignore_errors=True)
