"""What hooks remember about a conversation from one event to the next."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from reflectgit.base import ids
from reflectgit.base.errors import ReflectError
from reflectgit.base.saved_state import SavedState
from reflectgit.git.repo import Repo
from reflectgit.guardrails import activity
from reflectgit.store import files, places
from reflectgit.store.locks import locked

_LOCK_SECONDS = 5
_KEPT_SECONDS = 30 * 86_400


class SessionState(SavedState):
    """It holds only digests, ids, paths and redacted text."""

    def __init__(self) -> None:
        self.recent: list[Any] = []  # the latest events, to know a repeat by
        self.seen: list[str] = []  # the lessons that the agent has in its context
        self.files: list[str] = []  # the files whose lessons were looked up
        self.read: list[str] = []  # paths, for which the client may have loaded instructions
        self.calls: list[str] = []  # since the last prompt
        self.held: list[Any] = []  # notes that the client could not take yet, with their ids
        self.trouble = ""  # what last went wrong, to keep beside a correction
        self.trouble_time = 0.0
        self.transcript = ""
        self.owed_introduction = False
        self.stopped = False  # since the last prompt
        self.drafted: list[str] = []  # from a prompt that may turn out to be a stop hook's feedback
        self.asked = False  # for a self-report

    def forget_context(self) -> None:
        self.seen, self.files, self.read, self.held = [], [], [], []


@contextmanager
def opened(repo: Repo, session: str) -> Iterator[SessionState]:
    """Lock and load a session's state, and save it at the end. Clients run hooks side by side.

    Where nothing can be written, as on a full disk, the hook goes on and remembers nothing.
    """
    file = places.private(repo, "sessions", ids.digest(session))
    with locked_if_possible(f"{file}.lock", _LOCK_SECONDS):
        state = SessionState.from_json(files.read_state(file))
        try:
            yield state
        finally:
            with suppress(OSError, ReflectError):
                files.write_bytes(file, json.dumps(state.to_json()).encode(), durable=False)


@contextmanager
def locked_if_possible(file: str, wait: float) -> Iterator[None]:
    with ExitStack() as stack:
        with suppress(OSError):
            stack.enter_context(locked(file, wait))
        yield


def times(repo: Repo) -> list[float]:
    """When each recent session was last active."""
    folder = places.private(repo, "sessions")
    kept = (name for name in files.names_in(folder) if not name.endswith(".lock"))
    return [files.modified(os.path.join(folder, name)) for name in kept]


def forget_old(repo: Repo) -> None:
    for folder in (places.private(repo, "sessions"), places.local(repo, activity.FOLDER)):
        for name in files.names_in(folder):
            file = os.path.join(folder, name.removesuffix(".lock"))
            if 0 < files.modified(file) < time.time() - _KEPT_SECONDS:
                files.remove(file)
                files.remove(f"{file}.lock")
