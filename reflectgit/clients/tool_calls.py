"""Every client's tool calls, as one kind of thing."""

import json
import re
from collections.abc import Iterator
from typing import Any

from reflectgit.base.json_text import Json
from reflectgit.clients.model import ToolCall, Write

_READERS = r"(?:^|[;&|] ?)(?:cat|head|tail|sed|nl|bat|less)\s([^;&|]{1,500})"
_EXIT = r"(?im)^exit code:? (-?\d+)$|completed with exit code (-?\d+)>"
_TEXT_KEYS = (
    *("text", "content", "functionResponse", "response", "output", "error", "message"),
    *("llmContent", "textResultForLlm", "text_result_for_llm", "stdout", "stderr"),
)
_PATH_KEYS = ("file_path", "filePath", "path", "absolute_path", "notebook_path", "target_file")
_OLD_KEYS = ("old_string", "oldString", "old_str")
_NEW_KEYS = ("new_string", "newString", "new_str", "new_source")
_WHOLE_KEYS = ("content", "contents", "file_text")
_ALL_KEYS = ("replace_all", "replaceAll", "allow_multiple")
_PATCH_START = "*** Begin Patch"


def text_in(value: Any, depth: int = 0) -> str:
    """The text of a string, or of the blocks and parts that clients wrap one in."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        value = [value[key] for key in _TEXT_KEYS if key in value]
    if not isinstance(value, list) or depth > 8:
        return ""
    return "\n".join(filter(None, (text_in(item, depth + 1) for item in value)))


def first_text(data: Json, *keys: str) -> str:
    """The value of the first of these keys that holds some text."""
    return next((text for text in map(data.get, keys) if isinstance(text, str) and text), "")


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Json]:
    """The objects in what should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def call_of(name: Any, arguments: Any) -> ToolCall:
    """Tell what a call does by its arguments, which the clients name much alike."""
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            arguments = {"command": arguments}
    given, name = mapping(arguments), text_in(name)
    if path := first_text(given, *_PATH_KEYS):
        writes = tuple(_edits(path, given))
        return ToolCall(name, reads=() if writes else (path,), writes=writes)
    command = _command_line(given.get("command") or given.get("cmd"))
    patch = first_text(given, "input", "patch", "patchText") or command
    writes = tuple(_patch(patch)) if _PATCH_START in patch else ()
    if patch.lstrip().startswith(_PATCH_START):  # and not a shell line with a patch in it
        return ToolCall(name, writes=writes)
    folder = first_text(given, "workdir", "dir_path", "working_directory", "cwd")
    is_background = any(given.get(key) is True for key in ("run_in_background", "is_background"))
    return ToolCall(
        name, command, folder, _shell_reads(command), writes, is_background=is_background
    )


def hunks(path: str, lines: list[str]) -> Iterator[Write]:
    """Read one file's part of a patch. Each hunk keeps its context, by which it can be placed."""
    for hunk in re.split(r"(?m)^@@.*\n?", "\n".join(lines)):
        marked = [line for line in hunk.split("\n") if line[:1] in (" ", "+", "-")]
        if marked:
            new, old = (
                "".join(f"{line[1:]}\n" for line in marked if line[0] != sign) for sign in "-+"
            )
            yield Write(path, new, old)


def finished(call: ToolCall, output: str, failed: bool = False) -> ToolCall:
    """Add a call's result. Most clients say a non-zero exit status only in the output."""
    codes = re.findall(_EXIT, output[-400:]) if call.command else []
    return call._replace(output=output, failed=failed or any(int(a or b) for a, b in codes[-1:]))


def _command_line(command: Any) -> str:
    if not isinstance(command, list):
        return text_in(command)
    from shlex import join

    words = [word for word in command if isinstance(word, str)]
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc", "-Command") else join(words)


def _shell_reads(command: str) -> tuple[str, ...]:
    """Some clients have no tool for reading files."""
    if not any(name in command for name in ("cat", "head", "tail", "sed", "nl", "bat", "less")):
        return ()  # which spares most calls the compiling
    words = (word.strip("'\"") for rest in re.findall(_READERS, command) for word in rest.split())
    return tuple(word for word in words if re.search(r"\w[./]\w", word))


def _edits(path: str, given: Json) -> Iterator[Write]:
    for edit in items(given.get("edits")) or [given]:
        if edit.keys() & {*_OLD_KEYS, *_NEW_KEYS}:
            new, old = first_text(edit, *_NEW_KEYS), first_text(edit, *_OLD_KEYS)
            yield Write(
                path, new, old, replaces_all=any(edit.get(key) is True for key in _ALL_KEYS)
            )
        elif edit.keys() & set(_WHOLE_KEYS):
            yield Write(path, first_text(edit, *_WHOLE_KEYS), is_whole_file=True)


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
