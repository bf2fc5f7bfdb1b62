"""Open the clone's SQLite files, and keep working when one is damaged, locked or read-only.

A read always gets an answer: from the file, from its repair, or from a stand-in in memory. A write
that fails raises `OSError`. The files use a rollback journal and not a write-ahead log, since only
then can they be read where nothing can be written: in a sandbox, on a full disk or over a network.
"""

import errno
import os
from _thread import RLock
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any, Self, TypeVar

from reflectgit.git import Repo
from reflectgit.store import files, places

if TYPE_CHECKING:
    import sqlite3
else:  # the wrapper around it only adds `datetime` to every hook's imports
    import _sqlite3 as sqlite3

_Result = TypeVar("_Result")
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_IMPATIENT_MILLISECONDS = 50
_PAGE_COUNT = slice(28, 32)  # in the header. Where it is zero, SQLite goes by the file's size.
_MOST_MISSES = 2_000


class Database:
    """One file of `.git/reflect/`. It is opened on first use, and threads may share it."""

    name: str
    schema: tuple[str, ...]
    salvaged: tuple[str, ...] = ()  # the tables whose rows are worth saving from a damaged file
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
        opened: dict[str, Self] = repo.databases
        return opened.get(cls.name) or opened.setdefault(cls.name, cls(repo))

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
        with open(self.file, "rb") as opened:
            data = opened.read()
        with closing(self._salvage(data)) as repaired:
            files.write_bytes(self.damaged_file, data)
            files.write_bytes(self.file, repaired.serialize(), scratch=places.scratch(self.repo))

    def _stand_in(self, failure: str) -> None:
        """Answer from memory, with what the file holds when its locks are ignored."""
        self._close()
        data = b""
        with suppress(OSError), open(self.file, "rb") as opened:
            data = opened.read() if self.salvaged else b""
        self._connection, self.is_stand_in, self.failure = self._salvage(data), True, ""
        self.prepare()
        self.failure = failure

    def _salvage(self, data: bytes) -> sqlite3.Connection:
        """Make a database in memory, with each row that can be read in a file's bytes.

        The first page says where each table starts. A blank database has the same one, so the
        file is read once more with that in its place.
        """
        into = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        for statement in self.schema:
            into.execute(statement)
        blank, (size,) = into.serialize(), into.execute("PRAGMA page_size").fetchone()
        padding = bytes(max(len(blank) - len(data), -len(data) % size))
        for first_page in (data[:size], blank[:size]) if data and self.salvaged else ():
            image = bytearray(first_page + data[size:] + padding)
            image[_PAGE_COUNT] = bytes(4)
            with closing(sqlite3.connect(":memory:")) as damaged:
                damaged.deserialize(image)
                for table in self.salvaged:
                    _copy_table(damaged, into, table)
        return into

    def _close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None


def _copy_table(damaged: sqlite3.Connection, into: sqlite3.Connection, table: str) -> None:
    """Read a row at a time, and after a failure step ever further to get past the bad page."""
    asked = f"SELECT rowid, * FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT 1"
    start = misses = 0
    while misses < _MOST_MISSES:
        try:
            row = damaged.execute(asked, (start,)).fetchone()
        except (sqlite3.DatabaseError, UnicodeError, MemoryError):
            start, misses = start + 1 + (misses // 100) ** 2, misses + 1
            continue
        if row is None or row[0] < start:
            return
        start, values = row[0] + 1, row[1:]
        with suppress(sqlite3.DatabaseError):
            marks = ", ".join("?" * len(values))
            if None not in values:
                into.execute(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", values)
