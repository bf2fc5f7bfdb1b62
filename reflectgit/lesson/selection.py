"""Choose the lessons that a listing shows."""

from collections.abc import Collection

from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Origin


def newest_first(
    library: Library,
    tags: Collection[str] = (),
    types: Collection[str] = (),
    origin: Origin | None = None,
    inactive: bool = False,
) -> list[Entry]:
    """List the approved lessons that pass the filters. `inactive` adds those no longer served."""
    entries = [
        library.with_effective_confidence(entry)
        for entry in (library.entries if inactive else library.served)
        if entry.origin != "draft"
        and origin in (None, entry.origin)
        and entry.lesson.fits(tags, types)
    ]
    entries.sort(key=lambda entry: entry.path)
    return sorted(entries, key=lambda entry: entry.lesson.created, reverse=True)
