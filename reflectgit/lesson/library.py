"""The lessons that are visible from one work tree or one commit."""

import os
from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from reflectgit.base.errors import Problem, ReflectError
from reflectgit.base.ids import blob_id, digest, find_by_prefix
from reflectgit.base.layout import LESSONS
from reflectgit.base.limits import FILE_BYTES
from reflectgit.base.progress import Progress, quietly
from reflectgit.git import objects
from reflectgit.git.repo import Repo
from reflectgit.lesson import snapshot
from reflectgit.lesson.confidence import Feedback, feedback_from
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.listing import LINK_FAULT, MARKDOWN, Listing, lessons_among, scan
from reflectgit.lesson.model import LessonRef, Origin, Status
from reflectgit.lesson.parse_cache import ParseCache, catalog_file
from reflectgit.store import copies, events, files, places
from reflectgit.store import mapped_cache as cache
from reflectgit.store.events import Event

if TYPE_CHECKING:
    from reflectgit.store.outbox_item import Kind


class Replacement(NamedTuple):
    old: Entry
    new: Entry
    link: str  # as `new` has it under `supersedes`


class _Folder(NamedTuple):
    listing: Listing
    origin: Origin
    source: str = ""


class _Waiting(NamedTuple):
    """A lesson in the outbox."""

    file: str
    target: str
    data: bytes


class _Files(NamedTuple):
    """All that a work tree's library is made from."""

    link: str  # a symbolic link on the way to the lessons
    team: list[_Folder]  # one folder or none
    skipped: dict[str, str]  # what a sparse checkout keeps off the disk
    waiting: list[_Waiting]
    private: list[_Folder]

    @property
    def folders(self) -> list[_Folder]:
        return [*self.team, *self.private]

    def key(self, sweep: bool) -> str:
        """Digest it all, or give "" if a change might not show."""
        named = []
        for listing, origin, _ in self.folders:
            fingerprint = ("" if sweep else listing.last_fingerprint()) or listing.fingerprint
            if not fingerprint:
                return ""
            named.append((listing.folder, origin, fingerprint))
        return digest(repr((named, self.link, self.skipped, self.waiting)))


