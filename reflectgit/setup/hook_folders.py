"""Install our hooks in the clone's own hooks folder, or through git's config if that is shared."""

import os
from contextlib import suppress
from functools import partial
from shutil import rmtree

from reflectgit.base.errors import ReflectError
from reflectgit.base.text import words
from reflectgit.git.repo import Repo
from reflectgit.setup import hook_managers, shims
from reflectgit.store import files, places, steps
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


def install_file(repo: Repo, folder: str, event: str, python: str) -> list[Step]:
    """Plan to write our shim. A hook that was there moves to a twin folder, and the shim runs it.

    In `hooks.kept` it has the same name and depth, and links stand in for its neighbours, so a
    script that looks at `$0` still works.
    """
    file = os.path.join(folder, event)
    text, where = steps.read(file), steps.shown(repo, file)
    own_folder = r"${0%[/\\]*}" if os.sep == "\\" else "${0%/*}"
    earlier = f'"{own_folder}/../{os.path.basename(folder)}.kept/{event}"'
    shim = shims.git_hook(event, python, earlier)
    if shims.is_ours(text) or not os.path.lexists(file):
        verb = "update" if text else "install"
        return steps.write(f"{verb} {where}", file, shim + shims.appended_to(text), executable=True)

    def keep_and_install() -> None:
        _keep(folder, event)
        steps.save(file, shim, executable=True)

    kept = steps.shown(repo, f"{folder}.kept/{event}")
    return [
        Step(f"install {where}, which first runs the hook it replaces ({kept})", keep_and_install)
    ]


def uninstall_files(repo: Repo, folder: str, only: str = "") -> list[Step]:
    """Take out every shim in the folder, whatever another tool has renamed it to."""
    planned = []
    for name in files.names_in(folder):
        file = os.path.join(folder, name)
        if name.startswith(only) and not os.path.islink(file) and shims.is_ours(steps.read(file)):
            kept = os.path.join(f"{folder}.kept", name.partition(".")[0])
            if name.endswith(".legacy") and hook_managers.is_framework_hook(steps.read(kept)):
                planned.append(Step("", partial(files.remove, kept)))  # it has installed a new one
                kept += ".legacy"
            verb = "restore" if _is_kept(kept) else "remove"
            planned.append(Step(f"{verb} {steps.shown(repo, file)}", partial(_restore, file, kept)))
    return planned


def _is_stand_in(file: str) -> bool:
    folder, name = os.path.split(file)
    neighbour = os.path.join("..", os.path.basename(folder).removesuffix(".kept"), name)
    return os.path.islink(file) and os.readlink(file) == neighbour


def _is_kept(file: str) -> bool:
    return os.path.lexists(file) and not _is_stand_in(file)


def _keep(folder: str, name: str) -> None:
    twin = f"{folder}.kept"
    kept = os.path.join(twin, name)
    os.makedirs(twin, exist_ok=True)
    if _is_kept(kept):  # whatever overwrote our shim would have overwritten this one
        os.replace(kept, f"{kept}.replaced-{os.urandom(3).hex()}")
    for neighbour in os.listdir(folder):
        # A stand-in for one of our own slots would make the shim run itself.
        if neighbour not in shims.EVENTS and not neighbour.endswith((".sample", ".legacy")):
            with suppress(OSError):
                target = os.path.join("..", os.path.basename(folder), neighbour)
                os.symlink(target, os.path.join(twin, neighbour))
    _move(os.path.join(folder, name), kept)


def _move(source: str, target: str) -> None:
    """Move a hook, with the `.legacy` file that the pre-commit framework runs beside it."""
    os.replace(source, target)
    if os.path.lexists(f"{source}.legacy"):
        os.replace(f"{source}.legacy", f"{target}.legacy")


def _restore(file: str, kept: str) -> None:
    appended = shims.appended_to(steps.read(file))
    if _is_kept(kept):
        _move(kept, file)
        if appended.strip():
            steps.save(file, f"{steps.read(file)}\n{appended}")
    elif appended.strip():
        steps.save(file, f"#!/bin/sh\n{appended}")
    else:
        files.remove(file)
    twin = os.path.dirname(kept)
    left = [os.path.join(twin, name) for name in os.listdir(twin)] if os.path.isdir(twin) else []
    if all(map(_is_stand_in, left)):
        for link in left:
            files.remove(link)
        steps.remove_if_empty(twin)


def has_config_hooks(repo: Repo) -> bool:
    probe = ("-c", "hook.probe.event=pre-commit", "-c", "hook.probe.command=:")
    return "probe" in repo.ask(*probe, "hook", "list", "pre-commit").split()


def config_hook(repo: Repo, event: str) -> list[Step]:
    wanted = {f"hook.reflectgit-{event}.command": shims.call(event)}
    wanted[f"hook.reflectgit-{event}.event"] = event
    if all(repo.ask("config", "--local", key) == value for key, value in wanted.items()):
        return []
    return [
        Step(f"add the {event} hook to this clone's git config", partial(_set_config, repo, wanted))
    ]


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


def uninstall_from_config(repo: Repo) -> list[Step]:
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


def _set_config(repo: Repo, settings: dict[str, str]) -> None:
    for key, value in settings.items():
        repo.run("config", "--local", "--replace-all", key, value)


def _point_at(repo: Repo, folder: str) -> None:
    if not forwarded_path(repo):
        was_local = bool(repo.ask("config", "--local", "core.hooksPath"))
        before = repo.ask("config", "core.hooksPath") or os.path.join(repo.common_dir, "hooks")
        _set_config(repo, {_FORWARDED: before, _WAS_LOCAL: str(was_local).lower()})
    _set_config(repo, {"core.hooksPath": folder})
    if repo.ask("config", "core.hooksPath") != folder:
        _point_back(repo)
        raise ReflectError(
            "core.hooksPath is set in a place that overrides this clone's config",
            "Call reflectgit from those hooks by hand, as docs/hooks.md shows",
        )


def _point_back(repo: Repo) -> None:
    if repo.ask("config", "--local", _WAS_LOCAL) == "true":
        _set_config(repo, {"core.hooksPath": repo.ask("config", "--local", _FORWARDED)})
    else:
        repo.run("config", "--local", "--unset", "core.hooksPath")
    for key in (_FORWARDED, _WAS_LOCAL):
        repo.attempt("config", "--local", "--unset", key)
    rmtree(_forward_folder(repo), ignore_errors=True)
