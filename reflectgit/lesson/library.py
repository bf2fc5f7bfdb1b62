"""The lessons that one work tree or commit shows: which are served, and what their feedback adds up to."""

import functools
import marshal
import time
import zlib
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from math import inf
from typing import Any, NamedTuple

from reflectgit.base import NotIndexedError, Problem, Progress, ReflectError, ids, layout, quietly
from reflectgit.git import Repo, objects
from reflectgit.lesson.catalog import Catalog
from reflectgit.lesson.entry import HOOK_LESSONS, Entry, Parser
from reflectgit.lesson.model import CONFIDENCES, Confidence, Lesson, LessonRef, Origin, Status
from reflectgit.store import cache, events, files, state
from reflectgit.store.events import Event

PASSAGES = "\0"  # in `Served.by_anchor`, stands for all anchors on lines and symbols
_HOOK_SECONDS = 0.5  # for parsing
_MOST_BY_DEADLINE = 10_000  # more lessons are not worth trying to index before a prompt


class Feedback(NamedTuple):
    confidence: Confidence
    helped: int = 0
    disputed: int = 0
    confirmed: str = ""  # when it last was


def feedback_from(stated: Confidence, events: Iterable[Event]) -> Feedback:
    """Add up events, oldest first. A dispute costs one level, and a confirmation wins it back."""
    level, helped, disputed, confirmed = CONFIDENCES.index(stated), 0, 0, ""
    for event in events:
        if event.kind == "confirm":
            level = max(level, CONFIDENCES.index(_confirmed_as(event)))
            helped, confirmed = helped + 1, event.timestamp
        elif event.kind == "dispute":
            level, disputed = max(level - 1, 0), disputed + 1
    return Feedback(CONFIDENCES[level], helped, disputed, confirmed)


def wording_of(lesson: Lesson) -> str:
    """Digest what a lesson says, by which an event names the version that it is about."""
    rules = (f"{kind} {pattern}" for kind, pattern in lesson.rules)
    narrowing = (f"{key} {value}" for key, value in lesson.narrowing)
    return ids.digest("\n".join((lesson.text, *rules, *narrowing)), 12)


def open_dispute(lesson: Lesson, feedback: Sequence[Event]) -> Event | None:
    """Find the dispute that no confirmation or rewording has answered yet."""
    if not feedback or feedback[-1].kind != "dispute":
        return None
    return feedback[-1] if feedback[-1].text("wording") in ("", wording_of(lesson)) else None


def open_warnings(lesson: Lesson, feedback: Iterable[Event]) -> list[str]:
    """List the warnings that no person has accepted for the lesson's present wording."""
    current = (e for e in feedback if e.by == "person" and e.text("wording") == wording_of(lesson))
    accepted = {warning for event in current for warning in event.texts("accepted")}
    return [warning for warning in lesson.warnings if warning not in accepted]


def _confirmed_as(event: Event) -> Confidence:
    if event.by == "person":
        return "user-confirmed"
    return "verified" if event.details.get("independent") is True else "single-incident"


class Patience(NamedTuple):
    """How much reading and indexing is waited for. For more, `NotIndexedError` is raised."""

    is_endless: bool = True  # or, as in a hook, it is a few lessons
    deadline: float = 0.0  # or, as at a prompt, what can be done by this time
    progress: Progress = quietly  # how the wait is shown

    def require_time_for(self, lessons: int) -> None:
        if not self.is_endless and lessons > (_MOST_BY_DEADLINE if self.deadline else HOOK_LESSONS):
            raise NotIndexedError

    def pace(self, label: str, entries: list[Entry], seconds: float = inf) -> Iterator[Entry]:
        """Yield lessons to work through. A hook with no deadline has `seconds` for them."""
        deadline = inf if self.is_endless else self.deadline or time.time() + seconds
        for entry in self.progress(label, entries):
            if time.time() > deadline:
                raise NotIndexedError
            yield entry


class Replacement(NamedTuple):
    old: Entry
    new: Entry
    link: str  # as `new` has it under `supersedes`


