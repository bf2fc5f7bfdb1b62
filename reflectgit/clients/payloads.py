"""What several clients share: how to read payloads and tool calls, and word hooks and answers."""

import json
import re
from collections.abc import Iterator
from typing import Any

from reflectgit.base import Json
from reflectgit.base.json_text import first_text, items, mapping
from reflectgit.clients.protocol import EventKind, HookEvent, Reply, ToolCall, Write

Events = dict[str, EventKind]  # by the name that a client gives each

COMMAND = "git-reflect hook "
SCRIPT = "reflectgit-hook"  # which spares most tool calls the start of Python
SAVE = "git reflect add --draft"  # which is safe with any flags after it
TIMEOUT_SECONDS = 10
AUTHOR = {"name": "The reflectgit contributors"}

# Claude Code's names, which other clients have taken over.
COMMON_EVENTS: Events = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before-tool",
    "PostToolUse": "tool",
    "Stop": "stop",
    "PreCompact": "compact",
    "SessionEnd": "end",
    "PostToolUseFailure": "tool",
}
SUBAGENT_EVENTS: Events = {"SubagentStart": "start"}

READERS = ("cat", "head", "tail", "sed", "nl", "bat", "less")
_READING = rf"(?:^|[;&|] ?)(?:{'|'.join(READERS)})\s([^;&|]{{1,500}})"
_EXIT = r"(?im)^(?:exit|command exited with) code:? (-?\d+)$|with exit code (-?\d+)>"
_TEXT_KEYS = (
    *("text", "content", "functionResponse", "response", "output", "error", "message"),
    *("llmContent", "textResultForLlm", "text_result_for_llm", "stdout", "stderr"),
)
_PATH_KEYS = (
    *("file_path", "filePath", "path", "absolute_path", "notebook_path", "target_file"),
    *("relative_path", "pathInProject"),
)
_OLD_KEYS = ("old_string", "oldString", "old_str", "oldText", "old_text", "needle")
_NEW_KEYS = ("new_string", "newString", "new_str", "new_source", "newText", "new_text", "repl")
_WHOLE_KEYS = ("content", "contents", "file_text")
_INSERTED_KEYS = ("body", "text", "code", "code_edit", "insert_text")
_REMOTE_KEYS = {"owner", "repo", "bucket", "project_id"}  # so that a path is none of this machine's
_EDITING_VERBS = {"write", "edit", "create", "replace", "insert", "append", "delete", "remove"}
_ALL_KEYS = ("replace_all", "replaceAll", "allow_multiple")
PATCH_START = "*** Begin Patch"


def common_event(client: str, events: Events, name: str, payload: Json) -> HookEvent | None:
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
        subagent=first_text(payload, "agent_id", "agentId"),
        continued=payload.get("stop_hook_active") is True,
        identity=first_text(payload, "tool_use_id", "prompt_id", "turn_id")
        + str(payload.get("timestamp", "")),
    )


def call_of(name: Any, arguments: Any) -> ToolCall:
    """Tell what a call does by its arguments, which the clients name much alike."""
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            arguments = {"command": arguments}
    given = mapping(arguments)
    texts = {key: _as_text(value) for key, value in given.items()}
    return _call(text_in(name), given)._replace(arguments=texts)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _call(name: str, given: Json) -> ToolCall:
    if given.keys() & _REMOTE_KEYS and "/" in ToolCall(name).tool:
        return ToolCall(name)
    path = first_text(given, *_PATH_KEYS)
    if writes := tuple(_edits(name, path, given)):
        return ToolCall(name, writes=writes)
    if path:
        return ToolCall(name, reads=(path,))
    if isinstance(paths := given.get("paths"), list):
        return ToolCall(name, reads=tuple(filter(None, map(text_in, paths))))
    command = _command_line(given.get("command") or given.get("cmd"))
    patch = first_text(given, "input", "patch", "patchText") or command
    writes = tuple(_patch(patch)) if PATCH_START in patch else ()
    if patch.lstrip().startswith(PATCH_START):  # and not a shell line with a patch in it
        return ToolCall(name, writes=writes)
    folder = first_text(given, "workdir", "dir_path", "working_directory", "cwd")
    is_unproven = any(given.get(key) is True for key in ("run_in_background", "is_background"))
    return ToolCall(name, command, folder, _shell_reads(command), writes, is_unproven=is_unproven)


def finished(call: ToolCall, output: str, failed: bool = False) -> ToolCall:
    """Add a call's result. Most clients say a non-zero exit status only in the output."""
    return call._replace(output=output, failed=failed or bool(call.command and status_in(output)))


def status_in(output: str) -> int | None:
    """Find the exit status that a client has written at the end of a command's output."""
    codes = re.findall(_EXIT, output[-400:])
    return int("".join(codes[-1])) if codes else None


def hunks(path: str, lines: list[str]) -> Iterator[Write]:
    """Read one file's part of a patch. Each hunk keeps its context, by which it can be placed."""
    for hunk in re.split(r"(?m)^@@.*\n?", "\n".join(lines)):
        marked = [line for line in hunk.split("\n") if line[:1] in (" ", "+", "-")]
        if marked:
            new, old = (
                "".join(f"{line[1:]}\n" for line in marked if line[0] != sign) for sign in "-+"
            )
            yield Write(path, new, old)


