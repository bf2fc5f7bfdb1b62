"""Read the rows that are left in a damaged SQLite file."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress

_PAGE_COUNT = slice(28, 32)  # in the header. Where it is zero, SQLite goes by the file's size.
_MOST_MISSES = 2_000


def copy_rows(data: bytes, into: sqlite3.Connection, tables: Iterable[str]) -> None:
    """Copy each readable row into a blank database of the same tables.

    The first page says where each table starts. The blank database has the same one, so the file
    is read once more with that in its place.
    """
    blank, (size,) = into.serialize(), into.execute("PRAGMA page_size").fetchone()
    padding = bytes(max(len(blank) - len(data), -len(data) % size))
    for first_page in (data[:size], blank[:size]):
        image = bytearray(first_page + data[size:] + padding)
        image[_PAGE_COUNT] = bytes(4)
        with closing(sqlite3.connect(":memory:")) as damaged:
            damaged.deserialize(image)
            for table in tables:
                _copy_table(damaged, into, table)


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
