"""Record work ahead of its commit: for `assess`, and for an agent's Stop script."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from reflectgit.base import MalformedError, ReflectError, ids, layout, limits, stdin, values
from reflectgit.base.json_text import first_text
from reflectgit.git import FileChange, Repo, diff, revisions
from reflectgit.records import pending, record_files
from reflectgit.records.model import UNKNOWN, Record, SelfReport
from reflectgit.records.self_report import merge_reports, parse_report_object, read_report
from reflectgit.risks.model import blobs_of, counted
from reflectgit.store import config, files, outbox
from reflectgit.store.hook_runtime import contained
from reflectgit.store.settings import CAPTURING_MODES

_NAME_CHARS = 200
_SESSION_SECONDS = 12 * 3600

# How many commits of records alone may lie on top of the last real one.
_LOOK_BACK = 10


class CurrentChange(NamedTuple):
    changes: list[FileChange]
    commit: revisions.Commit | None = None  # set when the change is already committed
    on_disk: bool = False  # it is neither staged nor committed


def run_stop_script() -> None:
    """Capture with the payload on stdin. It prints nothing, whatever happens."""
    mode = os.environ.get("REFLECTION_MODE", "").strip().lower()
    if (mode and mode not in CAPTURING_MODES) or os.environ.get("REFLECTGIT_DISABLE"):
        return
    refused: ReflectError | None = None
    try:
        payload = stdin.payload_in(stdin.read_input(limits.PAYLOAD_BYTES))
    except ReflectError as error:
        payload, refused = {}, error
    try:
        cwd = first_text(payload, "cwd")
        repo = Repo(cwd if os.path.isdir(cwd) else ".")
    except (ReflectError, OSError):
        return
    with contained(repo, "capture"):
        session = first_text(payload, "session_id", "sessionId")
        if capture(repo, os.environ, session, first_text(payload, "agent")) and refused:
            raise refused


def capture(
    repo: Repo, env: Mapping[str, str], session_id: str = "", agent: str = ""
) -> Record | None:
    """Write this session's one pending record. `env` holds the `REFLECTION_*` variables."""
    loaded = config.load(repo)
    configured = loaded.settings.capture.mode if loaded.exists else "off"
    mode = env.get("REFLECTION_MODE", "").strip().lower() or configured
    if mode not in CAPTURING_MODES:
        return None
    loaded.require_known_format()

    folder, report_file = (
        os.path.abspath(env[name]) if env.get(name) else ""
        for name in ("REFLECTION_DIR", "REFLECTION_INPUT")
    )
    own = tuple(f"{repo.relative(path)}/" for path in (folder, report_file) if path)
    changes = [c for c in diff.uncommitted(repo) if not f"{c.path}/".startswith(own)]
    risk, report = config.risk_settings(repo, loaded.settings), None
    if threshold := env.get("REFLECTION_RISK_THRESHOLD"):
        with contained(repo, "capture"):
            risk = risk._replace(threshold=values.share("REFLECTION_RISK_THRESHOLD", threshold))
    with contained(repo, "capture"):
        report = _read_report(report_file) if os.path.isfile(report_file) else None
    record = pending.new_record(repo, changes, risk, "stop-hook", report, on_disk=True, mode=mode)
    record = record._replace(
        task_ref=env.get("REFLECTION_TASK_REF") or record.task_ref,
        agent=(env.get("REFLECTION_AGENT") or agent or UNKNOWN)[:_NAME_CHARS],
        session_id=session_id[:_NAME_CHARS] or UNKNOWN,
    )
    if record.report and not folder and pending.is_consumed(repo, record):
        record = record._replace(report=None)
    for assessed in reversed(pending.pending_on(repo, record.blobs)):
        if assessed.record.source == "assess":
            record = record._replace(report=merge_reports(assessed.record.report, record.report))
    if folder:
        name = f"{ids.slug(record.session_id)}-{ids.digest(record.session_id, 8)}.json"
        files.write_text(os.path.join(folder, name), record_files.render(record))
        return record
    return _queue(repo, record) if loaded.settings.capture.records != "never" else None


