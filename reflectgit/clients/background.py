"""Follow what an agent leaves for later: commands in the background, and prompts to itself."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress

from reflectgit.base import ids, one_line
from reflectgit.clients.protocol import HookEvent, ToolCall
from reflectgit.git import Repo
from reflectgit.store import state

_PROMPT_CHARS = 200  # a client lists only the start of a long one


def follow(repo: Repo, event: HookEvent) -> tuple[HookEvent, list[ToolCall]]:
    """Give the event without a prompt that nobody typed, and the commands that have now ended."""
    with suppress(OSError):
        for prompt in event.scheduled:
            state.put(repo, "background", _prompt_key(event, prompt), True)
        if (call := event.call) and event.task:
            from reflectgit.safety.credentials import without_credentials

            folder = os.path.join(event.cwd, call.folder)
            kept = [call.name, without_credentials(call.command), folder, time.time()]
            state.put(repo, "background", _task_key(event, event.task), kept)
    if event.kind == "prompt" and state.get(repo, "background", _prompt_key(event, event.text)):
        event = event._replace(text="")
    return event, list(_ended(repo, event))


def _ended(repo: Repo, event: HookEvent) -> Iterator[ToolCall]:
    for task, has_passed in event.ended.items():
        if kept := state.get(repo, "background", key := _task_key(event, task)):
            with suppress(OSError):
                state.delete(repo, "background", key)
            # A command that has just run in the foreground only has the same id.
            if not (event.call and event.call.command):
                name, command, folder, started = kept
                yield ToolCall(name, command, folder, failed=not has_passed, started=started)


def _task_key(event: HookEvent, task: str) -> str:
    return ids.digest(f"{event.session}\0{task}")


def _prompt_key(event: HookEvent, prompt: str) -> str:
    return ids.digest(f"{event.session}\0\0{one_line(prompt[:_PROMPT_CHARS])}")
