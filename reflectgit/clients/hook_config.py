"""Our hooks and skills in each client's terms: the one source of `init --agent` and the plugins."""

from typing import Any, NamedTuple

from reflectgit.store import files, places

COMMAND = "git-reflect hook "
_TIMEOUT_SECONDS = 10
_CODEX_END_SECONDS = 3  # the most that it accepts
_CLAUDE_STYLE = (
    "SessionStart",
    "UserPromptSubmit",
    "PostToolUse",
    "Stop",
    "PreCompact",
    "SessionEnd",
)


class Client(NamedTuple):
    settings: str
    skills: str
    events: tuple[str, ...]
    trust: str


CLIENTS = {
    "claude": Client(
        ".claude/settings.json",
        ".claude/skills",
        (*_CLAUDE_STYLE, "PostToolUseFailure"),
        "Claude Code reads these hooks when it is started in the repository's root",
    ),
    "codex": Client(
        ".codex/hooks.json",
        ".agents/skills",
        _CLAUDE_STYLE,
        "Codex runs these hooks once you trust the project and approve them, as it will ask you to",
    ),
    "copilot": Client(
        ".github/hooks/reflectgit.json",
        ".agents/skills",
        (
            *("sessionStart", "userPromptSubmitted", "postToolUse", "postToolUseFailure"),
            *("agentStop", "preCompact", "sessionEnd"),
        ),
        "Copilot runs these hooks once you trust the folder",
    ),
    "gemini": Client(
        ".gemini/settings.json",
        ".agents/skills",
        ("SessionStart", "BeforeAgent", "AfterTool", "AfterAgent", "PreCompress", "SessionEnd"),
        "Gemini runs these hooks when it is started in the repository's root, once that is trusted",
    ),
}


def hooks(client: str) -> dict[str, Any]:
    """The client's whole hooks file, if it had only ours."""
    listed = {event: [_entry(client, event)] for event in CLIENTS[client].events}
    return {"version": 1, "hooks": listed} if client == "copilot" else {"hooks": listed}


def skills() -> dict[str, str]:
    """Each skill's path below a skills folder, with its text."""
    names = files.names_in(places.shipped("templates", "skills"))
    return {
        f"{n}/SKILL.md": places.shipped_text("templates", "skills", n, "SKILL.md") for n in names
    }


def _entry(client: str, event: str) -> dict[str, Any]:
    # Without `|| true`, a teammate who lacks the command has prompts dropped and tools denied.
    quiet = "2>/dev/null || true"
    if client == "copilot":
        command = f"{COMMAND}copilot {event}"
        return {
            "type": "command",
            "bash": f"{command} {quiet}",
            "powershell": f"try {{ {command} }} catch {{}}; exit 0",
            "timeoutSec": _TIMEOUT_SECONDS,
        }
    timeout = _CODEX_END_SECONDS if (client, event) == ("codex", "SessionEnd") else _TIMEOUT_SECONDS
    timeout *= 1000 if client == "gemini" else 1
    return {
        "hooks": [{"type": "command", "command": f"{COMMAND}{client} {quiet}", "timeout": timeout}]
    }
