"""This repository's past conversations, from every client, with credentials blanked.

`past` lists them, each with its prompts and failed commands. That much is kept in `state.db`, since
clients delete their transcripts. `steps` replays one whose transcript is still there, from
`cache.db`. Both read only what a transcript has gained, a piece at a time.
"""

import json
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from math import inf
from typing import Any, NamedTuple

from reflectgit.base import Json, Progress, ReflectError, dates, ids, limits, plural, quietly
from reflectgit.base.json_text import first_text, mapping
from reflectgit.clients import failures, protocol
from reflectgit.clients.failures import Failure
from reflectgit.clients.note_markers import without_injected
from reflectgit.clients.protocol import ReaderState, ToolCall, Turn, Write
from reflectgit.git import Repo, worktree
from reflectgit.safety.credentials import scrubbed, without_credentials
from reflectgit.safety.policy import redact
from reflectgit.store import cache, files, places, state

_SNIFFED_RECORDS = 200
_PIECE_BYTES = 2 << 20
_LONG_BYTES = 50 << 20
_SEAM_BYTES = 256
_CALL_CHARS = 50_000
_PROMPT_CHARS = 400
_MARGIN_CHARS = 500  # so that no credential is cut in two before it is looked for
_MOST_KEPT = 100  # of a conversation's prompts, and of its failures
_MOST_CONVERSATIONS = 2_000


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

    def turns(self, most_bytes: float = inf) -> Iterator[Turn]:
        """Yield what happened. A prompt has only what the person typed."""
        for turn in self._raw_turns(self.offset + most_bytes) if self.client else ():
            if turn.kind == "prompt":
                turn.text = "" if self.state.is_subagent else without_injected(turn.text)
            if turn.text or turn.kind in ("call", "interrupt"):
                yield turn

    def require_known_format(self) -> None:
        if not self.client and os.path.getsize(self.file):
            *some, last = (client.ABOUT.title for client in readers().values())
            message = f"{self.file} is not a transcript of {', '.join(some)} or {last}"
            raise ReflectError(message, "Check the path")

    def _raw_turns(self, until: float) -> Iterator[Turn]:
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
        clients = readers().items()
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


def readers() -> dict[str, protocol.Client]:
    """List the clients whose transcripts we read."""
    return {
        name: each for name, each in protocol.all_clients().items() if each.ABOUT.has_transcripts
    }


def _records(file: str, offset: int) -> Iterator[tuple[Json, int]]:
    """Yield each JSON object, and where its line ends. That of a damaged line is empty.

    An oversized line is passed over, and so is a last one that is still being written.
    """
    with open(file, "rb") as opened:
        if file.endswith(".json") and (whole := _parse(opened.read(4 * limits.PAYLOAD_BYTES))):
            if not offset:  # an older Gemini wrote one document
                yield whole, 0
            return
        opened.seek(offset)
        starts_line = True
        while line := opened.readline(limits.PAYLOAD_BYTES):
            offset += len(line)
            is_whole, starts_line = starts_line and line.endswith(b"\n"), line.endswith(b"\n")
            if (record := _parse(line)) or (is_whole and line.strip()):
                yield record, offset


def _parse(line: bytes) -> Json:
    try:
        return mapping(json.loads(line.decode("utf-8-sig", "replace")))
    except (ValueError, RecursionError):
        return {}


class Prompt(NamedTuple):
    time: float
    text: str  # its start


class Step(NamedTuple):
    """A typed prompt, or a call. A call's `output` is only the line that says what went wrong."""

    time: float
    prompt: str = ""
    call: ToolCall | None = None


class Conversation(NamedTuple):
    file: str = ""
    stamp: int = 0  # of the file, when it was read
    client: str = ""
    session: str = ""
    cwd: str = ""
    first: float = 0.0
    last: float = 0.0
    prompts: tuple[Prompt, ...] = ()
    failures: tuple[Failure, ...] = ()
    damaged_lines: int = 0


class Past(NamedTuple):
    conversations: list[Conversation]  # the latest first
    skipped: list[str]  # a sentence for each transcript that was not read whole

    @property
    def on_disk(self) -> list[Conversation]:
        """Those that `steps` can replay."""
        return [each for each in self.conversations if os.path.isfile(each.file)]


