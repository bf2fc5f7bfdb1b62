"""What a client's module in `known/` provides, and how to find one."""

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from reflectgit.base.json_text import Json
from reflectgit.clients.model import HookEvent, Reply, Turn

if TYPE_CHECKING:
    from reflectgit.clients.transcript_state import ReaderState


class Instructions(NamedTuple):
    """The files that a client loads unasked."""

    # In each folder from the root down to where it works. Of each group, the first that exists.
    names: tuple[tuple[str, ...], ...]
    user: tuple[tuple[str, ...], ...] = ()  # the same, in its home
    rules: str = ""  # the project's folder of rule files, each of which may name its paths
    user_rules: str = ""
    rule_ending: str = ".md"
    imports: bool = False  # it follows `@path`
    nested: bool = False  # it loads a folder's files when it reads a file there
    most_bytes: int = 1 << 20
    memory: bool = False  # it loads the start of its own `MEMORY.md` for the project


class About(NamedTuple):
    title: str
    settings: str  # the project's hooks file
    skills: str  # the project's skills folder
    trust: str  # what the person has to do before the hooks run
    instructions: Instructions
    # The arguments that make it answer one question from stdin, with no hooks and no tools,
    # and the key of the answer if it prints JSON.
    ask_arguments: tuple[str, ...] = ()
    answer_key: str = ""
    also_runs: str = ""  # the client whose hooks it runs beside its own
    files_by_project: bool = False  # so that `transcripts` lists no other project's
    has_transcripts: bool = True


class Client(Protocol):
    ABOUT: About

    def sent(self, payload: Json) -> bool:
        """Whether a payload is this client's, and not from one that also runs its hooks."""

    def read_event(self, name: str, payload: Json) -> HookEvent | None:
        """Read a hook's payload. `name` is the event, for a payload that does not name it."""

    def answer(self, event: HookEvent, reply: Reply) -> Json | None:
        """Put a reply in the shape that the client takes, or give `None` to print nothing."""

    def hooks(self) -> Json | str:
        """The client's hooks file if it had only our hooks, or the text of a file that is all ours."""

    def plugin_files(self, manifest: Json) -> dict[str, Json]:
        """The client's part of the plugin, by path."""

    def home(self) -> str:
        """The folder of this user's own files."""

    def transcripts(self, roots: Sequence[str]) -> Iterator[str]:
        """List the transcripts that may be of conversations in these folders."""

    def wrote(self, record: Json) -> bool:
        """Whether a transcript's record is in this client's format."""

    def turns(self, record: Json, state: "ReaderState") -> Iterator[Turn]:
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


def read_event(name: str, event_name: str, payload: Json) -> HookEvent | None:
    """Read the payload of a hook that was set for the client `name`."""
    if not load(name).sent(payload):
        for other in all_clients().values():
            if other.ABOUT.also_runs == name and other.sent(payload):
                event = other.read_event(event_name, payload)
                return event and event._replace(relayed=True)
    return load(name).read_event(event_name, payload)
