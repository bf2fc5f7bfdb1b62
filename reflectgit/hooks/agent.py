"""The hook of a coding agent. It prints one JSON object or nothing, and never fails."""

import json
import os
import sys

from reflectgit.base.errors import ReflectError
from reflectgit.base.layout import CONFIG
from reflectgit.clients import protocol
from reflectgit.clients.model import HookEvent, Reply
from reflectgit.git.repo import Repo
from reflectgit.hooks.boundary import contained
from reflectgit.hooks.stdin import read_payload


def run(client: str, event_name: str) -> None:
    if client not in protocol.names():
        return
    try:
        event = protocol.read_event(client, event_name, read_payload())
        if event is None:
            return
        repo = Repo(event.cwd or ".", inherit=False)
    except (ReflectError, OSError, ValueError):
        return
    with contained(repo, f"{client} {event.name}"):
        if _is_initialised(repo) and any(reply := _reply(repo, event)):
            sys.stdout.write(json.dumps(protocol.load(event.client).answer(event, reply)))
            sys.stdout.flush()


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