def past(
    repo: Repo, named: Sequence[str] = (), progress: Progress = quietly, seconds: float = inf
) -> Past:
    """List the conversations in the `named` transcripts, or else all of this repository's.

    A hook gives `seconds`. What is still unread by then is left for the next run.
    """
    deadline = time.monotonic() + seconds
    roots, kept = worktree.roots(repo), _kept(repo)
    listed = list(dict.fromkeys(map(os.path.realpath, named))) or transcripts(repo, kept)
    found, skipped = {} if named else dict(kept), []
    for file in progress("Reading conversations", listed):
        stamp = files.stamp_at(file)
        try:
            if stamp and file in kept and kept[file].stamp == stamp:
                found[file] = kept[file]
            elif time.monotonic() < deadline:
                found[file] = _summary(repo, Transcript(file), stamp, deadline, progress)
                if not named or places.is_within(found[file].cwd, roots):
                    with suppress(OSError):
                        state.put(repo, "past", ids.digest(file), found[file]._asdict())
        except ReflectError as error:
            skipped.append(error.message)
        except OSError as error:
            skipped.append(f"{file} cannot be read: {error.strerror}")
        if file in found and (damaged := found[file].damaged_lines):
            skipped.append(f"{file} has {plural(damaged, 'damaged line')}")
    if not named:
        _forget_deleted(repo, found, set(listed))
    held = (each for each in found.values() if each.last)
    return Past(sorted(held, key=lambda each: each.last, reverse=True), skipped)


def dates_of(conversations: Sequence[Conversation]) -> tuple[str, str]:
    """Give the first and the last day of some conversations, if there are any."""
    if not conversations:
        return "", ""
    first = min(each.first for each in conversations)
    return dates.day(first), dates.day(max(each.last for each in conversations))


def transcripts(repo: Repo, known: Iterable[str] = ()) -> list[str]:
    """List this repository's transcripts, the latest first, with any that a hook was told of."""
    roots, queued = worktree.roots(repo), state.values(repo, "queue").values()
    found = {*known, *(first_text(mapping(entry), "transcript") for entry in queued)}
    for client in readers().values():
        for file in set(client.transcripts(roots)) - found:
            if client.ABOUT.files_by_project or not _is_elsewhere(file, roots):
                found.add(file)
    real = sorted(filter(os.path.isfile, set(map(os.path.realpath, found))))
    return sorted(real, key=files.modified, reverse=True)


def _is_elsewhere(file: str, roots: Sequence[str]) -> bool:
    """Whether it is another project's. One that cannot be read is not, so that it gets named."""
    try:
        transcript = Transcript(file)
    except (ReflectError, OSError):
        return False
    return bool(transcript.client) and not places.is_within(transcript.cwd, roots)


def cached_turns(
    repo: Repo, transcript: Transcript, kind: cache.Kind, keep: Callable[[Turn], Any]
) -> Iterator[tuple[float, Any]]:
    """Yield the time of each turn with what `keep` makes of it, if anything.

    The cache has one value for each piece of the file. A piece is believed while the file still has
    the bytes that it began and ended with.
    """
    for number in count():
        key, start = f"{ids.digest(transcript.file)} {number}", transcript.offset
        seams, end, reader, rows = cache.load(repo, kind, key) or ("", 0, None, [])
        if seams == _seams(transcript.file, start, end):
            transcript.go_to(end, reader)
        else:
            turns = transcript.turns(_PIECE_BYTES)
            rows = [(transcript.time, row) for turn in turns if (row := keep(turn))]
            if (end := transcript.offset) > start:
                reader = scrubbed(transcript.state.to_json())
                piece = _seams(transcript.file, start, end), end, reader, rows
                cache.save(repo, kind, piece, key)
        yield from rows
        if end <= start:
            return


def _seams(file: str, start: int, end: int) -> str:
    with open(file, "rb") as opened:
        opened.seek(start)
        head = opened.read(min(max(end - start, 0), _SEAM_BYTES))
        opened.seek(max(end - _SEAM_BYTES, 0))
        return ids.digest(repr((start, head, opened.read(min(end, _SEAM_BYTES)))))


