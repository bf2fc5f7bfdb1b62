"""Codex CLI."""

import json
import os
import re
from collections.abc import Iterator, Sequence

from reflectgit.base import Json
from reflectgit.base.json_text import first_text, mapping
from reflectgit.clients import payloads
from reflectgit.clients.payloads import call_of, finished, hunks, matching, text_in
from reflectgit.clients.protocol import About, HookEvent, ReaderState, ToolCall, Turn, Write

_AGENTS_FILES = (("AGENTS.override.md", "AGENTS.md"),)
ABOUT = About(
    title="Codex",
    settings=".codex/hooks.json",
    trust="Codex runs these hooks once you trust the project and approve them, as it will ask you to",
    main_tools=("Bash", "apply_patch"),
    permit_file=".codex/rules/reflectgit.rules",
    permit=f'prefix_rule(pattern={json.dumps(payloads.SAVE.split())}, decision="allow")',
    permit_means="unasked and outside its sandbox",
    shell_variable="CODEX_THREAD_ID",
    instructions=_AGENTS_FILES,
    user_instructions=_AGENTS_FILES,
    loaded_bytes=32 * 1024,
    ask_arguments=(
        *("exec", "--disable", "hooks", "--ephemeral", "-s", "read-only"),
        *("--skip-git-repo-check", "-"),
    ),
    plugin_manifest="plugin/.codex-plugin/plugin.json",
    manifest_keys={"hooks": "./hooks/codex.json"},
    plugin_hooks="plugin/hooks/codex.json",
)
_EVENTS = {name: kind for name, kind in payloads.COMMON_EVENTS.items() if "Failure" not in name}
_EVENTS |= payloads.SUBAGENT_EVENTS
_END_SECONDS = 3  # the most that it accepts
_TRANSCRIPT_TAIL = 16 * 1024 * 1024
_LOOKS_FAILED = (
    r"(?m)^(?:Traceback \(|\w*Error\b|error(?:\[\w+\])?:|fatal:|FAILED )|: command not found"
)

answer = payloads.nested_answer


def read_event(name: str, payload: Json) -> HookEvent | None:
    event = payloads.common_event("codex", _EVENTS, name, payload)
    if event and event.call and event.call.command and os.name == "nt":
        event = event._replace(call=event.call._replace(name="PowerShell"))  # it says `Bash`
    if event is None or event.call is None or event.kind != "tool":
        return event
    call = finished(event.call, text_in(payload.get("tool_response")))
    if not call.command or "tool_response" not in payload:
        return event._replace(call=call)
    status = _status(event.transcript, first_text(payload, "tool_use_id"))
    if status is None:  # a guess will do for a hint, but not for a required command
        failed = call.failed or bool(re.search(_LOOKS_FAILED, call.output[-4_000:]))
        return event._replace(call=call._replace(failed=failed, is_unproven=True))
    return event._replace(call=call._replace(failed=status != 0))


def hooks() -> Json:
    windows = payloads.in_any_shell(payloads.in_sh("codex", ""))  # in PowerShell, or else cmd
    seconds = dict.fromkeys(_EVENTS, payloads.TIMEOUT_SECONDS) | {"SessionEnd": _END_SECONDS}
    entries = {
        event: payloads.group(payloads.in_sh("codex", event), limit, commandWindows=windows)
        for event, limit in seconds.items()
    }
    return {"hooks": entries}


def home() -> str:
    return os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")


def transcripts(roots: Sequence[str]) -> Iterator[str]:
    yield from matching(home(), "sessions/*/*/*/*.jsonl")
    yield from matching(home(), "archived_sessions/*.jsonl")


def wrote(record: Json) -> bool:
    return "payload" in record and "type" in record


def turns(record: Json, state: ReaderState) -> Iterator[Turn]:
    """Only `event_msg` records are read: the others repeat them, with injected text."""
    item = mapping(record.get("payload"))
    if record.get("type") == "session_meta" and "subagent" in mapping(item.get("source")):
        state.is_subagent = True
    if record.get("type") != "event_msg":
        return
    if item.get("type") == "item_completed":
        item = mapping(item.get("item"))
    kind = item.get("type")
    if kind in ("UserMessage", "user_message"):
        text = text_in(item)
        # A version that writes both forms writes them one after the other.
        if state.notes.get("form") in (None, kind) or state.notes.get("size") != len(text):
            yield Turn("prompt", text)
            state.notes = {"form": kind, "size": len(text)}
    elif kind in ("AgentMessage", "agent_message"):
        yield Turn("reply", text_in(item))
    elif kind == "turn_aborted" or item.get("status") == "declined":
        yield Turn("interrupt")
    elif call := _call_in(item):
        yield Turn("call", call=call)


def _call_in(item: Json) -> ToolCall | None:
    kind = item.get("type")
    if kind == "CommandExecution":
        output, failed = text_in(item.get("aggregated_output")), bool(item.get("exit_code"))
        call = call_of("Bash", {key: item[key] for key in ("command", "cwd") if key in item})
        is_unproven = item.get("exit_code") is None
        return call._replace(failed=failed, output=output, is_unproven=is_unproven)
    if kind == "McpToolCall":
        call = call_of(f"{item.get('server')}/{item.get('tool')}", item.get("arguments"))
        output = text_in(item.get("error") or item.get("result"))
        return call._replace(failed=item.get("status") == "failed", output=output)
    if kind == "FileChange":
        changes = mapping(item.get("changes")).items()
        writes = (write for path, change in changes for write in _writes(path, mapping(change)))
        return ToolCall("apply_patch", writes=tuple(writes))
    return None


def _writes(path: str, change: Json) -> list[Write]:
    added = first_text(change, "content") if change.get("type") == "add" else ""
    return list(hunks(path, first_text(change, "unified_diff").split("\n"))) or [Write(path, added)]


def _status(transcript: str, id_: str) -> int | None:
    """Look a command's exit status up in the transcript, since the payload has none."""
    from mmap import ACCESS_READ, mmap

    if not id_ or not os.path.isfile(transcript) or not (end := os.path.getsize(transcript)):
        return None
    with open(transcript, "rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        oldest = max(0, end - _TRANSCRIPT_TAIL)
        while (at := data.rfind(f'"{id_}"'.encode(), oldest, end)) >= 0:
            data.seek(end := data.rfind(b"\n", 0, at) + 1)
            if b'"CommandExecution"' in (line := data.readline()):
                code = re.search(rb'"exit_code": ?(-?\d+)', line)
                return int(code[1]) if code else None
    return None
