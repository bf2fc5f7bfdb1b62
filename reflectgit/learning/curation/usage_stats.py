"""How each of the team's lessons has been doing."""

from reflectgit.base import dates
from reflectgit.base.layout import LESSONS
from reflectgit.git import worktree
from reflectgit.learning.curation.rules import UsageStats
from reflectgit.learning.evidence import Evidence
from reflectgit.lesson import usage
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.usage import Usage
from reflectgit.store import files


def of_lessons(ledger: Evidence, *, local: bool = True) -> dict[Entry, UsageStats]:
    """Unless `local`, this clone's own use is left out."""
    library, now = ledger.library, ledger.now
    used = usage.load(ledger.repo) if local else Usage(None, {})
    changed = worktree.status(ledger.repo, LESSONS)
    found = {}
    for entry in library.served:
        if not entry.is_shared or entry.is_private:
            continue
        standing, use = library.feedback(entry), used.of(entry.id)
        being_edited = "M" in changed.get(entry.path, "")
        touched = max(
            # One with a source is dated by that, which may be long before anyone here saw it.
            (not entry.lesson.source and dates.seconds_of(entry.lesson.created))
            or ledger.added(entry.path),
            files.modified(ledger.repo.path(entry.path))
            if being_edited
            else ledger.edited(entry.path),
            dates.seconds_of(standing.confirmed) or 0,
        )
        idle = (
            None if used.since is None else (now - max(touched, use.last, used.since)) / dates.DAY
        )
        found[entry] = UsageStats(
            standing=standing,
            # Each word of feedback followed a retrieval, in whichever clone.
            retrievals=max(use.times, standing.helped + standing.disputed),
            untouched_days=max(now - touched, 0) / dates.DAY,
            idle_days=idle and max(idle, 0),
        )
    return found
