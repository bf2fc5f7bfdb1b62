"""The one reader of lesson files: which there are in a work tree, and whether any has changed.

Recall and the rules both start here, and keep what they work out under the catalog's `key`. A tool
call waits for that key, so finding it opens no lesson and imports no parser.
"""

import os
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from stat import S_ISDIR, S_ISLNK, S_ISREG
from typing import TYPE_CHECKING, Any

from reflectgit.base import GitError, Problem, ids, layout
from reflectgit.git import Repo
from reflectgit.store import cache, files, places, state

if TYPE_CHECKING:
    from reflectgit.lesson.entry import Entry, Parser
    from reflectgit.lesson.model import Origin

LINK_FAULT = "is a symbolic link, which is not followed"
# In a folder with more lessons than this, looking at each file would be most of a hook's time.
MANY_LESSONS = 1_000
_LOOK_SECONDS = 60
_DEEPEST = 64


class Catalog:
    """The work tree's lessons and those in its outbox; with `private`, also this user's alone.

    In a folder of over `look_up_to` lessons it looks only at the folders and at the files that
    bear on rules. That shows every change but an edit in place to another file.
    """

    def __init__(self, repo: Repo, *, private: bool = True, look_up_to: int = sys.maxsize) -> None:
        self.repo, self.private = repo, private
        self.problems: list[Problem] = []
        self.with_rules: list[Entry] = []  # the entries that bear on rules, once they are read
        self.is_whole = True  # whether every file could be read
        self._is_personal = repo.root == os.path.realpath(places.user_store())
        self._link = places.first_link(repo.root, layout.LESSONS)
        self._folders = list(self._find_folders())
        self._waiting = {} if self._is_personal else _waiting_lessons(repo)
        # Each folder's fingerprint and size, and the stamps of what a quick look checks.
        self._known: dict[str, Any] = cache.load(repo, "folders") or {}
        for folder in self._folders:
            folder.check(look_up_to, *self._known.get(folder.path, ("", 0, {})))

    @classmethod
    def for_hook(cls, repo: Repo) -> "Catalog":
        """Look quickly at a large folder, and have it looked at in the background once a minute."""
        catalog, now = cls(repo, look_up_to=MANY_LESSONS), time.time()
        is_quick = any(folder.is_quick for folder in catalog._folders)
        if is_quick and not 0 <= now - (cache.load(repo, "looked") or 0) < _LOOK_SECONDS:
            from reflectgit.store import hook_runtime

            cache.save(repo, "looked", now)
            if cache.load(repo, "looked") == now:  # or every hook would start one
                with suppress(OSError):
                    hook_runtime.start_in_background(repo, "index")
        return catalog

    @property
    def key(self) -> str:
        """A digest of every file's state. It is empty until they are read, if any has changed."""
        named = [(folder.path, folder.fingerprint) for folder in self._folders]
        if not self.is_whole or not all(fingerprint for _, fingerprint in named):
            return ""
        return ids.digest(repr((named, self._link, self._waiting)))

    @property
    def size(self) -> int:
        return sum(folder.size for folder in self._folders)

    def watched(self) -> Iterator[str]:
        """Yield the paths that a hook's look depends on. `a/.` is a folder without what is in it."""
        yield os.path.join(places.private(self.repo, "sources"), ".")
        yield os.path.join(self.repo.path(layout.STORE), ".")
        for folder in self._folders:
            if folder.origin != "draft":  # it may be swapped with the folder around it
                yield os.path.join(os.path.dirname(folder.path), ".")
            if folder.size > MANY_LESSONS and folder.fingerprint:
                known = self._known[folder.path][2]
                yield from (f"{path}/." if os.path.isdir(path) else path for path in known)
            else:
                yield f"{folder.path}/"

    @cached_property
    def off_disk(self) -> dict[str, str]:
        """The lessons that a sparse checkout keeps off the disk, with their blob ids."""
        if self._link or not self.repo.sparse:
            return {}
        from reflectgit.git import objects

        return objects.skipped_files(self.repo, layout.LESSONS)

    def read(self, parser: "Parser") -> "list[Entry]":
        """List every file, the team's first. Only changed ones are opened, and few are parsed."""
        from reflectgit.lesson.entry import Entry

        self.problems = [Problem(self._link, 1, LINK_FAULT)] if self._link else []
        self.with_rules, known = [], dict(self._known)
        parser.expected = self.size
        entries = [e for f in self._folders if f.origin == "repo" for e in self._read(f, parser)]
        if self.off_disk:
            on_disk = {entry.path for entry in entries}
            blobs = {path: blob for path, blob in self.off_disk.items() if path not in on_disk}
            unseen, with_rules, absent = parser.of_blobs(blobs)
            entries += unseen
            self.with_rules += with_rules
            self.problems += absent
            self.is_whole &= not absent
        for path, data in self._waiting.items():
            parser.add(blob := ids.blob_id(data, self.repo.hash_name), data)
            entries.append(Entry(parser, path, blob, "repo", "repo", is_waiting=True))
            self.with_rules.append(entries[-1])
        entries += [e for f in self._folders if f.origin != "repo" for e in self._read(f, parser)]
        if self._known != known:
            cache.save(self.repo, "folders", self._known)
        if not known:  # a new worktree often takes the place of an old one
            cache.forget_removed_worktrees(self.repo)
        return entries

    def _find_folders(self) -> "Iterator[_Folder]":
        repo = self.repo
        if not self._is_personal and not self._link:
            yield _Folder(repo.path(layout.LESSONS), "repo")
        if self.private and not self._is_personal:
            yield _Folder(places.private(repo, "drafts"), "draft")
        if self.private or self._is_personal:
            yield _Folder(places.user_store(layout.LESSONS), "user")
        for name in files.names_in(places.private(repo, "sources")) if self.private else ():
            yield _Folder(places.private(repo, "sources", name, "lessons"), "source", name)

    def _read(self, folder: "_Folder", parser: "Parser") -> "list[Entry]":
        from reflectgit.lesson.entry import Entry

        key = ids.digest(folder.path)
        saved: Any = cache.load(self.repo, "files", key) or ("", [], [], [], set(), [])
        if not folder.fingerprint or saved[0] != folder.fingerprint:
            saved = self._refresh(folder, parser, saved)
            if saved[1]:
                cache.save(self.repo, "files", saved, key)
        _, names, _, blobs, with_rules, complaints = saved
        prefix = f"{layout.LESSONS if folder.origin == 'repo' else folder.path}/"
        self.problems += [Problem(prefix + name, 1, message) for name, message in complaints]
        entries = {
            name: Entry(parser, prefix + name, blob, folder.origin, folder.store)
            for name, blob in zip(names, blobs, strict=True)
            if blob
        }
        self.with_rules += [entries[name] for name in sorted(with_rules)]
        return list(entries.values())

    def _refresh(self, folder: "_Folder", parser: "Parser", saved: Any) -> tuple[Any, ...]:
        """Open the files whose stamps have changed, and note what a quick look has to check."""
        _, old_names, old_stamps, old_blobs, had_rules, _ = saved
        listing = folder.listing
        before = dict(zip(zip(old_names, old_stamps, strict=True), old_blobs, strict=True))
        blobs, watched, complaints = [], dict(listing.folders), list(listing.complaints)
        with_rules = set()
        for name, stamp in zip(listing.names, listing.stamps, strict=True):
            blob = before.get((name, stamp), "") if stamp else ""
            bears_on_rules = name in had_rules
            if not blob:
                try:
                    data = files.read_bytes(f"{folder.path}/{name}")
                except OSError as error:
                    complaints.append((name, f"cannot be read: {error.strerror}"))
                    data, self.is_whole = None, False
                blob = "" if data is None else ids.blob_id(data, self.repo.hash_name)
                bears_on_rules = data is not None and parser.bears_on_rules(blob, data)
            blobs.append(blob)
            if bears_on_rules:
                with_rules.add(name)
                watched[f"{folder.path}/{name}"] = stamp
        folder.fingerprint = listing.fingerprint if self.is_whole else ""
        self._known[folder.path] = folder.fingerprint, len(blobs), watched
        return folder.fingerprint, listing.names, listing.stamps, blobs, with_rules, complaints


