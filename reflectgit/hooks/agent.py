"""The hook of a coding agent. It prints one JSON object or nothing, and never fails."""

import json
import os
import sys
import time
from contextlib import suppress

from reflectgit.base.errors import ReflectError
from reflectgit.base.layout import CONFIG
from reflectgit.clients import payloads
from reflectgit.clients.model import HookEvent
from reflectgit.git.repo import Repo
from reflectgit.hooks.boundary import contained
from reflectgit.hooks.stdin import read_payload


def run(client: str, event_name: str) -> None:
    event = repo = None
    with suppress(ReflectError, OSError, ValueError):
        event = payloads.read_event(client, event_name, read_payload())
        repo = Repo(event.cwd or ".", inherit=False) if event else None
    if event and repo:
        with contained(repo, f"{client} {event.name}"):
            if _is_initialised(repo) and (answer := _answer(repo, event)):
                sys.stdout.write(json.dumps(answer))
                sys.stdout.flush()


def _is_initialised(repo: Repo) -> bool:
    if os.path.isfile(repo.path(CONFIG)) or not repo.sparse:
        return os.path.isfile(repo.path(CONFIG))
    return bool(repo.ask("ls-files", "--", CONFIG))


def _answer(repo: Repo, event: HookEvent) -> dict[str, object]:
    from reflectgit.sessions.events import respond

    response = respond(repo, event)
    if not any(response):
        return {}
    from reflectgit.sessions import notes_view

    if response.ask_for_report:
        return {
            "decision": "block",
            "reason": notes_view.request_for_report(response.ask_for_report),
        }
    return payloads.context_answer(
        event, notes_view.context(response.notes, response.introduce, time.time())
    )
