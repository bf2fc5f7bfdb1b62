"""The hook of a coding agent. It prints one JSON object or nothing, and never fails."""

import json
import os
import sys

from reflectgit.base.errors import ReflectError
from reflectgit.base.layout import CONFIG
from reflectgit.clients import protocol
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
        if _is_initialised(repo):
            from reflectgit.sessions.events import respond

            if any(reply := respond(repo, event)):
                sys.stdout.write(json.dumps(protocol.load(event.client).answer(event, reply)))
                sys.stdout.flush()


def _is_initialised(repo: Repo) -> bool:
    if os.path.isfile(repo.path(CONFIG)):
        return True
    return repo.sparse and bool(repo.ask("ls-files", "--", CONFIG))
