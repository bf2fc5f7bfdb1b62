"""Read conversations for what can be learned: one that is named, or the queue, within limits.

If the user opted in, their own agent words the lessons, and what it says is checked.
"""

import json
import os
import re
import signal
import subprocess
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple

from reflectgit.agent import corrections, queue
from reflectgit.anchors.trees import WorkTree
from reflectgit.authoring import rule_fields
from reflectgit.authoring.drafts import Drafter, source_of
from reflectgit.base import dates, ids, programs, values
from reflectgit.base.errors import MalformedError, ReflectError
from reflectgit.base.json_text import Json, SavedState, items, mapping, parse_json
from reflectgit.base.text import clip, one_line
from reflectgit.clients import conversations, failures, payloads, protocol
from reflectgit.git import Repo
from reflectgit.git.repo import LOCATING_VARIABLES
from reflectgit.lesson import draft_files, lesson_file
from reflectgit.lesson.model import Lesson
from reflectgit.rules import backtest, stated
from reflectgit.safety import credentials, policy
from reflectgit.store import error_log, files, markdown, places, state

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

_PER_RUN = 3
_PER_DAY = 20
_SETTING = "reflect.distiller"
_SECONDS = 300
_MOST_LESSONS = 3
_BODY_CHARS = 2_000
_LISTED_FINDINGS = 20
# It may not set a confidence, or what it supersedes.
_ALLOWED = ("title", "type", "tags", "anchors", "entities", "relations")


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
        self._exists: stated.Exists = WorkTree(repo, {}).has if repo else lambda _: False
        self._calls = 0
        self._recent: deque[protocol.Turn] = deque(maxlen=_RECENT_TURNS)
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

    def _feed(self, turn: protocol.Turn) -> None:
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

    def _call(self, call: protocol.ToolCall) -> Iterator[Finding]:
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

    def _undoes(self, call: protocol.ToolCall) -> bool:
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


def _redacted(turn: protocol.Turn) -> protocol.Turn:
    """Redact only what will be kept of a turn, which is what makes a huge transcript quick."""
    call = turn.call and turn.call._replace(
        command=policy.redact(turn.call.command[:2_000]),
        output=policy.redact(turn.call.output[-8_000:]) if turn.call.failed else "",
    )
    kept = _PROMPT_CHARS if turn.kind == "prompt" else 2 * _RECENT_CHARS
    return protocol.Turn(turn.kind, policy.redact(turn.text[: kept + 500])[:kept], call)


def _line(turn: protocol.Turn) -> str:
    if turn.kind == "call" and turn.call:
        failure = f" FAILED: {failures.error_of(turn.call.output)}" if turn.call.failed else ""
        return clip(one_line(f"TOOL: {turn.call}{failure}"), _RECENT_CHARS)
    speaker = {"prompt": "USER", "reply": "AGENT"}.get(turn.kind, "THE USER INTERRUPTED")
    return clip(one_line(f"{speaker}: {turn.text}"), 2 * _RECENT_CHARS)


def _is_retry(failed: str, command: str) -> bool:
    """Whether it is the same command, or one that keeps most of its words."""
    before, now = set(failed.split()), set(command.split())
    return (bool(now) and 2 * len(before & now) >= max(len(before), 2)) or before == now


class Drained(NamedTuple):
    read: int = 0
    drafts: Sequence[Lesson] = ()
    failures: Sequence[str] = ()
    held_back: str = ""  # why nothing was tried


def drain(repo: Repo, *, force: bool = False) -> Drained:
    """Read some queued conversations. `force` skips the wait, and retries what was set aside."""
    if os.environ.get("REFLECTGIT_DISABLE"):
        return Drained(held_back="REFLECTGIT_DISABLE is set")
    try:
        with files.locked(places.private(repo, "locks", "drain"), 0):
            return _drain(repo, force)
    except TimeoutError:
        return Drained(held_back="another drain is running")


def _drain(repo: Repo, force: bool) -> Drained:
    known = queue.everything(repo)
    entries = queue.waiting(repo) + [e for e in known if force and e.set_aside]
    undistilled = [e for e in known if e.done and e.has_unsaved and os.path.isfile(e.transcript)]
    distilled = {own for own in {e.client for e in undistilled} if chosen_client(repo, own)}
    worth_a_try = (e for e in undistilled if e.failures < queue.MOST_FAILURES)
    entries += [e for e in worth_a_try if e.client in distilled]
    now, log = time.time(), queue.read_log(repo)
    taken = log.taken if log.day == dates.day(now) else 0
    if not entries:
        return Drained()
    if not force and not queue.is_due(repo):
        return Drained(held_back="the last drain was under 10 minutes ago; --force does not wait")
    if taken >= _PER_DAY:
        return Drained(held_back=f"{_PER_DAY} conversations were read today, which is the limit")
    entries = entries[: min(_PER_RUN, _PER_DAY - taken)]
    queue.save_log(repo, queue.DrainLog(now, dates.day(now), taken + len(entries)))

    drafter, faults = Drafter(repo), []
    for entry in entries:
        # Counted first, so that an entry that kills the process is set aside too.
        queue.save(repo, tried := entry._replace(failures=entry.failures + 1))
        try:
            is_finished = _read(repo, entry, drafter)
        except (ReflectError, OSError) as error:
            faults.append(f"{source_of(entry.client, entry.session)}: {error}")
            if tried.set_aside:
                why = f"set aside after {queue.MOST_FAILURES} failures: {faults[-1]}"
                error_log.log(repo, "drain", ReflectError(why))
        else:
            latest = queue.read(repo, entry.session)  # the session may have gone on meanwhile
            done = latest.time == entry.time
            has_unsaved = latest.has_unsaved and not (done and is_finished)
            queue.save(repo, latest._replace(failures=0, done=done, has_unsaved=has_unsaved))
    for lesson in drafter.saved:
        draft_files.mark_new(repo, lesson.id)
    return Drained(len(entries) - len(faults), drafter.saved, faults)


