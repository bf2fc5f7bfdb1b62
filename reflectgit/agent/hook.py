"""Answer a coding agent's hook: with one JSON object or nothing, and never with a failure.

The rules come first, and hold even if the rest fails. A verdict never depends on a lock or a
write, since a failure of either would let a call through.
"""

import json
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from reflectgit.base import ids
from reflectgit.base.errors import ReflectError
from reflectgit.base.layout import CONFIG
from reflectgit.base.limits import PAYLOAD_BYTES
from reflectgit.base.stdin import payload_in, read_input
from reflectgit.clients import protocol
from reflectgit.clients.protocol import HookEvent, Reply, ToolCall
from reflectgit.git.repo import Repo
from reflectgit.lesson.catalog import Catalog
from reflectgit.rules import calls
from reflectgit.rules.effects import Activity, Effects
from reflectgit.rules.rule_book import RuleBook
from reflectgit.store import state
from reflectgit.store.hook_runtime import contained
from reflectgit.store.state import State

if TYPE_CHECKING:
    from reflectgit.rules.model import Violation


# A call this large is still held to the rules, or its size alone would get it past them.
_CALL_BYTES = 8 * PAYLOAD_BYTES
_WAIT_SECONDS = 1.0  # for the database: a client lets a call through if its hook takes too long
# Only a call that names one of these, or removes a folder, can lift a rule.
_LIFTING_CLUES = ("reflect", "settings.json", "settings.local.json", "hooks.json")


def run(client: str, event_name: str) -> None:
    if client not in protocol.names():
        return
    try:
        data = read_input(_CALL_BYTES)
        event = protocol.read_event(client, event_name, payload_in(data))
    except (ReflectError, OSError, ValueError):
        return
    if event is None or (len(data) > PAYLOAD_BYTES and not event.call):
        return
    answer = protocol.load(event.client).answer(event, _reply(event))
    if answer is not None:
        with suppress(OSError):  # the client has stopped waiting
            sys.stdout.write(json.dumps(answer))
            sys.stdout.flush()


def _reply(event: HookEvent) -> Reply:
    try:
        repo = Repo(event.cwd or ".", inherit=False)
    except (ReflectError, OSError, ValueError):
        return Reply()
    State.of(repo).wait_seconds = _WAIT_SECONDS
    reply, send_back = Reply(), ""
    with contained(repo, f"{event.client} {event.name}"):
        if not _is_initialised(repo):
            return reply
        if event.call and event.kind == "before-tool":
            return _before_call(repo, event, event.call)
        with contained(repo, "rules"):
            if event.call:
                _after_call(repo, event, event.call)
            elif event.kind == "stop" and not event.continued:
                send_back = _at_stop(repo, event)
        from reflectgit.agent.events import respond

        # Having been sent back already, the agent is not also asked for a report.
        reply = respond(repo, event._replace(continued=event.continued or bool(send_back)))
    return Reply(send_back=send_back) if send_back else reply


def _is_initialised(repo: Repo) -> bool:
    if os.path.isfile(repo.path(CONFIG)):
        return True
    return repo.sparse and bool(repo.ask("ls-files", "--", CONFIG))


def _before_call(repo: Repo, event: HookEvent, call: ToolCall) -> Reply:
    book = RuleBook.in_force(Catalog.for_hook(repo))
    if not book.packed:
        return Reply()
    effects, activity = Effects(call, event.cwd, repo.root), Activity(repo, event.session)
    broken = calls.violations(repo, book, effects, activity)
    if broken and (stopping := _judged(repo, event, broken)):
        from reflectgit.rules.wording import call_refusal

        return Reply(refusal=call_refusal(stopping))
    written = (write.path + write.new_text for write in effects.writes)
    named = " ".join((effects.words, *written)).lower()
    if effects.removed_folders or any(clue in named for clue in _LIFTING_CLUES):
        from reflectgit.rules.lifting import lifted
        from reflectgit.rules.wording import lifting_refusal

        if guards := lifted(repo, book.guards(), effects):
            return Reply(refusal=lifting_refusal(guards), person_may_allow=True)
    calls.note_start(book, effects, activity)
    return Reply()


def _after_call(repo: Repo, event: HookEvent, call: ToolCall) -> None:
    if call.command or call.writes:
        effects = Effects(call, event.cwd, repo.root)
        # There was a look before the call, so a quick one will do unless it wrote a lesson.
        wrote_lesson = any(".reflect" in path for path in call.written)
        book = RuleBook.in_force(Catalog(repo) if wrote_lesson else Catalog(repo, look_up_to=0))
        calls.note_result(book, effects, Activity(repo, event.session))


def _at_stop(repo: Repo, event: HookEvent) -> str:
    """Say why the agent must go on: a command that it owes, once for one state of its work."""
    book, activity = RuleBook.in_force(Catalog.for_hook(repo)), Activity(repo, event.session)
    if not book.has("require_command"):
        return ""
    from reflectgit.rules import pauses, required, wording
    from reflectgit.store import counts

    due = pauses.unpaused(repo, required.at_stop(repo, book, activity))
    changed, sent = activity.latest("wrote"), activity.latest("sent-back")
    owed = [
        each
        for each in due
        if _key(each) not in sent
        or (each.guard.enforce == "block" and sent[_key(each)] < changed[each.path])
    ]
    if not owed:
        return ""
    for violation in owed:
        activity.note("sent-back", _key(violation))
    counts.add(repo, "stopped", {violation.id for violation in owed})
    return wording.stop_refusal(owed)


def _judged(repo: Repo, event: HookEvent, broken: "list[Violation]") -> "list[Violation]":
    """Judge in a transaction if possible: a call may come by two routes at once, and counts once."""
    with suppress(OSError), state.transaction(repo):
        return _stopping(repo, event, broken)
    return _stopping(repo, event, broken)


def _stopping(repo: Repo, event: HookEvent, broken: "list[Violation]") -> "list[Violation]":
    """Choose what stops the call, and count it. A `warn` rule stops one call in a conversation."""
    from reflectgit.agent.events import earlier_delivery
    from reflectgit.rules import pauses
    from reflectgit.store import counts

    broken, activity = pauses.unpaused(repo, broken), Activity(repo, event.session)
    earlier = activity.latest("stopped")
    stopping = [
        each for each in broken if each.guard.enforce == "block" or _key(each) not in earlier
    ]
    recent = state.get(repo, "judged", key := ids.digest(event.session)) or []
    twin = earlier_delivery(recent, event)
    with suppress(OSError):
        state.put(repo, "judged", key, recent)
    if twin:
        # Both routes give the same answer, since the client may heed either.
        when, by_other_route = twin
        just_stopped = [each for each in broken if earlier.get(_key(each), 0) >= when]
        return just_stopped if by_other_route and just_stopped else stopping
    kind: Literal["stopped", "overridden"] = "stopped" if stopping else "overridden"
    counted = stopping or [each for each in broken if _key(each) not in activity.latest(kind)]
    for violation in counted:
        activity.note(kind, _key(violation))
    counts.add(repo, kind, {violation.id for violation in counted})
    return stopping


def _key(violation: "Violation") -> str:
    return ids.digest(f"{violation.id}\0{violation.rule}")
