"""What happens in any coding agent's conversation, and what a client's module in `known/` provides."""

import os
from collections.abc import Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple, Protocol

from reflectgit.base import Json, ids
from reflectgit.base.json_text import SavedState

EventKind = Literal[
    "start", "prompt", "permission", "before-tool", "tool", "stop", "compact", "end"
]
_TurnKind = Literal["prompt", "reply", "call", "interrupt"]

_MOST_CALLS = 100
_MOST_SEEN = 400
_MOST_PATHS = 20
_COMMAND_CHARS = 2_000


class Write(NamedTuple):
    """One change to a file: `new_text` takes the place of `old_text`, or of the whole file."""

    path: str
    new_text: str = ""
    old_text: str = ""
    is_whole_file: bool = False
    replaces_all: bool = False


class ToolCall(NamedTuple):
    name: str = ""  # as the client has it
    command: str = ""
    folder: str = ""  # where the command runs, if the call says
    reads: tuple[str, ...] = ()
    writes: tuple[Write, ...] = ()
    failed: bool = False
    output: str = ""
    is_unproven: bool = False  # not known to have ended with status 0, as while it runs on
    arguments: Mapping[str, str] = {}  # one that is no text is given as JSON
    started: float = 0.0  # for one that has now ended in the background: when it was left there

    def __str__(self) -> str:
        return self.command or " ".join((self.tool, *self.paths))

    @property
    def tool(self) -> str:
        """An MCP tool as `SERVER/TOOL`, and any other by its name."""
        return _readings(self.name)[0]

    def is_tool(self, glob: str) -> bool:
        """Whether a name or glob fits the tool. Clients change case, and swap `-` for `_`."""
        from fnmatch import fnmatchcase

        server, _, own_name = glob.rpartition("/")
        if server and self.tool.startswith("?/") and own_name.strip("*"):
            glob = f"*/{own_name}"
        names = (name.lower().replace("-", "_") for name in _readings(self.name))
        return any(fnmatchcase(name, glob.lower().replace("-", "_")) for name in names)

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
        asked = self.command, self.reads, self.writes
        return repr(asked if any(asked) else sorted(self.arguments.items()))


def _readings(name: str) -> list[str]:
    """List what a client's name for a tool may stand for, the likeliest first.

    Some clients join a server to its tool with a mark that either may hold. Cursor names no server.
    """
    if name.startswith("mcp__"):
        server, _, tool = name.removeprefix("mcp__").partition("__")
        if server.startswith(("plugin_", "claude_ai_")):  # which say where the server came from
            return [f"{server.split('_', 2)[-1]}/{tool}", f"{server}/{tool}"]
        return [f"{server}/{tool}"]
    if name.startswith("MCP:"):
        server, _, tool = name.removeprefix("MCP:").rpartition(":")
        return [f"{server or '?'}/{tool}"]
    if name.startswith("github-mcp-server-"):  # built into Copilot
        tool = name.removeprefix("github-mcp-server-")
        return [f"github/{tool}", f"github-mcp-server/{tool}"]
    if "/" in name:
        return [name]
    joined, mark = (name[4:], "_") if name.startswith("mcp_") else (name, "-")
    splits = [f"{joined[:at]}/{joined[at + 1 :]}" for at, each in enumerate(joined) if each == mark]
    if mark == "-" and "_" in name:  # then the hyphens are likely to be the server's
        splits.reverse()
    return splits or [name]


class Turn:
    """One step of a transcript. A call that the person rejected is an interrupt."""

    def __init__(self, kind: _TurnKind, text: str = "", call: ToolCall | None = None) -> None:
        self.kind, self.text, self.call = kind, text, call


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
    starts_subagent: bool = False  # a call that does, where the subagent has no event of its own
    identity: str = ""
    ended: Mapping[str, bool] = {}  # each `task` that it reports as over, and whether that passed
    scheduled: tuple[str, ...] = ()  # prompts that the agent will send itself
    task: str = ""  # the client's id for the call's command, if that runs on in the background
    put_off: float = 0.0  # when it came, if our script left it for later

    @property
    def loses_context(self) -> bool:
        is_afresh = self.kind == "start" and self.text in ("compact", "clear")
        return is_afresh or (self.kind == "compact" and not self.is_tentative)


class Reply(NamedTuple):
    """What a hook has to say."""

    context: str = ""  # notes for the model
    send_back: str = ""  # why the agent should not stop yet
    refusal: str = ""  # why a call may not run
    is_optional: bool = False  # what `send_back` asks for, so that it need not show as an error
    person_may_allow: bool = False  # so a client that can ask them does
    notice: str = ""  # one line for the person


