"""Read a transcript of any client, a line at a time, from where the last reading stopped."""

import json
import os
from collections.abc import Iterator
from itertools import islice
from typing import Any

from reflectgit.base.errors import ReflectError
from reflectgit.base.limits import PAYLOAD_BYTES
from reflectgit.clients import tool_calls
from reflectgit.clients.known import claude, codex, copilot, gemini
from reflectgit.clients.model import Turn
from reflectgit.clients.note_markers import without_injected

_READERS = {"claude": claude, "codex": codex, "copilot": copilot, "gemini": gemini}
_SNIFFED_RECORDS = 200


class Transcript:
    """`offset` and `state` always describe the point just past the last whole line."""

    def __init__(self, file: str, offset: int = 0, state: dict[str, Any] | None = None) -> None:
        if not os.path.isfile(file):
            raise ReflectError(f"the transcript {file} does not exist", "Check the path")
        self.file = file
        self.client, self.session, self.cwd = "", "", ""
        self._sniff()
        resumable = 0 < offset <= os.path.getsize(file)
        self.offset, self.state = (offset, state or {}) if resumable else (0, {})

    def turns(self) -> Iterator[Turn]:
        for turn in self._raw_turns():
            if turn.kind == "prompt":
                turn = turn._replace(text=without_injected(turn.text))
            if turn.text or turn.kind in ("call", "interrupt"):
                yield turn

    def _raw_turns(self) -> Iterator[Turn]:
        for record, end in _records(self.file, self.offset) if self.client else ():
            yield from _READERS[self.client].turns(record, self.state)
            self.offset = end
        yield from gemini.finish(self.state)

    def _sniff(self) -> None:
        for record, _ in islice(_records(self.file, 0), _SNIFFED_RECORDS):
            inner = tool_calls.mapping(record.get("payload") or record.get("data"))
            cwd = (
                record.get("cwd")
                or inner.get("cwd")
                or tool_calls.mapping(inner.get("context")).get("cwd")
            )
            session = record.get("sessionId") or inner.get("sessionId") or inner.get("session_id")
            self.client = self.client or _client_of(record)
            self.session = self.session or tool_calls.text_in(session)
            self.cwd = self.cwd or tool_calls.text_in(cwd)
            if self.client and (self.cwd or self.client == "gemini"):
                break
        self.session = self.session or os.path.basename(self.file).rpartition(".")[0]


def _client_of(record: dict[str, Any]) -> str:
    kind = tool_calls.text_in(record.get("type"))
    if "payload" in record and kind:
        return "codex"
    if "data" in record and "." in kind:
        return "copilot"
    if "message" in record or "attachment" in record or kind == "queue-operation":
        return "claude"
    is_message = kind in ("user", "gemini") and "content" in record
    return "gemini" if is_message or record.keys() & {"projectHash", "messages"} else ""


def _records(file: str, offset: int) -> Iterator[tuple[dict[str, Any], int]]:
    """Each JSON object, and where its line ends. A torn or oversized line is passed over."""
    with open(file, "rb") as opened:
        if file.endswith(".json") and (whole := _parse(opened.read(4 * PAYLOAD_BYTES))):
            if not offset:  # an older Gemini wrote one document
                yield whole, 0
            return
        opened.seek(offset)
        while line := opened.readline(PAYLOAD_BYTES):
            offset += len(line)
            if record := _parse(line):
                yield record, offset


def _parse(line: bytes) -> dict[str, Any]:
    try:
        return tool_calls.mapping(json.loads(line.decode("utf-8-sig", "replace")))
    except (ValueError, RecursionError):
        return {}