class Library:
    def __init__(
        self,
        repo: Repo,
        commit: str = "",
        wait_for_index: bool = True,
        progress: Progress = quietly,
    ) -> None:
        """Without `wait_for_index`, as in a hook, slow work raises `NotIndexedError`."""
        self.repo = repo
        self.wait_for_index = wait_for_index
        self._progress = progress
        self.commit = commit
        self._entries: list[Entry] = []
        self._snapshot: snapshot.Snapshot | None = None
        self._unswept: list[Listing] = []
        self._is_complete = True  # whether every file could be read
        self.broken: list[Entry] = []
        self.problems: list[Problem] = []

    @cached_property
    def _cache(self) -> ParseCache:
        return ParseCache(self.repo, self.wait_for_index)

    @classmethod
    def of_work_tree(
        cls,
        repo: Repo,
        *,
        private: bool = True,
        wait_for_index: bool = True,
        progress: Progress = quietly,
        sweep: bool = True,
    ) -> "Library":
        """The work tree and its outbox; with `private`, also what only this user sees.

        That includes a draft of each lesson that this clone wrote and that has vanished.
        Without `sweep`, an edit in place in a very large folder may be missed: see `is_outdated`.
        """

        def opened() -> tuple[Library, _Files]:
            library = cls(repo, wait_for_index=wait_for_index, progress=progress)
            found = _files_of(repo, private)
            library._open(found, "all" if private else "team", sweep)
            return library, found

        library, found = opened()
        if found.private and library._rescue(found.waiting):
            return opened()[0]
        return library

    @classmethod
    def of_commit(cls, repo: Repo, commit: str) -> "Library":
        library = cls(repo, commit)
        if commit:
            library._add_blobs(objects.files_in(repo, commit, LESSONS))
        return library._finish()

    @cached_property
    def entries(self) -> list[Entry]:
        """Every lesson that could be read, served or not."""
        if self._snapshot:
            return list(map(self._snapshot.entry, range(self._snapshot.size - len(self.broken))))
        return self._entries

    @property
    def is_swept(self) -> bool:
        """Whether every file was looked at."""
        return not self._unswept

    def is_outdated(self, entry: Entry) -> bool:
        """Whether a lesson's file was edited in a way that only a sweep would have shown."""
        file = self.repo.path(entry.path)
        holding = (each for each in self._unswept if file.startswith(f"{each.folder}/"))
        return not all(listing.is_as_last_swept(file) for listing in holding)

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
    def by_id(self) -> Mapping[str, Entry]:
        return {entry.key: entry for entry in reversed(self.entries)}

    @cached_property
    def served(self) -> Sequence[Entry]:
        """The lessons that are not retired, superseded or held for approval."""
        active = [e for e in self.entries if not (e.summary.retired or e.summary.held)]
        superseded = self.superseded
        return [e for e in active if e.key not in superseded] if superseded else active

    def feedback(self, entry: Entry) -> Feedback:
        return feedback_from(entry.stated_confidence, self._events.get(entry.key, ()))

    def with_effective_confidence(self, entry: Entry) -> Entry:
        """Copy the entry, with the confidence that its feedback adds up to."""
        return entry.with_confidence(self.feedback(entry).confidence)

    @cached_property
    def events(self) -> list[Event]:
        return events.load(self.repo, self.commit)

    @cached_property
    def _events(self) -> dict[str, list[Event]]:
        return events.by_subject(self.events)

    def status(self, entry: Entry) -> Status:
        if entry.summary.retired:
            return "retired"
        return "superseded" if entry.key in self.superseded else "active"

    def find(self, typed: str, *, broken: bool = False) -> Entry:
        """Find the lesson with this id, `STORE:ID`, unique prefix or path."""
        entries = [*self.entries, *self.broken]
        path = self.repo.relative(typed) if typed.endswith(MARKDOWN) else None
        key = typed.strip().lower()
        named = [
            e
            for e in entries
            if e.path in (path, typed) or key in (e.key, f"{e.store.lower()}:{e.key}")
        ]
        if len(named) > 1:
            some = ", ".join(sorted(f"{entry.id} ({entry.path})" for entry in named)[:5])
            raise ReflectError(f"`{typed}` is ambiguous: it fits {some}", "Give the path")
        if named:
            entry = named[0]
        else:
            entry = find_by_prefix(entries, typed, _likely_id, "lesson", "git reflect list --all")
        if entry.broken and not broken:
            raise ReflectError(str(entry.problems[-1]), f"Mend it with `git reflect edit {typed}`")
        return entry

    def _open(self, found: _Files, name: str, sweep: bool) -> None:
        """Use the snapshot if it was made from these very files, or else read them and save one."""
        file = places.local(self.repo, "tmp", f"snapshot-{name}")
        saved = snapshot.load(file, key) if (key := found.key(sweep)) else None
        if saved and cache.is_whole(catalog_file(self.repo)):
            self._restore(saved)
            self._unswept = [listing for listing, _, _ in found.folders if not listing.is_swept]
            return
        del saved  # Windows will not replace a file that is mapped
        self._read(found)
        if self._is_complete and self._entries and (key := found.key(sweep=True)):
            served = self.served
            facts = len(self.broken), self.superseded, list(map(tuple, self.problems))
            snapshot.save(
                file, key, [*self._entries, *self.broken], served, self._cache.packed, facts
            )
            self.served = snapshot.Served.of(key, served)

    def _restore(self, saved: snapshot.Snapshot) -> None:
        broken, self.superseded, problems = saved.facts
        self._snapshot, self.problems = saved, list(map(Problem._make, problems))
        self.broken = list(map(saved.entry, range(saved.size - broken, saved.size)))
        self.served, self.by_id = saved.served(), saved.by_id(saved.size - broken)

    def _read(self, found: _Files) -> None:
        if found.link:
            self.problems.append(Problem(found.link, 1, LINK_FAULT))
        for folder in found.team:
            self._add_folder(folder)
        if found.skipped:
            on_disk = {entry.path for entry in (*self._entries, *self.broken)}
            self._add_blobs({p: blob for p, blob in found.skipped.items() if p not in on_disk})
        waiting = {item.file: blob_id(item.data, self.repo.hash_name) for item in found.waiting}
        for item in found.waiting:
            self._cache.add(waiting[item.file], item.data)
        self._add(waiting.items(), "repo", only_new=True)
        for folder in found.private:
            self._add_folder(folder)
        self._finish()

    def _add_folder(self, folder: _Folder) -> None:
        listing, origin, source = folder
        prefix = f"{LESSONS if origin == 'repo' else listing.folder}/"

        def complain(path: str, message: str) -> None:
            self.problems.append(Problem(prefix + path, 1, message))
            self._is_complete = False

        blobs = scan(listing, self._cache, self.repo.hash_name, complain, self._progress)
        self._add(zip(map(prefix.__add__, blobs), blobs.values(), strict=True), origin, source)

    def _add_blobs(self, listed: dict[str, str]) -> None:
        listed = lessons_among(listed)
        summaries = self._cache.summaries
        unknown = (blob for blob in listed.values() if blob not in summaries)
        for blob, data in objects.read_blobs(self.repo, unknown, FILE_BYTES).items():
            self._cache.add(blob, data)
        self._add([(path, blob) for path, blob in listed.items() if blob in summaries], "repo")
        absent = [path for path, blob in listed.items() if blob not in summaries]
        self.problems += [Problem(path, 1, "is not in this clone. Fetch it") for path in absent]
        self._is_complete &= not absent

    def _rescue(self, waiting: list[_Waiting]) -> bool:
        """Look after the lessons that this clone wrote, and say if the drafts may have changed."""
        if not copies.exist(self.repo):
            copies.start(self.repo, _noted_lessons(self.repo))
            return False
        from reflectgit.lesson import rescue

        by_path = (
            self._snapshot.by_path()
            if self._snapshot
            else {entry.path: entry for entry in (*self._entries, *self.broken)}
        )
        by_target = {
            item.target: entry
            for item in waiting
            if (entry := by_path.get(item.file)) and not entry.broken
        }
        before = copies.read_ledger(self.repo)
        rescue.watch(self.repo, ChainMap(by_target, by_path))  # type: ignore[arg-type]
        return copies.read_ledger(self.repo) != before

    def _add(
        self,
        blobs: Iterable[tuple[str, str]],
        origin: Origin,
        source: str = "",
        only_new: bool = False,
    ) -> None:
        summaries, read, store = self._cache.summaries, self._cache.lesson, source or origin
        entries = [Entry(path, blob, origin, store, summaries[blob], read) for path, blob in blobs]
        if entries and (only_new or origin != "repo"):
            present = {entry.key for entry in self._entries}
            entries = [e for e in {e.id: e for e in entries}.values() if e.key not in present]
        if faulty := [entry for entry in entries if entry.summary.faults]:
            self.problems += [problem for entry in faulty for problem in entry.problems]
            self.broken += [entry for entry in faulty if entry.broken]
            entries = [entry for entry in entries if not entry.broken]
        self._entries += entries

    def _finish(self) -> "Library":
        if self._cache.grown:
            self._cache.save({entry.blob for entry in (*self._entries, *self.broken)})
        self.problems.sort()
        return self


