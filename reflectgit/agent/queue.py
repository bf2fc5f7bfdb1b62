"""Conversations that are waiting to be read."""

import os
import time
from typing import NamedTuple

from reflectgit.base import ids
from reflectgit.git import Repo
from reflectgit.store import state

MOST_FAILURES = 3
_SECONDS_BETWEEN_RUNS = 600


class Queued(NamedTuple):
    session: str = ""
    client: str = ""
    transcript: str = ""
    time: float = 0.0
    failures: int = 0
    done: bool = False  # kept, so that `recall --sessions` knows the transcript
    has_unsaved: bool = False  # so that a distiller reads it, even one that is chosen later

    @property
    def set_aside(self) -> bool:
        return self.failures >= MOST_FAILURES and not self.done


class DrainLog(NamedTuple):
    """When the last drain ran, and how many entries were taken on that day."""

    last_run: float = 0.0
    day: str = ""
    taken: int = 0


def enqueue(repo: Repo, client: str, session: str, transcript: str, *, has_unsaved: bool) -> None:
    entry = Queued(session, client, os.path.abspath(transcript), time.time())
    save(repo, entry._replace(failures=read(repo, session).failures, has_unsaved=has_unsaved))


def read(repo: Repo, session: str) -> Queued:
    return state.get_record(repo, "queue", ids.digest(session), Queued())


def save(repo: Repo, entry: Queued) -> None:
    state.put(repo, "queue", ids.digest(entry.session), entry._asdict())


def everything(repo: Repo) -> list[Queued]:
    """List every queued conversation, oldest first."""
    entries = state.records(repo, "queue", Queued())
    return sorted((entry for entry in entries if entry.session), key=lambda entry: entry.time)


def waiting(repo: Repo) -> list[Queued]:
    return [entry for entry in everything(repo) if not entry.done and not entry.set_aside]


def read_log(repo: Repo) -> DrainLog:
    return state.get_record(repo, "drain", "", DrainLog())


def save_log(repo: Repo, log: DrainLog) -> None:
    state.put(repo, "drain", "", log._asdict())


def is_due(repo: Repo) -> bool:
    return not 0 <= time.time() - read_log(repo).last_run < _SECONDS_BETWEEN_RUNS
