"""Read a conversation for what can be learned from it."""

import os
import re
from collections import deque
from collections.abc import Iterator
from typing import Literal, NamedTuple

from reflectgit.agent import corrections
from reflectgit.base import ids
from reflectgit.base.json_text import Json, SavedState
from reflectgit.base.text import clip, one_line
from reflectgit.clients.failures import error_of
from reflectgit.clients.protocol import ToolCall, Turn
from reflectgit.clients.transcripts import Transcript
from reflectgit.git.repo import Repo
from reflectgit.lesson.model import Lesson
from reflectgit.rules.stated import Exists
from reflectgit.safety.credentials import scrubbed
from reflectgit.safety.policy import redact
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


class Bookmark(NamedTuple):
    """Where the last reading stopped, and what the reader and the detector knew by then."""

    offset: int
    reader: Json
    listener: Json


START = Bookmark(0, {}, {})


class Prompt(NamedTuple):
    text: str
    correction: bool


class Scanned(NamedTuple):
    """All of its text is redacted."""

    client: str
    session: str
    prompts: list[Prompt]
    findings: list[Finding]
    notable: bool
    recent: list[str]
    bookmark: Bookmark

    @property
    def lessons(self) -> list[Lesson]:
        return [finding.lesson for finding in self.findings if finding.lesson]


def scan(file: str, bookmark: Bookmark, exists: Exists) -> Scanned:
    """Read a transcript from its start, or from a bookmark."""
    transcript = Transcript(file, bookmark.offset, bookmark.reader)
    transcript.require_known_format()
    detector = _Detector(
        _DetectorState.from_json(bookmark.listener if transcript.offset else None), exists
    )
    prompts: list[Prompt] = []
    findings: deque[Finding] = deque(maxlen=_MOST_FINDINGS)
    recent: deque[Turn] = deque(maxlen=_RECENT_TURNS)
    for turn in map(_redacted, transcript.turns()):
        if turn.kind == "prompt":
            prompts.append(Prompt(turn.text, detector.is_correction(turn.text)))
        for finding in detector.feed(turn):
            findings.append(finding)
            if finding.kind == "correction" and prompts:  # an undone edit shows it afterwards
                prompts[-1] = prompts[-1]._replace(correction=True)
        recent.append(turn)
    return Scanned(
        transcript.client,
        transcript.session,
        prompts,
        list(findings),
        detector.notable,
        list(map(_line, recent)),
        Bookmark(transcript.offset, transcript.state.to_json(), detector.state.to_json()),
    )


def read_bookmark(repo: Repo, file: str) -> Bookmark:
    return state.get_record(repo, "bookmark", ids.digest(os.path.realpath(file)), START)


def save_bookmark(repo: Repo, file: str, bookmark: Bookmark) -> None:
    state.put(repo, "bookmark", ids.digest(os.path.realpath(file)), scrubbed(bookmark._asdict()))


def _redacted(turn: Turn) -> Turn:
    """Redact only what will be kept of a turn, which is what makes a huge transcript quick."""
    call = turn.call and turn.call._replace(
        command=redact(turn.call.command[:2_000]),
        output=redact(turn.call.output[-8_000:]) if turn.call.failed else "",
    )
    kept = _PROMPT_CHARS if turn.kind == "prompt" else 2 * _RECENT_CHARS
    return Turn(turn.kind, redact(turn.text[: kept + 500])[:kept], call)


def _line(turn: Turn) -> str:
    if turn.kind == "call" and turn.call:
        failure = f" FAILED: {error_of(turn.call.output)}" if turn.call.failed else ""
        return clip(one_line(f"TOOL: {turn.call}{failure}"), _RECENT_CHARS)
    speaker = {"prompt": "USER", "reply": "AGENT"}.get(turn.kind, "THE USER INTERRUPTED")
    return clip(one_line(f"{speaker}: {turn.text}"), 2 * _RECENT_CHARS)


def _shown(prompt: str) -> str:
    return clip(one_line(prompt[:4_000]), _ERROR_CHARS)


class _DetectorState(SavedState):
    def __init__(self) -> None:
        self.interrupted = False
        self.prompt = ""
        self.reply = ""
        self.edits: list[str] = []  # digests
        self.earlier_edits: list[str] = []  # those from before the last prompt
        self.failed_command = ""
        self.error = ""
        self.edited_since_failure: list[str] = []


class _Detector:
    """With a saved `state`, it goes on where an earlier run stopped."""

    def __init__(self, state: _DetectorState, exists: Exists) -> None:
        self._exists = exists
        self.state = state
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
        if lessons := corrections.plain_lessons(prompt, self._exists):
            for each in lessons:
                kind: FindingKind = "correction" if each.type == "correction" else "rule"
                yield Finding(kind, _shown(prompt), lesson=each)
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
            state.edited_since_failure = [*dict.fromkeys([*edited, *call.written])][:_NAMED_FILES]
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
