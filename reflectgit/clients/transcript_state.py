"""Pair a tool's result with the call that was recorded earlier."""

from typing import Any

from reflectgit.base import ids
from reflectgit.clients.model import ToolCall

_MOST = 100
_COMMAND_CHARS = 2_000


def remember(state: dict[str, Any], id_: object, call: ToolCall) -> None:
    calls = state.setdefault("calls", {})
    sides = call.edit and [ids.digest(side, 8) if side else "" for side in call.edit]
    calls[str(id_)] = [call.name, call.command[:_COMMAND_CHARS], call.paths[:20], sides]
    if len(calls) > _MOST:
        del calls[next(iter(calls))]


def recall(state: dict[str, Any], id_: object) -> ToolCall:
    name, command, paths, sides = state.get("calls", {}).pop(str(id_), ("", "", (), None))
    return ToolCall(name, command, tuple(paths), (sides[0], sides[1]) if sides else None)


def is_new(state: dict[str, Any], key: str, most: int = 400) -> bool:
    """True the first time that a key is seen, among the latest few hundred."""
    seen, digest = state.setdefault("seen", []), ids.digest(key, 10)
    if digest in seen:
        return False
    seen[:] = [*seen[-most:], digest]
    return True
