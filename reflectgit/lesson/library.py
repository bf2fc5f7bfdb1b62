"""The lessons that are visible from one work tree or one commit."""

import os
from collections.abc import Iterable
from functools import cached_property

from reflectgit.base.errors import Problem, ReflectError
from reflectgit.base.ids import blob_id
from reflectgit.base.layout import LESSONS
from reflectgit.base.limits import FILE_BYTES
from reflectgit.git import objects
from reflectgit.git.repo import Repo
from reflectgit.lesson.confidence import Standing, standing
from reflectgit.lesson.listing import MARKDOWN, Progress, scan
from reflectgit.lesson.model import Anchor, Lesson
from reflectgit.lesson.parse_cache import Card, Catalog
from reflectgit.store import events, files, outbox, places
from reflectgit.store.event import Event


class Entry:
    """One lesson file. `path` is from the repository's root, or absolute for a private one."""

    __slots__ = ("_catalog", "_lesson", "blob", "card", "id", "origin", "path")

    def __init__(self, path: str, blob: str, origin: str, catalog: Catalog) -> None:
        self.path = path
        self.blob = blob
        self.origin = origin
        self._catalog = catalog
        self.card: Card = catalog.cards[blob]
        self.id = self.card[0] or os.path.basename(path).rpartition(".")[0]
        self._lesson: Lesson | None = None

    @property
    def lesson(self) -> Lesson:
        if self._lesson is None:
            self._lesson = self._catalog.lesson(self.card)._replace(id=self.id)
        return self._lesson

    @lesson.setter
    def lesson(self, lesson: Lesson) -> None:
        self._lesson = lesson

    @property
    def stated_confidence(self) -> str:
        return self._catalog.lesson(self.card).confidence

    @property
    def link(self) -> str:
        """How another lesson names it."""
        return self.id if self.origin in ("repo", "draft") else f"{self.origin}:{self.id}"

    @property
    def is_private(self) -> bool:
        return os.path.isabs(self.path)

    @property
    def anchors(self) -> list[Anchor]:
        return list(map(Anchor._make, self.card[3]))

    @property
    def is_anchored(self) -> bool:
        return bool(self.card[3])

    @property
    def forbids(self) -> bool:
        return self.card[6]

    @property
    def broken(self) -> bool:
        return not self.card[5]

    @property
    def problems(self) -> list[Problem]:
        return [Problem(self.path, line, message) for line, message in self.card[4]]


