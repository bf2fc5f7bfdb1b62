"""Copilot CLI, and VS Code. Both also run the hooks set for Claude Code, in Claude's terms."""

import os
import re
from collections.abc import Iterator, Sequence

from reflectgit.base import Json
from reflectgit.base.json_text import first_text, mapping
from reflectgit.clients import note_markers, payloads
from reflectgit.clients.payloads import Events, call_of, finished, matching, status_in, text_in
from reflectgit.clients.protocol import About, HookEvent, ReaderState, Reply, ToolCall, Turn

_PERMISSION = "permissionRequest"
# What each shell takes as it stands. PowerShell also ends a string at a curly quote.
_WORD_PARTS = {
    "bash": r"""'[^']*'|"[^"$`\\]*"|\\['\n]""",
    "powershell": r"""'[^'\u2018-\u201f]*'|"[^"$`\u2018-\u201f]*\"""",
}


def _entry(event: str, matcher: str = "") -> Json:
    command = f"{payloads.COMMAND}copilot {event}"  # its payloads do not name their event
    return {
        "type": "command",
        **({"matcher": matcher} if matcher else {}),
        "bash": payloads.in_sh(f"copilot {event}", event),
        "powershell": f"try {{ {command} }} catch {{}}; exit 0",
        "timeoutSec": payloads.TIMEOUT_SECONDS,
    }


ABOUT = About(
    title="Copilot",
    settings=".github/hooks/reflectgit.json",
    trust="Copilot runs these hooks once you trust the folder",
    main_tools=("bash", "edit", "create"),
    # Its own settings cannot allow less than all of `git reflect`, so a hook answers.
    permit_file=".github/hooks/reflectgit.local.json",
    permit={"version": 1, "hooks": {_PERMISSION: [_entry(_PERMISSION, "bash|powershell")]}},
    shell_variable="COPILOT_CLI",
    instructions=(
        (".github/copilot-instructions.md",),
        ("AGENTS.md",),
        ("CLAUDE.md",),
        ("GEMINI.md",),
    ),
    user_instructions=(("copilot-instructions.md",),),
    rules=".github/instructions",
    ask_arguments=(
        "-s",
        "--no-custom-instructions",
        "--disable-builtin-mcps",
        "--available-tools=none",
    ),
    plugin_manifest="plugin/.github/plugin/plugin.json",
    manifest_keys={"hooks": "./hooks/copilot.json"},
    plugin_hooks="plugin/hooks/copilot.json",
)
_EVENTS: Events = {
    "sessionStart": "start",
    "userPromptSubmitted": "prompt",
    "preToolUse": "before-tool",
    "postToolUse": "tool",
    "postToolUseFailure": "tool",
    "notification": "tool",
    "agentStop": "stop",
    "preCompact": "compact",
    "sessionEnd": "end",
}
_SHELL_ID = r"<[^<>\n]*shellId: ([^\s>]+)[^<>]*>"
_SHELL_END = r"\(shellId: ([^)]+)\)([^()]*)$"


def read_event(name: str, payload: Json) -> HookEvent | None:
    if name == _PERMISSION:
        return HookEvent("copilot", "permission", name, "", "") if _only_saves(payload) else None
    event = payloads.common_event("copilot", _EVENTS | payloads.COMMON_EVENTS, name, payload)
    if event is None:
        return None
    usual = os.path.join(home(), "session-state", os.path.basename(event.session), "events.jsonl")
    if not event.transcript and os.path.isfile(usual):  # few of its payloads name it
        event = event._replace(transcript=usual)
    event = event._replace(may_interleave=True, follows_feedback=event.continued)
    if event.call is None:
        return event
    if event.name.lower() == "notification":  # a reply to it would pose as the person's prompt
        ends = re.findall(_SHELL_END, first_text(payload, "message"))
        ended = {f"{event.subagent}/{id_}": "completed successfully" in how for id_, how in ends}
        return event._replace(ended=ended, ignores_output=True)
    result = payload.get("toolResult") or payload.get("tool_result") or payload.get("tool_response")
    error = payload.get("error") or mapping(result).get("error")
    outcome = first_text(mapping(result), "resultType", "result_type")
    failed = bool(error) or outcome == "failure" or event.name.endswith("Failure")
    return _with_shell(event, finished(event.call, text_in(error or result), failed))


