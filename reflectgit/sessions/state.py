"""What hooks remember about a conversation from one event to the next."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from reflectgit.base import ids
from reflectgit.git.repo import Repo
from reflectgit.store import files, places
from reflectgit.store.locks import locked

_LOCK_SECONDS = 5
_KEPT_SECONDS = 30 * 86_400


@contextmanager
def opened(repo: Repo, session: str) -> Iterator[dict[str, Any]]:
    """The session's state, saved at the end. Clients run hooks side by side, so it is locked.

    Callers put in only digests, ids and redacted text.
    """
    file = places.private(repo, "sessions", ids.digest(session))
    with locked(f"{file}.lock", _LOCK_SECONDS):
        state: dict[str, Any] = files.read_state(file)
        try:
            yield state
        finally:
            files.write_bytes(file, json.dumps(state).encode(), durable=False)


def times(repo: Repo) -> list[float]:
    """When each recent session was last active."""
    folder = places.private(repo, "sessions")
    kept = (name for name in files.names_in(folder) if not name.endswith(".lock"))
    return [files.modified(os.path.join(folder, name)) for name in kept]


def forget_old(repo: Repo) -> None:
    folder = places.private(repo, "sessions")
    for name in files.names_in(folder):
        file = os.path.join(folder, name.removesuffix(".lock"))
        if 0 < files.modified(file) < time.time() - _KEPT_SECONDS:
            files.remove(file)
            files.remove(f"{file}.lock")
