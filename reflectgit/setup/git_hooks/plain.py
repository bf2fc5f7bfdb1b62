"""Hook files in the clone's own hooks folder.

A hook that was there first moves to a twin folder, `hooks.kept`, and our shim runs it. There it
keeps its name and its depth, and links stand in for its neighbours, so a script that looks at `$0`
still works.
"""

import os
from contextlib import suppress
from functools import partial

from reflectgit.git.repo import Repo
from reflectgit.setup.git_hooks import pre_commit, shims
from reflectgit.store import files, steps
from reflectgit.store.steps import Step


def install(repo: Repo, folder: str, event: str, python: str) -> list[Step]:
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


def uninstall(repo: Repo, folder: str, only: str = "") -> list[Step]:
    """Take out every shim in the folder, whatever another tool has renamed it to."""
    planned = []
    for name in files.names_in(folder):
        file = os.path.join(folder, name)
        if name.startswith(only) and not os.path.islink(file) and shims.is_ours(steps.read(file)):
            kept = os.path.join(f"{folder}.kept", name.partition(".")[0])
            if name.endswith(".legacy") and pre_commit.owns(steps.read(kept)):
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