def _read(repo: Repo, entry: queue.Queued, drafter: Drafter) -> bool:
    """Draft a conversation's lessons. Returns whether nothing is left for a distiller."""
    scanned = Scan(repo, entry.transcript, resume=not entry.done)
    drafter.offer_stated(scanned.lessons, source_of(entry.client, entry.session))
    is_notable = scanned.is_notable or (entry.has_unsaved and len(scanned.prompts) > 1)
    if client := chosen_client(repo, entry.client) if is_notable else "":
        source = f"{scanned.source}, worded by {client}"
        drafter.offer_stated(_summarised(repo, client, scanned), source)
    scanned.save_bookmark(repo)
    return bool(client) or not is_notable


def chosen_client(repo: Repo, own: str) -> str:
    """Name the client to ask, or none unless the user opted in.

    A local `include` is not followed: it could be committed.
    """
    setting = repo.ask("config", "--local", _SETTING)
    setting = setting or repo.ask("config", "--global", "--includes", _SETTING) or "off"
    chosen = values.choice(f"git config {_SETTING}", setting, (*protocol.names(), "auto", "off"))
    if chosen == "auto":
        return own if protocol.load(own).ABOUT.ask_arguments else ""
    return "" if chosen == "off" else chosen


def _summarised(repo: Repo, client: str, scanned: Scan) -> list[Lesson]:
    findings = list(scanned.findings)[-_LISTED_FINDINGS:]
    noticed = (f"{each.kind}: {each.text} {each.context}" for each in findings)
    fields = rule_fields.LISTS | rule_fields.SINGLE | {"always": ("", rule_fields.ALWAYS)}
    keys = (f'"{key}": {about}' for key, (_, about) in fields.items())
    task = places.shipped_text("templates", "distil.md")
    parts = (task, *keys, "", "NOTICED", *noticed, "", "LAST TURNS")
    listed = ask_for_lessons(client, "\n".join((*parts, *scanned.last_turns)))
    return [_checked(repo, item) for item in listed[:_MOST_LESSONS]]


def ask_for_lessons(client: str, question: str) -> list[dict[str, Any]]:
    answer = _ask(client, question)
    try:
        listed = json.JSONDecoder().raw_decode(answer, max(answer.find("{"), 0))[0]["lessons"]
    except (ValueError, KeyError, TypeError, RecursionError):
        listed = None
    if not isinstance(listed, list) or len(items(listed)) != len(listed):
        raise MalformedError(f"`{client}` did not answer with a list of lessons")
    return listed


def _checked(repo: Repo, item: dict[str, Any]) -> Lesson:
    if not isinstance(item.get("title"), str) or not item["title"].strip():
        raise MalformedError("the agent worded a lesson with no title")
    fields = {key: item[key] for key in _ALLOWED if key in item}
    body = clip(payloads.text_in(item.get("body")), _BODY_CHARS)
    lesson, minor_faults = lesson_file.parse(markdown.write(fields, body))  # which are left out
    with suppress(MalformedError):  # of a rule that is bad or fails its examples, the words stay
        fields |= rule_fields.read(repo, item)
        ruled, faults = lesson_file.parse(markdown.write(fields, body))
        if len(faults) == len(minor_faults) and not any(backtest.failed_examples(repo, ruled)):
            lesson = ruled
    tree = WorkTree(repo, {})
    anchors = tuple(each for each in lesson.anchors if not each.narrow and tree.has(each.path))
    return lesson._replace(anchors=anchors)


def _ask(client: str, question: str) -> str:
    """Get the answer, in an empty folder and with our hooks off, so that it sets off no other run."""
    about = protocol.load(client).ABOUT
    if not about.ask_arguments:
        hint = f"Name another in {_SETTING}"
        raise ReflectError(f"{about.title} cannot be asked to word a lesson", hint)
    program = programs.find_program(client)
    if program is None:
        raise ReflectError(f"`{client}` is not on PATH", "Install it, or unset reflect.distiller")
    env = {name: value for name, value in os.environ.items() if name not in LOCATING_VARIABLES}
    with (
        TemporaryDirectory(prefix="reflectgit-") as folder,
        subprocess.Popen(
            (program, *about.ask_arguments),
            cwd=folder,
            env={**env, "REFLECTGIT_DISABLE": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        try:
            answer, complaint = process.communicate(question, _SECONDS)
        except subprocess.TimeoutExpired:
            if os.name == "nt":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
            raise ReflectError(f"`{client}` gave no answer in {_SECONDS} seconds") from None
    wrapped = mapping(parse_json(answer)) if about.answer_key and not process.returncode else {}
    if process.returncode or wrapped.get("is_error"):
        raise ReflectError(f"`{client}` failed: {clip(one_line(complaint or answer), 300)}")
    return payloads.text_in(wrapped.get(about.answer_key)) if wrapped else answer
