"""Start the hook or the background job that `git reflect hook` names."""

import os
import sys
from contextlib import suppress

from reflectgit.base import ReflectError
from reflectgit.git import Repo
from reflectgit.store.hook_runtime import PREFIX, contained


def dispatch(words: list[str]) -> int:
    if os.environ.get("REFLECTGIT_DISABLE"):
        return 0
    if words[0] in ("pre-commit", "post-commit"):
        return _run_git_hook(words[0])
    if words[0] == "stop":
        from reflectgit.records.capture import run_stop_script

        run_stop_script()
    elif words[0] in ("index", "drain"):
        _run_background_job(words[0])
    else:
        from reflectgit.agent import hook

        hook.run(words[0], "".join(words[1:2]))
    return 0


def _run_git_hook(event: str) -> int:
    """Return the exit status. Output goes to stdout, since the shim hides our stderr."""
    from reflectgit.base.console import Console
    from reflectgit.git import objects

    try:
        repo = Repo()
    except ReflectError:
        return 0
    console, refusal = Console(sys.stdout), int(os.environ.get("REFLECTGIT_REFUSAL", "1"))
    if os.environ.get("REFLECTGIT_PROBE"):
        console.say(PREFIX, f"reached {event}, and stopped because REFLECTGIT_PROBE is set")
        return refusal  # or the variable would be a way past the gate and the team's hooks
    with contained(repo, event, console), objects.one_reader(repo):
        if event == "pre-commit":
            from reflectgit.commit import pre_commit

            return 0 if pre_commit.allows(repo, console) else refusal
        from reflectgit.commit import post_commit

        post_commit.run(repo, console)
    return 0


def _run_background_job(job: str) -> None:
    from reflectgit.agent.scan import drain
    from reflectgit.search.index import build_index

    with suppress(ReflectError), contained(repo := Repo(), job):
        if job == "index":
            build_index(repo)
        else:
            drain(repo)
