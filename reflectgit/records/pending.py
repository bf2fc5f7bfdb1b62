"""Make the record of a change, and fold into it the pending ones that wait in the outbox."""

import os
import time
from collections.abc import Sequence
from typing import NamedTuple, cast

from reflectgit.base import dates, ids, limits
from reflectgit.git import FileChange, Repo, revisions
from reflectgit.records import record_files, self_report
from reflectgit.records.model import UNKNOWN, Provenance, Record, RecordSource, SelfReport
from reflectgit.risks import floor, gate
from reflectgit.risks.model import Blobs, Risk, blobs_of, fingerprint
from reflectgit.store import outbox, state
from reflectgit.store.settings import RecordPolicy, RiskSettings

_MOST_PENDING = 10  # before repeats are dropped without waiting for a commit


class Queued(NamedTuple):
    item: outbox.OutboxItem
    record: Record

    @property
    def digest(self) -> str:
        return ids.digest(repr(self.record))


def new_record(
    repo: Repo,
    changes: list[FileChange],
    settings: RiskSettings,
    source: RecordSource,
    report: SelfReport | None = None,
    *,
    on_disk: bool = False,
    risk: Risk | None = None,
    **details: object,
) -> Record:
    """Describe a change. Of too many paths it names the riskiest; empty `details` are left out.

    `risk` is its verdict, if it has been judged already.
    """
    blobs = blobs_of(changes)
    paths = sorted(blobs)
    if len(paths) > limits.RECORD_PATHS:
        paths.sort(key=lambda path: -floor.weight_of(path, settings))
        paths = sorted(paths[: limits.RECORD_PATHS])
    return Record(
        task_ref=os.environ.get("REFLECTION_TASK_REF") or _task_ref(repo.project, repo.branch),
        agent=os.environ.get("REFLECTION_AGENT") or UNKNOWN,
        session_id=UNKNOWN,
        timestamp=dates.timestamp(time.time()),
        repo=repo.project,
        risk=risk or gate.judge(repo, changes, settings, on_disk=on_disk),
        files_changed=tuple(paths),
        report=report,
        provenance={
            "source": source,
            "degraded": report is None,
            "branch": repo.branch,
            **cast(Provenance, {key: value for key, value in details.items() if value}),
            "blobs": {path: blobs[path] for path in paths},
            "files_total": len(blobs),
            "change": fingerprint(blobs),
        },
    )


def queued(items: Sequence[outbox.OutboxItem]) -> list[Queued]:
    read = ((item, record_files.read(item.data)) for item in items)
    return [Queued(item, record) for item, record in read if record]


def find(repo: Repo, kind: outbox.Kind, key: str) -> Queued | None:
    item = outbox.find(repo, kind, key)
    return next(iter(queued([item] if item else [])), None)


def pending_on(repo: Repo, blobs: Blobs) -> list[Queued]:
    """List the pending records that are about some of these paths, oldest first."""
    waiting = queued(outbox.waiting(repo, "pending")) if blobs else []
    return [item for item in waiting if item.record.touches(blobs)]


def put_pending(repo: Repo, key: str, record: Record) -> None:
    outbox.put(repo, "pending", key, record_files.render(record).encode())
    if len(items := outbox.waiting(repo, "pending")) > _MOST_PENDING:
        drop_repeats(repo, queued(items))


def drop_repeats(repo: Repo, waiting: list[Queued]) -> list[Queued]:
    """Drop the pending records that add nothing to a later one. Returns the rest, oldest first."""
    kept: list[Queued] = []
    for older in reversed(waiting):
        paths = set(older.record.files_changed)
        if not older.record.report and any(paths <= set(k.record.files_changed) for k in kept):
            outbox.drop(repo, older.item)
        else:
            kept.append(older)
    return kept[::-1]


