"""Gemini CLI."""

import os
import re
from collections.abc import Iterator, Sequence

from reflectgit.base import Json
from reflectgit.base.json_text import items, mapping
from reflectgit.clients import note_markers, payloads
from reflectgit.clients.payloads import Events, call_of, finished, matching, text_in
from reflectgit.clients.protocol import About, HookEvent, ReaderState, Reply, ToolCall, Turn
from reflectgit.store import files, places

_POLICY = ".gemini/policies/reflectgit.toml"
ABOUT = About(
    title="Gemini",
    settings=".gemini/settings.json",
    trust="Gemini runs these hooks when it is started in the repository's root, once that is trusted",
    main_tools=("run_shell_command", "replace", "write_file"),
    # A command under `tools.allowed` would make it deny every other one.
    permit_file=_POLICY,
    permit=(
        f'[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "{payloads.SAVE}"\n'
        'decision = "allow"\npriority = 0'
    ),
    shell_variable="GEMINI_CLI",
    instructions=(("GEMINI.md",),),
    user_instructions=(("GEMINI.md",),),
    follows_imports=True,
    loads_nested=True,
    ask_arguments=("--skip-trust", "-e", "none", "-o", "json", "-p", "Do as the text above says."),
    answer_key="response",
    files_by_project=True,
    # An extension in a folder of its own, since it wants other events at Claude's path.
    plugin_manifest="gemini/gemini-extension.json",
    plugin_hooks="gemini/hooks/hooks.json",
)
_EVENTS: Events = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before-tool",
    "AfterTool": "tool",
    "AfterAgent": "stop",
    "PreCompress": "compact",
    "SessionEnd": "end",
}
_AFTER_SUMMARY = "Got it. Thanks for the additional context"
_UNFINISHED = r"(?:<\w+>\s*)?Command (?:was|(?:is running in|moved to) background\W+PID: (\d+))"
_LISTED_END = r"(?m)^- \[PID (\d+)\] (?!RUNNING)\w+: `(?s:.*?)`((?: \(.*\))?)$"


def read_event(name: str, payload: Json) -> HookEvent | None:
    event = payloads.common_event("gemini", _EVENTS, name, payload)
    if event is None:
        return None
    if event.call is None:
        # It announces an automatic compression before every request, whether or not one comes.
        is_tentative = event.kind == "compact" and event.text == "auto"
        return event._replace(is_tentative=is_tentative, follows_feedback=event.continued)
    call = event.call
    if call.name == "invoke_agent" and event.kind == "before-tool":
        # An answer replaces all of the arguments, so we must have them exactly.
        return event._replace(starts_subagent=call.arguments == payload.get("tool_input"))
    if mcp := mapping(payload.get("mcp_context")):
        call = call._replace(name=f"{mcp.get('server_name')}/{mcp.get('tool_name')}")
    result = payload.get("tool_response")
    error = mapping(result).get("error")
    call = _finished(call, text_in(error or result), bool(error))
    is_listing = call.name == "list_background_processes"
    ends = re.findall(_LISTED_END, call.output) if is_listing else ()
    ended = {task: how == " (Exit Code: 0)" for task, how in ends}
    task = "".join(re.findall(_UNFINISHED, call.output)[:1]) if call.is_unproven else ""
    return event._replace(call=call, ignores_output=bool(error), ended=ended, task=task)


def answer(event: HookEvent, reply: Reply) -> Json | None:
    """Never ask, since that would override the person's own policy where it denies."""
    if reply.refusal:
        return {"decision": "deny", "reason": reply.refusal}
    if event.starts_subagent and event.call and reply.context:  # only its prompt reaches it
        given = dict(event.call.arguments)
        given["prompt"] = f"{given.get('prompt', '')}\n\n{reply.context}"
        return {"hookSpecificOutput": {"hookEventName": event.name, "tool_input": given}}
    return payloads.nested_answer(event, reply)


