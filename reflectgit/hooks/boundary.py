"""Where a hook's failures stop."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from reflectgit.base.errors import ReflectError
from reflectgit.git.repo import Repo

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
