"""Claude Code."""

from collections.abc import Iterator
from typing import Any

from reflectgit.clients import tool_calls, transcript_state
from reflectgit.clients.model import Turn

_NOT_TYPED = ("<command-", "<local-command-", "<bash-", "<task-notification>")
_REJECTED = "The user doesn't want to proceed"


def turns(record: dict[str, Any], state: dict[str, Any]) -> Iterator[Turn]:
    if any(record.get(flag) for flag in ("isSidechain", "isMeta", "isCompactSummary")):
        return
    attachment = tool_calls.mapping(record.get("attachment"))
    content = tool_calls.mapping(record.get("message")).get("content")
    if attachment.get("type") == "queued_command":  # typed while the agent was working
        if attachment.get("commandMode", "prompt") == "prompt" and _is_human(attachment):
            yield from _typed(tool_calls.text_in(attachment.get("prompt")))
    elif record.get("type") == "assistant":
        for block in tool_calls.items(content):
            if block.get("type") == "tool_use":
                call = tool_calls.call_of(block.get("name"), block.get("input"))
                transcript_state.remember(state, block.get("id"), call)
        yield Turn("reply", _text(content))
    elif record.get("type") == "user":
        results = [
            block for block in tool_calls.items(content) if block.get("type") == "tool_result"
        ]
        for block in results:
            yield from _result(record, block, state)
        if not results and _is_human(record):
            yield from _typed(_text(content))


def _result(record: dict[str, Any], block: dict[str, Any], state: dict[str, Any]) -> Iterator[Turn]:
    call, output = (
        transcript_state.recall(state, block.get("tool_use_id")),
        tool_calls.text_in(block),
    )
    if record.get("toolDenialKind") == "user-rejected" or output.startswith(_REJECTED):
        yield Turn("interrupt", call=call)
        yield Turn("prompt", output.partition("the user said:\n")[2])
    else:
        yield Turn("call", call=call._replace(failed=bool(block.get("is_error")), output=output))


def _is_human(record: dict[str, Any]) -> bool:
    return tool_calls.mapping(record.get("origin")).get("kind", "human") in ("human", None)


def _text(content: Any) -> str:
    blocks = [block for block in tool_calls.items(content) if block.get("type") == "text"]
    return content if isinstance(content, str) else tool_calls.text_in(blocks)


def _typed(text: str) -> Iterator[Turn]:
    if text.startswith("[Request interrupted"):
        yield Turn("interrupt")
    elif not text.lstrip().startswith(_NOT_TYPED):
        yield Turn("prompt", text)
