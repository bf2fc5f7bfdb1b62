"""What happens in a coding agent's conversation, whichever client it runs in."""

from typing import NamedTuple


class ToolCall(NamedTuple):
    name: str
    command: str = ""
    paths: tuple[str, ...] = ()
    edit: tuple[str, str] | None = None  # the text that it replaces, and what with
    failed: bool = False
    output: str = ""

    def __str__(self) -> str:
        return self.command or " ".join((self.name, *self.paths))


class Turn(NamedTuple):
    """`kind` is prompt, reply, call or interrupt. A rejected call is an interrupt."""

    kind: str
    text: str = ""
    call: ToolCall | None = None


class HookEvent(NamedTuple):
    """`kind` is start, prompt, before-tool, tool, stop, compact or end."""

    client: str
    kind: str
    name: str  # as the client calls it
    session: str
    cwd: str
    transcript: str = ""
    text: str = ""  # the prompt, or what caused a start or a compaction
    call: ToolCall | None = None
    subagent: str = ""
    continued: bool = False  # a stop after a hook kept the agent going
    deaf: bool = False  # the client would drop anything that we returned
    relayed: bool = False  # Copilot, running the hooks that were set for Claude
    identity: str = ""


class Finding(NamedTuple):
    """`kind` is correction, rule, decision, success or fix. A `statement` can stand alone."""

    kind: str
    text: str
    statement: str = ""
    context: str = ""
