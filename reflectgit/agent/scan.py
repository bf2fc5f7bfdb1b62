"""Read a conversation for what can be learned from it."""

import os
from collections import deque
from typing import NamedTuple

from reflectgit.agent.findings import (
    DetectorState,
    Finding,
    FindingDetector,
    error_of,
    nothing_exists,
)
from reflectgit.base import ids
from reflectgit.base.json_text import Json
from reflectgit.base.text import clip, one_line
from reflectgit.clients.protocol import Turn
from reflectgit.clients.transcripts import Transcript
from reflectgit.git.repo import Repo
from reflectgit.rules.stated.instruction import Exists
from reflectgit.safety.credentials import scrubbed
from reflectgit.safety.policy import redact
from reflectgit.store import state

_PROMPT_CHARS = 20_000
_MOST_FINDINGS = 1_000
_RECENT_TURNS = 60
_RECENT_CHARS = 500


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


def scan(file: str, bookmark: Bookmark = START, exists: Exists = nothing_exists) -> Scanned:
    """Read a transcript from its start, or from a bookmark."""
    transcript = Transcript(file, bookmark.offset, bookmark.reader)
    transcript.require_known_format()
    detector = FindingDetector(
        DetectorState.from_json(bookmark.listener if transcript.offset else None), exists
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
