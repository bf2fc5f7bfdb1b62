"""The hook of a coding agent. It prints one JSON object or nothing, and never fails."""

import json
import os
import sys
from contextlib import suppress

from reflectgit.base.errors import ReflectError
from reflectgit.base.layout import CONFIG
from reflectgit.base.limits import PAYLOAD_BYTES
from reflectgit.clients import protocol
from reflectgit.clients.protocol import HookEvent, Reply
from reflectgit.git.repo import Repo
from reflectgit.hooks.boundary import contained
from reflectgit.hooks.stdin import payload_in, read_input
from reflectgit.store.state import State

# A call this large is still held to the rules, or its size alone would get it past them.
_CALL_BYTES = 8 * PAYLOAD_BYTES
_WAIT_SECONDS = 1.0  # for the database: a client lets a call through if its hook takes too long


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
    answer = protocol.load(event.client).answer(event, _contained_reply(event))
    if answer is not None:
        with suppress(OSError):  # the client has stopped waiting
            sys.stdout.write(json.dumps(answer))
            sys.stdout.flush()


def _contained_reply(event: HookEvent) -> Reply:
    try:
        repo = Repo(event.cwd or ".", inherit=False)
    except (ReflectError, OSError, ValueError):
        return Reply()
    State.of(repo).wait_seconds = _WAIT_SECONDS
    with contained(repo, f"{event.client} {event.name}"):
        if _is_initialised(repo):
            return _reply(repo, event)
    return Reply()


def _reply(repo: Repo, event: HookEvent) -> Reply:
    """The rules come first, and hold even if the rest fails."""
    ruling = Reply()
    if event.call or event.kind == "stop":
        from reflectgit.sessions import enforcing

        if event.call and event.kind == "before-tool":
            return enforcing.before_call(repo, event, event.call)
        with contained(repo, "rules"):
            if event.call:
                enforcing.after_call(repo, event, event.call)
            else:
                ruling = enforcing.at_stop(repo, event)
    reply = Reply()
    with contained(repo, f"{event.client} {event.name}"):
        from reflectgit.sessions.events import respond

        # Having been sent back already, the agent is not also asked for a report.
        reply = respond(repo, event._replace(continued=event.continued or bool(ruling.send_back)))
    return ruling if ruling.send_back else reply


def _is_initialised(repo: Repo) -> bool:
    if os.path.isfile(repo.path(CONFIG)):
        return True
    return repo.sparse and bool(repo.ask("ls-files", "--", CONFIG))
