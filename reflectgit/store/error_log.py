"""Failures inside hooks, and bugs anywhere. Each distinct one is kept with a count."""

import time
from contextlib import suppress
from typing import NamedTuple

from reflectgit import __version__
from reflectgit.base import ReflectError, dates, ids
from reflectgit.git import Repo
from reflectgit.store import state

_KEPT = 200
_MESSAGE_CHARS = 1_000
_DETAIL_CHARS = 8_000


class Failure(NamedTuple):
    id: str = ""
    where: str = ""
    message: str = ""
    time: str = ""
    times: int = 0
    detail: str = ""  # a bug's traceback
    versions: str = ""  # of all that a bug report should name


def log(repo: Repo, where: str, error: BaseException) -> None:
    """Log a failure. It never raises: the disk that caused the failure may refuse its log too."""
    from traceback import format_exception

    from reflectgit.safety.policy import redact

    expected = isinstance(error, ReflectError | OSError)
    text = str(error) if expected else f"reflectgit has a bug: {type(error).__name__}: {error}"
    message = redact(text)[:_MESSAGE_CHARS]
    detail = "" if expected else redact("".join(format_exception(error)))[-_DETAIL_CHARS:]
    id_ = ids.digest(f"{where}\0{message}", 8)
    with suppress(OSError, ReflectError):
        earlier = unacknowledged(repo)
        times = 1 + sum(failure.times for failure in earlier if failure.id == id_)
        now, versions = dates.timestamp(time.time()), "" if expected else _versions(repo)
        failure = Failure(id_, where, message, now, times, detail, versions)
        state.put(repo, "error", id_, failure._asdict())
        for oldest in earlier[_KEPT:]:
            acknowledge(repo, oldest)


def unacknowledged(repo: Repo) -> list[Failure]:
    """List the logged failures, newest first."""
    return state.records(repo, "error", Failure())[::-1]


def acknowledge(repo: Repo, failure: Failure) -> None:
    state.delete(repo, "error", failure.id)


def _versions(repo: Repo) -> str:
    import platform

    system = f"{platform.system()} {platform.release()} {platform.machine()}"
    git = repo.ask("version") or "git unknown"
    return f"reflectgit {__version__}, {git}, Python {platform.python_version()}, {system}"
