"""`state.db`: this clone's private state that cannot be rebuilt.

Most of it is marks: JSON values, each under a kind and a key. The outbox, the counts and an agent's
activity have tables of their own, each behind its module.
"""

import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any, Literal, NamedTuple, TypeVar

from reflectgit.base import ids
from reflectgit.base.json_text import json_or_none, record_or_blank
from reflectgit.git import Repo
from reflectgit.store import db, files, places

Kind = Literal[
    "ack",  # the staged change that `risk --ack` passed
    "background",  # a command that an agent left running, or a prompt that it scheduled
    "audited",  # what became of an order or a repeat: a draft's id, or "not checkable"
    "bookmark",  # how far a transcript was read
    "conversation",  # what hooks remember from one event to the next
    "decided",  # a draft that was approved or rejected
    "drain",  # when the queue was last worked through
    "error",
    "event",  # about a draft or a personal lesson
    "journal",  # what pre-commit staged, in case the commit is aborted
    "judged",  # a conversation's latest calls that broke a rule
    "look-back",  # how many prompts must come before the next
    "known rules",  # those that a conversation has started with
    "migrated",  # a file that is in the database now
    "new draft",  # one that the person has not been told of
    "notice",  # a line that the user has not been shown yet
    "original",  # a client's settings or a formatter's list, before our lines went in
    "own",  # a draft that was written here, and not imported
    "owed",  # whether a context's next call gets a reply, whatever it is
    "past",  # the prompts and failures of a conversation, which outlive its transcript
    "pause",
    "permit",  # a client that was given leave to save drafts
    "queue",  # a conversation that is to be read
    "reminded",  # when the person was last told of the drafts that wait
    "reviews",  # how far a project's review comments were read
    "spent",  # a self-report that has counted
    "tested",  # the content that a required command last passed on
    "trusted",  # a required command that was written or confirmed here
]
_OF_WORKTREE: tuple[Kind, ...] = ("ack", "journal", "original", "permit", "tested")
_SHORT_LIVED: tuple[Kind, ...] = (
    "background", "conversation", "judged", "migrated", "new draft", "owed", "spent", "tested",
)  # fmt: skip
_KEPT_SECONDS = 30 * 86_400

_VERSION = 1
_TABLES = {
    "outbox": 'kind, name, state, target, branch, "commit", parent, worktree, siblings, time, marker, '
    "blob, before, holder, stamp, reason, payload, PRIMARY KEY (kind, name, state)",
    "marks": "kind, worktree, key, value, time, PRIMARY KEY (kind, worktree, key)",
    "counts": "kind, key, times, first, last, PRIMARY KEY (kind, key)",
    "activity": "worktree, conversation, kind, about, time, "
    "PRIMARY KEY (conversation, worktree, kind, about, time)",
}
_ADDING_UP = (
    "ON CONFLICT (kind, key) DO UPDATE SET times = times + excluded.times, "
    "first = min(first, excluded.first), last = max(last, excluded.last)"
)
_Record = TypeVar("_Record", bound=NamedTuple)


class State(db.Database):
    """It holds only text and numbers. Text that is not Unicode, as a path may be, goes as a blob."""

    name = "state.db"
    schema = (
        *(f"CREATE TABLE IF NOT EXISTS {name} ({columns})" for name, columns in _TABLES.items()),
        f"PRAGMA user_version = {_VERSION}",
    )
    salvaged = tuple(_TABLES)
    wait_seconds = 5.0

    def rows(self, sql: str, *values: object) -> list[Any]:
        return [tuple(map(_loaded, row)) for row in super().rows(sql, *map(_stored, values))]

    def change_each(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        super().change_each(sql, (tuple(map(_stored, row)) for row in rows))

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        """Put whole rows in the place of any with the same key. Counts are added up instead."""
        if rows:
            sql = f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(rows[0]))})"
            self.change_each(f"{sql} {_ADDING_UP}" if table == "counts" else sql, rows)

    def prepare(self) -> None:
        is_new = self.rows("PRAGMA user_version")[0][0] < _VERSION
        if is_new:
            with self.transaction():
                for statement in self.schema:
                    self.rows(statement)
        if is_new or set(files.names_in(places.private(self.repo))) - places.PRIVATE_ENTRIES:
            self._migrate()

    def _migrate(self) -> None:
        """Take in an earlier release's files, and delete them. A stand-in only reads them.

        Their rows go in by one transaction with a mark for each file, and the marks stay while any
        file does. So a run that is killed, or that another runs beside, loses and repeats nothing.
        """
        from reflectgit.store import migration

        if not (entries := migration.old_entries(self.repo)):
            return
        with self.transaction(durable=True):
            taken = list(migration.old_files(self.repo, entries))
            done = values(self.repo, "migrated")
            for old in (old for old in taken if old.key not in done):
                self.insert(*old.rows())
                put(self.repo, "migrated", old.key, True)
        if not self.is_stand_in:
            with suppress(OSError):
                migration.clear_away(self.repo, entries, taken)
                delete(self.repo, "migrated", *(old.key for old in taken))


