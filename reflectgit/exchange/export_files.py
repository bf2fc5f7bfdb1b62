"""Choose the lessons of an export, and describe its files before they are written."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from reflectgit.authoring import drafts
from reflectgit.base.encoding import Decoded, encoded, exactly
from reflectgit.base.errors import MalformedError, MalformedFileError, ReflectError
from reflectgit.base.layout import MARKDOWN
from reflectgit.git.repo import Repo
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.store import files, places, steps
from reflectgit.store.places import is_within

_LIMIT_BYTES = 1 << 30


class Selection(NamedTuple):
    """Filters on lessons. What is private to this user is left out unless it is asked for."""

    tags: Sequence[str] = ()
    types: Sequence[str] = ()
    drafts: bool = False
    user: bool = False

    def admits(self, library: Library, entry: Entry) -> bool:
        if entry.origin == "draft":
            return self.drafts and (self.user or not drafts.is_personal(library.repo, entry))
        return entry.is_shared or (entry.origin == "user" and self.user)

    def of(self, library: Library, entries: Sequence[Entry]) -> list[Entry]:
        """List the selected entries, with their effective confidence."""
        return [
            library.with_effective_confidence(entry)
            for entry in entries
            if self.admits(library, entry) and entry.lesson.fits(self.tags, self.types)
        ]


class FileWrite(NamedTuple):
    """A planned write. `data` is `None` for a file that is to be deleted."""

    file: str
    data: bytes | None
    differs: bool


class Export(NamedTuple):
    changes: list[FileWrite]
    ids: list[str]
    omitted: int = 0
    text: str = ""  # for standard output
    notices: tuple[str, ...] = ()


def resolved(repo: Repo, file: str) -> str:
    """Find the real file to write. In a clone, only a link to its own Markdown is followed."""
    file, real = os.path.abspath(file), os.path.realpath(file)
    if is_within(file, [repo.root]) and real != file:
        stays = is_within(real, [repo.root]) and not is_within(real, [repo.common_dir])
        if not stays or not real.endswith(MARKDOWN):
            places.in_tree(repo, steps.shown(repo, file))
    if os.path.exists(real) and not os.path.isfile(real):
        raise ReflectError(f"{steps.shown(repo, file)} is not a file", "Name a file to write")
    return real


def read(file: str) -> Decoded:
    """Read a file in an encoding that gives the same bytes back, byte-order mark and all."""
    try:
        found = exactly(files.read_bytes(file, _LIMIT_BYTES) or b"")
        if "\0" in found.text:
            raise MalformedFileError("is not text", "Save it as UTF-8")
    except MalformedError as error:
        raise error.about(os.path.basename(file)) from None
    return found


def change(file: str, text: str | None, encoding: str = "utf-8") -> FileWrite:
    try:
        data = None if text is None else encoded(text, encoding)
    except MalformedError as error:
        raise error.about(os.path.basename(file)) from None
    return FileWrite(file, data, data != files.read_bytes(file, _LIMIT_BYTES))


def apply(repo: Repo, changes: list[FileWrite]) -> None:
    """Write with no scan: our part has no credentials left, and the rest is not ours to refuse."""
    for file, data, differs in changes:
        if data is None:
            files.remove(file)
        elif differs:
            files.write_bytes(file, data, scratch=places.scratch(repo))
