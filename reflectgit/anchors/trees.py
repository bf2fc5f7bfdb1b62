"""The source files of a commit or of the work tree, behind one interface."""

import os
import stat
import time
from contextlib import suppress
from functools import cached_property

from reflectgit.base import GitError, MalformedError, globs, ids, layout
from reflectgit.git import Repo, objects, process, worktree
from reflectgit.store import files, places
from reflectgit.store.files import stamp_of

SOURCE_BYTES = 4 * 1024 * 1024


def text_of(data: bytes | None) -> str | None:
    """Decode a source file, or return `None` if it is missing, binary or huge."""
    with suppress(MalformedError):
        return None if data is None else files.decode(data, SOURCE_BYTES)
    return None


def committed_text(repo: Repo, name: str) -> str | None:
    """Read a source file by its blob id or as `commit:path`, if this clone can get it."""
    with suppress(GitError):  # a partial clone that does not have it
        return text_of(objects.read_blobs(repo, [name], SOURCE_BYTES).get(name))
    return None


class Tree:
    """The files of a commit."""

    def __init__(self, repo: Repo, commit: str) -> None:
        self.repo = repo
        self.commit = commit
        self._texts: dict[str, str | None] = {}

    @cached_property
    def files(self) -> dict[str, str]:
        """Each path with its blob id. Records and events are many, and no source files."""
        span = self.repo.empty_tree, self.commit
        return objects.compare_trees(self.repo, *span, "--", *objects.WITHOUT_RECORDS)[0]

    @cached_property
    def dirty(self) -> dict[str, str]:
        """The paths that differ from `commit`, with their blob ids; empty for a deleted one."""
        return {}

    def has(self, pattern: str) -> bool:
        return pattern in self.files or self._paths.first(pattern) is not None

    def blob(self, path: str) -> str:
        return self.files.get(path, "")

    def text(self, path: str) -> str | None:
        if path not in self._texts:
            self.preload([path])
        return self._texts[path]

    def preload(self, paths: list[str]) -> None:
        blobs = {path: self.files.get(path, "") for path in paths if path not in self._texts}
        contents = objects.read_blobs(self.repo, filter(None, blobs.values()), SOURCE_BYTES)
        self._texts |= {path: text_of(contents.get(blob)) for path, blob in blobs.items()}

    def mentioning(self, word: str) -> list[str]:
        return [name.partition(":")[2] for name in self._grep(word, self.commit)]

    def _grep(self, word: str, where: str) -> list[str]:
        options = ("-l", "-z", "-F", "-I", "--no-color", "--no-recurse-submodules", "-e", word)
        done = self.repo.attempt("grep", *options, where, "--", f":!{layout.STORE}")
        return process.git_text(done.stdout).split("\0")[:-1]

    @cached_property
    def _paths(self) -> globs.PathSet:
        return globs.PathSet(list(self.files))


class WorkTree(Tree):
    """The files on disk. `stamps` keeps each one's blob id between runs, while it is untouched."""

    def __init__(self, repo: Repo, stamps: dict[str, tuple[int, str]]) -> None:
        super().__init__(repo, repo.head)
        self._stamps = stamps
        self._blobs: dict[str, str] = {}

    @cached_property
    def files(self) -> dict[str, str]:
        listed = worktree.blobs(self.repo) | self.dirty
        return {path: blob for path, blob in listed.items() if blob}

    @cached_property
    def dirty(self) -> dict[str, str]:
        changed = worktree.status(self.repo, f":!{layout.STORE}")
        return {path: self._on_disk(path) for path in changed if not layout.in_store(path)}

    def has(self, pattern: str) -> bool:
        if os.path.lexists(f"{self.repo.root}/{pattern}"):
            return True
        return (globs.is_glob(pattern) or self.repo.sparse) and super().has(pattern)

    def blob(self, path: str) -> str:
        return self._on_disk(path) or (super().blob(path) if self.repo.sparse else "")

    def preload(self, paths: list[str]) -> None:
        for path in paths:
            if path not in self._texts and (data := self._read(path)) is not None:
                self._texts[path] = text_of(data)
        if self.repo.sparse:
            super().preload(paths)
        self._texts |= {path: None for path in paths if path not in self._texts}

    def mentioning(self, word: str) -> list[str]:
        return self._grep(word, "--untracked")

    def _on_disk(self, path: str) -> str:
        if path not in self._blobs:
            self._blobs[path] = ""
            with suppress(OSError):
                stamp = stamp_of(os.lstat(f"{self.repo.root}/{path}"), time.time_ns())
                if not stamp or self._stamps.get(path, (0, ""))[0] != stamp:
                    data = self._read(path)
                    blob = "" if data is None else ids.blob_id(data, self.repo.hash_name)
                    self._stamps[path] = stamp, blob
                self._blobs[path] = self._stamps[path][1]
        return self._blobs[path]

    def _read(self, path: str) -> bytes | None:
        with suppress(OSError):
            file = self.repo.path(path)
            if stat.S_ISREG(os.lstat(file).st_mode) and not places.first_link(self.repo.root, path):
                return files.read_bytes(file, SOURCE_BYTES)
        return None
