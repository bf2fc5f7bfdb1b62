"""Put one question to the user's own agent, through its command line."""

import os
import shutil
import signal
import subprocess
from tempfile import TemporaryDirectory

from reflectgit.base.errors import ReflectError
from reflectgit.base.json_text import parse_json
from reflectgit.base.text import clip, one_line
from reflectgit.clients import tool_calls
from reflectgit.git.repo import LOCATING_VARIABLES

_ARGUMENTS = {
    "claude": (
        *("-p", "--settings", '{"disableAllHooks":true}', "--tools", "", "--strict-mcp-config"),
        *("--no-session-persistence", "--output-format", "json"),
    ),
    "codex": (
        *("exec", "--disable", "hooks", "--ephemeral", "-s", "read-only"),
        *("--skip-git-repo-check", "-"),
    ),
    "copilot": (
        "-s",
        "--no-custom-instructions",
        "--disable-builtin-mcps",
        "--available-tools=none",
    ),
    "gemini": ("--skip-trust", "-e", "none", "-o", "json", "-p", "Do as the text above says."),
}
_ANSWER_KEYS = {"claude": "result", "gemini": "response"}


def ask(client: str, question: str, seconds: float) -> str:
    """In an empty folder and with our hooks off, so that the run cannot set off another."""
    program = shutil.which(client)
    if program is None or not os.path.isabs(program):
        raise ReflectError(f"`{client}` is not on PATH", "Install it, or unset reflect.distiller")
    env = {name: value for name, value in os.environ.items() if name not in LOCATING_VARIABLES}
    with (
        TemporaryDirectory(prefix="reflectgit-") as folder,
        subprocess.Popen(
            (program, *_ARGUMENTS[client]),
            cwd=folder,
            env={**env, "REFLECTGIT_DISABLE": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        try:
            answer, complaint = process.communicate(question, seconds)
        except subprocess.TimeoutExpired:
            process.kill() if os.name == "nt" else os.killpg(process.pid, signal.SIGKILL)
            raise ReflectError(f"`{client}` gave no answer in {seconds:g} seconds") from None
    wrapped = (
        tool_calls.mapping(parse_json(answer))
        if client in _ANSWER_KEYS and not process.returncode
        else {}
    )
    if process.returncode or wrapped.get("is_error"):
        raise ReflectError(f"`{client}` failed: {clip(one_line(complaint or answer), 300)}")
    return tool_calls.text_in(wrapped.get(_ANSWER_KEYS[client])) if wrapped else answer
