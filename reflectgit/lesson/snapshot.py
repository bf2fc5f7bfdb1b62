"""A work tree's lessons as they last were, in one mapped file. Only those asked for are read."""

import marshal
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, overload

from reflectgit.lesson.entry import Entry
from reflectgit.lesson.model import Lesson
from reflectgit.lesson.packing import unpack
from reflectgit.lesson.parse_cache import LessonSummary
from reflectgit.store import mapped_cache as cache

# The file's appendix is a run of parts: these four, a row for each entry, and their lessons.
_SERVED, _KEYS, _PATHS, _ANCHORS, _FIRST_ROW = range(5)
PASSAGES = "\0"  # in `Served.by_anchor`, stands for all anchors on lines and symbols
_PACKED = LessonSummary._fields.index("packed")


def save(
    file: str,
    key: str,
    entries: Sequence[Entry],
    served: Sequence[Entry],
    packed: Callable[[LessonSummary], bytes | memoryview],
    facts: object,
) -> None:
    """Save the entries under the `key` of the files that they came from, with any other `facts`."""
    rows: list[bytes] = []
    lessons: list[bytes | memoryview] = []
    for number, entry in enumerate(entries, _FIRST_ROW + len(entries)):
        summary: list[Any] = list(entry.summary)
        summary[_PACKED] = (number, number + 1) if summary[_PACKED] else b""
        rows.append(marshal.dumps((entry.path, entry.blob, entry.origin, entry.store, summary), 2))
        lessons.append(packed(entry.summary))
    numbers = {entry: number for number, entry in enumerate(entries)}
    parts: list[bytes | memoryview] = [
        array("i", map(numbers.__getitem__, served)).tobytes(),
        marshal.dumps([entry.key for entry in entries], 2),
        marshal.dumps([entry.path for entry in entries], 2),
        marshal.dumps(_by_anchor(served), 2),
        *rows,
        *lessons,
    ]
    starts = array("q", accumulate(map(len, parts), initial=0))
    cache.save(file, (key, len(entries), facts), b"".join([*parts, starts.tobytes()]))


def _by_anchor(served: Iterable[Entry]) -> dict[str, list[int]]:
    numbers: dict[str, list[int]] = {}
    for number, entry in enumerate(served):
        for anchor in entry.anchors if entry.is_anchored else ():
            numbers.setdefault(PASSAGES if anchor.narrow else anchor.path, []).append(number)
    return numbers


def load(file: str, key: str) -> "Snapshot | None":
    saved, data = cache.load_mapped(file)
    return Snapshot(data, *saved) if saved and saved[0] == key else None


class Snapshot:
    def __init__(self, data: memoryview, key: str, size: int, facts: Any) -> None:
        self.key, self.size, self.facts = key, size, facts
        starts_at = len(data) - array("q").itemsize * (_FIRST_ROW + 2 * size + 1)
        self._starts = data[starts_at:].cast("q")
        self._data = data[starts_at - self._starts[-1] : starts_at]
        self._entries: list[Entry | None] = [None] * size

    def entry(self, number: int) -> Entry:
        if (entry := self._entries[number]) is None:
            path, blob, origin, store, summary = self._value(_FIRST_ROW + number)
            entry = self._entries[number] = Entry(path, blob, origin, store, summary, self._lesson)
        return entry

    def served(self) -> "Served":
        numbers = self._parts(_SERVED, _SERVED + 1).cast("i")
        return Served(self.key, numbers, self.entry, lambda: self._value(_ANCHORS))

    def by_id(self, among: int) -> Mapping[str, Entry]:
        """Map the key of each of the first entries to the first entry that has it."""
        return _Lookup(lambda: self._value(_KEYS)[:among], self.entry)

    def by_path(self) -> Mapping[str, Entry]:
        return _Lookup(lambda: self._value(_PATHS), self.entry)

    def _value(self, part: int) -> Any:
        return marshal.loads(self._parts(part, part + 1))

    def _lesson(self, summary: LessonSummary) -> Lesson:
        return unpack(self._parts(*summary.packed))

    def _parts(self, first: int, end: int) -> memoryview:
        return self._data[self._starts[first] : self._starts[end]]


class Served(Sequence[Entry]):
    """The served lessons. Two with the same `key` hold the same lessons in the same order.

    The key is empty if they are not from a snapshot.
    """

    def __init__(
        self,
        key: str,
        numbers: Sequence[int],
        entry: Callable[[int], Entry],
        by_anchor: Callable[[], dict[str, list[int]]],
    ) -> None:
        self.key, self._numbers, self._entry, self._by_anchor = key, numbers, entry, by_anchor
        self._handed_out: dict[Entry, int] = {}

    @classmethod
    def of(cls, key: str, entries: Sequence[Entry]) -> "Served":
        return cls(key, range(len(entries)), entries.__getitem__, lambda: _by_anchor(entries))

    @cached_property
    def by_anchor(self) -> dict[str, list[int]]:
        """Map each anchored file, folder or glob to the indexes of its lessons."""
        return self._by_anchor()

    def index_of(self, entry: Entry) -> int | None:
        """Find an entry. One that was taken by its index is found without reading the others."""
        if entry not in self._handed_out and len(self._handed_out) < len(self):
            self._handed_out = {each: at for at, each in enumerate(self)}
        return self._handed_out.get(entry)

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[Entry]:
        return map(self._entry, self._numbers)

    @overload
    def __getitem__(self, at: int) -> Entry: ...
    @overload
    def __getitem__(self, at: slice) -> list[Entry]: ...
    def __getitem__(self, at: int | slice) -> Entry | list[Entry]:
        if isinstance(at, slice):
            return list(map(self._entry, self._numbers[at]))
        entry = self._entry(self._numbers[at])
        self._handed_out[entry] = at % len(self._numbers)
        return entry


class _Lookup(Mapping[str, Entry]):
    def __init__(self, names: Callable[[], list[str]], entry: Callable[[int], Entry]) -> None:
        self._names, self._entry = names, entry

    @cached_property
    def _numbers(self) -> dict[str, int]:
        names = self._names()
        return dict(zip(reversed(names), reversed(range(len(names))), strict=True))

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[str]:
        return iter(self._numbers)

    def __getitem__(self, name: str) -> Entry:
        return self._entry(self._numbers[name])
