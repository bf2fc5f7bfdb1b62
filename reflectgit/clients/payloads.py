"""A hook's payload as an event, and our answer in the shape that its client takes."""

import json
import os
import re
from typing import Any

from reflectgit.clients import tool_calls
from reflectgit.clients.model import HookEvent, ToolCall

CLIENTS = ("claude", "codex", "copilot", "gemini")

_KINDS = {
    "start": "sessionstart",
    "prompt": "userpromptsubmit userpromptsubmitted beforeagent",
    "before-tool": "pretooluse beforetool",
    "tool": "posttooluse posttoolusefailure aftertool",
    "stop": "stop agentstop afteragent",
    "compact": "precompact precompress",
    "end": "sessionend",
}
_TRANSCRIPT_TAIL = 512 * 1024
_LOOKS_FAILED = (
    r"(?m)^(?:Traceback \(|\w*Error\b|error(?:\[\w+\])?:|fatal:|FAILED )|: command not found"
)


def read_event(client: str, name: str, payload: dict[str, Any]) -> HookEvent | None:
    def text(*keys: str) -> str:
        return next((v for v in map(payload.get, keys) if isinstance(v, str) and v), "")

    name = text("hook_event_name") or name
    kind = next((kind for kind, names in _KINDS.items() if name.lower() in names.split()), "")
    session = text("session_id", "sessionId")
    if not kind or not payload:
        return None
    relayed = client == "claude" and "timestamp" in payload and bool(os.environ.get("COPILOT_CLI"))
    event = HookEvent(
        client="copilot" if relayed else client,
        kind=kind,
        name=name,
        session=session or "unknown",
        cwd=text("cwd"),
        transcript=text("transcript_path", "transcriptPath"),
        text=text("prompt") if kind == "prompt" else text("source", "trigger"),
        subagent=text("agent_id"),
        continued=payload.get("stop_hook_active") is True,
        deaf=client == "gemini" and kind == "before-tool",
        relayed=relayed,
        identity=text("tool_use_id", "prompt_id", "turn_id") + str(payload.get("timestamp", "")),
    )
    if not kind.endswith("tool"):
        return event
    call = tool_calls.call_of(
        text("tool_name", "toolName"), payload.get("tool_input") or payload.get("toolArgs")
    )
    result = payload.get("tool_response") or payload.get("toolResult") or payload.get("tool_result")
    error = payload.get("error") or tool_calls.mapping(result).get("error")
    outcome = tool_calls.mapping(result).get("resultType") or tool_calls.mapping(result).get(
        "result_type"
    )
    failed = bool(error) or outcome == "failure" or name.lower().endswith("failure")
    if client == "claude" and not relayed:
        call = call._replace(failed=failed, output=tool_calls.text_in(error))
    else:
        call = tool_calls.finished(call, tool_calls.text_in(error or result), failed)
    if client == "codex" and call.command and kind == "tool" and not call.failed:
        call = _with_codex_exit(call, event.transcript, text("tool_use_id"))
    return event._replace(call=call, deaf=event.deaf or (client == "gemini" and bool(error)))


def context_answer(event: HookEvent, context: str) -> dict[str, Any]:
    """No one shape suits all: Copilot needs the top-level key, and Codex rejects it."""
    nested = {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": context}}
    if event.client != "copilot":
        return nested
    return {"additionalContext": context, **(nested if event.relayed else {})}


def _with_codex_exit(call: ToolCall, transcript: str, id_: str) -> ToolCall:
    """Codex's payload has no exit code. Its transcript has, by the time that the hook runs."""
    if id_ and os.path.isfile(transcript):
        with open(transcript, "rb") as file:
            file.seek(max(0, os.path.getsize(transcript) - _TRANSCRIPT_TAIL))
            lines = file.read().split(b"\n")
        for line in reversed(lines):
            if json.dumps(id_).encode() in line and b'"CommandExecution"' in line:
                code = re.search(rb'"exit_code": ?(-?\d+)', line)
                return call._replace(failed=bool(code and int(code[1])))
    return call._replace(failed=bool(re.search(_LOOKS_FAILED, call.output[-4_000:])))
