"""The Stop script: record an agent's uncommitted work, with its self-report if it left one."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress

from reflectgit.base import ids, values
from reflectgit.base.errors import MalformedError, ReflectError
from reflectgit.git import worktree
from reflectgit.git.repo import Repo
from reflectgit.records import coverage, pending, record_files
from reflectgit.records.model import UNKNOWN, Reflection, SelfReport
from reflectgit.records.self_report import merge_reports, parse_report_object, read_report
from reflectgit.store import config, error_log, files, outbox
from reflectgit.store.settings import CAPTURING_MODES, RiskSettings

_NAME_CHARS = 200
_SESSION_SECONDS = 12 * 3600


def capture(
    repo: Repo, env: Mapping[str, str], session_id: str = "", agent: str = ""
) -> Reflection | None:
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
    changes = [c for c in worktree.uncommitted(repo) if not f"{c.path}/".startswith(own)]
    settings = _with_threshold(repo, config.risk_settings(repo, loaded.settings), env)
    report = _read_report(repo, report_file)
    record = pending.new_record(
        repo, changes, settings, "stop-hook", report, on_disk=True, mode=mode
    )
    record = record._replace(
        task_ref=env.get("REFLECTION_TASK_REF") or record.task_ref,
        agent=(env.get("REFLECTION_AGENT") or agent or UNKNOWN)[:_NAME_CHARS],
        session_id=session_id[:_NAME_CHARS] or UNKNOWN,
    )
    if record.report and not folder and pending.is_consumed(repo, record):
        record = record._replace(report=None)
    for assessed in reversed(pending.pending_on(repo, record.blobs)):
        if assessed.record.provenance.get("source") == "assess":
            record = record._replace(report=merge_reports(assessed.record.report, record.report))
    if folder:
        name = f"{ids.slug(record.session_id)}-{ids.digest(record.session_id, 8)}.json"
        files.write_text(os.path.join(folder, name), record_files.render(record))
        return record
    return _queue(repo, record) if loaded.settings.capture.records != "never" else None


def _queue(repo: Repo, record: Reflection) -> Reflection | None:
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
    elif earlier and (coverage.touches(earlier, record.blobs) or not earlier.files_changed):
        record = record._replace(report=merge_reports(earlier.report, record.report))
    pending.put_pending(repo, key, record)
    return record


def _for_last_commit(repo: Repo, record: Reflection, report: SelfReport) -> Reflection | None:
    """File the report for a recent last commit, since the agent committed before it stopped."""
    from reflectgit.records import assess

    with suppress(ReflectError):
        current = assess.current_change(repo)
        if current.commit and time.time() - current.commit.time < _SESSION_SECONDS:
            late = assess.assess(repo, current, report, record)
            pending.mark_consumed(repo, record)
            return late
    return None


def _read_report(repo: Repo, file: str) -> SelfReport | None:
    if not os.path.isfile(file):
        return None
    try:
        return read_report(parse_report_object(files.read_text(file) or ""))
    except MalformedError as error:
        error_log.log(repo, "capture", ReflectError(str(error.at(file))))
    except OSError as error:
        error_log.log(repo, "capture", error)
    return None


def _with_threshold(repo: Repo, settings: RiskSettings, env: Mapping[str, str]) -> RiskSettings:
    name = "REFLECTION_RISK_THRESHOLD"
    try:
        return settings._replace(threshold=values.share(name, env.get(name) or settings.threshold))
    except MalformedError as error:
        error_log.log(repo, "capture", error)
        return settings
