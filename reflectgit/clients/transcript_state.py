"""What the reader of a transcript keeps from one record to the next."""

from typing import Any

from reflectgit.base import ids
from reflectgit.base.saved_state import SavedState
from reflectgit.clients.model import ToolCall, Write

_MOST_CALLS = 100
_MOST_SEEN = 400
_MOST_PATHS = 20
_COMMAND_CHARS = 2_000


class ReaderState(SavedState):
    def __init__(self) -> None:
        self.calls: dict[str, list[Any]] = {}  # those that await their result, by id
        self.seen: list[str] = []
        self.held = ""  # a prompt that the next record may show to be none
        self.is_subagent = False  # so that its prompts are another agent's words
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
