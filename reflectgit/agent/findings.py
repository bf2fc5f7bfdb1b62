"""Follow a conversation turn by turn, and notice what could be learned from it."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from reflectgit.agent import corrections
from reflectgit.base import ids
from reflectgit.base.json_text import SavedState
from reflectgit.base.text import capitalised, clip, one_line
from reflectgit.clients.protocol import ToolCall, Turn
from reflectgit.git.repo import Repo
from reflectgit.rules.stated.instruction import Exists, Instruction, may_state_a_rule

if TYPE_CHECKING:
    from reflectgit.anchors.trees import WorkTree

_NOTABLE_CALLS = 5
_REMEMBERED_EDITS = 50
_ERROR_LINES = 5
_ERROR_CHARS = 600
_UNDO = r"\bgit (?:restore|revert|checkout --|reset --hard)"
_ERROR = (
    r"(?i)error|exception|fail|fatal|denied|not found|no such|no module|cannot|can't|refused|panic"
)


FindingKind = Literal["correction", "rule", "decision", "success", "fix"]


class Finding(NamedTuple):
    kind: FindingKind
    text: str
    statement: str = ""  # its lesson, if that can stand alone
    context: str = ""
    instruction: Instruction | None = None  # if a rule can check it


class DetectorState(SavedState):
    def __init__(self) -> None:
        self.interrupted = False
        self.prompt = ""
        self.reply = ""
        self.edits: list[str] = []  # digests
        self.earlier_edits: list[str] = []  # those from before the last prompt
        self.failed_command = ""
        self.error = ""
        self.edited_since_failure: list[str] = []


def error_of(output: str) -> str:
    """The lines of a failed call's output that say what went wrong."""
    tail = output[-20_000:].splitlines()
    noise = r"(?i)exit code:? -?\d+$|</?untrusted|<shellid|process group|wall time|output:$"
    lines = [line.strip().removeprefix("Output: ") for line in tail]
    lines = [line for line in lines if line and not re.match(noise, line)]
    telling = [line for line in lines if re.search(_ERROR, line)] or lines
    return "\n".join(telling[-_ERROR_LINES:])


def paths_of(repo: Repo) -> Exists:
    """Make a test of whether the repository has a path or a glob. It loads nothing until asked."""

    @cache
    def tree() -> "WorkTree":
        from reflectgit.anchors.trees import WorkTree

        return WorkTree(repo, {})

    return lambda pattern: tree().has(pattern)


def nothing_exists(path: str) -> bool:
    return False


def statements_in(prompt: str, exists: Exists = nothing_exists) -> list[Finding]:
    """Find what a prompt says that needs no agent: its plain orders, or a thing to remember."""
    checkable: list[Instruction] = []
    if may_state_a_rule(prompt):
        from reflectgit.rules.stated.read import instructions

        checkable = instructions(prompt, exists)
    stated: list[tuple[str, Instruction | None]] = [
        (capitalised(re.sub(r"^No, |\.$", "", each.statement)), each) for each in checkable
    ]
    kind: FindingKind = "correction" if corrections.pushes_back(prompt) else "rule"
    return [
        Finding(kind, _shown(prompt), said, "", each)
        for said, each in stated or [(corrections.to_remember(prompt), None)]
        if said
    ]


def _shown(prompt: str) -> str:
    return clip(one_line(prompt[:4_000]), _ERROR_CHARS)


class FindingDetector:
    """With a saved `state`, it goes on where an earlier run stopped."""

    def __init__(self, state: DetectorState | None = None, exists: Exists = nothing_exists) -> None:
        self._exists = exists
        self.state = state or DetectorState()
        self._calls = 0
        self._eventful = False

    @property
    def notable(self) -> bool:
        """Whether the turns so far are worth a model's time."""
        return self._eventful or self._calls >= _NOTABLE_CALLS

    def is_correction(self, prompt: str) -> bool:
        """Judge a prompt that has not been fed yet."""
        return corrections.is_correction(prompt, interrupted=self.state.interrupted)

    def feed(self, turn: Turn) -> list[Finding]:
        state, findings = self.state, []
        if turn.kind == "prompt":
            findings = [each._replace(context=state.reply) for each in self._prompt(turn.text)]
            state.interrupted, state.prompt = False, turn.text[:_ERROR_CHARS]
            # Only the undoing of what was done before this prompt can be an answer to it.
            state.earlier_edits = list(state.edits)
        elif turn.kind == "reply":
            state.reply = one_line(turn.text[:_ERROR_CHARS])
        elif turn.kind == "interrupt":
            state.interrupted = self._eventful = True
        elif turn.call:
            self._calls += 1
            findings = list(self._call(turn.call))
        self._eventful |= any(each.kind in ("correction", "rule", "fix") for each in findings)
        return findings

    def _prompt(self, prompt: str) -> Iterator[Finding]:
        if stated := statements_in(prompt, self._exists):
            yield from stated
        elif self.is_correction(prompt):
            yield Finding("correction", _shown(prompt))
        elif corrections.is_success(prompt):
            yield Finding("success", _shown(prompt))
        elif corrections.is_lasting(prompt):
            yield Finding("rule", _shown(prompt))
        if corrections.is_decision(prompt):
            yield Finding("decision", _shown(prompt))

    def _call(self, call: ToolCall) -> Iterator[Finding]:
        state, command = self.state, call.command[:_ERROR_CHARS]
        if call.failed:
            if command:
                state.failed_command, state.edited_since_failure = command, []
                state.error = clip(error_of(call.output), _ERROR_CHARS)
            return
        if self._undoes(call) and state.prompt:
            if not corrections.is_correction(state.prompt):  # its words alone did not show it
                yield Finding("correction", state.prompt, context="the agent then undid its edit")
            state.prompt = ""
        failed, edited = state.failed_command, state.edited_since_failure
        if failed and call.writes:
            state.edited_since_failure = [*dict.fromkeys([*edited, *call.written])][:_ERROR_LINES]
        elif failed and _is_retry(failed, command) and (edited or command != failed):
            state.failed_command = ""
            how = f"editing {', '.join(edited)}" if edited else f"`{command}`"
            yield Finding("fix", f"`{failed}` failed, and was fixed by {how}", context=state.error)

    def _undoes(self, call: ToolCall) -> bool:
        """Whether a call takes back an edit from before the last prompt. Remembers its own edit."""
        state = self.state
        if not call.writes:
            return bool(state.earlier_edits and re.search(_UNDO, call.command))
        old = {line for write in call.writes for line in write.old_text.splitlines()}
        new = {line for write in call.writes for line in write.new_text.splitlines()}
        removed, added = (
            ids.digest(repr(sorted(old - new)), 8),
            ids.digest(repr(sorted(new - old)), 8),
        )
        state.edits = [*state.edits, removed + added][-_REMEMBERED_EDITS:]
        return bool(old - new) and added + removed in state.earlier_edits


def _is_retry(failed: str, command: str) -> bool:
    """Whether it is the same command, or one that keeps most of its words."""
    before, now = set(failed.split()), set(command.split())
    return (bool(now) and 2 * len(before & now) >= max(len(before), 2)) or before == now