class Library:
    """Some lesson files. A private one gives way to an earlier one with its id, unless an edit."""

    def __init__(
        self,
        repo: Repo,
        commit: str = "",
        found: Iterable[Entry] = (),
        problems: Iterable[Problem] = (),
    ) -> None:
        self.repo, self.commit = repo, commit
        self.patience = Patience()
        self.broken: list[Entry] = []
        self.problems = list(problems)
        readable: list[Entry] = []
        keys = set()
        for entry in found:
            if (key := entry.key) not in keys or not entry.is_private or entry.is_edit:
                keys.add(key)
                (self.broken if entry.broken else readable).append(entry)
                self.problems += entry.problems if entry.summary.faults else ()
        self.problems.sort()
        self._readable: Iterable[Entry] = readable

    @classmethod
    def of_work_tree(
        cls,
        repo: Repo,
        *,
        private: bool = True,
        wait_for_index: bool = True,
        deadline: float = 0.0,
        progress: Progress = quietly,
        catalog: Catalog | None = None,
    ) -> "Library":
        """Open what `catalog` lists, by default after a look at every file.

        A lesson that this clone wrote and that has vanished is first brought back as a draft.
        """
        catalog = catalog or Catalog(repo, private=private)
        patience = Patience(wait_for_index, deadline, progress)
        library = cls._of_catalog(catalog, patience)
        if catalog.private and rescued(repo, library.by_path, library.served.key):
            library = cls._of_catalog(Catalog(repo), patience)
        library.patience = patience
        return library

    @classmethod
    def of_commit(cls, repo: Repo, commit: str) -> "Library":
        parser = Parser(repo)
        blobs = objects.files_in(repo, commit, layout.LESSONS) if commit else {}
        entries, _, absent = parser.of_blobs(blobs, parse_all=True)
        parser.save()
        return cls(repo, commit, entries, absent)

    @cached_property
    def entries(self) -> list[Entry]:
        """Every lesson that could be read, served or not."""
        return list(self._readable)

    @cached_property
    def by_id(self) -> Mapping[str, Entry]:
        return {entry.key: entry for entry in reversed(self.entries)}

    @cached_property
    def by_path(self) -> Mapping[str, Entry]:
        return {entry.path: entry for entry in (*self.entries, *self.broken)}

    @cached_property
    def twins(self) -> dict[str, list[Entry]]:
        """The team's lessons that share an id, by its key."""
        by_key: dict[str, list[Entry]] = {}
        for entry in (entry for entry in self.entries if entry.is_shared):
            by_key.setdefault(entry.key, []).append(entry)
        return {key: entries for key, entries in by_key.items() if entries[1:]}

    @cached_property
    def served(self) -> "Served":
        """The lessons that are not retired, superseded or held for approval."""
        active = [e for e in self.entries if not (e.summary.retired or e.summary.held)]
        served = [e for e in active if e.key not in self.superseded] if self.superseded else active
        return Served(range(len(served)), served.__getitem__)

    @cached_property
    def conventions(self) -> list[Entry]:
        """The served lessons that concern every task, the team's first."""
        always = (entry for entry in self.served if entry.summary.always)
        return sorted(always, key=lambda entry: (not entry.is_shared, entry.path))

    @cached_property
    def has_drafts(self) -> bool:
        return any(entry.origin == "draft" for entry in self.entries)

    @cached_property
    def superseded(self) -> dict[str, str]:
        """Map each replaced lesson's key to its successor's id."""
        return {old.key: new.id for old, new, _ in self.replacements}

    @cached_property
    def replacements(self) -> list[Replacement]:
        return [
            Replacement(old, new, link)
            for new in self.entries
            for link in new.summary.supersedes
            if (old := self.by_id.get(LessonRef.parse(link).key))
            and LessonRef(new.store, new.key).replaces(LessonRef(old.store, old.key), link)
        ]

    @cached_property
    def events(self) -> list[Event]:
        return events.load(self.repo, self.commit)

    def feedback(self, entry: Entry) -> Feedback:
        return feedback_from(entry.stated_confidence, self._events.get(entry.key, ()))

    def with_effective_confidence(self, entry: Entry) -> Entry:
        """Copy the entry, with the confidence that its feedback adds up to."""
        return entry.with_confidence(self.feedback(entry).confidence)

    def status(self, entry: Entry) -> Status:
        if entry.summary.retired:
            return "retired"
        return "superseded" if entry.key in self.superseded else "active"

    def active(self, key: str) -> Lesson | None:
        """Find the lesson with this key, unless it is retired or superseded."""
        entry = self.by_id.get(key)
        return entry.lesson if entry and self.status(entry) == "active" else None

    def is_outdated(self, entry: Entry) -> bool:
        """Whether a lesson's file was edited since it was read, which a quick look may miss."""
        data = files.read_bytes(self.repo.path(entry.path))
        return data is not None and ids.blob_id(data, self.repo.hash_name) != entry.blob

    def find(self, typed: str, *, broken: bool = False) -> Entry:
        """Find the lesson with this id, `STORE:ID`, unique prefix or path."""
        entries = [*self.entries, *self.broken]
        path = self.repo.relative(typed) if typed.endswith(layout.MARKDOWN) else None
        key = typed.strip().lower()
        named = [
            e
            for e in entries
            if e.path in (path, typed) or key in (e.key, f"{e.store.lower()}:{e.key}")
        ]
        named = [e for e in named if not e.is_edit] or named
        if len(named) > 1:
            some = ", ".join(sorted(f"{entry.id} ({entry.path})" for entry in named)[:5])
            raise ReflectError(f"`{typed}` is ambiguous: it fits {some}", "Give the path")
        if named:
            entry = named[0]
        else:
            originals = [e for e in entries if not e.is_edit or self.by_id.get(e.key) is e]
            entry = ids.find_by_prefix(
                originals, typed, _likely_id, "lesson", "git reflect list --all"
            )
        if entry.broken and not broken:
            raise ReflectError(str(entry.problems[-1]), f"Mend it with `git reflect edit {typed}`")
        return entry

    def newest_first(
        self,
        tags: Collection[str] = (),
        types: Collection[str] = (),
        origin: Origin | None = None,
        inactive: bool = False,
    ) -> list[Entry]:
        """List the approved lessons that pass the filters. `inactive` adds those not served."""
        entries = [
            self.with_effective_confidence(entry)
            for entry in (self.entries if inactive else self.served)
            if entry.origin != "draft"
            and origin in (None, entry.origin)
            and entry.lesson.fits(tags, types)
        ]
        entries.sort(key=lambda entry: entry.path)
        return sorted(entries, key=lambda entry: entry.lesson.created, reverse=True)

    @cached_property
    def _events(self) -> dict[str, list[Event]]:
        return events.by_subject(self.events)

    @classmethod
    def _of_catalog(cls, catalog: Catalog, patience: Patience) -> "Library":
        """Use the cached library if it was made from these very files, or else make one."""
        repo, name = catalog.repo, "all" if catalog.private else "team"
        parser, key = Parser(repo), _key_of(catalog)
        if key and (saved := cache.load(repo, "library", name)) and saved["key"] == key:
            return cls(repo)._restore(parser, saved)
        patience.require_time_for(catalog.size - cache.count(repo, "summary"))
        found = catalog.read(parser)
        try:
            for entry in patience.pace("Reading lessons", parser.unparsed(found), _HOOK_SECONDS):
                parser.part_of("summary", entry)
        finally:
            parser.save({entry.blob for entry in found})
        library = cls(repo, "", found, catalog.problems)
        if found and (key := _key_of(catalog)):
            library.served.key = key
            cache.save(repo, "library", library._as_columns(), name)
        return library

    def _as_columns(self) -> dict[str, Any]:
        """Flatten the library into a few long values, which load far quicker than many short ones."""
        entries = [*self.entries, *self.broken]
        numbers = {entry: number for number, entry in enumerate(entries)}
        runs = groupby(entries, lambda entry: (entry.origin, entry.store, entry.is_waiting))
        return {
            "key": self.served.key,
            "runs": [(len(list(run)), *whose) for whose, run in runs],
            "paths": "\0".join(entry.path for entry in entries),
            "blobs": bytes.fromhex("".join(entry.blob for entry in entries)),
            "keys": marshal.dumps([entry.key for entry in self.entries]),
            "served": array("i", map(numbers.__getitem__, self.served)).tobytes(),
            "anchors": marshal.dumps(self.served.by_anchor),
            "conventions": [numbers[entry] for entry in self.conventions],
            "facts": (len(self.entries), self.superseded, list(map(tuple, self.problems))),
        }

    def _restore(self, parser: Parser, saved: dict[str, Any]) -> "Library":
        """Take the place of `_as_columns`. An entry is made only when it is asked for."""
        runs, blobs = saved["runs"], saved["blobs"]
        paths = functools.cache(lambda: saved["paths"].split("\0"))
        size = parser.expected = sum(run[0] for run in runs)
        width = len(blobs) // size

        @functools.cache
        def entry(number: int) -> Entry:
            blob, end = blobs[number * width : (number + 1) * width].hex(), 0
            whose = next(run[1:] for run in runs if number < (end := end + run[0]))
            return Entry(parser, paths()[number], blob, *whose)

        parser.saves_at_once = True
        readable, self.superseded, problems = saved["facts"]
        self.problems = list(map(Problem._make, problems))
        self.broken = list(map(entry, range(readable, size)))
        self._readable = map(entry, range(readable))
        self.served = Served(memoryview(saved["served"]).cast("i"), entry)
        self.served.key, self.served.packed_anchors = saved["key"], saved["anchors"]
        self.conventions = list(map(entry, saved["conventions"]))
        self.has_drafts = any(origin == "draft" for _, origin, *_ in runs)
        self.by_id = _Lookup(lambda: marshal.loads(saved["keys"]), entry)
        self.by_path = _Lookup(paths, entry)
        return self


