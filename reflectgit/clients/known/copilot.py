"""Copilot CLI."""

from collections.abc import Iterator
from typing import Any

from reflectgit.clients import tool_calls as tools
from reflectgit.clients import transcript_state as pending
from reflectgit.clients.model import Turn


def turns(record: dict[str, Any], state: dict[str, Any]) -> Iterator[Turn]:
    kind, data = record.get("type"), tools.mapping(record.get("data"))
    if kind == "user.message":
        # A Stop hook's feedback is queued, so a message that a person queued is lost with it.
        if data.get("delivery") != "queued":
            yield Turn("prompt", tools.text_in(data.get("content")))
    elif kind == "assistant.message":
        yield Turn("reply", tools.text_in(data.get("content")))
    elif kind == "abort":
        yield Turn("interrupt")
    elif kind == "tool.execution_start":
        call = tools.call_of(data.get("toolName"), data.get("arguments"))
        pending.remember(state, data.get("toolCallId"), call)
    elif kind == "tool.execution_complete":
        call, error = (
            pending.recall(state, data.get("toolCallId")),
            tools.mapping(data.get("error")),
        )
        if error.get("code") in ("rejected", "denied"):
            yield Turn("interrupt", call=call)
            return
        failed = data.get("success") is False or tools.mapping(data.get("shellExecution")).get(
            "exitCode"
        )
        output = tools.text_in(error or data.get("result")).partition('\n\nTool "')[0]
        yield Turn("call", call=tools.finished(call, output, bool(failed)))
