"""Gemini CLI. A message is written again as it grows, and again after a compression."""

from collections.abc import Iterator
from typing import Any

from reflectgit.clients import tool_calls, transcript_state
from reflectgit.clients.model import Turn
from reflectgit.clients.note_markers import without_injected

_AFTER_SUMMARY = "Got it. Thanks for the additional context"


def turns(record: dict[str, Any], state: dict[str, Any]) -> Iterator[Turn]:
    control = tool_calls.mapping(record.get("$set"))
    if "sessionId" in control:  # a resume, or a compression: its summary would come next
        state["restarted"] = True
    if "$patch" in record:
        state["replaying"] = False
    for message in tool_calls.items(control.get("messages") or record.get("messages")) or [record]:
        if message.get("type") == "user":
            yield from _prompt(message, state)
        elif message.get("type") == "gemini":
            yield from _answer(message, state)
        elif message.get("type") == "info" and "cancel" in tool_calls.text_in(message).lower():
            yield from finish(state)
            yield Turn("interrupt")


def finish(state: dict[str, Any]) -> Iterator[Turn]:
    """A message that could be a summary is held until the next one shows whether it was."""
    if held := state.pop("held", ""):
        yield Turn("prompt", held)


def _typed(content: Any) -> str:
    parts = [part.get("text") for part in tool_calls.items(content)]
    return without_injected(content if isinstance(content, str) else tool_calls.text_in(parts))


def _prompt(message: dict[str, Any], state: dict[str, Any]) -> Iterator[Turn]:
    text, shown = _typed(message.get("content")), _typed(message.get("displayContent"))
    if not text or not transcript_state.is_new(state, f"{message.get('id')}"):
        return
    yield from finish(state)
    # A Stop hook's feedback has no flag, but it is displayed as the prompt that came before it.
    if shown and shown != text and not transcript_state.is_new(state, shown):
        return
    text = shown or text
    repeated = not transcript_state.is_new(state, text)
    if text.startswith("<state_snapshot>"):
        state["replaying"] = True
    elif state.pop("restarted", False) and not shown:
        state["held"] = text
    elif not (repeated and state.get("replaying") and not shown):
        yield Turn("prompt", text)


def _answer(message: dict[str, Any], state: dict[str, Any]) -> Iterator[Turn]:
    text = _typed(message.get("content"))
    if text.startswith(_AFTER_SUMMARY):
        state |= {"held": "", "replaying": True}
        return
    yield from finish(state)
    if text and transcript_state.is_new(state, f"reply {text}"):
        yield Turn("reply", text)
    for each in tool_calls.items(message.get("toolCalls")):
        status = each.get("status")
        if status in ("success", "error", "cancelled") and transcript_state.is_new(
            state, f"{each.get('id')}"
        ):
            call = tool_calls.call_of(each.get("name"), each.get("args"))
            call = tool_calls.finished(
                call, tool_calls.text_in(each.get("result")), status == "error"
            )
            yield Turn("interrupt" if status == "cancelled" else "call", call=call)
