"""The four clients' tool calls, as one kind of thing."""

import json
import re
from typing import Any

from reflectgit.clients.model import ToolCall

_READERS = r"(?:^|[;&|] ?)(?:cat|head|tail|sed|nl|bat|less)\s([^;&|]{1,500})"
_EXIT = r"(?im)^exit code:? (-?\d+)$|completed with exit code (-?\d+)>"
_TEXT_KEYS = (
    *("text", "content", "functionResponse", "response", "output", "error", "message"),
    *("llmContent", "textResultForLlm", "text_result_for_llm", "stdout", "stderr"),
)
_WRITERS = ("edit", "write", "multiedit", "create", "replace", "write_file", "notebookedit")


def text_in(value: Any, depth: int = 0) -> str:
    """The text of a string, or of the blocks and parts that clients wrap one in."""
    if isinstance(value, str) or depth > 8:
        return value if isinstance(value, str) else ""
    if isinstance(value, dict):
        value = [value[key] for key in _TEXT_KEYS if key in value]
    parts = (text_in(item, depth + 1) for item in value) if isinstance(value, list) else ()
    return "\n".join(filter(None, parts))


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def call_of(name: Any, arguments: Any) -> ToolCall:
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            arguments = {"command": arguments}
    given, name = mapping(arguments), text_in(name)
    command = given.get("command") or given.get("cmd") or given.get("input")
    command = text_in(command[-1] if isinstance(command, list) else command)
    if "*** Begin Patch" in command:
        paths = re.findall(r"(?m)^\*\*\* (?:(?:Update|Add|Delete) File|Move to): (.+)", command)
        return ToolCall(name, paths=tuple(paths), edit=patch_sides(command))

    def first(*keys: str) -> str:
        return next((given[key] for key in keys if isinstance(given.get(key), str)), "")

    if path := first("file_path", "path", "absolute_path", "notebook_path"):
        edit = first("old_string", "old_str"), first("new_string", "new_str")
        return ToolCall(name, paths=(path,), edit=edit if name.lower() in _WRITERS else None)
    # Some clients read files through the shell.
    read = (word.strip("'\"") for words in re.findall(_READERS, command) for word in words.split())
    return ToolCall(name, command, tuple(word for word in read if re.search(r"\w[./]\w", word)))


def patch_sides(patch: str) -> tuple[str, str]:
    lines = patch.split("\n")
    old, new = ("\n".join(line[1:] for line in lines if line[:1] == sign) for sign in "-+")
    return old, new


def finished(call: ToolCall, output: str, failed: bool = False) -> ToolCall:
    """Only Claude reports a non-zero exit as a failure. The others say it in the output."""
    codes = re.findall(_EXIT, output[-400:]) if call.command else []
    return call._replace(output=output, failed=failed or any(int(a or b) for a, b in codes[-1:]))
