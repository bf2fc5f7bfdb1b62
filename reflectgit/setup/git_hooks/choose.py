"""Choose how each hook reaches us in this clone. A plan with no steps means that it does."""

import os
import sys
from functools import partial
from shutil import rmtree
from typing import Literal, NamedTuple, get_args

from reflectgit.base.errors import ReflectError
from reflectgit.git.repo import Repo
from reflectgit.setup.git_hooks import (
    hooks_path,
    husky,
    lefthook,
    marked_lines,
    plain,
    pre_commit,
    shims,
)
from reflectgit.setup.git_hooks.shims import Event
from reflectgit.store import places, steps
from reflectgit.store.steps import Step

Mode = Literal["auto", "plain", "pre-commit", "none"]
MODES: tuple[Mode, ...] = get_args(Mode)


class Route(NamedTuple):
    name: str
    steps: list[Step]
    runs_already: bool = False  # the steps only bring a working hook up to date


def saved_mode(repo: Repo) -> Mode:
    saved = steps.read(places.private(repo, "hooks", "mode")).strip()
    return next((mode for mode in MODES if mode == saved), "auto")


def install_steps(repo: Repo, mode: Mode | None = None) -> list[Step]:
    """Plan the hooks in this mode, or else in the one that was chosen last time."""
    mode = mode or saved_mode(repo)
    planned = shims.private_steps(repo, sys.executable)
    if planned and shims.installed_python(repo) not in ("", sys.executable):
        planned[0] = planned[0]._replace(description=f"point the hooks at {sys.executable}")
    planned += steps.write("", places.private(repo, "hooks", "mode"), mode)
    if mode == "none":
        return planned
    for event in shims.EVENTS:
        planned += _route(repo, event, mode, sys.executable).steps
    return steps.without_repeats(planned)


def uninstall_steps(repo: Repo) -> list[Step]:
    planned = []
    folder = _hooks_folder(repo)
    for own in {folder, os.path.join(repo.common_dir, "hooks")}:
        if _is_under(os.path.realpath(own), repo.common_dir):
            planned += plain.uninstall(repo, own)
    for scripts in {folder, repo.path(".husky")}:
        if _is_in_tree(repo, os.path.realpath(scripts)):
            for event in shims.EVENTS:
                planned += husky.uninstall(repo, os.path.join(scripts, event))
    planned += lefthook.uninstall(repo) + pre_commit.uninstall(repo) + hooks_path.uninstall(repo)
    if os.path.isdir(private := places.private(repo, "hooks")):
        planned.append(Step("", partial(rmtree, private)))
    return planned


def active_routes(repo: Repo) -> dict[str, str]:
    """For each event, the name of the route by which it reaches us now; empty if none."""
    python, mode = shims.installed_python(repo), saved_mode(repo)
    routes: dict[str, str] = {}
    for event in shims.EVENTS:
        try:
            route = _route(repo, event, mode, python)
            routes[event] = route.name if route.runs_already or not route.steps else ""
        except ReflectError:
            routes[event] = ""
    return routes


def _route(repo: Repo, event: Event, mode: Mode, python: str) -> Route:
    folder = _hooks_folder(repo)
    file = os.path.join(folder, event)
    if _is_under(folder, repo.common_dir):
        return _own_folder_route(repo, folder, event, mode, python)
    if mode == "pre-commit":
        raise ReflectError(
            "the pre-commit framework does not work with core.hooksPath",
            "Unset it, or run `git reflect init --hooks auto`",
        )
    if _is_in_tree(repo, folder) and not hooks_path.forwarded_path(repo):
        script = husky.script_for(file)
        is_husky = script != file
        switched_off = not is_husky and os.path.exists(file) and not os.access(file, os.X_OK)
        if husky.is_editable(script) and not switched_off:
            planned = husky.install(repo, script, event, run_by_git=not is_husky)
            name = "husky" if is_husky else steps.shown(repo, folder)
            return Route(name, planned, runs_already=marked_lines.has_block(steps.read(script)))
    if hooks_path.has_config_hooks(repo) and not hooks_path.forwarded_path(repo):
        return Route("git config", hooks_path.config_hook(repo, event))
    return Route("forwarding", hooks_path.forward(repo, _hooks_path(repo), python))


def _own_folder_route(repo: Repo, folder: str, event: Event, mode: Mode, python: str) -> Route:
    text = steps.read(os.path.join(folder, event))
    owned = pre_commit.owns(text) or pre_commit.is_config_hook(repo, event)
    wanted = mode == "pre-commit" and event == "pre-commit"
    if wanted or (owned and pre_commit.lists_us(repo, event)):
        planned = pre_commit.add_entry(repo) if wanted else []
        planned += plain.uninstall(repo, folder, only=event)
        return Route("pre-commit", planned + ([] if owned else pre_commit.run_install(repo)))
    install = plain.install(repo, folder, event, python)
    if pre_commit.owns(text):
        # As its `.legacy` hook we would run first, and its formatters would be handed our record.
        if behind := plain.uninstall(repo, folder, only=f"{event}.legacy"):
            label = f"update the order of the {event} hooks, so that ours runs last"
            return Route("plain", steps.together(label, behind + install), runs_already=True)
    elif mode == "auto" and lefthook.local_file(repo):
        commands, is_listed = lefthook.install(repo), lefthook.lists_us(repo, event)
        if "lefthook" in text and not shims.is_ours(text):
            return Route("lefthook", commands, runs_already=is_listed)
        if commands:
            return Route("plain", commands + install, is_listed and shims.is_ours(text))
    return Route("plain", install, runs_already=shims.is_ours(text))


def _hooks_path(repo: Repo) -> str:
    """Where git looks for hooks, or would if we were not forwarding."""
    configured = hooks_path.forwarded_path(repo) or repo.ask(
        "config", "--type=path", "core.hooksPath"
    )
    return configured or os.path.join(repo.common_dir, "hooks")


def _hooks_folder(repo: Repo) -> str:
    return os.path.realpath(repo.path(_hooks_path(repo)))


def _is_in_tree(repo: Repo, folder: str) -> bool:
    return _is_under(folder, repo.root) and not _is_under(folder, repo.common_dir)


def _is_under(path: str, folder: str) -> bool:
    return path.startswith(folder + os.sep)