def hooks() -> Json:
    milliseconds = 1000 * payloads.TIMEOUT_SECONDS
    lines = {event: payloads.in_sh_or_powershell("gemini", event) for event in _EVENTS}
    entries = {event: payloads.group(line, milliseconds) for event, line in lines.items()}
    entries["PreCompress"] = [{"matcher": "manual", **entries["PreCompress"][0]}]
    # Any path here takes the place of the user's own folder, so that is named too.
    return {"hooks": entries, "policyPaths": ["~/.gemini/policies", _POLICY]}


def home() -> str:
    return os.path.join(os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~"), ".gemini")


def project_folders() -> dict[str, str]:
    """Map each project's path to its folder."""
    listed = files.read_state(os.path.join(home(), "projects.json"))
    named = mapping(listed.get("projects", listed)).items()
    return {
        path: os.path.join(home(), "tmp", name) for path, name in named if isinstance(name, str)
    }


def transcripts(roots: Sequence[str]) -> Iterator[str]:
    for path, folder in project_folders().items():
        if places.is_within(path, roots):
            yield from matching(folder, "chats/session-*.json*")


def wrote(record: Json) -> bool:
    is_message = record.get("type") in ("user", "gemini") and "content" in record
    return is_message or bool(record.keys() & {"projectHash", "messages"})


def turns(record: Json, state: ReaderState) -> Iterator[Turn]:
    """A message is written again as it grows, and again after a compression."""
    control = mapping(record.get("$set"))
    if "sessionId" in control:  # a resume, or a compression: its summary would come next
        state.notes["restarted"] = True
    if record.get("kind") == "subagent":
        state.is_subagent = True
    if "$patch" in record:
        state.notes["replaying"] = False
    for message in items(control.get("messages") or record.get("messages")) or [record]:
        if message.get("type") == "user":
            yield from _prompt(message, state)
        elif message.get("type") == "gemini":
            yield from _reply(message, state)
        elif message.get("type") == "info" and "cancel" in text_in(message).lower():
            yield from (Turn("prompt", state.release()), Turn("interrupt"))


def _finished(call: ToolCall, output: str, failed: bool) -> ToolCall:
    """It gives no status to a command that passed, but none to one that was killed or runs on."""
    call = finished(call, output, failed)
    if call.command and re.match(_UNFINISHED, output):
        return call._replace(is_unproven=True)
    return call._replace(failed=True) if call.command and "\nSignal: " in output[-400:] else call


def _typed(content: object) -> str:
    parts = [part.get("text") for part in items(content)]
    return note_markers.without_injected(content if isinstance(content, str) else text_in(parts))


def _prompt(message: Json, state: ReaderState) -> Iterator[Turn]:
    text, shown = _typed(message.get("content")), _typed(message.get("displayContent"))
    if not text or not state.is_new(f"{message.get('id')}"):
        return
    yield Turn("prompt", state.release())
    # A Stop hook's feedback has no flag, but it is displayed as the prompt that came before it.
    if shown and shown != text and not state.is_new(shown):
        return
    text = shown or text
    repeated = not state.is_new(text)
    if text.startswith("<state_snapshot>"):
        state.notes["replaying"] = True
    elif state.notes.pop("restarted", False) and not shown:
        state.held = text  # it could be a summary, which only the next message shows
    elif not (repeated and state.notes.get("replaying") and not shown):
        yield Turn("prompt", text)


def _reply(message: Json, state: ReaderState) -> Iterator[Turn]:
    text, held = _typed(message.get("content")), state.release()
    if text.startswith(_AFTER_SUMMARY):
        state.notes["replaying"] = True
        return
    yield Turn("prompt", held)
    if text and state.is_new(f"reply {text}"):
        yield Turn("reply", text)
    for used in items(message.get("toolCalls")):
        status = used.get("status")
        if status in ("success", "error", "cancelled") and state.is_new(f"{used.get('id')}"):
            call = call_of(used.get("name"), used.get("args"))
            call = _finished(call, text_in(used.get("result")), status == "error")
            yield Turn("interrupt" if status == "cancelled" else "call", call=call)
