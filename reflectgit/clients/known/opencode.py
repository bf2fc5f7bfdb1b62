"""OpenCode. It has no command hooks, so our plugin in `templates/opencode/` writes its payloads."""

import os
import re

from reflectgit.base import Json
from reflectgit.base.json_text import first_text
from reflectgit.clients import payloads
from reflectgit.clients.protocol import About, HookEvent, Reply
from reflectgit.store import places

ABOUT = About(
    title="OpenCode",
    settings=".opencode/plugins/reflectgit.js",
    trust="OpenCode loads this plugin when it is next started",
    main_tools=("bash", "edit", "write"),
    shell_variable="OPENCODE",
    instructions=(("AGENTS.md", "CLAUDE.md"),),
    user_instructions=(("AGENTS.md",),),
    has_transcripts=False,  # it keeps its conversations in a database
)


def read_event(name: str, payload: Json) -> HookEvent | None:
    event = payloads.common_event("opencode", payloads.COMMON_EVENTS, name, payload)
    if event is None:
        return None
    if event.call is None:
        # No plugin can keep the agent from stopping.
        return event._replace(text=_unquoted(event.text), continued=True)
    threw = event.name.endswith("Failure")
    was_killed = bool(event.call.command) and payload.get("exit", 0) is None
    failed = threw or was_killed or bool(payload.get("exit"))
    call = event.call._replace(failed=failed, output=first_text(payload, "error", "output"))
    call = call._replace(is_unproven=bool(call.command) and "exit" not in payload)
    return event._replace(call=call, ignores_output=threw)


def answer(event: HookEvent, reply: Reply) -> Json | None:
    texts = {"context": reply.context, "refusal": reply.refusal, "notice": reply.notice}
    return {key: text for key, text in texts.items() if text} or None


def hooks() -> str:
    return places.shipped_text("templates", "opencode", "reflectgit.js")


def home() -> str:
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return os.path.join(config, "opencode")


def _unquoted(prompt: str) -> str:
    """Take off the quotes that `opencode run` puts around an argument with spaces."""
    quoted = re.fullmatch(r'"((?:\\"|[^"])*+)"', prompt) if prompt.startswith('"') else None
    return quoted[1].replace('\\"', '"') if quoted else prompt
