"""Make a record of a change, and manage the pending ones that will be folded into it."""

import json
import os
import time
from typing import NamedTuple

from reflectgit.base import dates, ids
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit
from reflectgit.records import coverage, record_files
from reflectgit.records.model import UNKNOWN, Reflection, SelfReport
from reflectgit.risks import floor
from reflectgit.risks.change import Blobs, blobs_of
from reflectgit.store import files, outbox, places
from reflectgit.store.settings import RiskSettings

_SPENT_DAYS = 30


class Queued(NamedTuple):
    item: outbox.OutboxItem
    record: Reflection

    @property
    def digest(self) -> str:
        return ids.digest(repr(self.record))


def new_record(
    repo: Repo,
    changes: list[FileChange],
    settings: RiskSettings,
    source: str,
    report: SelfReport | None = None,
    **provenance: object,
) -> Reflection:
    paths, described = coverage.describe(blobs_of(changes), settings)
    return Reflection(
        task_ref=os.environ.get("REFLECTION_TASK_REF") or coverage.task_ref(repo.name, repo.branch),
        agent=os.environ.get("REFLECTION_AGENT") or UNKNOWN,
        session_id=UNKNOWN,
        timestamp=dates.timestamp(time.time()),
        repo=repo.name,
        risk=floor.floor(changes, settings),
        files_changed=paths,
        report=report,
        provenance={
            "source": source,
            "degraded": report is None,
            "branch": repo.branch,
            **{key: value for key, value in provenance.items() if value},
            **described,
        },
    )


def queued(items: list[outbox.OutboxItem]) -> list[Queued]:
    read = ((item, record_files.read(item.file)) for item in items)
    return [Queued(item, record) for item, record in read if record]


def pending_on(repo: Repo, blobs: Blobs) -> list[Queued]:
    """The pending records that are about some of these paths, oldest first."""
    waiting = queued(outbox.waiting(repo, "pending")) if blobs else []
    return [each for each in waiting if coverage.touches(each.record, blobs)]


def put_pending(repo: Repo, key: str, record: Reflection) -> outbox.OutboxItem:
    return outbox.put(repo, "pending", key, record_files.render(record))


def put_late(repo: Repo, commit: Commit, record: Reflection) -> outbox.OutboxItem:
    """Queue the record of a commit that is already made."""
    text = record_files.render(record)
    target = record_files.path_for(record, text)
    parent = commit.parents[0] if commit.parents else "root"
    return outbox.put(repo, "record", commit.id, text, target=target, parent=parent, committed=True)


def consume(repo: Repo, pending: Queued) -> None:
    """Drop a pending record that a commit now holds."""
    if pending.record.report:
        mark_consumed(repo, pending.record)
    outbox.drop(pending.item)


def mark_consumed(repo: Repo, record: Reflection) -> None:
    """Remember that a report has counted, since the agent's file will still be lying there."""
    folder = places.private(repo, "spent")
    for name in files.names_in(folder):
        file = os.path.join(folder, name)
        if time.time() - files.modified(file) > _SPENT_DAYS * dates.DAY:
            files.remove(file)
    blobs = json.dumps({"blobs": record.blobs}).encode()
    files.write_bytes(_spent_file(repo, record), blobs, durable=False)


def is_consumed(repo: Repo, record: Reflection) -> bool:
    """Whether this session's report has counted, and nothing was changed since."""
    before = files.read_state(_spent_file(repo, record)).get("blobs")
    return isinstance(before, dict) and record.blobs.items() <= before.items()


def _spent_file(repo: Repo, record: Reflection) -> str:
    report = record.report and record.report._replace(surface="", rubric=None)
    return places.private(repo, "spent", ids.digest(f"{record.session_id}\0{report!r}"))