class Library:
    def __init__(
        self, repo: Repo, commit: str = "", patient: bool = True, progress: Progress = iter
    ) -> None:
        """Unless `patient`, as a hook is not, slow work raises `NotIndexedError`."""
        self.repo = repo
        self.patient = patient
        self._progress = progress
        self.commit = commit
        self.entries: list[Entry] = []
        self.broken: list[Entry] = []
        self.problems: list[Problem] = []

    @cached_property
    def _catalog(self) -> Catalog:
        return Catalog(self.repo, self.patient)

    @classmethod
    def of_work_tree(
        cls, repo: Repo, *, private: bool = True, patient: bool = True, progress: Progress = iter
    ) -> "Library":
        """The work tree and its outbox; with `private`, also what only this user sees."""
        library = cls(repo, patient=patient, progress=progress)
        if repo.root == os.path.realpath(places.user_store()):
            library._add_folder(places.user_store(LESSONS), "user")
            return library._finish()
        library._add_work_tree()
        library._add_outbox()
        if private:
            library._add_folder(places.private(repo, "drafts"), "draft")
            library._add_folder(places.user_store(LESSONS), "user")
            for name in files.names_in(places.private(repo, "sources")):
                library._add_folder(places.private(repo, "sources", name, "lessons"), name)
        return library._finish()

    @classmethod
    def of_commit(cls, repo: Repo, commit: str) -> "Library":
        library = cls(repo, commit)
        if commit:
            library._add_blobs(objects.files_in(repo, commit, LESSONS))
        return library._finish()

    @cached_property
    def superseded(self) -> dict[str, str]:
        """Who replaced whom, by lower-case id. Only the team's lessons can replace the team's."""
        claims = [
            (old.rpartition(":")[2].lower(), new) for new in self.entries for old in new.card[2]
        ]
        return {
            old: new.id
            for old, new in claims
            if old != new.id.lower()
            and (new.origin == "repo" or new.origin == self.by_id.get(old, new).origin)
        }

    @cached_property
    def by_id(self) -> dict[str, Entry]:
        return {entry.id.lower(): entry for entry in reversed(self.entries)}

    @cached_property
    def served(self) -> list[Entry]:
        """Neither retired nor superseded."""
        active = [entry for entry in self.entries if not entry.card[1]]
        superseded = self.superseded
        return [e for e in active if e.id.lower() not in superseded] if superseded else active

    def standing(self, entry: Entry) -> Standing:
        return standing(entry.stated_confidence, self._events.get(entry.id.lower(), ()))

    def with_standing(self, entry: Entry) -> Entry:
        """The entry, whose lesson now shows its effective confidence."""
        entry.lesson = entry.lesson._replace(confidence=self.standing(entry).confidence)
        return entry

    @cached_property
    def events(self) -> list[Event]:
        return events.load(self.repo, self.commit)

    @cached_property
    def _events(self) -> dict[str, list[Event]]:
        by_subject: dict[str, list[Event]] = {}
        for event in self.events:
            by_subject.setdefault(event.subject.lower(), []).append(event)
        return by_subject

    def status(self, entry: Entry) -> str:
        if entry.card[1]:
            return "retired"
        return "superseded" if entry.id.lower() in self.superseded else "active"

    def find(self, typed: str, *, broken: bool = False) -> Entry:
        """The lesson with this id, unique prefix or path."""
        wanted = typed.strip().lower()
        entries = [*self.entries, *self.broken]
        path = self.repo.relative(typed) if typed.endswith(MARKDOWN) else None

        def id_of(entry: Entry) -> str:
            # A broken file cannot say its id, but its name usually ends with it.
            return (entry.id.rpartition("-")[2] if entry.broken else entry.id).lower()

        found = [
            e for e in entries if wanted in (e.id.lower(), id_of(e)) or e.path in (path, typed)
        ]
        found = found or [entry for entry in entries if wanted and id_of(entry).startswith(wanted)]
        if not found:
            raise ReflectError(
                f"no lesson has the id `{typed}`", "See the ids with `git reflect list --all`"
            )
        if len(found) > 1:
            some = ", ".join(sorted(f"{entry.id} ({entry.path})" for entry in found)[:5])
            raise ReflectError(
                f"`{typed}` is ambiguous: it fits {some}", "Type more of the id, or give the path"
            )
        if found[0].broken and not broken:
            raise ReflectError(
                str(found[0].problems[-1]), f"Mend it with `git reflect edit {typed}`"
            )
        return found[0]

    def _add_work_tree(self) -> None:
        if link := places.first_link(self.repo.root, LESSONS):
            self.problems.append(Problem(link, 1, "is a symbolic link, which is not followed"))
            return
        self._add_folder(self.repo.path(LESSONS), "repo", shown_as=LESSONS)
        if skipped := objects.skipped_files(self.repo, LESSONS):
            on_disk = {entry.path for entry in (*self.entries, *self.broken)}
            self._add_blobs({path: blob for path, blob in skipped.items() if path not in on_disk})

    def _add_folder(self, folder: str, origin: str, shown_as: str = "") -> None:
        prefix = f"{shown_as or folder}/"

        def complain(path: str, message: str) -> None:
            self.problems.append(Problem(prefix + path, 1, message))

        place = places.local if origin == "repo" else places.private
        stamps = place(self.repo, "index", f"stamps-{origin}")
        found = scan(folder, stamps, self._catalog, self.repo.hash_name, complain, self._progress)
        self._add(zip(map(prefix.__add__, found), found.values(), strict=True), origin)

    def _add_blobs(self, listed: dict[str, str]) -> None:
        listed = {
            path: blob
            for path, blob in listed.items()
            if path.endswith(MARKDOWN) and "/." not in path
        }
        cards = self._catalog.cards
        unknown = (blob for blob in listed.values() if blob not in cards)
        for blob, data in objects.read_blobs(self.repo, unknown, FILE_BYTES).items():
            self._catalog.add(blob, data)
        self._add([(path, blob) for path, blob in listed.items() if blob in cards], "repo")
        self.problems += [
            Problem(path, 1, "is not in this clone. Fetch it")
            for path, blob in listed.items()
            if blob not in cards
        ]

    def _add_outbox(self) -> None:
        found = []
        for item in outbox.waiting(self.repo, "lesson"):
            shadowed = os.path.exists(self.repo.path(item.target))
            if not shadowed and (data := files.read_bytes(item.file)) is not None:
                blob = blob_id(data, self.repo.hash_name)
                self._catalog.add(blob, data)
                found.append((item.file, blob))
        self._add(found, "repo", unless_present=True)

    def _add(
        self, found: Iterable[tuple[str, str]], origin: str, unless_present: bool = False
    ) -> None:
        catalog = self._catalog
        entries = [Entry(path, blob, origin, catalog) for path, blob in found]
        if entries and (unless_present or origin != "repo"):
            present = {entry.id for entry in self.entries}
            entries = [e for e in {e.id: e for e in entries}.values() if e.id not in present]
        if faulty := [entry for entry in entries if entry.card[4]]:
            self.problems += [problem for entry in faulty for problem in entry.problems]
            self.broken += [entry for entry in faulty if entry.broken]
            entries = [entry for entry in entries if not entry.broken]
        self.entries += entries

    def _finish(self) -> "Library":
        if self._catalog.grown:
            self._catalog.save({entry.blob for entry in (*self.entries, *self.broken)})
        self.problems.sort()
        return self