def transaction(repo: Repo, *, durable: bool = False) -> AbstractContextManager[None]:
    return State.of(repo).transaction(durable=durable)


def get(repo: Repo, kind: Kind, key: str = "") -> Any:
    """Read a mark's value. It is `None` if there is none, or it is damaged."""
    asked = "SELECT value FROM marks WHERE kind = ? AND worktree = ? AND key = ?"
    found = State.of(repo).rows(asked, kind, _worktree(repo, kind), key)
    return json_or_none(found[0][0]) if found else None


def get_record(repo: Repo, kind: Kind, key: str, blank: _Record) -> _Record:
    """Fill `blank` from a mark. One that is missing or damaged gives `blank`."""
    return record_or_blank(get(repo, kind, key), blank)


def values(repo: Repo, kind: Kind) -> dict[str, Any]:
    """Map the key of each mark of a kind to its value, oldest first."""
    asked = "SELECT key, value FROM marks WHERE kind = ? AND worktree = ? ORDER BY time"
    found = State.of(repo).rows(asked, kind, _worktree(repo, kind))
    return {key: value for key, text in found if (value := json_or_none(text)) is not None}


def records(repo: Repo, kind: Kind, blank: _Record) -> list[_Record]:
    """Fill a `blank` from each whole mark of a kind, oldest first."""
    filled = (record_or_blank(value, blank) for value in values(repo, kind).values())
    return [record for record in filled if record != blank]


def times(repo: Repo, kind: Kind) -> list[float]:
    """List when each mark of a kind was last set."""
    return [when for (when,) in State.of(repo).rows("SELECT time FROM marks WHERE kind = ?", kind)]


def put(repo: Repo, kind: Kind, key: str, value: object, *, durable: bool = False) -> None:
    import json

    row = kind, _worktree(repo, kind), key, json.dumps(value), time.time()
    with transaction(repo, durable=durable):
        State.of(repo).insert("marks", [row])
    if kind in ("owed", "trusted"):
        mark_change(repo)


def change_mark(repo: Repo) -> str:
    """The file by whose time our script in front of an agent's hook sees that this state matters."""
    return places.private(repo, "hooks", "changed")


def mark_change(repo: Repo) -> None:
    with suppress(OSError), open(change_mark(repo), "wb") as mark:
        mark.write(b"\n")


def delete(repo: Repo, kind: Kind, *keys: str) -> None:
    asked = "DELETE FROM marks WHERE kind = ? AND worktree = ? AND key = ?"
    State.of(repo).change_each(asked, ((kind, _worktree(repo, kind), key) for key in keys))


def forget_old(repo: Repo) -> None:
    """Delete what only mattered to work of over a month ago, or to a worktree that is gone."""
    database, before = State.of(repo), time.time() - _KEPT_SECONDS
    idle = "SELECT conversation FROM activity GROUP BY conversation HAVING max(time) < ?"
    with database.transaction():
        old = ((kind, before) for kind in _SHORT_LIVED)
        database.change_each("DELETE FROM marks WHERE kind = ? AND time < ?", old)
        database.change(f"DELETE FROM activity WHERE conversation IN ({idle})", before)
        database.change("DELETE FROM activity WHERE conversation = '' AND time < ?", before)
        database.forget_removed_worktrees("marks", "activity")


def post_notice(repo: Repo, line: str) -> None:
    """Keep a line for the next command or git hook to print: nobody reads an agent's hook."""
    put(repo, "notice", ids.digest(line), line)


def take_notices(repo: Repo) -> list[str]:
    """Return the lines that were not printed yet, and forget them."""
    notices = values(repo, "notice")
    with suppress(OSError):
        delete(repo, "notice", *notices)
    return list(notices.values())


def _worktree(repo: Repo, kind: Kind) -> str:
    return repo.worktree if kind in _OF_WORKTREE else ""


def _stored(value: object) -> object:
    if isinstance(value, str) and not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            return value.encode("utf-8", "surrogatepass")
    return value


def _loaded(value: object) -> object:
    return value.decode("utf-8", "surrogatepass") if isinstance(value, bytes) else value