class _Folder:
    """The team's lessons, the drafts, this user's own, or a source's."""

    def __init__(self, path: str, origin: "Origin", source: str = "") -> None:
        self.path, self.store = path, source or origin
        self.origin: Origin = origin
        self.fingerprint = ""  # of its files, if they are as they were last read
        self.size = 0
        self.is_quick = False  # it was checked without a listing

    def check(self, look_up_to: int, fingerprint: str, size: int, watched: dict[str, int]) -> None:
        """Compare the folder with what was known of it."""
        is_large = fingerprint and size > look_up_to
        if is_large and all(stamp == files.stamp_at(path) for path, stamp in watched.items()):
            self.fingerprint, self.size, self.is_quick = fingerprint, size, True
        else:
            self.fingerprint = fingerprint if fingerprint == self.listing.fingerprint else ""
            self.size = len(self.listing.names)

    @cached_property
    def listing(self) -> "_Listing":
        return _Listing(self.path)


class _Listing:
    """The stamp of each lesson and folder below a folder."""

    def __init__(self, folder: str) -> None:
        self.names: list[str] = []
        self.stamps: list[int] = []
        self.folders: dict[str, int] = {}
        self.complaints: list[tuple[str, str]] = []
        self._walk(folder, "", time.time_ns())
        stamps = (*self.stamps, *self.folders.values())
        names = zlib.crc32(os.fsencode("\0".join(self.names)))
        # It is empty just after a write, when another might not show.
        self.fingerprint = f"{names} {hash(stamps)}" if all(stamps) else ""

    def _walk(self, folder: str, prefix: str, now: int) -> None:
        self.folders[folder] = files.stamp_at(folder)
        names, stamps, inner = self.names, self.stamps, []
        try:
            for name, info in _scan(folder):
                if name[0] == ".":
                    continue
                if S_ISREG(info.st_mode):
                    if name.endswith(layout.MARKDOWN):
                        names.append(prefix + name)
                        stamps.append(files.stamp_of(info, now))
                elif S_ISLNK(info.st_mode):
                    self.complaints.append((prefix + name, LINK_FAULT))
                elif S_ISDIR(info.st_mode) and prefix.count("/") < _DEEPEST:
                    inner.append(name)
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError as error:
            self.complaints.append((prefix, f"cannot be read: {error.strerror}"))
            self.folders[folder] = 0
        for name in inner:
            self._walk(f"{folder}/{name}", f"{prefix}{name}/", now)


def _scan(folder: str) -> Iterator[tuple[str, os.stat_result]]:
    """List a folder in each system's quickest way: it is the largest cost of a large recall."""
    if sys.platform == "win32":
        with os.scandir(folder) as entries:
            yield from ((entry.name, entry.stat(follow_symlinks=False)) for entry in entries)
        return
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for name in os.listdir(handle):
            try:
                yield name, os.lstat(name, dir_fd=handle)
            except FileNotFoundError:
                continue
    finally:
        os.close(handle)


def _waiting_lessons(repo: Repo) -> dict[str, bytes]:
    """Read the lessons that only the outbox has, by the path where a commit will put them."""
    if not state.State.of(repo).rows("SELECT 1 FROM outbox WHERE kind = 'lesson' LIMIT 1"):
        return {}  # as mostly, which spares the import
    from reflectgit.store import outbox

    try:
        items = outbox.waiting(repo, "lesson")
    except GitError:  # the other lessons' rules must hold all the same
        return {}
    return {item.target: item.data for item in items if not os.path.exists(repo.path(item.target))}
