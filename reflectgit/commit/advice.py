"""Choose the lessons that someone who commits is shown."""

import time
from collections.abc import Collection, Iterable

from reflectgit.anchors.locator import HOOK_SECONDS, Locator
from reflectgit.base.errors import NotIndexedError
from reflectgit.git.change import FileChange
from reflectgit.lesson.library import Library
from reflectgit.search import by_change
from reflectgit.search.by_change import Fit
from reflectgit.store import counts, hook_runtime

SHOWN_LESSONS = 3
_FORGOTTEN_SECONDS = 7 * 86_400
_BAR_PER_SHOWING = 0.5


def for_commit(library: Library, staged: Iterable[FileChange], skip: Collection[str]) -> list[Fit]:
    """List the lessons that fit the staged change, best first, and count the first few as shown.

    A lesson that an earlier commit showed lately needs more evidence each time.
    """
    repo, now = library.repo, time.time()
    change = by_change.of_diff(repo, staged)
    with Locator(library, budget=HOOK_SECONDS) as locator:
        try:
            fits = by_change.rank(library, locator, change)
        except NotIndexedError:
            hook_runtime.start_in_background(repo, "hook", "index")
            wordless = [edit._replace(text="") for edit in change.edits]
            fits = by_change.rank(library, locator, change._replace(edits=wordless))
    shown = counts.Counts(repo, "advised")

    def bar(id_: str) -> float:
        times, last = shown.of("advised", id_)
        return 1 + _BAR_PER_SHOWING * times if now - last < _FORGOTTEN_SECONDS else 1

    chosen = [f for f in fits if f.relevance >= bar(f.entry.id) and f.entry.id not in skip]
    ids = [fit.entry.id for fit in chosen[:SHOWN_LESSONS]]
    counts.add(repo, "shown", ids)
    counts.add(repo, "advised", ids)
    return chosen
