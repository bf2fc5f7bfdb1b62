"""Open the clone's SQLite files, and keep working when one is damaged, locked or read-only.

A read always gets an answer: from the file, from its repair, or from a stand-in in memory. A write
that fails raises `OSError`. The files use a rollback journal and not a write-ahead log, since only
then can they be read where nothing can be written: in a sandbox, on a full disk or over a network.
"""

import errno
import os
from _thread import RLock
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, Self, TypeVar

from reflectgit.git.repo import Repo
from reflectgit.store import files, places

if TYPE_CHECKING:
    import sqlite3
else:  # the wrapper around it only adds `datetime` to every hook's imports
    import _sqlite3 as sqlite3

_Result = TypeVar("_Result")
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_IMPATIENT_MILLISECONDS = 50


class Database:
    """One file of `.git/reflect/`. It is opened on first use, and threads may share it."""

    name: str
    schema: tuple[str, ...]
    wait_seconds = 1.0  # for another process to finish writing

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.file = places.private(repo, self.name)
        self.damaged_file = places.scratch(repo, f"{self.name}.damaged")
        self.is_stand_in = False
        self.failure = ""  # why a stand-in is answering
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self._lock = RLock()

    @classmethod
    def of(cls, repo: Repo) -> Self:
        database: Self = repo.databases.get(cls.name) or repo.databases.setdefault(
            cls.name, cls(repo)
        )
        return database

    def __del__(self) -> None:
        self._close()

    def rows(self, sql: str, *values: object) -> list[Any]:
        if not self._connection and not os.path.lexists(places.private(self.repo)):
            return []  # to read is no reason to leave files in a clone
        return self._attempt(lambda opened: opened.execute(sql, values).fetchall(), writing=False)

    def change(self, sql: str, *values: object) -> None:
        self.change_each(sql, [values])

    def change_each(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        if listed := list(rows):
            with self.transaction():
                self._attempt(lambda opened: opened.executemany(sql, listed), writing=True)

    @contextmanager
    def transaction(self, *, durable: bool = False) -> Iterator[None]:
        """Make all of the block's changes or none, with no other writer in between.

        One that is `durable` is synced, which would be most of a hook's time if all were.
        """

        def begin(opened: sqlite3.Connection) -> sqlite3.Connection:
            opened.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
            opened.execute("PRAGMA secure_delete = FAST")
            opened.execute("BEGIN IMMEDIATE")
            return opened

        with self._lock:
            if self._connection and self._connection.in_transaction:
                yield
                return
            opened = self._attempt(begin, writing=True)
            try:
                yield
                self._attempt(lambda _: opened.execute("COMMIT"), writing=True)
            finally:
                with suppress(sqlite3.Error):
                    opened.rollback()

    def check(self) -> None:
        """Read every page, so that damage anywhere in the file is found and repaired."""

        def read_all(opened: sqlite3.Connection) -> None:
            if opened.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
                raise sqlite3.DatabaseError("it fails SQLite's integrity check")

        self._attempt(read_all, writing=False)

    def why_unwritable(self) -> str:
        """Try a write that changes nothing, and give the reason if it fails."""
        try:
            with self.transaction():
                self.rows(f"PRAGMA user_version = {self.rows('PRAGMA user_version')[0][0]}")
        except OSError as error:
            return error.strerror or str(error)
        return ""

    def forget_removed_worktrees(self, *tables: str) -> None:
        known = ["", *files.names_in(os.path.join(self.repo.common_dir, "worktrees"))]
        for table in tables:
            names = (name for (name,) in self.rows(f"SELECT DISTINCT worktree FROM {table}"))
            gone = [(name,) for name in names if name not in known]
            self.change_each(f"DELETE FROM {table} WHERE worktree = ?", gone)

    def prepare(self) -> None:
        """Bring a file that has just been opened up to date."""
        raise NotImplementedError

    def salvage(self, into: sqlite3.Connection) -> None:
        """Copy what can be read of the file into a blank database. By default, that is nothing."""

    def read_bytes(self) -> bytes:
        with open(self.file, "rb") as opened:
            return opened.read()

    def _attempt(self, work: Callable[[sqlite3.Connection], _Result], writing: bool) -> _Result:
        """Run `work`. If it meets damage, or only reads, try again once the fault is dealt with."""
        with self._lock:
            for last_try in (False, False, True):
                opened = self._connection or self._open()
                if writing and self.failure:
                    raise OSError(errno.EIO, self.failure, self.file)
                in_transaction = opened.in_transaction
                try:
                    return work(opened)
                except sqlite3.DatabaseError as error:
                    if type(error) not in (sqlite3.OperationalError, sqlite3.DatabaseError):
                        raise  # a bug of ours
                    may_repeat = self._deal_with(error, writing or in_transaction)
                    if last_try or in_transaction or not may_repeat:
                        raise OSError(errno.EIO, str(error), self.file) from None
        raise AssertionError

    def _deal_with(self, error: sqlite3.Error, writing: bool) -> bool:
        """Repair the file, or else turn a reader to a stand-in. True if it is worth another try."""
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code in _DAMAGE and not self.is_stand_in:
            with suppress(OSError):
                self._repair()
                return True
        elif writing:
            if code == sqlite3.SQLITE_BUSY and self._connection:  # do not wait at every write
                self._connection.execute(f"PRAGMA busy_timeout = {_IMPATIENT_MILLISECONDS}")
            return False
        self._stand_in(str(error))
        return True

    def _open(self) -> sqlite3.Connection:
        try:
            if not os.path.exists(self.file):
                os.makedirs(os.path.dirname(self.file), exist_ok=True)
                # With SQLite's own mode, the other users of a shared clone could not write it.
                open(self.file, "ab").close()
            self._inode = os.stat(self.file).st_ino
            self._connection = sqlite3.connect(
                self.file, timeout=self.wait_seconds, isolation_level=None, check_same_thread=False
            )
            self.prepare()
        except (OSError, sqlite3.OperationalError) as error:
            self._stand_in(getattr(error, "strerror", None) or str(error))
        return self._connection or self._open()

    def _repair(self) -> None:
        """Set the damaged file aside, and put what can be read of it in its place."""
        self._close()
        if os.stat(self.file).st_ino != self._inode:  # another process has seen to it
            return
        self.salvage(repaired := self._blank())
        files.write_bytes(self.damaged_file, self.read_bytes())
        files.write_bytes(self.file, repaired.serialize(), scratch=places.scratch(self.repo))
        repaired.close()

    def _stand_in(self, failure: str) -> None:
        """Answer from memory, with what the file holds when its locks are ignored."""
        self._close()
        self._connection, self.is_stand_in, self.failure = self._blank(), True, ""
        with suppress(OSError):
            self.salvage(self._connection)
        self.prepare()
        self.failure = failure

    def _blank(self) -> sqlite3.Connection:
        opened = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        for statement in self.schema:
            opened.execute(statement)
        return opened

    def _close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None
