"""Run a hook. The shims and the pre-commit framework call this; you rarely need to."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from argparse import ArgumentParser


def configure(parser: "ArgumentParser") -> None:
    parser.add_argument(
        "name", metavar="NAME", help="pre-commit, post-commit, stop, or an agent's client"
    )
    parser.add_argument(
        "event", nargs="?", metavar="EVENT", help="for Copilot, which does not name it"
    )


def dispatch(words: list[str]) -> int:
    if os.environ.get("REFLECTGIT_DISABLE"):
        return 0
    if words[0] in ("pre-commit", "post-commit"):
        from reflectgit.hooks import git

        return git.run(words[0])
    if words[0] == "stop":
        from reflectgit.hooks import stop

        stop.run()
    elif words[0] in ("index", "drain"):
        from reflectgit.hooks import background

        background.run(words[0])
    else:
        from reflectgit.hooks import agent

        agent.run(words[0], "".join(words[1:2]))
    return 0
