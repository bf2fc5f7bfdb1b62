"""Claude Code."""

import os
import re
from collections.abc import Iterator, Sequence

from reflectgit.base import Json
from reflectgit.base.json_text import first_text, items, mapping
from reflectgit.clients import payloads, protocol
from reflectgit.clients.payloads import call_of, matching, text_in
from reflectgit.clients.protocol import About, HookEvent, ReaderState, Reply, ToolCall, Turn
from reflectgit.store import files

ABOUT = About(
    title="Claude Code",
    settings=".claude/settings.json",
    skills=".claude/skills",
    trust="Claude Code reads these hooks when it is started in the repository's root",
    main_tools=("Bash", "Edit", "Write"),
    permit_file=".claude/settings.local.json",
    permit={"permissions": {"allow": [f"Bash({payloads.SAVE} *)"]}},
    shell_variable="CLAUDECODE",
    instructions=(("CLAUDE.md", "AGENTS.md"), (".claude/CLAUDE.md",), ("CLAUDE.local.md",)),
    user_instructions=(("CLAUDE.md",),),
    rules=".claude/rules",
    user_rules="rules",
    follows_imports=True,
    loads_nested=True,
    loads_memory=True,
    ask_arguments=(
        *("-p", "--settings", '{"disableAllHooks":true}', "--tools", "", "--strict-mcp-config"),
        *("--no-session-persistence", "--output-format", "json"),
    ),
    answer_key="result",
    plugin_manifest="plugin/.claude-plugin/plugin.json",
    manifest_keys={"author": payloads.AUTHOR},
    plugin_hooks="plugin/hooks/hooks.json",
)
_EVENTS = payloads.COMMON_EVENTS | payloads.SUBAGENT_EVENTS
_REJECTED = "The user doesn't want to proceed"
_NOT_TYPED = ("<command-", "<local-command-", "<bash-", "<task-notification>")
_BOOKKEEPING = ("queue-operation", "summary", "file-history-snapshot")
_SCHEDULERS = ("CronCreate", "ScheduleWakeup")
_SLUG_CHARS = 200
_TASK_END = r"(?s)<task-id>([^<]+)</task-id>.*?<status>(\w+)</status>.*?<summary>(.*?)</summary>"


def read_event(name: str, payload: Json) -> HookEvent | None:
    if other := _other_sender(payload):
        event = protocol.load(other).read_event(name, payload)
        return event and event._replace(relayed=True)
    event = payloads.common_event("claude", _EVENTS, name, payload)
    if event is None:
        return None
    if event.kind == "prompt":
        source = first_text(payload, "source")
        is_typed = source != "system" and not source.endswith("_wakeup")
        return event._replace(text=event.text if is_typed else "", ended=_ended(event.text))
    if event.call is None:
        crons = items(payload.get("session_crons"))
        return event._replace(scheduled=tuple(first_text(cron, "prompt") for cron in crons))
    response = mapping(payload.get("tool_response"))
    error = payload.get("error") or response.get("error")
    failed = bool(error or response.get("interrupted")) or event.name.endswith("Failure")
    call = _with_status(event.call, response)._replace(failed=failed, output=text_in(error))
    task = mapping(response.get("task"))  # which the agent waited for
    is_over = task.get("status") in ("completed", "failed", "killed")
    return event._replace(
        call=call,
        task=first_text(response, "backgroundTaskId"),
        ended={first_text(task, "task_id"): task.get("exitCode") == 0} if is_over else {},
        scheduled=(call.arguments.get("prompt", ""),) if call.name in _SCHEDULERS else (),
    )


def answer(event: HookEvent, reply: Reply) -> Json | None:
    if reply.send_back and reply.is_optional:  # context gives one more round too
        reply = reply._replace(send_back="", context=reply.send_back)
    return payloads.nested_answer(event, reply, can_ask=True)


def hooks() -> Json:
    lines = {event: payloads.in_sh_or_powershell("claude", event) for event in _EVENTS}
    return {"hooks": {event: payloads.group(line) for event, line in lines.items()}}


def home() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def slug(path: str) -> str:
    """Claude's name for a project's folder."""
    return re.sub(r"[^A-Za-z0-9]", "-", path)