def put_late(repo: Repo, commit: revisions.Commit, record: Record) -> None:
    """Queue the record of a commit that is already made."""
    target, data = record_files.as_file(record)
    parent = commit.parents[0] if commit.parents else outbox.NO_PARENT
    outbox.put(repo, "record", commit.id, data, target=target, parent=parent, committed=True)


def consume(repo: Repo, pending: Queued) -> None:
    """Drop a pending record that a commit now holds."""
    with state.transaction(repo):
        if pending.record.report:
            mark_consumed(repo, pending.record)
        outbox.drop(repo, pending.item)


def mark_consumed(repo: Repo, record: Record) -> None:
    """Remember that a report has counted, since the agent's file will still be lying there."""
    state.forget_old(repo)
    state.put(repo, "spent", _report_key(record), {"blobs": record.blobs})


def is_consumed(repo: Repo, record: Record) -> bool:
    """Whether this session's report has counted, and nothing was changed since."""
    before = (state.get(repo, "spent", _report_key(record)) or {}).get("blobs")
    return isinstance(before, dict) and record.blobs.items() <= before.items()


def cover(records: Sequence[Record], blobs: Blobs) -> bool:
    """Whether the records, between them, have seen the content of every path."""
    if any(record.is_exactly(blobs) for record in records):
        return True
    seen = {pair for record in records for pair in record.blobs.items()}
    unnamed = sum(record.unnamed_files for record in records if record.shared(blobs))
    return len(blobs.items() - seen) <= (unnamed if len(records) > 1 else 0)


def without_paths(record: Record, paths: set[str]) -> Record:
    """Take some files' names and contents out of a record."""
    reason, provenance = record.risk.reason, record.provenance.copy()
    for path in sorted(paths.intersection(record.files_changed), key=len, reverse=True):
        reason = reason.replace(path, "an untracked file")
    provenance["blobs"] = {path: blob for path, blob in record.blobs.items() if path not in paths}
    named = tuple(path for path in record.files_changed if path not in paths)
    signals = tuple(signal for signal in record.risk.signals if signal.path not in paths)
    risk = record.risk._replace(reason=reason, signals=signals)
    return record._replace(files_changed=named, risk=risk, provenance=provenance)


def is_wanted(policy: RecordPolicy, record: Record) -> bool:
    """Apply `[capture] records`."""
    is_notable = record.risk.needs_review or record.report is not None
    return policy == "always" or (policy == "notable" and is_notable)


def fold(record: Record, pending: Sequence[Record]) -> Record:
    """Give a commit's record the author and self-report of pending ones, listed oldest first.

    The latest session speaks for the change, so that a confidence counts once. What other
    sessions reported is kept under `provenance.other_reports`.
    """
    sessions = [item for item in pending if (item.agent, item.session_id) != (UNKNOWN, UNKNOWN)]
    lead = ([item for item in sessions if item.report] or sessions or [record])[-1]
    others = [item for item in sessions if item.session_id != lead.session_id]
    report = None
    for item in (*pending, record):
        if item not in others:
            report = self_report.merge_reports(report, item.report)
    named_task = lead.task_ref != _task_ref(lead.repo, lead.provenance.get("branch", ""))
    provenance = record.provenance.copy()
    if modes := [item.provenance["mode"] for item in pending if "mode" in item.provenance]:
        provenance["mode"] = modes[-1]
    kept = ("agent", "session_id", "confidence", "most_likely_wrong", "known_not_in_diff")
    if reported := [item.to_json() for item in others if item.report]:
        provenance["other_reports"] = [{key: item[key] for key in kept} for item in reported]
    return record._replace(
        task_ref=lead.task_ref if named_task else record.task_ref,
        agent=lead.agent,
        session_id=lead.session_id,
        report=report,
        provenance=provenance,
    )


def _report_key(record: Record) -> str:
    report = record.report and record.report._replace(surface="", rubric=None)
    return ids.digest(f"{record.session_id}\0{report!r}")


def _task_ref(repo: str, branch: str) -> str:
    return f"{repo}#{branch or 'detached'}"