def current_change(repo: Repo) -> CurrentChange:
    """Return what is staged, else all that is uncommitted, else the last commit."""
    for read in (diff.staged, diff.uncommitted):
        if changes := counted(read(repo)):
            return CurrentChange(changes, on_disk=read is diff.uncommitted)
    tip = repo.head
    for _ in range(_LOOK_BACK):
        if not tip:
            break
        commits = revisions.range_of(repo, tip)
        if counted(changes := diff.between(repo, commits.base, commits.tip)):
            return CurrentChange(changes, revisions.read_commit(repo, tip))
        tip = commits.target
    raise ReflectError("there is no change to assess", "Edit or stage some files first")


def filed_report(repo: Repo, current: CurrentChange) -> SelfReport | None:
    """Return what an earlier `assess` said about this change."""
    if current.commit:
        filed = pending.find(repo, "record", current.commit.id)
    else:
        filed = pending.find(repo, "pending", _assess_key(repo))
    blobs = blobs_of(current.changes)
    return filed.record.report if filed and filed.record.touches(blobs) else None


def unreported_risk(repo: Repo, uncommitted: Record | None, *, has_committed: bool) -> str:
    """Say why an agent's work needs review, if it does and has no self-report."""
    record, settings = uncommitted, config.load(repo).settings
    if not record and has_committed and settings.capture.records != "never":
        with suppress(ReflectError):
            if not (current := current_change(repo)).commit:
                return ""
            added = record_files.added_by(repo, current.changes).values()
            carried = (each.report for each in added if each.report)
            report = filed_report(repo, current) or next(carried, None)
            risk = config.risk_settings(repo, settings)
            record = pending.new_record(repo, current.changes, risk, "stop-hook", report)
    return record.risk.reason if record and record.risk.needs_review and not record.report else ""


def assess(
    repo: Repo, current: CurrentChange, report: SelfReport, session: Record | None = None
) -> Record:
    """File a report. `session` is the Stop script's record, if the report came from there."""
    settings = config.load(repo).checked()
    if settings.capture.records == "never":
        raise ReflectError(
            f'{layout.CONFIG} has records = "never", so no commit would carry this',
            'Set it to "notable" to keep self-reports',
        )
    merged = merge_reports(filed_report(repo, current), report)
    risk = config.risk_settings(repo, settings)
    changes, on_disk = current.changes, current.on_disk
    record = pending.new_record(repo, changes, risk, "assess", merged, on_disk=on_disk)
    if current.commit:
        own = record_files.added_by(repo, current.changes).values()
        earlier = [old for old in own if old.shared(record.blobs)]
        record = pending.fold(record, [*earlier, session] if session else earlier)
        pending.put_late(repo, current.commit, record)
    else:
        pending.put_pending(repo, _assess_key(repo), record)
    return record


def _queue(repo: Repo, record: Record) -> Record | None:
    key = f"{repo.git_dir}\0session\0{record.session_id}"
    filed = pending.find(repo, "pending", key)
    earlier = filed.record if filed else None
    if not record.files_changed:
        if earlier and earlier.report:
            return earlier  # its work may only be stashed
        if filed:
            outbox.drop(repo, filed.item)
        if not record.report:
            return None
        if late := _for_last_commit(repo, record, record.report):
            return late
    elif earlier and (earlier.touches(record.blobs) or not earlier.files_changed):
        record = record._replace(report=merge_reports(earlier.report, record.report))
    pending.put_pending(repo, key, record)
    return record


def _for_last_commit(repo: Repo, record: Record, report: SelfReport) -> Record | None:
    """File the report for a recent last commit, since the agent committed before it stopped."""
    with suppress(ReflectError):
        current = current_change(repo)
        if current.commit and time.time() - current.commit.time < _SESSION_SECONDS:
            late = assess(repo, current, report, record)
            pending.mark_consumed(repo, record)
            return late
    return None


def _read_report(file: str) -> SelfReport:
    try:
        return read_report(parse_report_object(files.read_text(file) or ""))
    except MalformedError as error:
        raise ReflectError(str(error.at(file))) from None


def _assess_key(repo: Repo) -> str:
    return f"{repo.git_dir}\0assess\0{repo.branch}"
