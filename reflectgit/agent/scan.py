"""Read a conversation for what can be learned from it."""

import os
import re
from collections import deque
from collections.abc import Iterator
from typing import Literal, NamedTuple

from reflectgit.agent import corrections
from reflectgit.anchors.trees import WorkTree
from reflectgit.authoring.drafts import source_of
from reflectgit.base import ids
from reflectgit.base.json_text import Json, SavedState, mapping
from reflectgit.base.text import clip, one_line
from reflectgit.clients import conversations, failures
from reflectgit.clients.protocol import ToolCall, Turn
from reflectgit.git.repo import Repo
from reflectgit.lesson.model import Lesson
from reflectgit.rules.stated import Exists
from reflectgit.safety import credentials, policy
from reflectgit.store import state

_PROMPT_CHARS = 20_000
_MOST_FINDINGS = 1_000
_RECENT_TURNS = 60
_RECENT_CHARS = 500
_NOTABLE_CALLS = 5
_REMEMBERED_EDITS = 50
_NAMED_FILES = 5
_ERROR_CHARS = 600
_UNDO = r"\bgit (?:restore|revert|checkout --|reset --hard)"

FindingKind = Literal["correction", "rule", "decision", "success", "fix"]


class Finding(NamedTuple):
    kind: FindingKind
    text: str
    context: str = ""
    lesson: Lesson | None = None  # if it needs no agent to word one


class _Memory(SavedState):
    """What a scan knows of the turns so far, so that a later one can go on from there."""

    def __init__(self) -> None:
        self.interrupted = False
        self.prompt = ""
        self.reply = ""
        self.edits: list[str] = []  # digests
        self.earlier_edits: list[str] = []  # those from before the last prompt
        self.failed_command = ""
        self.error = ""
        self.edited_since_failure: list[str] = []


