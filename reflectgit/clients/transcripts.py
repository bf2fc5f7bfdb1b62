"""Read a transcript of any client, a line at a time, from where the last reading stopped."""

import json
import os
from collections.abc import Iterable, Iterator
from itertools import islice

from reflectgit.base.errors import ReflectError
from reflectgit.base.json_text import Json, first_text, mapping
from reflectgit.base.limits import PAYLOAD_BYTES
from reflectgit.clients import protocol
from reflectgit.clients.note_markers import without_injected
from reflectgit.clients.protocol import ReaderState, ToolCall, Turn
from reflectgit.git import worktree
from reflectgit.git.repo import Repo
from reflectgit.store.places import is_within

_SNIFFED_RECORDS = 200


class Transcript:
    """`offset` and `state` always describe the point just past the last whole line."""

    def __init__(self, file: str, offset: int = 0, state: object = None) -> None:
        if not os.path.isfile(file):
            raise ReflectError(f"the transcript {file} does not exist", "Check the path")
        self.file = file
        self.client, self.session, self.cwd, self.branch = "", "", "", ""
        self._sniff()
        self.offset = offset if 0 < offset <= os.path.getsize(file) else 0
        self.state = ReaderState.from_json(state if self.offset else None)

    def turns(self) -> Iterator[Turn]:
        """Yield what happened. A prompt has only what the person typed."""
        for turn in self._raw_turns():
            if turn.kind == "prompt":
                turn.text = "" if self.state.is_subagent else without_injected(turn.text)
            if turn.text or turn.kind in ("call", "interrupt"):
                yield turn

    def calls(self) -> Iterator[ToolCall]:
        """Yield every tool call, also one that was refused or whose result was never written."""
        for turn in self.turns():
            if turn.call:
                yield turn.call._replace(failed=turn.call.failed or turn.kind == "interrupt")
        for id_ in list(self.state.calls):
            yield self.state.take(id_)._replace(failed=True)

    def require_known_format(self) -> None:
        if not self.client and os.path.getsize(self.file):
            abouts = (client.ABOUT for client in protocol.all_clients().values())
            *some, last = (about.title for about in abouts if about.has_transcripts)
            message = f"{self.file} is not a transcript of {', '.join(some)} or {last}"
            raise ReflectError(message, "Check the path")

    def _raw_turns(self) -> Iterator[Turn]:
        if not self.client:
            return
        read = protocol.load(self.client).turns
        for record, end in _records(self.file, self.offset):
            yield from read(record, self.state)
            self.offset = end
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


def of_repository(repo: Repo, known: Iterable[str]) -> list[str]:
    """List the transcripts of the conversations in this repository, with those `known` to be."""
    roots, found = worktree.roots(repo), list(known)
    for client in protocol.all_clients().values():
        for file in client.transcripts(roots):
            if client.ABOUT.files_by_project or is_within(Transcript(file).cwd, roots):
                found.append(file)
    return sorted(filter(os.path.isfile, set(map(os.path.realpath, found))))


def _records(file: str, offset: int) -> Iterator[tuple[Json, int]]:
    """Yield each JSON object, and where its line ends. A torn or oversized line is passed over."""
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


def _parse(line: bytes) -> Json:
    try:
        return mapping(json.loads(line.decode("utf-8-sig", "replace")))
    except (ValueError, RecursionError):
        return {}
