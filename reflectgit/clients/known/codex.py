"""Codex CLI. Only its `event_msg` records are read: the others repeat them, with injected text."""

from collections.abc import Iterator
from typing import Any

from reflectgit.clients import tool_calls
from reflectgit.clients.model import ToolCall, Turn


def turns(record: dict[str, Any], state: dict[str, Any]) -> Iterator[Turn]:
    payload = tool_calls.mapping(record.get("payload")) if record.get("type") == "event_msg" else {}
    item = (
        tool_calls.mapping(payload.get("item"))
        if payload.get("type") == "item_completed"
        else payload
    )
    kind = item.get("type")
    if kind in ("UserMessage", "user_message"):
        text = tool_calls.text_in(item)
        # A version that writes both forms writes them one after the other.
        if state.get("last") in (None, kind) or state.get("size") != len(text):
            yield Turn("prompt", text)
            state |= {"last": kind, "size": len(text)}
    elif kind in ("AgentMessage", "agent_message"):
        yield Turn("reply", tool_calls.text_in(item))
    elif kind == "turn_aborted" or item.get("status") == "declined":
        yield Turn("interrupt")
    elif kind == "CommandExecution":
        output = tool_calls.text_in(item.get("aggregated_output"))
        call = tool_calls.call_of("Bash", item)._replace(
            failed=bool(item.get("exit_code")), output=output
        )
        yield Turn("call", call=call)
    elif kind == "FileChange":
        changes = tool_calls.mapping(item.get("changes"))
        patch = tool_calls.text_in(
            [tool_calls.mapping(each).get("unified_diff") for each in changes.values()]
        )
        yield Turn(
            "call", call=ToolCall("apply_patch", "", tuple(changes), tool_calls.patch_sides(patch))
        )
