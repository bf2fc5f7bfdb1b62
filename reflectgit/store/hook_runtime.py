"""What every hook does alike: contain its failures, and leave slow work to the background."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal

from reflectgit.base.errors import ReflectError
from reflectgit.git.repo import LOCATING_VARIABLES, Repo

if TYPE_CHECKING:
    from reflectgit.base.console import Console

PREFIX = "reflect: "
_BUG = "reflectgit has a bug; please report it with the traceback from `git reflect errors -v`"


@contextmanager
def contained(repo: Repo, where: str, console: "Console | None" = None) -> Iterator[None]:
    """Log any failure and carry on. With a console, also say so in one line."""
    try:
        yield
    except Exception as error:  # noqa: BLE001
        from reflectgit.store import error_log

        error_log.log(repo, where, error)
        if console:
            expected = isinstance(error, ReflectError | OSError)
            console.say(PREFIX, "skipped: ", str(error) if expected else _BUG)


def start_in_background(repo: Repo, job: Literal["index", "drain"]) -> None:
    """Run a job in a process that outlives the hook and its client."""
    from reflectgit.base.programs import start_detached  # most hooks start nothing

    env = {name: value for name, value in os.environ.items() if name not in LOCATING_VARIABLES}
    start_detached((sys.executable, "-E", "-P", "-m", "reflectgit", "hook", job), repo.root, env)
