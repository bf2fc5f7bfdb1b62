"""Go back over what happened: replay results, and draft lessons from reverts."""

from reflectgit.base import dates
from reflectgit.importing.formats.commits import lesson_of_revert
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.model import Episode
from reflectgit.learning.scoring import surprise
from reflectgit.learning.writer import Writer

REST_DAYS = 7
_REPLAYED = 10
# `import --from history` is for the rest: a first run must not bury the user in drafts.
_LATEST_REVERTS = 10


def to_replay(evidence: Evidence, category: str = "") -> list[Episode]:
    """Pick results to go over: misses first, then by surprise, then the latest."""
    resting = {
        id_
        for event in evidence.events_of("replay")
        if (dates.days_since(event.timestamp, evidence.now) or 0) < REST_DAYS
        for id_ in event.texts("ids")
    }
    results = [e for e in evidence.episodes if e.scored and category in ("", e.category)]
    due = [episode for episode in results if episode.hypothesis.id not in resting]
    due.sort(key=lambda e: (e.wrong, surprise(e), e.resolution.resolved, e.hypothesis.id))
    return due[::-1][:_REPLAYED]


def draft_reverts(writer: Writer) -> None:
    """Draft a lesson from each revert that stands: not reverted, overruled or restoring work."""
    evidence = writer.evidence
    reverts = [outcome for outcome in evidence.outcomes if outcome.kind == "revert"]
    undone, undoing = {o.commit.id for o in reverts}, {o.by.id for o in reverts}
    overruled = {c.commit.id for c in evidence.results if c.resolution.outcome != "corrected"}
    excused = undoing | overruled
    final = {o.by.id for o in reverts if o.by.id not in undone and o.commit.id not in excused}
    latest = [(commit, changes) for commit, changes in evidence.commits if commit.id in final]
    for commit, changes in latest[:_LATEST_REVERTS]:
        writer.draft(lesson_of_revert(commit, changes))
