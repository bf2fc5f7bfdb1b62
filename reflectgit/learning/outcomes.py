"""Set each change in the history beside what its author said, and what git then showed."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from reflectgit.base import Json, clip, dates, plural
from reflectgit.base.console import DIM, RED, YELLOW, Line, Styled
from reflectgit.git import FileChange, Repo
from reflectgit.git.revisions import Commit
from reflectgit.learning.display import data
from reflectgit.learning.file_formats import stated_resolution
from reflectgit.learning.fixes import WEAK_REASONS, Outcome
from reflectgit.learning.model import Episode, Prediction, Resolution, category_of, grouped
from reflectgit.learning.timeline import WINDOW_DAYS, Timeline
from reflectgit.records.log import Filed, Logged, match_records
from reflectgit.records.model import UNKNOWN, Record, SelfReport
from reflectgit.records.self_report import read_report_lines, read_trailers
from reflectgit.risks.floor import floor
from reflectgit.risks.model import Risk, blobs_of, fingerprint
from reflectgit.store import config, outbox
from reflectgit.store.events import Event
from reflectgit.store.settings import RiskSettings

SHOWN = 20
# The message that git or a forge writes for several commits made into one.
_SQUASH = re.compile(r"\ASquashed commit of|\A.* \([#!]\d+\)$|^\* .*\n\n(?s:.*)^\* ", re.MULTILINE)


class JudgedChange(NamedTuple):
    """A commit's work, or one part of a squash. Its `key` outlives a rebase or a squash."""

    key: str
    commit: Commit
    paths: tuple[str, ...]
    risk: Risk
    agent: str = UNKNOWN
    report: SelfReport | None = None
    records: tuple[str, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    resolution: Resolution = Resolution()
    unread: tuple[FileChange, ...] = ()  # its diff, while `risk` rests on paths and size alone

    @property
    def failed(self) -> bool:
        return self.resolution.outcome == "corrected"

    @property
    def episode(self) -> Episode | None:
        if self.report is None or self.report.confidence is None:
            return None
        folders = {posixpath.dirname(path) for path in self.paths}
        prediction = Prediction(
            id=self.key,
            claim=self.commit.subject,
            confidence=self.report.confidence,
            category=category_of(self.risk.surface),
            horizon="long",
            created=dates.timestamp(self.commit.time),
            due=dates.day(self.commit.landed + WINDOW_DAYS * dates.DAY),
            agent=self.agent,
            conditions=tuple(f"touches {folder}/" for folder in sorted(folders) if folder),
            reasoning=self.report.most_likely_wrong or "",
        )
        return Episode(prediction, self.resolution, self.commit.id)


def changes_of(repo: Repo, commits: Timeline) -> list[JudgedChange]:
    """List the changes, newest first. One that was picked again counts once, where it first was."""
    waiting, settings = outbox.waiting(repo, "record"), config.load(repo).settings.risk
    by_key: dict[str, JudgedChange] = {}
    for logged in reversed(match_records(repo, commits, waiting).commits):
        for change in _changes_in(logged, settings):
            first = by_key.setdefault(change.key, change)
            if change.report and not first.report:
                by_key[change.key] = change._replace(commit=first.commit)
    return list(reversed(by_key.values()))


def _changes_in(logged: Logged, settings: RiskSettings) -> list[JudgedChange]:
    """Split a commit into its changes, each with the one self-report that speaks for it."""
    commit, blobs = logged.commit, blobs_of(logged.changes)
    # A record about none of these files is of work that was given up, and proves nothing.
    filed = [item for item in logged.records if item.record.touches(blobs)]

    def recency(item: Filed) -> tuple[str, int, bool]:
        """Order by time. Within one second, the later record fits better or came after."""
        is_late = item.record.source != "pre-commit"
        return item.record.timestamp, item.record.shared(blobs), is_late

    filed.sort(key=recency)
    parts = [_of_versions(commit, versions) for versions in _by_change(commit, filed)]
    if blobs and not parts:
        key = f"change:{fingerprint(blobs)}"
        risk = floor(logged.changes, settings)
        parts = [JudgedChange(key, commit, tuple(blobs), risk, unread=tuple(logged.changes))]
    return _with_message_reports(commit, parts) if parts else []


def _of_versions(commit: Commit, versions: list[Filed]) -> JudgedChange:
    """Make one change of its records, given oldest first. The latest with a confidence leads."""
    records = [version.record for version in reversed(versions)]
    lead = max(records, key=lambda record: (record.confidence is not None, bool(record.report)))
    paths = tuple(dict.fromkeys(path for record in records for path in record.files_changed))
    committed = tuple(version.path for version in versions if not version.waiting)
    risk = records[0].risk
    return JudgedChange(_key(lead), commit, paths, risk, lead.agent, lead.report, committed)


def _key(record: Record) -> str:
    stated = record.provenance.get("change")
    named = record.blobs or dict.fromkeys(record.files_changed, record.timestamp)
    return f"change:{stated.lower() if isinstance(stated, str) else fingerprint(named)}"


def _by_change(commit: Commit, filed: list[Filed]) -> list[list[Filed]]:
    """Group records, given oldest first. An amend's restates a change; a squash's is another."""
    groups: dict[str, list[Filed]] = defaultdict(list)
    for item in filed:
        key = _key(item.record)
        written = dates.seconds_of(item.record.timestamp) or 0
        if key not in groups and written >= commit.time and not _SQUASH.search(commit.message):
            files = set(item.record.files_changed)
            same = (k for k, g in groups.items() if files & set(g[-1].record.files_changed))
            key = next(same, key)
        groups[key].append(item)
    return list(groups.values())


def _with_message_reports(commit: Commit, parts: list[JudgedChange]) -> list[JudgedChange]:
    """Add the `Confidence:` lines that no record has. A squash quotes one for each commit."""
    trailers = read_trailers(commit.message)
    last, _ = read_report_lines(trailers.report)
    bare = [part for part in parts if part.episode is None]
    if not _SQUASH.search(commit.message):
        return [*parts[:-1], parts[-1]._replace(report=last)] if last and bare == parts else parts
    quoted = (read_report_lines({"confidence": text})[0] for text in trailers.confidences)
    missing = Counter(report.confidence for report in quoted if report)
    missing -= Counter(part.report.confidence for part in parts if part.report)
    if not (missing and bare):
        return parts
    # Nothing says which line went with which files, so each answers for all that had none.
    paths = tuple(path for part in bare for path in part.paths)
    rest = bare[-1]._replace(paths=paths, records=tuple(r for part in bare for r in part.records))
    reported = [
        rest._replace(key=f"{rest.key}.{n}" if n else rest.key, report=SelfReport(confidence))
        for n, confidence in enumerate(missing.elements())
    ]
    return [*(part for part in parts if part.episode), *reported]


def with_outcomes(
    repo: Repo,
    changes: Sequence[JudgedChange],
    outcomes: Iterable[Outcome],
    events: Mapping[str, list[Event]],
    now: float,
) -> list[JudgedChange]:
    """Give each change the reverts and fixes that concern it, and its resolution."""
    by_commit = grouped((change.commit.id, change) for change in changes)
    against = defaultdict(list)
    for outcome in outcomes:
        commit, ids = outcome.commit, [outcome.commit.id]
        if len(commit.parents) > 1:  # a merge stands for the commits that it brought in
            ids = repo.ask("rev-list", commit.id, f"^{commit.parents[0]}", "--").split()
        parts = [part for id_ in ids for part in by_commit[id_]]
        touched = [part for part in parts if not set(part.paths).isdisjoint(outcome.paths)]
        for part in touched or parts:
            against[part.key].append(outcome)
    judged = (change._replace(outcomes=tuple(against[change.key])) for change in changes)
    return [c._replace(resolution=_resolution(c, events.get(c.key, []), now)) for c in judged]


def _resolution(change: JudgedChange, events: list[Event], now: float) -> Resolution:
    if (stated := stated_resolution(events)).outcome != "open":
        return stated
    if first := min(change.outcomes, key=lambda outcome: outcome.by.time, default=None):
        verb = "reverted" if first.kind == "revert" else "fixed"
        actual = f"{verb} by {first.by.id[:10]}: {first.by.subject}"
        return Resolution("corrected", dates.timestamp(first.by.time), True, actual)
    quiet_from = change.commit.landed + WINDOW_DAYS * dates.DAY
    if now >= quiet_from:
        return Resolution("confirmed", dates.timestamp(quiet_from), True)
    return Resolution()


def outcomes_json(
    outcomes: Sequence[Outcome], guesses: Sequence[Outcome], changes: Sequence[JudgedChange]
) -> Json:
    affected = grouped((outcome, change) for change in changes for outcome in change.outcomes)
    listed = list(map(_pair_json, outcomes))
    for outcome, row in zip(outcomes, listed, strict=True):
        row["overruled"] = _is_overruled(affected[outcome])
        row["records"] = [path for change in affected[outcome] for path in change.records]
    return {
        "outcomes": listed,
        "weak_guesses": [{**_pair_json(guess), "doubt": guess.weak_reason} for guess in guesses],
        "reports": data([change.episode for change in changes if change.episode]),
    }


def _pair_json(outcome: Outcome) -> Json:
    return {
        "commit": outcome.commit.id,
        "kind": outcome.kind,
        "by": outcome.by.id,
        "subject": outcome.commit.subject,
        "by_subject": outcome.by.subject,
        "time": dates.timestamp(outcome.by.time),
        "evidence": outcome.evidence,
        "inferred": True,
    }


def _is_overruled(changes: list[JudgedChange]) -> bool:
    return bool(changes) and not any(change.failed for change in changes)


def outcome_lines(
    outcomes: Sequence[Outcome], changes: Sequence[JudgedChange], most: int, *, weak: bool
) -> Iterator[Line]:
    """List the latest outcomes or, if `weak`, weak guesses, and sum them up."""
    affected = grouped((outcome, change) for change in changes for outcome in change.outcomes)
    for outcome in outcomes[:most]:
        commit, by = outcome.commit, outcome.by
        yield Styled(commit.id[:10], YELLOW), f"  {clip(commit.subject, 80)}"
        verb = Styled("reverted", RED) if outcome.kind == "revert" else Styled("fixed", YELLOW)
        later = f" by {by.id[:10]} on {dates.day(by.time)}: {clip(by.subject, 60)}"
        notes = "; ".join(_notes(outcome, affected[outcome]))
        yield "  perhaps " if weak else "  ", verb, later, Styled(f"  ({notes})", DIM)
    if earlier := outcomes[most:]:
        yield [Styled(f"and {len(earlier):,} earlier: see them with -n or --json", DIM)]
    if weak:
        yield "None of these counts against anyone." if outcomes else "No weak guess."
        return
    if not outcomes:
        yield f"No revert or follow-up fix among {plural(len(changes), 'change')}."
    if states := Counter[str](change.resolution.outcome for change in changes if change.episode):
        counts = "{confirmed:,} right, {corrected:,} wrong, {open:,} open".format_map(states)
        yield from ("", f"Self-reported confidences: {counts}. See `git reflect calibration`.")


def _notes(outcome: Outcome, affected: list[JudgedChange]) -> list[str]:
    if outcome.weak_reason:
        return [WEAK_REASONS[outcome.weak_reason]]
    claims = [change.episode.prediction for change in affected if change.episode]
    names = {UNKNOWN: "its author"}
    said = (f"{names.get(claim.agent, claim.agent)} said {claim.confidence:g}" for claim in claims)
    return [*said, "overruled" if _is_overruled(affected) else f"inferred from {outcome.evidence}"]
