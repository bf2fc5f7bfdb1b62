"""Look terms up in a Whoosh 2.7.4 segment file, without importing Whoosh.

Importing Whoosh's own reader takes three times as long as Python takes to start, which is more
than all the searching. The tests hold this reader to that one, term for term.

A segment is several files in one. Two matter here: the terms, in order, each with the offset of
its postings; and the postings, in pickled blocks.
"""

import mmap
from _pickle import load as unpickle  # `pickle` adds a millisecond to every prompt
from bisect import bisect_left
from collections.abc import Iterator
from io import BufferedReader, BytesIO
from itertools import accumulate
from struct import Struct

_INT = Struct("!i")
_EXTENT = Struct("!qi")  # an offset and a length
_LENGTHS = Struct("!ii")  # of a term's key and of its value
_FIELD = b"\0\0"  # every key starts with its field's number, and there is one field
_MAGIC_BYTES = 4


class SegmentReader:
    """One segment file. Opening unpickles parts of it, so the caller checks first that it is ours."""

    def __init__(self, file: str) -> None:
        with open(file, "rb") as opened:
            self._data = data = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
        data.seek(_EXTENT.unpack_from(data)[0])
        inner = {name[-3:]: extent for name, extent in unpickle(data).items()}
        self._terms_at, self._postings_at = inner["trm"]["offset"], inner["pst"]["offset"]

        # The terms end with a description, an array of their offsets, and the size of those two.
        end = self._terms_at + inner["trm"]["length"] - _INT.size
        data.seek(end - _INT.unpack_from(data, end)[0])
        described = unpickle(data)
        self._offset = Struct(f"!{described['indextype']}")
        self._offsets = range(data.tell(), end, self._offset.size)

    def postings(self, term: str, first: int = 0) -> Iterator[tuple[list[int], list[float]]]:
        """Document numbers, counted from `first`, and counts, a block at a time."""
        wanted = _key_of(term)
        key, value_end = next(self._entries_from(wanted), (b"", 0))
        if key != wanted:
            return
        offset, length = _EXTENT.unpack_from(self._data, value_end - _EXTENT.size)
        start = self._postings_at + offset
        # Unbuffered, unpickling would call `read` for every number.
        blocks = BufferedReader(BytesIO(self._data[start + _MAGIC_BYTES : start + length]))
        while blocks.read(_INT.size):
            size = unpickle(blocks)[0]
            gaps, counts, _ = unpickle(blocks)
            numbers = list(accumulate(gaps, initial=first))
            del numbers[0]
            # Counts that are all alike are stored once, or not at all if they are 1.
            yield numbers, list(counts) if type(counts) is tuple else [counts or 1.0] * size

    def terms_from(self, prefix: str) -> Iterator[str]:
        wanted = _key_of(prefix)
        for key, _ in self._entries_from(wanted):
            if not key.startswith(wanted):
                return
            yield key[len(_FIELD) :].decode()

    def close(self) -> None:
        self._data.close()

    def _entries_from(self, key: bytes) -> Iterator[tuple[bytes, int]]:
        first = bisect_left(self._offsets, key, key=lambda offset: self._entry(offset)[0])
        return map(self._entry, self._offsets[first:])

    def _entry(self, offset: int) -> tuple[bytes, int]:
        """A term's key, and where its value ends."""
        at = self._terms_at + self._offset.unpack_from(self._data, offset)[0]
        key_length, value_length = _LENGTHS.unpack_from(self._data, at)
        key_end = at + _LENGTHS.size + key_length
        return self._data[key_end - key_length : key_end], key_end + value_length


def _key_of(term: str) -> bytes:
    return _FIELD + term.encode("utf-8", "replace")