def is_folder_of(name: str, root: str) -> bool:
    """Whether a project folder is named after `root`. A long name is cut, and ends with a hash."""
    whole = slug(root)
    return name.startswith(whole[:_SLUG_CHARS]) if len(whole) > _SLUG_CHARS else name == whole


def project_folders() -> list[str]:
    return matching(home(), "projects/*")


def moved_memory() -> str:
    """Where the user's own settings put the memory. A repository's could point anywhere."""
    settings = files.read_state(os.path.join(home(), "settings.json"))
    return os.path.expanduser(text_in(settings.get("autoMemoryDirectory")))


def transcripts(roots: Sequence[str]) -> Iterator[str]:
    for root in roots:
        yield from matching(home(), f"projects/{slug(root)[:_SLUG_CHARS]}*/*.jsonl")


def wrote(record: Json) -> bool:
    is_message = "message" in record and "type" in record
    return is_message or "attachment" in record or record.get("type") in _BOOKKEEPING


def turns(record: Json, state: ReaderState) -> Iterator[Turn]:
    if any(record.get(flag) for flag in ("isSidechain", "isMeta", "isCompactSummary")):
        return
    attachment = mapping(record.get("attachment"))
    content = mapping(record.get("message")).get("content")
    if attachment.get("type") == "queued_command":  # typed while the agent was working
        if attachment.get("commandMode", "prompt") == "prompt" and _is_human(attachment):
            yield from _typed(text_in(attachment.get("prompt")))
    elif record.get("type") == "assistant":
        for block in _blocks(content, "tool_use"):
            state.remember(block.get("id"), call_of(block.get("name"), block.get("input")))
        yield Turn("reply", _text(content))
    elif record.get("type") == "user":
        results = _blocks(content, "tool_result")
        for block in results:
            yield from _result(record, block, state)
        if not results and _is_human(record):
            yield from _typed(_text(content))


def _other_sender(payload: Json) -> str:
    """Name the client that sent a payload, if it is one of those that also run Claude's hooks."""
    if "timestamp" not in payload and payload.keys() & {"conversation_id", "cursor_version"}:
        return "cursor"
    is_unnamed = "session_id" not in payload
    is_copilot = is_unnamed and ("sessionId" in payload or os.environ.get("COPILOT_CLI"))
    return "copilot" if "timestamp" in payload or is_copilot else ""


def _result(record: Json, block: Json, state: ReaderState) -> Iterator[Turn]:
    call, output = state.take(block.get("tool_use_id")), text_in(block)
    if record.get("toolDenialKind") == "user-rejected" or output.startswith(_REJECTED):
        yield Turn("interrupt", call=call)
        yield Turn("prompt", output.partition("the user said:\n")[2])
    else:
        call = _with_status(call, mapping(record.get("toolUseResult")))
        yield Turn("call", call=call._replace(failed=bool(block.get("is_error")), output=output))


def _with_status(call: ToolCall, response: Json) -> ToolCall:
    """It reports a success for a command that runs on, and for a status of 1 that it can explain."""
    signs = ("backgroundTaskId", "timedOutAfterMs", "returnCodeInterpretation")
    return call._replace(is_unproven=call.is_unproven or any(map(response.get, signs)))


def _ended(prompt: str) -> dict[str, bool]:
    """Read the ends of background commands, which come as prompts."""
    reports = prompt.split("<task-notification>")[1:]
    return {
        end[1]: end[2] == "completed" and end[3].endswith("(exit code 0)")
        for end in filter(None, (re.match(_TASK_END, report.strip()) for report in reports))
    }


def _is_human(record: Json) -> bool:
    origin = mapping(record.get("origin")).get("kind", "human")
    return origin in ("human", None) and record.get("promptSource") != "system"


def _blocks(content: object, kind: str) -> list[Json]:
    return [block for block in items(content) if block.get("type") == kind]


def _text(content: object) -> str:
    return content if isinstance(content, str) else text_in(_blocks(content, "text"))


def _typed(text: str) -> Iterator[Turn]:
    if text.startswith("[Request interrupted"):
        yield Turn("interrupt")
    elif not text.lstrip().startswith(_NOT_TYPED):
        yield Turn("prompt", text)
