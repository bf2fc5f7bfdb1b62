"""Run one of our git hooks."""

import os
import sys

from reflectgit.base.console import Console
from reflectgit.base.errors import ReflectError
from reflectgit.git import objects
from reflectgit.git.repo import Repo
from reflectgit.store.hook_runtime import PREFIX, contained


def run(event: str) -> int:
    """Return the exit status. Output goes to stdout, since the shim hides our stderr."""
    try:
        repo = Repo()
    except ReflectError:
        return 0
    console = Console(sys.stdout)
    refusal = int(os.environ.get("REFLECTGIT_REFUSAL", "1"))
    if os.environ.get("REFLECTGIT_PROBE"):
        console.say(PREFIX, f"reached {event}, and stopped because REFLECTGIT_PROBE is set")
        return refusal  # or the variable would be a way past the gate and the team's hooks
    with contained(repo, event, console), objects.one_reader(repo):
        if event == "post-commit":
            from reflectgit.commit import post_commit

            post_commit.run(repo, console)
            return 0
        from reflectgit.commit.pre_commit import allows

        if not allows(repo, console):
            return refusal
    return 0
