"""Start the hook or the background job that `git reflect hook` names."""

import os
from contextlib import suppress

from reflectgit.base.errors import ReflectError
from reflectgit.git.repo import Repo
from reflectgit.store.hook_runtime import contained


def dispatch(words: list[str]) -> int:
    if os.environ.get("REFLECTGIT_DISABLE"):
        return 0
    if words[0] in ("pre-commit", "post-commit"):
        from reflectgit.commit.hook import run

        return run(words[0])
    if words[0] == "stop":
        from reflectgit.records.capture import run_stop_script

        run_stop_script()
    elif words[0] in ("index", "drain"):
        _run_background_job(words[0])
    else:
        from reflectgit.agent import hook

        hook.run(words[0], "".join(words[1:2]))
    return 0


def _run_background_job(job: str) -> None:
    from reflectgit.agent.drain import drain
    from reflectgit.search.index import build_index

    with suppress(ReflectError), contained(repo := Repo(), job):
        if job == "index":
            build_index(repo)
        else:
            drain(repo)
