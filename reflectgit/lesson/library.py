"""The lessons that are visible from one work tree or one commit."""

import os
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from reflectgit.base.errors import Problem, ReflectError
from reflectgit.base.ids import blob_id, find_by_prefix
from reflectgit.base.layout import LESSONS
from reflectgit.base.limits import FILE_BYTES
from reflectgit.base.progress import Progress, quietly
from reflectgit.git import objects
from reflectgit.git.repo import Repo
from reflectgit.lesson.confidence import Feedback, feedback_from
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.listing import MARKDOWN, scan
from reflectgit.lesson.model import LessonRef, Origin, Status
from reflectgit.lesson.parse_cache import ParseCache
from reflectgit.store import copies, events, files, outbox, places
from reflectgit.store.events import Event


class Replacement(NamedTuple):
    old: Entry
    new: Entry
    link: str  # as `new` has it under `supersedes`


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
        self.entries: list[Entry] = []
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
    ) -> "Library":
        """The work tree and its outbox; with `private`, also what only this user sees.

        That includes a draft of each lesson that this clone wrote and that has vanished.
        """
        library = cls(repo, wait_for_index=wait_for_index, progress=progress)
        if repo.root == os.path.realpath(places.user_store()):
            library._add_folder(places.user_store(LESSONS), "user")
            return library._finish()
        library._add_work_tree()
        waiting = library._add_outbox()
        if private:
            library._rescue(waiting)
            library._add_folder(places.private(repo, "drafts"), "draft")
            library._add_folder(places.user_store(LESSONS), "user")
            for name in files.names_in(places.private(repo, "sources")):
                folder = places.private(repo, "sources", name, "lessons")
                library._add_folder(folder, "source", name)
        return library._finish()

    @classmethod
    def of_commit(cls, repo: Repo, commit: str) -> "Library":
        library = cls(repo, commit)
        if commit:
            library._add_blobs(objects.files_in(repo, commit, LESSONS))
        return library._finish()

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
    def by_id(self) -> dict[str, Entry]:
        return {entry.key: entry for entry in reversed(self.entries)}

    @cached_property
    def served(self) -> list[Entry]:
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
        by_subject: dict[str, list[Event]] = {}
        for event in self.events:
            by_subject.setdefault(event.subject.lower(), []).append(event)
        return by_subject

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

    def _add_work_tree(self) -> None:
        if link := places.first_link(self.repo.root, LESSONS):
            self.problems.append(Problem(link, 1, "is a symbolic link, which is not followed"))
            return
        self._add_folder(self.repo.path(LESSONS), "repo")
        if skipped := objects.skipped_files(self.repo, LESSONS):
            on_disk = {entry.path for entry in (*self.entries, *self.broken)}
            self._add_blobs({path: blob for path, blob in skipped.items() if path not in on_disk})

    def _add_folder(self, folder: str, origin: Origin, source: str = "") -> None:
        prefix = f"{LESSONS if origin == 'repo' else folder}/"

        def complain(path: str, message: str) -> None:
            self.problems.append(Problem(prefix + path, 1, message))

        state_path = places.local if origin == "repo" else places.private
        stamps = state_path(self.repo, "index", f"stamps-{source or origin}")
        blobs = scan(folder, stamps, self._cache, self.repo.hash_name, complain, self._progress)
        self._add(zip(map(prefix.__add__, blobs), blobs.values(), strict=True), origin, source)

    def _add_blobs(self, listed: dict[str, str]) -> None:
        listed = {
            path: blob
            for path, blob in listed.items()
            if path.endswith(MARKDOWN) and "/." not in path
        }
        summaries = self._cache.summaries
        unknown = (blob for blob in listed.values() if blob not in summaries)
        for blob, data in objects.read_blobs(self.repo, unknown, FILE_BYTES).items():
            self._cache.add(blob, data)
        self._add([(path, blob) for path, blob in listed.items() if blob in summaries], "repo")
        self.problems += [
            Problem(path, 1, "is not in this clone. Fetch it")
            for path, blob in listed.items()
            if blob not in summaries
        ]

    def _add_outbox(self) -> dict[str, Entry]:
        """Add the lessons that wait for a commit, and return them by the path they will have."""
        waiting, targets = [], {}
        for item in outbox.waiting(self.repo, "lesson"):
            shadowed = os.path.exists(self.repo.path(item.target))
            if not shadowed and (data := files.read_bytes(item.file)) is not None:
                blob = blob_id(data, self.repo.hash_name)
                self._cache.add(blob, data)
                waiting.append((item.file, blob))
                targets[item.file] = item.target
        before = len(self.entries)
        self._add(waiting, "repo", only_new=True)
        return {targets[entry.path]: entry for entry in self.entries[before:]}

    def _rescue(self, waiting: dict[str, Entry]) -> None:
        if not copies.exist(self.repo):
            copies.start(self.repo, (item.target for item in outbox.everything(self.repo, "note")))
        else:
            from reflectgit.lesson import rescue

            present = {entry.path: entry for entry in (*self.entries, *self.broken)}
            rescue.watch(self.repo, present | waiting if waiting else present)

    def _add(
        self,
        blobs: Iterable[tuple[str, str]],
        origin: Origin,
        source: str = "",
        only_new: bool = False,
    ) -> None:
        cache = self._cache
        entries = [Entry(path, blob, origin, source or origin, cache) for path, blob in blobs]
        if entries and (only_new or origin != "repo"):
            present = {entry.key for entry in self.entries}
            entries = [e for e in {e.id: e for e in entries}.values() if e.key not in present]
        if faulty := [entry for entry in entries if entry.summary.faults]:
            self.problems += [problem for entry in faulty for problem in entry.problems]
            self.broken += [entry for entry in faulty if entry.broken]
            entries = [entry for entry in entries if not entry.broken]
        self.entries += entries

    def _finish(self) -> "Library":
        if self._cache.grown:
            self._cache.save({entry.blob for entry in (*self.entries, *self.broken)})
        self.problems.sort()
        return self


def _likely_id(entry: Entry) -> str:
    """The entry's id. A broken file cannot state one, but its name usually ends with it."""
    return entry.id.rpartition("-")[2] if entry.broken else entry.id