def rescued(repo: Repo, by_path: Mapping[str, Entry], key: str = "") -> bool:
    """Draft the lessons that this clone wrote and that have vanished. True if any draft changed.

    It may have written thousands, so they are compared once for each `key` of the files.
    """
    rows = state.State.of(repo).rows
    kept = "FROM outbox WHERE kind IN ('copy', 'edit') AND state != 'dropped'"
    found = rows(f"SELECT CAST(group_concat(rowid || state || target || blob) AS BLOB) {kept}")
    if not found or not found[0][0]:
        return False
    seen = key, zlib.crc32(found[0][0].encode("utf-8", "replace"))
    last_seen, differing = cache.load(repo, "differing") or (None, [])
    if seen != last_seen:
        differing = [
            row
            for row, stage, path, blob in rows(f"SELECT rowid, state, target, blob {kept}")
            if stage == "rescued" or not (entry := by_path.get(path)) or entry.blob != blob
        ]
        if key:
            cache.save(repo, "differing", (seen, differing))
    if not differing:
        return False
    from reflectgit.lesson.rescue import rescue

    return rescue(repo, by_path, f"{kept} AND rowid IN ({', '.join(map(str, differing))})")


class Served(Sequence[Entry]):
    """Served lessons, made from their numbers. Two with one `key` are the same and in one order."""

    def __init__(self, numbers: Sequence[int], entry: Callable[[int], Entry]) -> None:
        self.key = ""  # only a cached library has one
        self.packed_anchors = b""
        self._numbers, self._entry = numbers, entry
        self._handed_out: dict[Entry, int] = {}

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[Entry]:
        return map(self._entry, self._numbers)

    def __getitem__(self, at: int) -> Entry:  # type: ignore[override]  # it takes no slice
        self._handed_out[entry := self._entry(self._numbers[at])] = at
        return entry

    @cached_property
    def by_anchor(self) -> dict[str, list[int]]:
        """Map each anchored file, folder or glob to the indexes of its lessons."""
        if self.packed_anchors:
            return dict(marshal.loads(self.packed_anchors))
        numbers: dict[str, list[int]] = {}
        for number, entry in enumerate(self):
            for anchor in entry.anchors if entry.is_anchored else ():
                numbers.setdefault(PASSAGES if anchor.narrow else anchor.path, []).append(number)
        return numbers

    def index_of(self, entry: Entry) -> int:
        """Find an entry, or give -1. One that was taken by index is found without making the rest."""
        if entry not in self._handed_out and len(self._handed_out) < len(self):
            self._handed_out = {each: at for at, each in enumerate(self)}
        return self._handed_out.get(entry, -1)


class _Lookup(Mapping[str, Entry]):
    """Entries by name, where the first of a name wins."""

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


def _key_of(catalog: Catalog) -> str:
    return catalog.key and ids.digest(repr((catalog.key, catalog.off_disk)))


def _likely_id(entry: Entry) -> str:
    """The entry's id. A broken file cannot state one, but its name usually ends with it."""
    return entry.id.rpartition("-")[2] if entry.broken else entry.id
