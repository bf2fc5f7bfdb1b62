"""What happens in a coding agent's conversation, whichever client it runs in."""

import os
from typing import Literal, NamedTuple

EventKind = Literal["start", "prompt", "before-tool", "tool", "stop", "compact", "end"]


class Write(NamedTuple):
    """One change to a file: `new_text` takes the place of `old_text`, or of the whole file."""

    path: str
    new_text: str = ""
    old_text: str = ""
    is_whole_file: bool = False
    replaces_all: bool = False


class ToolCall(NamedTuple):
    name: str = ""
    command: str = ""
    folder: str = ""  # where the command runs, if the call says
    reads: tuple[str, ...] = ()
    writes: tuple[Write, ...] = ()
    failed: bool = False
    output: str = ""
    is_background: bool = False  # so that its result is not known yet

    def __str__(self) -> str:
        return self.command or " ".join((self.name, *self.paths))

    @property
    def is_powershell(self) -> bool:
        is_systems_shell = self.name in ("Shell", "run_shell_command")
        return self.name.lower() == "powershell" or (is_systems_shell and os.name == "nt")

    @property
    def written(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(write.path for write in self.writes))

    @property
    def paths(self) -> tuple[str, ...]:
        return (*self.reads, *self.written)

    @property
    def request(self) -> str:
        """What was asked for, without the result or the client's name for the tool."""
        return repr((self.command, self.reads, self.writes))


class Turn(NamedTuple):
    """One step of a transcript. A call that the person rejected is an interrupt."""

    kind: Literal["prompt", "reply", "call", "interrupt"]
    text: str = ""
    call: ToolCall | None = None


class HookEvent(NamedTuple):
    client: str
    kind: EventKind
    name: str  # as the client calls it
    session: str
    cwd: str
    transcript: str = ""
    text: str = ""  # the prompt, or what caused a start or a compaction
    call: ToolCall | None = None
    subagent: str = ""
    continued: bool = False  # a stop after a hook kept the agent going
    follows_feedback: bool = False  # a stop which shows that the last prompt was a hook's
    ignores_output: bool = False  # the client would drop any context that we returned
    relayed: bool = False  # the client ran a hook that was set for another client
    may_interleave: bool = False  # its repeat may arrive after other events
    is_tentative: bool = False  # a compaction that may not happen
    identity: str = ""


class Reply(NamedTuple):
    """What a hook has to say."""

    context: str = ""  # notes for the model
    send_back: str = ""  # why the agent should not stop yet
    refusal: str = ""  # why a call may not run. We never say that one may.
    person_may_allow: bool = False  # so a client that can ask them does
    notice: str = ""  # one line for the person