class About(SimpleNamespace):
    """The facts about a client. A named tuple would take longer to define, on every tool call."""

    title: str
    settings: str  # the project's hooks file
    trust: str  # what the person has to do before the hooks run
    main_tools: tuple[str, ...]  # those that run a command and write a file

    # What lets its agent save a draft: settings to add to a file of this clone's, or lines.
    permit_file: str = ""
    permit: Json | str = ""
    permit_means: str = "unasked"

    # Its files in our plugin, if it takes one, and what its manifest has beyond the common keys.
    plugin_manifest: str = ""
    plugin_hooks: str = ""
    manifest_keys: Mapping[str, object] = {}

    # What it loads unasked from each folder, from the root down to where it works. Of each group,
    # that is the first file that exists.
    instructions: tuple[tuple[str, ...], ...]
    user_instructions: tuple[tuple[str, ...], ...] = ()  # the same, in its home
    rules: str = ""  # the project's folder of rule files, each of which may name its paths
    user_rules: str = ""
    rule_ending: str = ".md"
    follows_imports: bool = False  # written as `@path`
    loads_nested: bool = False  # a folder's instructions, when it reads a file there
    loads_memory: bool = False  # the start of its own `MEMORY.md` for the project
    loaded_bytes: int = 1 << 20  # of each file

    # The arguments that make it answer one question from stdin, with no hooks and no tools,
    # and the key of the answer if it prints JSON.
    ask_arguments: tuple[str, ...] = ()
    answer_key: str = ""
    skills: str = ".agents/skills"  # the project's skills folder
    shell_variable: str  # which it sets for its agent's commands
    files_by_project: bool = False  # so that `transcripts` lists no other project's
    has_transcripts: bool = True

    def loads(self, path: str) -> bool:
        """Whether a path from the root is named like one of its instruction files."""
        is_rule = self.rules and path.startswith(f"{self.rules}/")
        endings = tuple(f"/{name}" for group in self.instructions for name in group)
        return f"/{path}".endswith(self.rule_ending if is_rule else endings)


class ReaderState(SavedState):
    """What the reader of a transcript keeps from one record to the next."""

    def __init__(self) -> None:
        self.calls: dict[str, list[Any]] = {}  # those that await their result, by id
        self.seen: list[str] = []
        self.held = ""  # a prompt that the next record may show to be none
        self.is_subagent = False  # so that its prompts are another agent's words
        self.damaged_lines = 0
        self.notes: dict[str, Any] = {}  # the client's own
        self._whole: dict[str, ToolCall] = {}

    def to_json(self) -> dict[str, Any]:
        calls = dict(list(self.calls.items())[-_MOST_CALLS:])
        return {key: value for key, value in vars(self).items() if key[0] != "_"} | {"calls": calls}

    def remember(self, id_: object, call: ToolCall) -> None:
        """Keep a call until its result comes. Only its outline is saved for a later run."""
        self._whole[str(id_)] = call
        is_edit = ["", ""] if call.writes else None
        outline = [call.name, call.command[:_COMMAND_CHARS], call.paths[:_MOST_PATHS], is_edit]
        self.calls[str(id_)] = outline

    def take(self, id_: object) -> ToolCall:
        """Give back, and forget, the call that a result belongs to."""
        name, command, paths, is_edit = self.calls.pop(str(id_), ("", "", (), None))
        if is_edit:
            outline = ToolCall(name, command, writes=tuple(map(Write, paths)))
        else:
            outline = ToolCall(name, command, reads=tuple(paths))
        return self._whole.pop(str(id_), outline)

    def is_new(self, key: str) -> bool:
        """Whether this is the first time that a key is seen, among the latest few hundred."""
        digest = ids.digest(key, 10)
        if digest in self.seen:
            return False
        self.seen = [*self.seen[-_MOST_SEEN:], digest]
        return True

    def release(self) -> str:
        """Give back, and forget, the prompt that was held."""
        held, self.held = self.held, ""
        return held


class Client(Protocol):
    """A client's module. Only one that `has_transcripts` needs the last three functions."""

    ABOUT: About

    def read_event(self, name: str, payload: Json) -> HookEvent | None:
        """Read a hook's payload. `name` is the event, for a payload that does not name it."""

    def answer(self, event: HookEvent, reply: Reply) -> Json | None:
        """Put a reply in the shape that the client takes, or give `None` to print nothing."""

    def hooks(self) -> Json | str:
        """The client's hooks file if it had only our hooks, or the text of a file that is all ours."""

    def home(self) -> str:
        """The folder of this user's own files."""

    def transcripts(self, roots: Sequence[str]) -> Iterator[str]:
        """List the transcripts that may be of conversations in these folders."""

    def wrote(self, record: Json) -> bool:
        """Whether a transcript's record is in this client's format."""

    def turns(self, record: Json, state: ReaderState) -> Iterator[Turn]:
        """Read one record of a transcript, and skip one of an unknown kind."""


def names() -> list[str]:
    listed = os.listdir(os.path.join(os.path.dirname(__file__), "known"))
    return sorted(name[:-3] for name in listed if name.endswith(".py") and name[0] != "_")


def load(name: str) -> Client:
    """Import one client, so that a hook pays for no other."""
    client: Client = __import__(f"reflectgit.clients.known.{name}", fromlist=["ABOUT"])
    return client


def all_clients() -> dict[str, Client]:
    return {name: load(name) for name in names()}
