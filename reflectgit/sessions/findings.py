"""Follow a conversation turn by turn, and notice what could be learned from it."""

import re
from collections.abc import Iterator
from typing import Any

from reflectgit.base import ids
from reflectgit.base.text import clip, one_line
from reflectgit.clients.model import Finding, ToolCall, Turn
from reflectgit.sessions import corrections

_NOTABLE_CALLS = 5
_REMEMBERED_EDITS = 50
_ERROR_LINES = 5
_ERROR_CHARS = 600
_UNDO = r"\bgit (?:restore|revert|checkout --|reset --hard)"
_ERROR = (
    r"(?i)error|exception|fail|fatal|denied|not found|no such|no module|cannot|can't|refused|panic"
)


def error_of(output: str) -> str:
    """The lines of a failed call's output that say what went wrong."""
    tail = output[-20_000:].splitlines()
    noise = r"(?i)exit code:? -?\d+$|</?untrusted|<shellid|process group|wall time|output:$"
    lines = [line.strip().removeprefix("Output: ") for line in tail]
    lines = [line for line in lines if line and not re.match(noise, line)]
    telling = [line for line in lines if re.search(_ERROR, line)] or lines
    return "\n".join(telling[-_ERROR_LINES:])


class FindingDetector:
    """`state` is small and fit for JSON, so that a later run can go on where this one stopped."""

    def __init__(self, state: dict[str, Any]) -> None:
        self.state = state
        self.calls = 0
        self.eventful = False

    @property
    def notable(self) -> bool:
        """Whether what it heard is worth a model's time."""
        return self.eventful or self.calls >= _NOTABLE_CALLS

    def is_correction(self, text: str) -> bool:
        """Ask before the prompt is heard."""
        return corrections.is_correction(text, interrupted=bool(self.state.get("interrupted")))

    def feed(self, turn: Turn) -> list[Finding]:
        found: list[Finding] = []
        if turn.kind == "prompt":
            found = list(self._prompt(turn.text))
            self.state |= {"interrupted": False, "prompt": turn.text[:_ERROR_CHARS]}
            # Only the undoing of what was done before this prompt can be an answer to it.
            self.state["earlier_edits"] = list(self.state.get("edits", []))
        elif turn.kind == "reply":
            self.state["reply"] = one_line(turn.text[:_ERROR_CHARS])
        elif turn.kind == "interrupt":
            self.state["interrupted"] = self.eventful = True
        elif turn.call:
            self.calls += 1
            found = list(self._call(turn.call))
        self.eventful |= any(finding.kind in ("correction", "rule", "fix") for finding in found)
        return found

    def _prompt(self, text: str) -> Iterator[Finding]:
        said, reply = clip(one_line(text[:4_000]), _ERROR_CHARS), self.state.get("reply", "")
        rules, corrected = corrections.explicit_rules(text), self.is_correction(text)
        for rule in rules:
            yield Finding("correction" if corrected else "rule", said, rule, reply)
        if corrected and not rules:
            yield Finding("correction", said, context=reply)
        elif corrections.is_success(text):
            yield Finding("success", said, context=reply)
        for decision, stands_alone in corrections.decisions(text):
            yield Finding("decision", said, decision if stands_alone else "", reply)

    def _call(self, call: ToolCall) -> Iterator[Finding]:
        if call.failed:
            if call.command:
                error = clip(error_of(call.output), _ERROR_CHARS)
                self.state["failure"] = [call.command[:_ERROR_CHARS], error, []]
            return
        asked = self.state.pop("prompt", "") if self._undoes(call) else ""
        if asked and not corrections.is_correction(asked):  # its words alone did not show it
            yield Finding("correction", asked, context="the agent then undid its edit")
        if not (failure := self.state.get("failure")):
            return
        command, error, edited = failure
        if call.edit:
            failure[2] = [*dict.fromkeys([*edited, *call.paths])][:_ERROR_LINES]
        elif _is_retry(command, call.command) and (edited or call.command != command):
            del self.state["failure"]
            how = f"editing {', '.join(edited)}" if edited else f"`{call.command[:_ERROR_CHARS]}`"
            yield Finding("fix", f"`{command}` failed, and was fixed by {how}", context=error)

    def _undoes(self, call: ToolCall) -> bool:
        edits, earlier = self.state.setdefault("edits", []), self.state.get("earlier_edits", [])
        if not call.edit:
            return bool(earlier and re.search(_UNDO, call.command))
        old, new = call.edit
        undone = bool(old) and ids.digest(f"{new}\0{old}", 8) in earlier
        edits[:] = [*edits, ids.digest(f"{old}\0{new}", 8)][-_REMEMBERED_EDITS:]
        return undone


def _is_retry(failed: str, command: str) -> bool:
    """The same command, or one that keeps most of its words."""
    before, now = set(failed.split()), set(command[:_ERROR_CHARS].split())
    return (bool(now) and 2 * len(before & now) >= max(len(before), 2)) or before == now
