"""Go back over what happened: replay results, draft lessons from reverts, and suggest depth."""

from collections import defaultdict
from collections.abc import Sequence

from reflectgit.base import dates
from reflectgit.importing.formats.commits import lesson_of_revert
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.model import Episode
from reflectgit.learning.predictions import pacing
from reflectgit.learning.writer import Writer
from reflectgit.store import events

# `import --from history` is for the rest: a first run must not bury the user in drafts.
_LATEST_REVERTS = 10


def to_replay(ledger: Evidence, category: str = "") -> list[Episode]:
    resting = {
        id_
        for event in ledger.events_of("replay")
        if (dates.days_since(event.timestamp, ledger.now) or 0) < pacing.REPLAY_REST_DAYS
        for id_ in event.texts("ids")
    }
    return pacing.to_replay((e for e in ledger.episodes if category in ("", e.category)), resting)


def mark_replayed(writer: Writer, episodes: Sequence[Episode]) -> None:
    if episodes:
        ids = [episode.hypothesis.id for episode in episodes]
        writer.event(events.new("replay", "results", "reflectgit", ids=ids))


def draft_reverts(writer: Writer) -> None:
    """Not from a revert that was itself reverted or overruled, nor from one that restores work."""
    ledger = writer.ledger
    reverts = [outcome for outcome in ledger.outcomes if outcome.kind == "revert"]
    undone, undoing = {each.commit.id for each in reverts}, {each.by.id for each in reverts}
    overruled = {c.commit.id for c in ledger.changes if c.resolution.outcome != "corrected"}
    excused = undoing | overruled
    standing = {
        each.by.id for each in reverts if each.by.id not in undone and each.commit.id not in excused
    }
    latest = [(commit, changes) for commit, changes in ledger.commits if commit.id in standing]
    for commit, changes in latest[:_LATEST_REVERTS]:
        writer.draft(lesson_of_revert(commit, changes))


def helpful_shares(ledger: Evidence) -> dict[str, float | None]:
    """Of the lessons from each type of reflection that have had feedback, the share that helped."""
    kinds, helped = pacing.REFLECTION_TYPES, defaultdict(list)
    for entry in ledger.library.entries if ledger.events_of("confirm", "dispute") else ():
        standing = ledger.library.feedback(entry)
        if standing.helped or standing.disputed:
            kind = next((kind for kind in kinds if entry.lesson.source.startswith(kind)), "")
            helped[kind].append(standing.helped > standing.disputed)
    return {kind: pacing.helpful_share(helped[kind]) for kind in kinds}
