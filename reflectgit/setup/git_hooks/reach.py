"""Prove that git reaches our hooks, by running them as git would with `REFLECTGIT_PROBE` set.

Under that variable our lines skip the hooks that they wrap, and the hook only answers. A file is
run only if our lines come first in it, so no command of the team's or of a cloned repository runs.
"""

import os
import re
import subprocess

from reflectgit.git.process import git_text, through_gits_shell
from reflectgit.git.repo import Repo, git_environment
from reflectgit.setup.git_hooks import choose, husky, shims
from reflectgit.store import places, steps

_PROBE = "REFLECTGIT_PROBE"
_SECONDS = 20
# These run other hooks too, and some stash the user's changes, so only our end of them is run.
_MANAGERS = ("pre-commit", "lefthook", "git config")
_SYSTEM_SHELL = r"#! ?(?:/usr/bin/env +|(?:/usr(?:/local)?)?/bin/)(?:ba|da|k|z)?sh(?: +-[eux]+)?\s*"


def unreached(repo: Repo) -> list[str]:
    """Return a sentence for each hook that a commit would not reach."""
    if choose.saved_mode(repo) == "none":
        return []
    routes = choose.active_routes(repo)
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
        return _probe(repo, file, event) if _PROBE in text else ""  # or it would really run

    private = places.private(repo, "hooks", event)
    if not os.access(private, os.X_OK):
        return "is not installed"
    can_answer = _PROBE in steps.read(private)
    if route in _MANAGERS or route == "plain":  # a manager has moved our shim, and calls it
        return _probe(repo, private, event) if can_answer else ""
    script = husky.script_for(file)
    text = steps.read(script)
    if text != husky.with_our_lines(text, event, run_by_git=script == file):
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
            through_gits_shell(f"{shims.quote(file)} || exit"),
            cwd=repo.root,
            env=env,
            input=b"",
            capture_output=True,
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"could not be tried: {error}"
    if f"reached {event}".encode() in done.stdout:
        return ""
    said = git_text(done.stderr).strip().partition("\n")[0]
    reason = f" ({said})" if said else ""
    return f"is not reached: {steps.shown(repo, file)} ends without running it{reason}"
