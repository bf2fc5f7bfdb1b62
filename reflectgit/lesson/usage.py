"""Which lessons this clone has been served, and when. It is never shared."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, NamedTuple

from reflectgit.base import ids
from reflectgit.git.repo import Repo
from reflectgit.store import files, places

# Every time that a lesson was served, or only the times that a commit printed it.
Ledger = Literal["usage", "advice"]

_COMPACT_BYTES = 1 << 20


class Use(NamedTuple):
    times: int = 0
    last: float = 0.0


class Usage(NamedTuple):
    since: float | None  # when counting began here
    by_key: dict[str, Use]

    def of(self, id_: str) -> Use:
        return self.by_key.get(_key(id_), Use())


def record(repo: Repo, ids: Iterable[str], now: float, ledger: Ledger = "usage") -> None:
    """Count a use of each lesson, by one short append, which needs no lock and holds no text."""
    lines = "".join(f"{_key(id_)} 1 {now:.0f}\n" for id_ in ids)
    file = places.private(repo, ledger)
    with suppress(OSError):
        if lines and files.append(file, lines) > _COMPACT_BYTES:
            since, uses = load(repo, ledger)
            totals = (f"{key} {use.times} {use.last:.0f}\n" for key, use in uses.items())
            files.write_bytes(file, f"- 0 {since or now:.0f}\n{''.join(totals)}".encode())


def load(repo: Repo, ledger: Ledger = "usage") -> Usage:
    file = places.private(repo, ledger)
    data = files.read_bytes(file, 1 << 28) if os.path.isfile(file) else None
    since, uses = None, dict[str, Use]()
    for line in (data or b"").decode("ascii", "replace").splitlines():
        with suppress(ValueError):
            key, times, when = line.split()
            before = uses.get(key, Use())
            uses[key] = Use(before.times + int(times), max(before.last, float(when)))
            since = min(since or float(when), float(when))
    return Usage(since, uses)


def _key(id_: str) -> str:
    return ids.digest(id_.lower(), 12)
