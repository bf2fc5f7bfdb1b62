"""Tell which change a record is about, and fold records together."""

from collections.abc import Sequence

from reflectgit.records.model import UNKNOWN, Record, SelfReport
from reflectgit.records.self_report import merge_reports
from reflectgit.risks.model import Blobs, fingerprint
from reflectgit.store.settings import RecordPolicy


def task_ref(repo: str, branch: str) -> str:
    return f"{repo}#{branch or 'detached'}"


def is_exactly(record: Record, blobs: Blobs) -> bool:
    return record.blobs == blobs or record.provenance.get("change") == fingerprint(blobs)


def uncovered(blobs: Blobs, records: Sequence[Record]) -> dict[str, str]:
    """Return the paths whose content none of the records has seen."""
    if any(is_exactly(record, blobs) for record in records):
        return {}
    seen = {pair for record in records for pair in record.blobs.items()}
    left = {path: blob for path, blob in blobs.items() if (path, blob) not in seen}
    capped = [record for record in records if is_capped(record) and shared(record, blobs)]
    unnamed = sum(record.provenance["files_total"] - len(record.blobs) for record in capped)
    return {} if len(records) > 1 and len(left) <= unnamed else left


def is_capped(record: Record) -> bool:
    total = record.provenance.get("files_total")
    return isinstance(total, int) and total > len(record.blobs)


def shared(record: Record, blobs: Blobs) -> int:
    """Count the record's paths that have the same content in `blobs`."""
    return sum(blobs.get(path) == blob for path, blob in record.blobs.items())


def touches(record: Record, blobs: Blobs) -> bool:
    return any(path in blobs for path in record.files_changed) or is_capped(record)


def has_report(record: Record, report: SelfReport) -> bool:
    """Whether the record says all that `report` does."""
    old, new = record.report, merge_reports(record.report, report._replace(surface=""))
    return bool(old and new and new == old._replace(surface=new.surface))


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
            report = merge_reports(report, item.report)
    named_task = lead.task_ref != task_ref(lead.repo, lead.provenance.get("branch", ""))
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
