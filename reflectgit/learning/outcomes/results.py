"""Each change in the history, with what its author said and what git then showed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from reflectgit.base import dates
from reflectgit.base.progress import Progress
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit
from reflectgit.learning.model import Resolution
from reflectgit.learning.outcomes.changes import JudgedChange, changes_in
from reflectgit.learning.outcomes.find import Outcome
from reflectgit.learning.outcomes.history import Timeline
from reflectgit.learning.outcomes.messages import WINDOW_DAYS
from reflectgit.learning.scoring import stated_resolution
from reflectgit.records import log, pending
from reflectgit.risks.judge import History
from reflectgit.store import config, outbox
from reflectgit.store.events import Event


def changes_of(repo: Repo, commits: Timeline) -> list[JudgedChange]:
    """List the changes, newest first. One that was picked again counts once, where it first was."""
    queued = pending.queued(outbox.waiting(repo, "record"))
    waiting = [log.Filed(item.file, record, True) for item, record in queued]
    settings = config.load(repo).settings.risk
    by_key: dict[str, JudgedChange] = {}
    for logged in reversed(log.match_records(repo, commits, waiting).commits):
        for change in changes_in(logged, settings):
            first = by_key.setdefault(change.key, change)
            if change.report and not first.report:
                by_key[change.key] = change._replace(commit=first.commit)
    return list(reversed(by_key.values()))


def with_verdicts(
    repo: Repo, changes: Sequence[JudgedChange], progress: Progress
) -> list[JudgedChange]:
    """Read the lines of the changes that no record has judged, as `risk` does. It is slow."""
    if not any(change.unread for change in changes):
        return list(changes)
    with History(repo, config.load(repo).settings.risk) as history:
        return [
            change._replace(risk=history.judge(change.unread), unread=())
            if change.unread
            else change
            for change in progress("Judging changes", changes)
        ]


def judged(
    repo: Repo,
    changes: Sequence[JudgedChange],
    outcomes: Iterable[Outcome],
    events: Mapping[str, list[Event]],
    now: float,
) -> list[JudgedChange]:
    by_commit = defaultdict(list)
    for change in changes:
        by_commit[change.commit.id].append(change)
    against = defaultdict(list)
    for outcome in outcomes:
        parts = [part for id_ in _brought_by(repo, outcome.commit) for part in by_commit[id_]]
        touched = [part for part in parts if not set(part.paths).isdisjoint(outcome.paths)]
        for part in touched or parts:
            against[part.key].append(outcome)
    return [
        change._replace(
            outcomes=tuple(against[change.key]),
            resolution=_resolution(change, against[change.key], events.get(change.key, []), now),
        )
        for change in changes
    ]


def _brought_by(repo: Repo, commit: Commit) -> list[str]:
    """The commit itself, or for a merge the commits that it brought in."""
    if len(commit.parents) < 2:
        return [commit.id]
    return repo.ask("rev-list", commit.id, f"^{commit.parents[0]}", "--").split()


def _resolution(
    change: JudgedChange, outcomes: list[Outcome], events: list[Event], now: float
) -> Resolution:
    if (stated := stated_resolution(events)).outcome != "open":
        return stated
    if first := min(outcomes, key=lambda outcome: outcome.by.time, default=None):
        verb = "reverted" if first.kind == "revert" else "fixed"
        actual = f"{verb} by {first.by.id[:10]}: {first.by.subject}"
        return Resolution("corrected", dates.timestamp(first.by.time), True, actual)
    quiet_from = change.commit.landed + WINDOW_DAYS * dates.DAY
    if now >= quiet_from:
        return Resolution("confirmed", dates.timestamp(quiet_from), True)
    return Resolution()
