"""Which lessons an export holds."""

from collections.abc import Sequence
from typing import NamedTuple

from reflectgit.authoring import edit
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.store import markdown


class Selection(NamedTuple):
    """Filters on lessons. What is private to this user is left out unless it is asked for."""

    tags: Sequence[str] = ()
    types: Sequence[str] = ()
    drafts: bool = False
    user: bool = False

    def admits(self, library: Library, entry: Entry) -> bool:
        if entry.origin == "draft":
            return self.drafts and (self.user or not is_personal(library, entry))
        return entry.is_shared or (entry.origin == "user" and self.user)

    def of(self, library: Library, entries: Sequence[Entry]) -> list[Entry]:
        """List the selected entries, with their effective confidence."""
        return [
            library.with_effective_confidence(entry)
            for entry in entries
            if self.admits(library, entry) and entry.lesson.fits(self.tags, self.types)
        ]


def is_personal(library: Library, entry: Entry) -> bool:
    if entry.origin != "draft":
        return entry.origin == "user"
    return markdown.read(edit.source_of(library.repo, entry)).fields.get("scope") == "user"
