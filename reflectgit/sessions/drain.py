"""Work through the queue of conversations, within limits that keep it cheap."""

import os
import time
from collections.abc import Sequence
from typing import NamedTuple

from reflectgit.authoring.drafter import Drafter
from reflectgit.base import dates
from reflectgit.base.errors import ReflectError
from reflectgit.git.repo import Repo
from reflectgit.lesson.model import Lesson
from reflectgit.sessions import queue, scan, summarise
from reflectgit.sessions.drafting import draft_finding, paths_of, source_of
from reflectgit.sessions.queue import DrainLog, Queued
from reflectgit.store import error_log, places
from reflectgit.store.locks import locked

PER_RUN = 3
PER_DAY = 20


class Drained(NamedTuple):
    read: int = 0
    drafts: Sequence[Lesson] = ()
    failures: Sequence[str] = ()
    held_back: str = ""  # why nothing was tried


def drain(repo: Repo, *, force: bool = False) -> Drained:
    """Read some queued conversations. `force` skips the wait, and retries what was set aside."""
    if os.environ.get("REFLECTGIT_DISABLE"):
        return Drained(held_back="REFLECTGIT_DISABLE is set")
    try:
        with locked(places.private(repo, "locks", "drain"), 0):
            return _drain(repo, force)
    except TimeoutError:
        return Drained(held_back="another drain is running")


def _drain(repo: Repo, force: bool) -> Drained:
    entries = queue.waiting(repo) + [e for e in queue.everything(repo) if force and e.set_aside]
    now, log = time.time(), queue.read_log(repo)
    taken = log.taken if log.day == dates.day(now) else 0
    if not entries:
        return Drained()
    if not force and not queue.is_due(repo):
        return Drained(held_back="the last drain was under 10 minutes ago; --force does not wait")
    if taken >= PER_DAY:
        return Drained(held_back=f"{PER_DAY} conversations were read today, which is the limit")
    entries = entries[: min(PER_RUN, PER_DAY - taken)]
    queue.save_log(repo, DrainLog(now, dates.day(now), taken + len(entries)))

    drafter, failures = Drafter(repo), []
    for entry in entries:
        # Counted first, so that an entry that kills the process is set aside too.
        queue.save(repo, tried := entry._replace(failures=entry.failures + 1))
        try:
            _read(repo, entry, drafter)
        except (ReflectError, OSError) as error:
            failures.append(f"{entry.client} session {entry.session[:8]}: {error}")
            if tried.set_aside:
                error_log.log(
                    repo, "drain", ReflectError(f"set aside after 3 failures: {failures[-1]}")
                )
        else:
            latest = queue.read(repo, entry.session)  # the session may have gone on meanwhile
            queue.save(repo, latest._replace(failures=0, done=latest.time == entry.time))
    return Drained(len(entries) - len(failures), drafter.saved, failures)


def _read(repo: Repo, entry: Queued, drafter: Drafter) -> None:
    scanned = scan.scan(
        entry.transcript, scan.read_bookmark(repo, entry.transcript), paths_of(repo)
    )
    for finding in scanned.findings:
        draft_finding(repo, drafter, finding, source_of(entry.client, entry.session))
    if scanned.notable and (client := summarise.chosen_client(repo, entry.client)):
        for lesson in summarise.summarise(repo, client, scanned):
            drafter.offer(lesson)
    scan.save_bookmark(repo, entry.transcript, scanned.bookmark)