def _files_of(repo: Repo, private: bool) -> _Files:
    def folder(path: str, origin: Origin, source: str = "") -> _Folder:
        state_path = places.local if origin == "repo" else places.private
        stamps = state_path(repo, "tmp", f"stamps-{source or origin}")
        return _Folder(Listing(path, stamps), origin, source)

    personal = folder(places.user_store(LESSONS), "user")
    if repo.root == os.path.realpath(places.user_store()):
        return _Files("", [personal], {}, [], [])
    waiting = _waiting(repo)
    own = []
    if private:
        sources = places.private(repo, "sources")
        own = [folder(places.private(repo, "drafts"), "draft"), personal]
        for name in files.names_in(sources):
            own.append(folder(os.path.join(sources, name, "lessons"), "source", name))
    if link := places.first_link(repo.root, LESSONS):
        return _Files(link, [], {}, waiting, own)
    team = [folder(repo.path(LESSONS), "repo")]
    return _Files("", team, objects.skipped_files(repo, LESSONS), waiting, own)


def _waiting(repo: Repo) -> list[_Waiting]:
    if not _queued(repo, "lesson"):
        return []
    from reflectgit.store import outbox

    return [
        _Waiting(item.file, item.target, data)
        for item in outbox.waiting(repo, "lesson")
        if not os.path.exists(repo.path(item.target))
        and (data := files.read_bytes(item.file)) is not None
    ]


def _noted_lessons(repo: Repo) -> list[str]:
    """The new lessons' paths. With no git hooks `init`'s notes stay, so these are cached."""
    if not (names := _queued(repo, "note")):
        return []
    file = places.private(repo, "tmp", "noted")
    known, paths = cache.load(file) or ([], [])
    if known != names:
        from reflectgit.store import outbox

        targets = (item.target for item in outbox.everything(repo, "note"))
        paths = [path for path in targets if path.startswith(f"{LESSONS}/")]
        cache.save(file, (names, paths))
    return list(paths)


def _queued(repo: Repo, kind: "Kind") -> list[str]:
    """Look into the outbox without importing its modules, since it is mostly empty."""
    names = files.names_in(places.private(repo, "outbox"))
    return sorted(name for name in names if name.startswith(kind))


def _likely_id(entry: Entry) -> str:
    """The entry's id. A broken file cannot state one, but its name usually ends with it."""
    return entry.id.rpartition("-")[2] if entry.broken else entry.id