def text_in(value: Any, depth: int = 0) -> str:
    """The text of a string, or of the blocks and parts that clients wrap one in."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        value = [value[key] for key in _TEXT_KEYS if key in value]
    if not isinstance(value, list) or depth > 8:
        return ""
    return "\n".join(filter(None, (text_in(item, depth + 1) for item in value)))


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
    if not reply.refusal:
        return {}
    verdict = "ask" if reply.person_may_allow and can_ask else "deny"
    return {"permissionDecision": verdict, "permissionDecisionReason": reply.refusal}


def group(command: str, timeout: int = TIMEOUT_SECONDS, **more: str) -> list[Json]:
    """Make our entry where a client groups its hooks. It has no matcher: a rule may name any tool."""
    return [{"hooks": [{"type": "command", "command": command, **more, "timeout": timeout}]}]


def in_sh(arguments: str, event: str, otherwise: str = "true") -> str:
    """Word our hook for sh. Without `otherwise`, a teammate who lacks it would have tools denied."""
    plain = f"{COMMAND}{arguments} 2>/dev/null || {otherwise}"
    if not re.fullmatch(r"(?i)(pre|post)tooluse|(before|after)tool", event):
        return plain
    return f"command -v {SCRIPT} >/dev/null && exec {SCRIPT} {arguments}; {plain}"


def in_any_shell(line: str) -> str:
    """Word a line of sh as one plain command, which sh, PowerShell and cmd all read alike.

    They share no way to keep quiet about a missing program. An alias runs in git's own sh.
    """
    return f'git -c "alias.quietly=!{line}" quietly'


def in_sh_or_powershell(client: str, event: str) -> str:
    """Word our hook so that PowerShell runs git's alias, and sh the comment from `<#` to `#>`.

    Git costs a sixth of Python's start, so in sh a redirection that fails keeps it from running.
    """
    alias = in_any_shell(in_sh(client, ""))
    return f"{alias} `# <#` 2>/dev/null <''; {in_sh(client, event)}; exit 0 #>; exit 0"


def matching(folder: str, pattern: str) -> list[str]:
    """List what matches a glob below a folder, whose own name is taken as it is."""
    from glob import escape, glob

    return sorted(glob(f"{escape(folder)}/{pattern}"))


def _command_line(command: Any) -> str:
    if not isinstance(command, list):
        return text_in(command)
    from shlex import join

    words = [word for word in command if isinstance(word, str)]
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc", "-Command") else join(words)


def _shell_reads(command: str) -> tuple[str, ...]:
    """Find the files that a line shows, since some clients have no tool for reading them."""
    if not any(name in command for name in READERS):
        return ()  # which spares most calls the compiling
    words = (word.strip("'\"") for rest in re.findall(_READING, command) for word in rest.split())
    return tuple(word for word in words if re.search(r"\w[./]\w", word))


def _edits(name: str, path: str, given: Json) -> Iterator[Write]:
    """Read an edit by its arguments, or else by the verb that names the tool or its `command`."""
    action = first_text(given, "command") or ToolCall(name).tool.rpartition("/")[2]
    verbs = set(action.lower().replace("-", "_").split("_"))
    if "move" in verbs and given.keys() >= {"source", "destination"}:
        yield from (Write(first_text(given, key)) for key in ("source", "destination"))
    for edit in items(given.get("edits") or given.get("replacements")) or [given]:
        if not (file := first_text(edit, *_PATH_KEYS) or path):
            continue
        if edit.keys() & {*_OLD_KEYS, *_NEW_KEYS}:
            new, old = first_text(edit, *_NEW_KEYS), first_text(edit, *_OLD_KEYS)
            replaces_all = any(edit.get(key) is True for key in _ALL_KEYS)
            yield Write(file, new, old, replaces_all=replaces_all)
        elif edit.keys() & set(_WHOLE_KEYS):
            yield Write(file, first_text(edit, *_WHOLE_KEYS), is_whole_file=True)
        elif verbs & _EDITING_VERBS:
            yield Write(file, first_text(edit, *_INSERTED_KEYS), is_whole_file=verbs == {"delete"})


def _patch(text: str) -> Iterator[Write]:
    """Read the `apply_patch` format."""
    body = text.replace("\r\n", "\n").rpartition("*** End Patch")[0] or text
    _, *parts = re.split(r"(?m)^[ \t]*\*\*\* (Update|Add|Delete) File: *(.+)\n?", body)
    for verb, path, rest in zip(parts[::3], map(str.strip, parts[1::3]), parts[2::3], strict=True):
        lines = rest.split("\n")
        changes = list(hunks(path, lines)) or [Write(path)]
        yield from (change._replace(is_whole_file=verb != "Update") for change in changes)
        if lines[0].startswith("*** Move to: "):
            moved = lines[0].partition(": ")[2].strip()
            yield from (change._replace(path=moved) for change in changes)
