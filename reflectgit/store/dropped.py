"""The outbox items that no commit would carry, each kept for a month with the reason."""

import os
import time
from contextlib import suppress
from typing import NamedTuple

from reflectgit.base import dates
from reflectgit.git.repo import Repo
from reflectgit.store import files, places

_KEPT_DAYS = 30
_KEPT_ITEMS = 100
_REASON = ".reason"


class Dropped(NamedTuple):
    kind: str = ""
    path: str = ""
    reason: str = ""
    time: float = 0.0


def add(repo: Repo, payload: str, dropped: Dropped) -> None:
    """Move a payload here, and make room by removing the oldest."""
    import json

    file = places.private(repo, "dropped", os.path.basename(payload))
    files.write_bytes(file + _REASON, json.dumps(dropped._asdict()).encode(), durable=False)
    with suppress(FileNotFoundError):  # a note has none
        os.replace(payload, file)
    for rank, old in enumerate(sorted(_reason_files(repo), key=files.modified, reverse=True)):
        if rank >= _KEPT_ITEMS or not _is_recent(files.modified(old)):
            files.remove(old.removesuffix(_REASON))
            files.remove(old)


def recent(repo: Repo) -> list[Dropped]:
    """List what was dropped lately, newest first."""
    saved = (files.read_record(file, Dropped()) for file in _reason_files(repo))
    return sorted((item for item in saved if _is_recent(item.time)), key=lambda item: -item.time)


def _is_recent(when: float) -> bool:
    return time.time() - when < _KEPT_DAYS * dates.DAY


def _reason_files(repo: Repo) -> list[str]:
    folder = places.private(repo, "dropped")
    return [os.path.join(folder, name) for name in files.names_in(folder) if name.endswith(_REASON)]
