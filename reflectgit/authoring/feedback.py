"""Record that a lesson helped, or did not."""

import re

from reflectgit.authoring.edit import place_new
from reflectgit.base import UsageError, clip, layout, limits
from reflectgit.base.json_text import json_text
from reflectgit.git import Repo, diff, revisions
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import wording_of
from reflectgit.records import record_files
from reflectgit.safety import policy
from reflectgit.store import events, state

# A lesson drafted from a conversation stores `CLIENT session ID` as its source.
_SOURCE_SESSION = re.compile(r"session (?P<id>.*)")


def record_event(repo: Repo, event: events.Event, about: Entry | None = None) -> str | None:
    """Write it as a new file for the next commit, unless it is `about` a private lesson."""
    event = event._replace(note=clip(policy.redact(event.note), limits.REPORT_FIELD_CHARS))
    if about and about.origin in ("draft", "user"):
        state.put(repo, "event", " ".join(event.key), event.to_json(), durable=True)
        return None
    text = json_text(event.to_json())
    folder, _, name = record_files.hashed_path(layout.EVENTS, event.timestamp, text).rpartition("/")
    return place_new(repo, name, text, folder)[0]


def event_for(
    repo: Repo, entry: Entry, *, helped: bool, note: str = "", agent: str = "", session: str = ""
) -> events.Event:
    """Make the event for a confirmation or a dispute. Without an `agent`, it is a person's."""
    details = {"independent": _is_independent(repo, entry, session)} if agent and helped else {}
    kind: events.Kind = "confirm" if helped else "dispute"
    wording = {} if helped else {"wording": wording_of(entry.lesson)}
    return events.new(kind, entry.id, agent or "person", note, **details, **wording)


def accepting_warnings(event: events.Event, entry: Entry) -> events.Event:
    """Add to a person's confirmation that the lesson, as now worded, is meant despite its warnings."""
    if event.by != "person":
        raise UsageError("only a person can accept a lesson's warnings", "Ask one to run this")
    details = {"wording": wording_of(entry.lesson), "accepted": list(entry.lesson.warnings)}
    return event._replace(details=event.details | details)


def _is_independent(repo: Repo, entry: Entry, session: str) -> bool:
    """Whether this comes from another session, branch or author than the lesson did."""
    if session and (origin := _SOURCE_SESSION.search(entry.lesson.source)):
        return not origin["id"].startswith(session[:8])
    shared = repo.head and not entry.is_private
    added = revisions.last_added(repo, entry.path, repo.head) if shared else None
    if not added:
        return not entry.is_about_this_repo
    if repo.ask("log", "-1", "--format=%ae", added[0]) != repo.ask("config", "user.email"):
        return True
    for record in record_files.added_by(repo, diff.of_commit(repo, added[0])).values():
        other_session = session not in ("", record.session_id)
        return other_session or record.provenance.get("branch", repo.branch) != repo.branch
    return bool(session) or set(revisions.branches(repo, added[0])) != {repo.branch}
