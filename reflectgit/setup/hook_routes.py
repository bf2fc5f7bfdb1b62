"""Choose how each git hook reaches us in this clone, and prove that it does.

A plan with no steps means that the hooks are in place.
"""

import os
import re
import subprocess
import sys
from contextlib import suppress
from functools import partial
from shutil import rmtree
from typing import Literal, NamedTuple, get_args

from reflectgit.base import ReflectError
from reflectgit.git import Repo, process
from reflectgit.git.repo import git_environment
from reflectgit.setup import edits, hook_managers, shims
from reflectgit.setup.shims import Event
from reflectgit.store import places, steps
from reflectgit.store.steps import Step

Mode = Literal["auto", "plain", "pre-commit", "none"]
MODES: tuple[Mode, ...] = get_args(Mode)

_PROBE = "REFLECTGIT_PROBE"
_PROBE_SECONDS = 20
# These run other hooks too, and some stash the user's changes, so only our end of them is run.
_MANAGERS = ("pre-commit", "lefthook", "git config")
_SYSTEM_SHELL = r"#! ?(?:/usr/bin/env +|(?:/usr(?:/local)?)?/bin/)(?:ba|da|k|z)?sh(?: +-[eux]+)?\s*"


class _Route(NamedTuple):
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
            planned += shims.uninstall_files(repo, own)
    scripts = (f for f in {folder, repo.path(".husky")} if _is_in_tree(repo, os.path.realpath(f)))
    planned += hook_managers.uninstall(repo, scripts) + shims.uninstall_from_config(repo)
    if os.path.isdir(private := places.private(repo, "hooks")):
        planned.append(Step("", partial(rmtree, private)))
    return planned


def active_routes(repo: Repo) -> dict[str, str]:
    """For each event, the name of the route by which it reaches us now; empty if none."""
    python, mode = shims.installed_python(repo), saved_mode(repo)
    routes: dict[str, str] = dict.fromkeys(shims.EVENTS, "")
    for event in shims.EVENTS:
        with suppress(ReflectError):
            route = _route(repo, event, mode, python)
            routes[event] = route.name if route.runs_already or not route.steps else ""
    return routes


def _route(repo: Repo, event: Event, mode: Mode, python: str) -> _Route:
    folder = _hooks_folder(repo)
    file = os.path.join(folder, event)
    if _is_under(folder, repo.common_dir):
        return _own_folder_route(repo, folder, event, mode, python)
    if mode == "pre-commit":
        raise ReflectError(
            "the pre-commit framework does not work with core.hooksPath",
            "Unset it, or run `git reflect init --hooks auto`",
        )
    if _is_in_tree(repo, folder) and not shims.forwarded_path(repo):
        script = hook_managers.script_for(file)
        is_husky = script != file
        switched_off = not is_husky and os.path.exists(file) and not os.access(file, os.X_OK)
        if hook_managers.is_editable_script(script) and not switched_off:
            planned = hook_managers.install_in_script(repo, script, event, run_by_git=not is_husky)
            name = "husky" if is_husky else steps.shown(repo, folder)
            return _Route(name, planned, runs_already=edits.has_block(steps.read(script)))
    if shims.has_config_hooks(repo) and not shims.forwarded_path(repo):
        return _Route("git config", shims.config_hook(repo, event))
    return _Route("forwarding", shims.forward(repo, _hooks_path(repo), python))


def _own_folder_route(repo: Repo, folder: str, event: Event, mode: Mode, python: str) -> _Route:
    text = steps.read(os.path.join(folder, event))
    is_framework_hook = shims.is_framework_hook(text)
    owned = is_framework_hook or hook_managers.is_framework_in_config(repo, event)
    wanted = mode == "pre-commit" and event == "pre-commit"
    if wanted or (owned and hook_managers.framework_lists_us(repo, event)):
        planned = hook_managers.add_framework_entry(repo) if wanted else []
        planned += shims.uninstall_files(repo, folder, only=event)
        planned += [] if owned else hook_managers.install_framework(repo)
        return _Route("pre-commit", planned)
    install = shims.install_file(repo, folder, event, python)
    if is_framework_hook:
        # As its `.legacy` hook we would run first, and its formatters would be handed our record.
        if behind := shims.uninstall_files(repo, folder, only=f"{event}.legacy"):
            label = f"update the order of the {event} hooks, so that ours runs last"
            return _Route("plain", steps.together(label, behind + install), runs_already=True)
    elif mode == "auto" and hook_managers.lefthook_file(repo):
        commands = hook_managers.install_in_lefthook(repo)
        is_listed = hook_managers.lefthook_lists_us(repo, event)
        if "lefthook" in text and not shims.is_ours(text):
            return _Route("lefthook", commands, runs_already=is_listed)
        if commands:
            return _Route("plain", commands + install, is_listed and shims.is_ours(text))
    return _Route("plain", install, runs_already=shims.is_ours(text))


