"""The shapes of hook entries, payloads and answers that several clients share."""

from collections.abc import Mapping

from reflectgit.base.json_text import Json
from reflectgit.clients.model import EventKind, HookEvent, Reply
from reflectgit.clients.tool_calls import call_of, first_text

COMMAND = "git-reflect hook "
TIMEOUT_SECONDS = 10
# Without it, a teammate who lacks the command has prompts dropped and tools denied.
QUIETLY = "2>/dev/null || true"

# Claude Code's names, which other clients have taken over.
COMMON_EVENTS: dict[str, EventKind] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before-tool",
    "PostToolUse": "tool",
    "Stop": "stop",
    "PreCompact": "compact",
    "SessionEnd": "end",
    "PostToolUseFailure": "tool",
}


def in_any_shell(client: str, otherwise: str = "true") -> str:
    """Word our hook as one plain command, which sh, PowerShell and cmd all read alike.

    They share no way to keep quiet about a missing program. An alias runs in git's own sh.
    """
    return f'git -c "alias.quietly=!{COMMAND}{client} 2>/dev/null || {otherwise}" quietly'


def never_failing(client: str) -> str:
    """Word our hook for sh and PowerShell, so that even a broken git denies nothing."""
    return f"{in_any_shell(client)}; exit 0"


def grouped_hooks(
    commands: Json,
    events: Mapping[str, EventKind],
    guarded_tools: str,
    timeout: int = TIMEOUT_SECONDS,
) -> Json:
    """Make our entry for each event, where a client lists its hooks in groups.

    Only a call to one of `guarded_tools` can break a rule, so no other waits for us.
    """
    group = {"hooks": [{"type": "command", **commands, "timeout": timeout}]}
    guarding = {"matcher": guarded_tools, **group}
    return {event: [guarding if kind == "before-tool" else group] for event, kind in events.items()}


def common_event(
    client: str, events: Mapping[str, EventKind], name: str, payload: Json
) -> HookEvent | None:
    """Read the fields that all clients send, in snake or camel case, but not a call's result."""
    name = first_text(payload, "hook_event_name") or name
    kind = next((kind for known, kind in events.items() if known.lower() == name.lower()), None)
    if kind is None or not payload:
        return None
    call = None
    if kind in ("before-tool", "tool"):
        arguments = payload.get("tool_input") or payload.get("toolArgs")
        call = call_of(first_text(payload, "tool_name", "toolName"), arguments)
    return HookEvent(
        client=client,
        kind=kind,
        name=name,
        session=first_text(payload, "session_id", "sessionId") or "unknown",
        cwd=first_text(payload, "cwd"),
        transcript=first_text(payload, "transcript_path", "transcriptPath"),
        text=first_text(payload, *(("prompt",) if kind == "prompt" else ("source", "trigger"))),
        call=call,
        subagent=first_text(payload, "agent_id"),
        continued=payload.get("stop_hook_active") is True,
        identity=first_text(payload, "tool_use_id", "prompt_id", "turn_id")
        + str(payload.get("timestamp", "")),
    )


def nested_answer(event: HookEvent, reply: Reply, *, can_ask: bool = False) -> Json | None:
    """Answer in Claude Code's shape."""
    if reply.send_back:
        return {"decision": "block", "reason": reply.send_back}
    inner = decision(reply, can_ask=can_ask)
    if reply.context:
        inner["additionalContext"] = reply.context
    answer: Json = {"hookSpecificOutput": {"hookEventName": event.name, **inner}} if inner else {}
    return answer | ({"systemMessage": reply.notice} if reply.notice else {}) or None


def decision(reply: Reply, *, can_ask: bool) -> Json:
    """Word a refusal, if there is one. A client that cannot ask would run the call unasked."""
    verdict = "ask" if reply.person_may_allow and can_ask else "deny"
    return (
        {"permissionDecision": verdict, "permissionDecisionReason": reply.refusal}
        if reply.refusal
        else {}
    )
