"""What the rules did in this clone, and which corrections came again. It is never shared."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, NamedTuple

from reflectgit.base import ids
from reflectgit.git.repo import Repo
from reflectgit.store import files, places

# A call was stopped, or its repeat was let through, or a person made the lesson's correction again.
Happening = Literal["stopped", "overridden", "repeated"]


class Counts(NamedTuple):
    stopped: int = 0
    overridden: int = 0
    repeated: int = 0
    last_stopped: float = 0.0

    @property
    def complied(self) -> int:
        return max(self.stopped - self.overridden, 0)


class Tally:
    def __init__(self, repo: Repo) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._last: dict[tuple[str, str], float] = {}
        data = files.read_bytes(places.private(repo, "tally"), 1 << 28) or b""
        for line in data.decode("ascii", "replace").splitlines():
            with suppress(ValueError):
                key, happening, when = line.split()
                self._last[key, happening] = float(when)
                self._counts[key, happening] += 1

    def of(self, id_: str) -> Counts:
        key = _key(id_)
        return Counts(
            self._counts[key, "stopped"],
            self._counts[key, "overridden"],
            self._counts[key, "repeated"],
            self._last.get((key, "stopped"), 0.0),
        )


def record(repo: Repo, happening: Happening, lesson_ids: Iterable[str], now: float) -> None:
    """Add to the tally in one short append, which needs no lock. It holds no text."""
    if lines := "".join(f"{_key(id_)} {happening} {now:.0f}\n" for id_ in lesson_ids):
        with suppress(OSError):
            files.append(places.private(repo, "tally"), lines)


def _key(id_: str) -> str:
    return ids.digest(id_.lower(), 12)
