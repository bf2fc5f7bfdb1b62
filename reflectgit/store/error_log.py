"""Failures inside hooks. Each distinct one is a file, with a count."""

import time
from contextlib import suppress
from typing import NamedTuple

from reflectgit.base import dates, ids
from reflectgit.base.errors import ReflectError
from reflectgit.git.repo import Repo
from reflectgit.store import files, places

_KEPT = 200
_MESSAGE_CHARS = 1_000
_DETAIL_CHARS = 8_000


class Failure(NamedTuple):
    id: str = ""
    where: str = ""
    message: str = ""
    time: str = ""
    times: int = 0
    detail: str = ""


def log(repo: Repo, where: str, error: BaseException) -> None:
    """Never raises: the disk that caused the failure may refuse its log too."""
    from traceback import format_exception

    from reflectgit.safety.policy import redact

    expected = isinstance(error, ReflectError | OSError)
    said = str(error) if expected else f"{type(error).__name__}: {error}"
    message = redact(said)[:_MESSAGE_CHARS]
    detail = "" if expected else redact("".join(format_exception(error)))[-_DETAIL_CHARS:]
    id_ = ids.digest(f"{where}\0{message}", 8)
    with suppress(OSError, ReflectError):
        earlier = unacknowledged(repo)
        times = 1 + sum(failure.times for failure in earlier if failure.id == id_)
        failure = Failure(id_, where, message, dates.timestamp(time.time()), times, detail)
        files.write_json(_file(repo, id_), failure._asdict())
        for oldest in earlier[_KEPT:]:
            acknowledge(repo, oldest)


def unacknowledged(repo: Repo) -> list[Failure]:
    """Newest first."""
    folder = places.private(repo, "errors")
    read = (files.read_record(f"{folder}/{name}", Failure()) for name in files.names_in(folder))
    whole = [failure for failure in read if failure.id]
    return sorted(whole, key=lambda failure: failure.time, reverse=True)


def acknowledge(repo: Repo, failure: Failure) -> None:
    files.remove(_file(repo, failure.id))


def _file(repo: Repo, id_: str) -> str:
    return places.private(repo, "errors", f"{id_}.json")
