"""`cache.db`: values that can be worked out again, by kind and key. It is safe to delete.

A value is anything that `marshal` takes. One that is missing, damaged or unreadable is `None`, and
one that cannot be written is left to be worked out next time.
"""

import marshal
import os
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, Literal

from reflectgit.git import Repo
from reflectgit.store.db import Database

Kind = Literal[
    "added words",  # of the recent commits, for a backtest
    "anchors",  # where anchored code was found
    "checked",  # digests of the store's files that have no problem by themselves
    "committed rules",  # those of HEAD and of the default branch
    "differing",  # the rescue copies and edits that are not what the work tree has
    "events",
    "files",  # a folder's lessons, with their stamps and blob ids
    "fixes",  # how often each path was fixed
    "folders",  # what a quick look at each has to check
    "history",  # what never changes about a commit
    "lesson",  # parsed, by blob id
    "lessons ever",  # the paths of all lessons that were ever committed
    "library",  # which lessons are served
    "looked",  # when the last background look began
    "outbox commits",  # those that HEAD lacks
    "positions",  # of the served lessons in the search index
    "prose",  # lessons' bodies, parsed for the page
    "proof",  # a lesson's last backtest
    "rules",  # those in force, with their clues
    "segments",  # of the search index
    "signals",  # of past changes
    "steps",  # the prompts and calls in a piece of a transcript
    "summary",  # of a lesson, by blob id
    "transcript",  # what was spoken in a piece of one
    "vectors",
]
_OF_WORKTREE: tuple[Kind, ...] = (
    "anchors", "checked", "committed rules", "differing", "files", "folders", "library",
    "looked", "outbox commits", "positions", "prose", "rules",
)  # fmt: skip
# Raise this when anything cached would now be computed differently.
_VERSION = 20
_MARSHAL_FORMAT = 4
_CHECKSUM_BYTES = 4
_ROWS_AT_ONCE = 2_000  # so that no reader waits long for a writer


class Cache(Database):
    name = "cache.db"
    schema = (
        "DROP TABLE IF EXISTS cache",
        "CREATE TABLE cache (kind, worktree, key, value, PRIMARY KEY (worktree, kind, key))",
    )

    def prepare(self) -> None:
        """Empty a cache of another version, or one that came with the folder from elsewhere.

        Whoosh's files are unpickled on the cache's word, so a stranger's must never be believed.
        """
        inode = os.stat(os.path.dirname(self.file)).st_ino
        owner = zlib.crc32(b"%d %d" % (_VERSION, inode)) >> 1 | 1
        if self.rows("PRAGMA user_version") != [(owner,)]:
            with self.transaction():
                if self.rows("PRAGMA user_version") != [(owner,)]:  # or another process did it
                    for statement in (*self.schema, f"PRAGMA user_version = {owner}"):
                        self.rows(statement)


def load(repo: Repo, kind: Kind, key: str = "") -> Any:
    asked = "SELECT value FROM cache WHERE kind = ? AND worktree = ? AND key = ?"
    found = Cache.of(repo).rows(asked, kind, _worktree(repo, kind), key)
    return _unpacked(key, found[0][0]) if found else None


def load_all(repo: Repo, kind: Kind) -> dict[str, Any]:
    """Map each key of a kind to its value, oldest first."""
    asked = "SELECT key, value FROM cache WHERE kind = ? AND worktree = ?"
    found = Cache.of(repo).rows(asked, kind, _worktree(repo, kind))
    return {key: value for key, data in found if (value := _unpacked(key, data)) is not None}


def count(repo: Repo, kind: Kind) -> int:
    asked = "SELECT count(*) FROM cache WHERE kind = ? AND worktree = ?"
    return sum(number for (number,) in Cache.of(repo).rows(asked, kind, _worktree(repo, kind)))


def save(repo: Repo, kind: Kind, value: object, key: str = "") -> None:
    save_all(repo, kind, {key: value})


def save_all(repo: Repo, kind: Kind, values: Mapping[str, object]) -> None:
    worktree = _worktree(repo, kind)
    rows = ((kind, worktree, key, _packed(key, value)) for key, value in values.items())
    with suppress(OSError):
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            Cache.of(repo).change_each("REPLACE INTO cache VALUES (?, ?, ?, ?)", some)


def delete(repo: Repo, kind: Kind, keys: Iterable[str]) -> None:
    rows = ((kind, _worktree(repo, kind), key) for key in keys)
    with suppress(OSError):
        asked = "DELETE FROM cache WHERE kind = ? AND worktree = ? AND key = ?"
        Cache.of(repo).change_each(asked, rows)


def delete_starting(repo: Repo, kinds: Iterable[Kind], start: str) -> None:
    """Delete the values whose keys have this start."""
    rows = ((kind, _worktree(repo, kind), start) for kind in kinds)
    with suppress(OSError):
        asked = "DELETE FROM cache WHERE kind = ? AND worktree = ? AND instr(key, ?) = 1"
        Cache.of(repo).change_each(asked, rows)


def forget_removed_worktrees(repo: Repo) -> None:
    with suppress(OSError):
        Cache.of(repo).forget_removed_worktrees("cache")


def _worktree(repo: Repo, kind: Kind) -> str:
    return repo.worktree if kind in _OF_WORKTREE else ""


def _packed(key: str, value: Any) -> bytes:
    payload = marshal.dumps(value, _MARSHAL_FORMAT)
    return _checksum(key, payload) + payload


def _unpacked(key: str, data: object) -> Any:
    if not isinstance(data, bytes):
        return None
    payload = memoryview(data)[_CHECKSUM_BYTES:]
    return marshal.loads(payload) if data.startswith(_checksum(key, payload)) else None


def _checksum(key: str, payload: bytes | memoryview) -> bytes:
    """SQLite checks only its own structure, and `marshal` crashes on a changed byte."""
    return zlib.crc32(payload, zlib.crc32(str(key).encode())).to_bytes(_CHECKSUM_BYTES)