def answer(event: HookEvent, reply: Reply) -> Json | None:
    """It has no field that only the person reads, so the model passes a notice on."""
    if event.kind == "permission":
        return {"behavior": "allow"}
    reply = reply._replace(context=note_markers.with_notice(reply.context, reply.notice), notice="")
    if not (nested := payloads.nested_answer(event, reply, can_ask=True)):
        return None
    # VS Code names events as Claude does, and reads only what is nested.
    may_be_editor = event.name[:1].isupper()
    if reply.send_back:
        inner = {"hookSpecificOutput": {"hookEventName": event.name, **nested}}
        return nested | inner if may_be_editor else nested
    flat = payloads.decision(reply, can_ask=True) or {"additionalContext": reply.context}
    return flat | nested if may_be_editor or event.relayed else flat


def hooks() -> Json:
    entries = {event: [_entry(event)] for event in _EVENTS}
    entries["notification"] = [_entry("notification", "shell_.*completed")]
    return {"version": 1, "hooks": entries}


def home() -> str:
    return os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")


def transcripts(roots: Sequence[str]) -> Iterator[str]:
    yield from matching(home(), "session-state/*/events.jsonl")


def wrote(record: Json) -> bool:
    return "data" in record and "." in text_in(record.get("type"))


def turns(record: Json, state: ReaderState) -> Iterator[Turn]:
    kind, data = record.get("type"), mapping(record.get("data"))
    # A Stop hook's feedback is queued, so a message that a person queued is lost with it.
    is_generated = record.get("agentId") or data.get("source") not in (None, "user")
    if kind == "user.message" and data.get("delivery") != "queued" and not is_generated:
        yield Turn("prompt", text_in(data.get("content")))
    elif kind == "assistant.message":
        yield Turn("reply", text_in(data.get("content")))
    elif kind == "abort":
        yield Turn("interrupt")
    elif kind == "tool.execution_start":
        server = data.get("mcpServerName")
        name = f"{server}/{data.get('mcpToolName')}" if server else data.get("toolName")
        state.remember(data.get("toolCallId"), call_of(name, data.get("arguments")))
    elif kind == "tool.execution_complete":
        yield _result(state.take(data.get("toolCallId")), data)


def _result(call: ToolCall, data: Json) -> Turn:
    error = mapping(data.get("error"))
    if error.get("code") in ("rejected", "denied"):
        return Turn("interrupt", call=call)
    exit_code = mapping(data.get("shellExecution")).get("exitCode")
    output = text_in(error or data.get("result")).partition('\n\nTool "')[0]
    failed = data.get("success") is False or bool(exit_code)
    has_status = failed or exit_code is not None or status_in(output) is not None
    is_unproven = bool(call.command) and not has_status
    return Turn("call", call=finished(call, output, failed)._replace(is_unproven=is_unproven))


def _only_saves(payload: Json) -> bool:
    """Whether a call saves a draft, inside any sandbox, and can do nothing else."""
    given, tool = mapping(payload.get("toolInput")), first_text(payload, "toolName")
    if tool not in _WORD_PARTS or given.get("requestSandboxBypass"):
        return False
    line = rf"{payloads.SAVE} (?:[\w+=:,./ -]|{_WORD_PARTS[tool]})*+"
    return bool(re.fullmatch(line, first_text(given, "command").strip()))


def _with_shell(event: HookEvent, call: ToolCall) -> HookEvent:
    """Read the mark after a shell's output. A slow command ends in the result of a later call."""
    if not call.output or not (call.command or "shellId" in call.arguments):
        return event._replace(call=call)
    marks = list(re.finditer(_SHELL_ID, call.output[-1_000:]))
    status = status_in(marks[-1][0] if marks else call.output)
    task = f"{event.subagent}/{marks[-1][1]}" if marks else ""
    if status is None:
        task = task if call.command else ""
        return event._replace(call=call._replace(is_unproven=True), task=task)
    call = call._replace(failed=call.failed or status != 0)
    return event._replace(call=call, ended={task: status == 0})
