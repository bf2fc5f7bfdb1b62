"""Read a transcript of any client, a line at a time, from where the last reading stopped."""

import json
import os
from collections.abc import Iterator
from itertools import islice

from reflectgit.base import dates
from reflectgit.base.errors import ReflectError
from reflectgit.base.json_text import Json, first_text, mapping
from reflectgit.base.limits import PAYLOAD_BYTES
from reflectgit.clients import protocol
from reflectgit.clients.note_markers import without_injected
from reflectgit.clients.protocol import ReaderState, Turn

_SNIFFED_RECORDS = 200


class Transcript:
    """`offset` and `state` always describe the point just past the last whole line."""

    def __init__(self, file: str, offset: int = 0, state: object = None) -> None:
        if not os.path.isfile(file):
            raise ReflectError(f"the transcript {file} does not exist", "Check the path")
        self.file = file
        self.client, self.session, self.cwd, self.branch = "", "", "", ""
        self._timestamp = ""
        self._sniff()
        self.go_to(offset, state)

    @property
    def time(self) -> float:
        """When the latest turn was. Where the client does not say, when the file last changed."""
        return dates.seconds_of(self._timestamp) or os.path.getmtime(self.file) // 1

    def go_to(self, offset: int, state: object) -> None:
        self.offset = offset if 0 < offset <= os.path.getsize(self.file) else 0
        self.state = ReaderState.from_json(state if self.offset else None)

    def turns(self, most_bytes: float = float("inf")) -> Iterator[Turn]:
        """Yield what happened. A prompt has only what the person typed."""
        for turn in self._raw_turns(self.offset + most_bytes):
            if turn.kind == "prompt":
                turn.text = "" if self.state.is_subagent else without_injected(turn.text)
            if turn.text or turn.kind in ("call", "interrupt"):
                yield turn

    def require_known_format(self) -> None:
        if not self.client and os.path.getsize(self.file):
            abouts = (client.ABOUT for client in protocol.all_clients().values())
            *some, last = (about.title for about in abouts if about.has_transcripts)
            message = f"{self.file} is not a transcript of {', '.join(some)} or {last}"
            raise ReflectError(message, "Check the path")

    def _raw_turns(self, until: float) -> Iterator[Turn]:
        if not self.client:
            return
        read = protocol.load(self.client).turns
        for record, end in _records(self.file, self.offset):
            self._timestamp = first_text(record, "timestamp") or self._timestamp
            self.state.damaged_lines += not record
            yield from read(record, self.state) if record else ()
            self.offset = end
            if end >= until:
                return
        yield Turn("prompt", self.state.release())

    def _sniff(self) -> None:
        clients = protocol.all_clients().items()
        for record, _ in islice(_records(self.file, 0), _SNIFFED_RECORDS):
            inner = mapping(record.get("payload") or record.get("data"))
            about = mapping(inner.get("context")) | inner | record
            self.client = self.client or next((n for n, each in clients if each.wrote(record)), "")
            self.session = self.session or first_text(about, "sessionId", "session_id")
            self.cwd = self.cwd or first_text(about, "cwd")
            self.branch = self.branch or first_text(about, "gitBranch")
            if self.client and self.cwd:
                break
        self.session = self.session or os.path.basename(self.file).rpartition(".")[0]


def _records(file: str, offset: int) -> Iterator[tuple[Json, int]]:
    """Yield each JSON object, and where its line ends. That of a damaged line is empty.

    An oversized line is passed over, and so is a last one that is still being written.
    """
    with open(file, "rb") as opened:
        if file.endswith(".json") and (whole := _parse(opened.read(4 * PAYLOAD_BYTES))):
            if not offset:  # an older Gemini wrote one document
                yield whole, 0
            return
        opened.seek(offset)
        starts_line = True
        while line := opened.readline(PAYLOAD_BYTES):
            offset += len(line)
            is_whole, starts_line = starts_line and line.endswith(b"\n"), line.endswith(b"\n")
            if (record := _parse(line)) or (is_whole and line.strip()):
                yield record, offset


def _parse(line: bytes) -> Json:
    try:
        return mapping(json.loads(line.decode("utf-8-sig", "replace")))
    except (ValueError, RecursionError):
        return {}