def steps(repo: Repo, transcript: Transcript) -> Iterator[Step]:
    """Replay a transcript. A call that was refused, or whose result never came, has failed."""
    when = 0.0
    for when, row in cached_turns(repo, transcript, "steps", _row):
        yield _step(when, row)
    for call in map(transcript.state.take, list(transcript.state.calls)):
        yield _step(when or transcript.time, _row(Turn("interrupt", call=call)))


def _row(turn: Turn) -> Any:
    """Blank a prompt or a call, and make it a value that the cache takes."""
    if turn.kind == "prompt":
        return redact(turn.text[: _PROMPT_CHARS + _MARGIN_CHARS])[:_PROMPT_CHARS]
    if not (call := turn.call):
        return None
    writes = (
        (_blanked(path), _blanked(new), _blanked(old), *flags)
        for path, new, old, *flags in call.writes
    )
    short = {
        k: v for k, v in call.arguments.items() if len(v) < _PROMPT_CHARS and v != call.command
    }
    blanked = call._replace(
        command=_blanked(call.command),
        folder=_blanked(call.folder),
        reads=tuple(map(_blanked, call.reads)),
        writes=tuple(writes),  # type: ignore[arg-type]  # the cache takes only plain tuples
        failed=call.failed or turn.kind == "interrupt",
        output=failures.error_line(call) if turn.kind == "call" else "",
        arguments=scrubbed(short, keyed=True),
    )
    return tuple(blanked)


def _step(when: float, row: Any) -> Step:
    if isinstance(row, str):
        return Step(when, row)
    call = ToolCall(*row)
    return Step(when, call=call._replace(writes=tuple(Write(*each) for each in row[4])))


def _blanked(text: str) -> str:
    return text and without_credentials(text[: _CALL_CHARS + _MARGIN_CHARS])[:_CALL_CHARS]


def _summary(
    repo: Repo, transcript: Transcript, stamp: int, deadline: float, progress: Progress
) -> Conversation:
    transcript.require_known_format()
    prompts: deque[Prompt] = deque(maxlen=_MOST_KEPT)
    finder, first, last = failures.Finder(_MOST_KEPT), 0.0, 0.0
    counting = progress if os.path.getsize(transcript.file) > _LONG_BYTES else quietly
    for step in counting("Reading a long conversation", steps(repo, transcript)):
        first, last = first or step.time, max(last, step.time)
        if step.call:
            finder.feed(step.time, step.call)
        else:
            prompts.append(Prompt(step.time, step.prompt))
        if time.monotonic() > deadline:
            stamp = 0  # so that the next run goes on
            break
    about = transcript.file, stamp, transcript.client, transcript.session, transcript.cwd
    counted = tuple(prompts), tuple(finder.found)
    return Conversation(*about, first, last, *counted, transcript.state.damaged_lines)


def _kept(repo: Repo) -> dict[str, Conversation]:
    kept = {}
    for each in state.records(repo, "past", Conversation()):
        with suppress(TypeError):  # a damaged one is read again
            prompts = tuple(Prompt(*row) for row in each.prompts)
            failed = tuple(Failure(*row) for row in each.failures)
            kept[each.file] = each._replace(prompts=prompts, failures=failed)
    return kept


def _forget_deleted(repo: Repo, found: dict[str, Conversation], listed: set[str]) -> None:
    """Keep only the counts of a deleted transcript, and not those if it was moved or is very old."""
    on_disk = {(each.client, each.session) for each in found.values() if each.file in listed}
    latest_first = sorted(found.values(), key=lambda each: each.last, reverse=True)
    for rank, each in enumerate(latest_first):
        if each.file in listed:
            continue
        with suppress(OSError):
            if each.stamp != files.MISSING:
                cache.delete_starting(repo, ("steps", "transcript"), ids.digest(each.file))
                gone = each._replace(stamp=files.MISSING)
                state.put(repo, "past", ids.digest(each.file), gone._asdict())
            if rank >= _MOST_CONVERSATIONS or (each.client, each.session) in on_disk:
                del found[each.file]
                state.delete(repo, "past", ids.digest(each.file))
