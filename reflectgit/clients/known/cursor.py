"""Cursor. It also runs the hooks that were set for Claude Code, with payloads of its own."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from reflectgit.base import Json, layout
from reflectgit.base.json_text import first_text, items, mapping
from reflectgit.clients import note_markers, payloads
from reflectgit.clients.payloads import Events, call_of, matching, text_in
from reflectgit.clients.protocol import About, HookEvent, ReaderState, Reply, ToolCall, Turn
from reflectgit.store import places

ABOUT = About(
    title="Cursor",
    settings=".cursor/hooks.json",
    trust="Cursor runs these hooks once you trust the workspace",
    main_tools=("Shell", "Write"),
    shell_variable="CURSOR_AGENT",
    instructions=(("AGENTS.md",),),
    rules=".cursor/rules",
    rule_ending=".mdc",
    files_by_project=True,
)
_EVENTS: Events = {
    "sessionStart": "start",
    "beforeSubmitPrompt": "prompt",
    "preToolUse": "before-tool",
    "beforeMCPExecution": "before-tool",  # follows preToolUse, and alone names the server
    "postToolUse": "tool",
    "postToolUseFailure": "tool",
    "stop": "stop",
    "preCompact": "compact",
    "sessionEnd": "end",
}


def read_event(name: str, payload: Json) -> HookEvent | None:
    if payload.get("hook_event_name") == "beforeMCPExecution":
        tool = f"MCP:{first_text(payload, 'mcp_server_name')}:{first_text(payload, 'tool_name')}"
        # With its id, it would be taken for a second delivery of the preToolUse before it.
        payload = payload | {"tool_name": tool, "tool_use_id": ""}
    event = payloads.common_event("cursor", _EVENTS | payloads.COMMON_EVENTS, name, payload)
    if event is None or payload.get("failure_type") == "permission_denied":  # so it never ran
        return None
    is_failure = event.name.endswith("Failure")
    call = event.call and _with_result(event.call, payload, is_failure)
    return event._replace(
        session=first_text(payload, "conversation_id") or event.session,
        cwd=_native(event.cwd) or _workspace(payload, call),
        transcript=event.transcript if event.transcript.endswith(".jsonl") else "",
        call=call,
        continued=bool(payload.get("loop_count")) or payload.get("status") in ("aborted", "error"),
        follows_feedback=bool(payload.get("loop_count")),
        may_interleave=True,
        identity=first_text(payload, "tool_use_id" if call else "generation_id"),
    )


def answer(event: HookEvent, reply: Reply) -> Json | None:
    """Refuse in both shapes to a hook of Claude's, since it shows Claude's to the person alone."""
    if reply.refusal:
        flat = {"permission": "deny", "agent_message": reply.refusal, "user_message": reply.refusal}
        nested = payloads.nested_answer(event._replace(name="PreToolUse"), reply)
        return flat | nested if event.relayed and nested else flat
    if reply.send_back:
        return {"followup_message": reply.send_back}
    if context := note_markers.with_notice(reply.context, reply.notice):
        return {"additional_context": context}
    # Some versions are reported to stop a call when its hook prints no JSON.
    return {} if event.kind == "before-tool" else None


def hooks() -> Json:
    entries = {}
    for event, kind in _EVENTS.items():
        line = payloads.in_sh("cursor", event, "echo {}" if kind == "before-tool" else "true")
        entries[event] = [
            {"command": payloads.in_any_shell(line), "timeout": payloads.TIMEOUT_SECONDS}
        ]
    return {"version": 1, "hooks": entries}


def home() -> str:
    return os.path.expanduser("~/.cursor")


def transcripts(roots: Sequence[str]) -> Iterator[str]:
    for root in roots:
        slug = re.sub(r"[^A-Za-z0-9]+", "-", root).strip("-")
        for pattern in ("*.jsonl", "*/*.jsonl"):  # its subagents' are one folder deeper
            yield from matching(home(), f"projects/{slug}/agent-transcripts/{pattern}")


def wrote(record: Json) -> bool:
    return "role" in record and "message" in record and "type" not in record


def turns(record: Json, state: ReaderState) -> Iterator[Turn]:
    """Its transcripts hold no results, and wrap what was typed in `<user_query>`."""
    content = mapping(record.get("message")).get("content")
    blocks = items(content)
    text = text_in([block.get("text") for block in blocks] or content)
    if record.get("role") == "user":
        yield Turn("prompt", text.rpartition("<user_query>")[2].partition("</user_query>")[0])
    elif record.get("role") == "assistant":
        yield Turn("reply", text)
        for block in blocks:
            if block.get("type") == "tool_use":
                yield Turn("call", call=call_of(block.get("name"), block.get("input")))


def _with_result(call: ToolCall, payload: Json, is_failure: bool) -> ToolCall:
    result = payload.get("tool_output", "")
    with suppress(ValueError, TypeError, RecursionError):
        result = json.loads(result)
    status, output = mapping(result).get("exitCode"), payload.get("error_message") or result
    is_unproven = bool(call.command) and status is None
    failed = is_failure or bool(status)
    return call._replace(failed=failed, output=text_in(output), is_unproven=is_unproven)


def _workspace(payload: Json, call: ToolCall | None) -> str:
    """Choose the workspace's folder that the call is about, or else one that has lessons."""
    roots = [_native(root) for root in text_in(payload.get("workspace_roots")).split("\n")]
    paths = (*call.paths, call.folder) if call else ()
    about = [root for root in roots if any(places.is_within(path, [root]) for path in paths)]
    about.sort(key=len, reverse=True)  # one may lie inside another
    return [*about, *(root for root in roots if os.path.isdir(f"{root}/{layout.STORE}")), *roots][0]


def _native(path: str) -> str:
    """On Windows it writes `/c:/work`."""
    return os.path.normpath(path[1:]) if path[:1] == "/" and path[2:3] == ":" else path