def _hooks_path(repo: Repo) -> str:
    """Where git looks for hooks, or would if we were not forwarding."""
    configured = shims.forwarded_path(repo) or repo.ask("config", "--type=path", "core.hooksPath")
    return configured or os.path.join(repo.common_dir, "hooks")


def _hooks_folder(repo: Repo) -> str:
    return os.path.realpath(repo.path(_hooks_path(repo)))


def _is_in_tree(repo: Repo, folder: str) -> bool:
    return _is_under(folder, repo.root) and not _is_under(folder, repo.common_dir)


def _is_under(path: str, folder: str) -> bool:
    return path.startswith(folder + os.sep)


def unreached(repo: Repo) -> list[str]:
    """Return a sentence for each hook that a commit would not reach.

    Each is run as git would run it, with `REFLECTGIT_PROBE` set. Our lines then skip the hooks that
    they wrap, and the hook only answers. A file is run only if our lines come first in it, so no
    command of the team's or of a cloned repository runs.
    """
    if saved_mode(repo) == "none":
        return []
    routes = active_routes(repo)
    obstacles = {event: _obstacle(repo, event, route) for event, route in routes.items()}
    return [f"the {event} hook {obstacle}" for event, obstacle in obstacles.items() if obstacle]


def _obstacle(repo: Repo, event: str, route: str) -> str:
    if not route:
        return "was displaced or removed" if shims.installed_python(repo) else "is not installed"
    file = repo.path(repo.ask("rev-parse", "--git-path", f"hooks/{event}"))
    if route != "git config" and not os.access(file, os.X_OK):
        fault = "is not executable" if os.path.exists(file) else "is missing"
        return f"is never run: {steps.shown(repo, file)} {fault}"
    text = steps.read(file)
    if shims.is_ours(text):
        if not re.match(r"(?:\s*#.*\n)*\s*event=", text):
            return f"may be skipped: {steps.shown(repo, file)} runs other commands first"
        return _probe(repo, file, event) if _PROBE in text else ""  # without it, the hook would run

    private = places.private(repo, "hooks", event)
    if not os.access(private, os.X_OK):
        return "is not installed"
    can_answer = _PROBE in steps.read(private)
    if route in _MANAGERS or route == "plain":  # a manager has moved our shim, and calls it
        return _probe(repo, private, event) if can_answer else ""
    script = hook_managers.script_for(file)
    text = steps.read(script)
    if text != hook_managers.with_our_lines(text, event, run_by_git=script == file):
        return f"may be skipped: {steps.shown(repo, script)} does not open with our current lines"
    start = file if _starts_safely(repo, file, script) else private
    return _probe(repo, start, event) if can_answer else ""


def _starts_safely(repo: Repo, file: str, script: str) -> bool:
    """Whether the repository has no say in what runs before our lines."""
    if script != file:  # husky's launchers, which it writes and git ignores
        return not repo.ask("ls-files", "--", f":(literal){os.path.dirname(file)}")
    first = steps.read(file).partition("\n")[0]
    return not first.startswith("#!") or bool(re.fullmatch(_SYSTEM_SHELL, first))


def _probe(repo: Repo, file: str, event: str) -> str:
    env = git_environment() | {_PROBE: "1", "REFLECTGIT_DISABLE": ""}
    try:
        done = subprocess.run(
            process.through_gits_shell(f"{shims.quote(file)} || exit"),
            cwd=repo.root,
            env=env,
            input=b"",
            capture_output=True,
            timeout=_PROBE_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"could not be tried: {error}"
    if f"reached {event}".encode() in done.stdout:
        return ""
    said = process.git_text(done.stderr).strip().partition("\n")[0]
    reason = f" ({said})" if said else ""
    return f"is not reached: {steps.shown(repo, file)} ends without running it{reason}"