class Scan:
    """Reads a transcript from its start, or from its bookmark. All that it keeps is redacted."""

    def __init__(self, repo: Repo | None, file: str, *, resume: bool) -> None:
        self._key = ids.digest(os.path.realpath(file))
        mark = mapping(state.get(repo, "bookmark", self._key)) if repo and resume else {}
        offset = mark["offset"] if type(mark.get("offset")) is int else 0
        self.transcript = conversations.Transcript(file, offset, mark.get("reader"))
        self.transcript.require_known_format()
        self._memory = _Memory.from_json(mark.get("listener") if self.transcript.offset else None)
        self._exists: Exists = WorkTree(repo, {}).has if repo else lambda _: False
        self._calls = 0
        self._recent: deque[Turn] = deque(maxlen=_RECENT_TURNS)
        self.prompts: list[Json] = []
        self.findings: deque[Finding] = deque(maxlen=_MOST_FINDINGS)
        self.is_notable = False  # so that it is worth a model's time
        for turn in map(_redacted, self.transcript.turns()):
            self._feed(turn)

    @property
    def lessons(self) -> list[Lesson]:
        return [finding.lesson for finding in self.findings if finding.lesson]

    @property
    def last_turns(self) -> list[str]:
        return list(map(_line, self._recent))

    @property
    def source(self) -> str:
        return source_of(self.transcript.client, self.transcript.session)

    def save_bookmark(self, repo: Repo) -> None:
        reader, memory = self.transcript.state.to_json(), self._memory.to_json()
        mark = {"offset": self.transcript.offset, "reader": reader, "listener": memory}
        state.put(repo, "bookmark", self._key, credentials.scrubbed(mark))

    def _feed(self, turn: Turn) -> None:
        memory, findings = self._memory, []
        self._recent.append(turn)
        if turn.kind == "prompt":
            findings = [each._replace(context=memory.reply) for each in self._prompt(turn.text)]
            memory.interrupted, memory.prompt = False, turn.text[:_ERROR_CHARS]
            # Only the undoing of what was done before this prompt can be an answer to it.
            memory.earlier_edits = list(memory.edits)
        elif turn.kind == "reply":
            memory.reply = one_line(turn.text[:_ERROR_CHARS])
        elif turn.kind == "interrupt":
            memory.interrupted = self.is_notable = True
        elif turn.call:
            self._calls += 1
            findings = list(self._call(turn.call))
        self.findings += findings
        kinds = {finding.kind for finding in findings}
        if "correction" in kinds and self.prompts:  # an undone edit shows it afterwards
            self.prompts[-1]["correction"] = True
        if kinds & {"correction", "rule", "fix"} or self._calls >= _NOTABLE_CALLS:
            self.is_notable = True

    def _prompt(self, prompt: str) -> Iterator[Finding]:
        is_correction = corrections.is_correction(prompt, interrupted=self._memory.interrupted)
        self.prompts.append({"text": prompt, "correction": is_correction})
        shown = clip(one_line(prompt[:4_000]), _ERROR_CHARS)
        if lessons := corrections.plain_lessons(prompt, self._exists):
            for each in lessons:
                kind: FindingKind = "correction" if each.type == "correction" else "rule"
                yield Finding(kind, shown, lesson=each)
        elif is_correction:
            yield Finding("correction", shown)
        elif corrections.is_success(prompt):
            yield Finding("success", shown)
        elif corrections.is_lasting(prompt):
            yield Finding("rule", shown)
        if corrections.is_decision(prompt):
            yield Finding("decision", shown)

    def _call(self, call: ToolCall) -> Iterator[Finding]:
        memory, command = self._memory, call.command[:_ERROR_CHARS]
        if call.failed:
            if command:
                memory.failed_command, memory.edited_since_failure = command, []
                memory.error = clip(failures.error_of(call.output), _ERROR_CHARS)
            return
        if self._undoes(call) and memory.prompt:
            if not corrections.is_correction(memory.prompt):  # its words alone did not show it
                yield Finding("correction", memory.prompt, context="the agent then undid its edit")
            memory.prompt = ""
        failed, edited = memory.failed_command, memory.edited_since_failure
        if failed and call.writes:
            memory.edited_since_failure = [*dict.fromkeys([*edited, *call.written])][:_NAMED_FILES]
        elif failed and _is_retry(failed, command) and (edited or command != failed):
            memory.failed_command = ""
            how = f"editing {', '.join(edited)}" if edited else f"`{command}`"
            yield Finding("fix", f"`{failed}` failed, and was fixed by {how}", context=memory.error)

    def _undoes(self, call: ToolCall) -> bool:
        """Whether a call takes back an edit from before the last prompt. Remembers its own edit."""
        memory = self._memory
        if not call.writes:
            return bool(memory.earlier_edits and re.search(_UNDO, call.command))
        old = {line for write in call.writes for line in write.old_text.splitlines()}
        new = {line for write in call.writes for line in write.new_text.splitlines()}
        removed = ids.digest(repr(sorted(old - new)), 8)
        added = ids.digest(repr(sorted(new - old)), 8)
        memory.edits = [*memory.edits, removed + added][-_REMEMBERED_EDITS:]
        return bool(old - new) and added + removed in memory.earlier_edits


def _redacted(turn: Turn) -> Turn:
    """Redact only what will be kept of a turn, which is what makes a huge transcript quick."""
    call = turn.call and turn.call._replace(
        command=policy.redact(turn.call.command[:2_000]),
        output=policy.redact(turn.call.output[-8_000:]) if turn.call.failed else "",
    )
    kept = _PROMPT_CHARS if turn.kind == "prompt" else 2 * _RECENT_CHARS
    return Turn(turn.kind, policy.redact(turn.text[: kept + 500])[:kept], call)


def _line(turn: Turn) -> str:
    if turn.kind == "call" and turn.call:
        failure = f" FAILED: {failures.error_of(turn.call.output)}" if turn.call.failed else ""
        return clip(one_line(f"TOOL: {turn.call}{failure}"), _RECENT_CHARS)
    speaker = {"prompt": "USER", "reply": "AGENT"}.get(turn.kind, "THE USER INTERRUPTED")
    return clip(one_line(f"{speaker}: {turn.text}"), 2 * _RECENT_CHARS)


def _is_retry(failed: str, command: str) -> bool:
    """Whether it is the same command, or one that keeps most of its words."""
    before, now = set(failed.split()), set(command.split())
    return (bool(now) and 2 * len(before & now) >= max(len(before), 2)) or before == now
