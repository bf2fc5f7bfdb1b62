"""A private copy of each lesson that this clone wrote, kept only to rescue it.

A copy is one JSON file. The ledger is a cache of them all, so that a reader opens none.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple

from reflectgit.base import ids
from reflectgit.base.errors import ReflectError
from reflectgit.base.layout import LESSONS
from reflectgit.git.repo import Repo
from reflectgit.store import files, places
from reflectgit.store import mapped_cache as cache

_LOCK_SECONDS = 3
_LEDGER = ".ledger"


class Copy(NamedTuple):
    path: str = ""  # of the lesson, in the work tree
    text: str = ""
    base: str = ""  # HEAD when it was written: only a later commit can have deleted it
    draft: str = ""  # its file below `drafts/`, once it is rescued


class Ledger(NamedTuple):
    blobs: dict[str, str]  # each copy's path and blob id, which is empty once it is rescued
    holders: dict[str, str]  # for a lesson that a work tree lacked, the ref or file that had it
    stamps: dict[str, int]  # of each holder at that time


def exist(repo: Repo) -> bool:
    return os.path.isdir(places.private(repo, "copies"))


def read_ledger(repo: Repo) -> Ledger | None:
    saved = cache.load(places.private(repo, "copies", _LEDGER))
    return Ledger._make(saved) if saved else None


def file_for(repo: Repo, path: str) -> str:
    return places.private(repo, "copies", f"{ids.digest(path)}.json")


def keep(repo: Repo, texts: Mapping[str, str], *, only_known: bool = False) -> None:
    """Copy lessons, by path. A failure is passed over, since the lessons themselves are saved."""
    if texts and (exist(repo) or not only_known):
        with suppress(OSError), opened(repo) as copies:
            for path, text in texts.items():
                if not only_known or path in copies.ledger.blobs:
                    copies.keep(path, text)


def start(repo: Repo, lessons: Iterable[str]) -> None:
    """Copy the uncommitted lessons of a release that kept no copies."""
    with suppress(OSError, ReflectError):
        texts = {path: files.read_text(places.in_tree(repo, path)) for path in lessons}
        keep(repo, {path: text for path, text in texts.items() if text})


def forget(repo: Repo, paths: Iterable[str]) -> None:
    """Let lessons go that someone removed on purpose."""
    if known := [path for path in paths if os.path.exists(file_for(repo, path))]:
        with opened(repo) as copies:
            for path in known:
                copies.forget(path)


@contextmanager
def opened(repo: Repo) -> Iterator["Copies"]:
    """Lock the copies for a change. The ledger is away meanwhile, so a kill leaves no stale one."""
    from reflectgit.store.locks import locked

    ledger_file = places.private(repo, "copies", _LEDGER)
    with locked(places.private(repo, "copies", ".lock"), _LOCK_SECONDS):
        copies = Copies(repo)
        files.remove(ledger_file)
        yield copies
        cache.save(ledger_file, tuple(copies.ledger))


class Copies:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self.ledger = read_ledger(repo) or Ledger(self._read_blobs(), {}, {})

    def read(self, path: str) -> Copy:
        """Read a copy. One that is missing or damaged is empty."""
        return files.read_record(file_for(self._repo, path), Copy())

    def keep(self, path: str, text: str) -> None:
        """Copy a lesson that is in its place. The draft that stood in for it goes, unless edited."""
        from reflectgit.safety.policy import refuse_credentials

        old = self.read(path)
        draft = places.private(self._repo, "drafts", old.draft or path.removeprefix(f"{LESSONS}/"))
        with suppress(ReflectError):  # the last text that was fit to keep stays
            refuse_credentials(text, path)
            self.save(Copy(path, text, old.base if old.path else self._repo.head))
            if files.read_text(draft) in (old.text, text):
                files.remove(draft)

    def save(self, copy: Copy) -> None:
        import json

        data = json.dumps(copy._asdict()).encode()
        files.write_bytes(file_for(self._repo, copy.path), data, durable=False)
        self.ledger.blobs[copy.path] = self._blob(copy)

    def forget(self, path: str) -> None:
        files.remove(file_for(self._repo, path))
        self.ledger.blobs.pop(path, None)
        self.ledger.holders.pop(path, None)

    def _read_blobs(self) -> dict[str, str]:
        folder = places.private(self._repo, "copies")
        saved = (files.read_record(f"{folder}/{name}", Copy()) for name in files.names_in(folder))
        return {copy.path: self._blob(copy) for copy in saved if copy.path}

    def _blob(self, copy: Copy) -> str:
        data = copy.text.encode("utf-8", "replace")
        return "" if copy.draft else ids.blob_id(data, self._repo.hash_name)
