"""What every hook does alike: contain its failures, and leave slow work to the background."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Literal

from reflectgit.base import ReflectError, dates, plural
from reflectgit.git import Repo
from reflectgit.git.repo import LOCATING_VARIABLES
from reflectgit.store import places, state

if TYPE_CHECKING:
    from reflectgit.base.console import Console

PREFIX = "reflect: "
_COMMIT_SECONDS = 300  # from our hook to the end of the call that it ran in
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


def reminder_of_drafts(repo: Repo, *, for_client: bool = False) -> str:
    """Word a reminder of the drafts that wait, at most once a day.

    What git's hook prints in an agent's commit, the person does not see. So its client repeats it.
    """
    drafts = sum(file.name.endswith(".md") for file in places.walk(places.private(repo, "drafts")))
    if not drafts:
        return ""
    age = time.time() - max(state.times(repo, "reminded"), default=0)
    is_unseen = for_client and age < _COMMIT_SECONDS and state.get(repo, "reminded") is False
    if not is_unseen and 0 <= age < dates.DAY:
        return ""
    with suppress(OSError):
        state.put(repo, "reminded", "", for_client)
    return (
        f"{plural(drafts, 'draft awaits', 'drafts await')} your approval: git reflect drafts review"
    )


def start_in_background(repo: Repo, job: Literal["index", "drain"]) -> None:
    """Run a job in a process that outlives the hook and its client."""
    from reflectgit.base.programs import start_detached  # most hooks start nothing

    env = {name: value for name, value in os.environ.items() if name not in LOCATING_VARIABLES}
    start_detached((sys.executable, "-E", "-P", "-m", "reflectgit", "hook", job), repo.root, env)
