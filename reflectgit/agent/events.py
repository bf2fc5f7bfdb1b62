"""Respond to each event of an agent's conversation, and remember it from one event to the next."""

import os
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from reflectgit.base import ids
from reflectgit.base.errors import NotIndexedError
from reflectgit.base.json_text import SavedState
from reflectgit.base.text import clip, one_line
from reflectgit.clients.note_markers import CLOSE, OPEN, disarmed, to_pass_on, without_injected
from reflectgit.clients.protocol import HookEvent, Reply, ToolCall
from reflectgit.git.repo import Repo
from reflectgit.store import files, places, state
from reflectgit.store.files import locked
from reflectgit.store.hook_runtime import contained, start_in_background

if TYPE_CHECKING:
    from reflectgit.agent.instruction_files import Loaded
    from reflectgit.lesson.model import Lesson


_SHORTEST_PROMPT = 12
_TROUBLE_SECONDS = 600
_STUCK_REPEATS = 3
_RECENT_EVENTS = 20
_REMEMBERED_FILES = 500
_REMEMBERED_READS = 50
_MOST_HELD = 3
_LOCK_SECONDS = 5
_REPEAT_SECONDS = 10


def respond(repo: Repo, event: HookEvent) -> Reply:
    """Respond under the conversation's lock, since clients run hooks side by side.

    Where nothing can be written, as on a full disk, the hook goes on and remembers nothing.
    """
    # A subagent has a context of its own, so it is told things afresh.
    key = ids.digest(f"{event.session}\0{event.subagent}")
    with ExitStack() as stack:
        with suppress(OSError):  # conversations share 16 locks, so that none has to be deleted
            lock = places.private(repo, "locks", f"conversation-{key[0]}")
            stack.enter_context(locked(lock, _LOCK_SECONDS))
        memory = _Memory.from_json(state.get(repo, "conversation", key))
        try:
            return _Conversation(repo, event, memory).respond()
        finally:
            with suppress(OSError):
                state.put(repo, "conversation", key, memory.to_json())


def earlier_delivery(recent: list[Any], event: HookEvent) -> tuple[float, bool] | None:
    """Tell if the event just came already, as through a plugin or another client's hooks too.

    Returns when it did, and whether by the other route. A new event is added to `recent`.
    """
    call, now, is_request = event.call, time.time(), event.kind == "before-tool"
    digest = ids.digest(repr((event.kind, event.text, call and (call.request, call.output))))
    recent[:] = [each for each in recent if now - each[0] < _REPEAT_SECONDS]
    for each in reversed(recent):
        when, earlier, identity, relayed = each
        # With no id, a call that is asked for again is a second try.
        is_same = identity == event.identity and (identity or not is_request)
        if earlier == digest and (is_same or relayed != event.relayed):
            if is_request:  # so that a second try is not matched with the first
                recent.remove(each)
            return when, relayed != event.relayed
    kept = recent[-_RECENT_EVENTS:] if (call or event.may_interleave) and not is_request else []
    recent[:] = [*kept, [now, digest, event.identity, event.relayed]]
    return None


class _Memory(SavedState):
    """What is remembered of a conversation: only digests, ids, paths and redacted text."""

    def __init__(self) -> None:
        self.recent: list[Any] = []  # the latest events, to know a repeat by
        self.seen: list[str] = []  # the lessons that the agent has in its context
        self.files: list[str] = []  # the files whose lessons were looked up
        self.read: list[str] = []  # paths, for which the client may have loaded instructions
        self.calls: list[str] = []  # since the last prompt
        self.held: list[Any] = []  # notes that the client could not take yet, with their ids
        self.trouble = ""  # what last went wrong, to keep beside a correction
        self.trouble_time = 0.0
        self.transcript = ""
        self.owed_introduction = False
        self.stopped = False  # since the last prompt
        self.drafted: list[str] = []  # from a prompt that may turn out to be a stop hook's feedback
        self.asked = False  # for a self-report

    def forget_context(self) -> None:
        self.seen, self.files, self.read, self.held = [], [], [], []


class _Conversation:
    def __init__(self, repo: Repo, event: HookEvent, memory: _Memory) -> None:
        self.repo, self.event, self.memory = repo, event, memory
        self.now, self.where = time.time(), f"{event.client} {event.name}"
        self.recalled: list[str] = []  # the ids of this event's notes

    def respond(self) -> Reply:
        event = self.event
        if event.kind in ("stop", "compact", "end"):  # these do the same however often they come
            return self._wind_up()
        if earlier_delivery(self.memory.recent, event):
            return Reply()
        if event.call:
            return self._deliver(self._tool(event.call))
        return self._deliver(self._start() if event.kind == "start" else self._prompt())

    def _deliver(self, reply: Reply) -> Reply:
        """Hold a reply that the client would drop, and add what was held to one that it takes."""
        memory = self.memory
        if not self.event.ignores_output:
            texts, memory.held = [text for text, _ in memory.held], []
            return reply._replace(context="\n".join(filter(None, (*texts, reply.context))))
        if text := "\n".join(filter(None, (reply.context, to_pass_on(reply.notice)))):
            memory.held.append([text, self.recalled])
        if len(memory.held) > _MOST_HELD:
            _, unheard = memory.held.pop(0)
            memory.seen = [id_ for id_ in memory.seen if id_ not in unheard]
        return Reply()

    def _start(self) -> Reply:
        from reflectgit.agent import queue
        from reflectgit.agent.notes import opening_context

        if is_afresh := self.event.text in ("compact", "clear"):
            self.memory.forget_context()
            self.memory.recent = self.memory.recent[-1:]
        with contained(self.repo, self.where):  # a failure to write is no reason to recall nothing
            if not is_afresh and queue.is_due(self.repo) and queue.waiting(self.repo):
                start_in_background(self.repo, "drain")
            state.forget_old(self.repo)
        self.memory.owed_introduction = True
        return self._inject(*opening_context(self.repo, self.event.cwd))

    def _prompt(self) -> Reply:
        text = without_injected(self.event.text)
        self.memory.calls, self.memory.drafted = [], []
        reply = self._inject([text] if len(text) >= _SHORTEST_PROMPT else [], [])
        if text and not self.event.subagent:  # whose prompts are another agent's words
            with contained(self.repo, self.where):
                reply = reply._replace(notice=self._draft_from(text))
        self.memory.stopped = False
        return reply

    def _tool(self, call: ToolCall) -> Reply:
        queries = self._note_trouble(call)
        if not call.command and not call.failed:  # a client does not see what a shell reads
            read = [*self.memory.read, *map(self._relative, call.reads)]
            self.memory.read = list(dict.fromkeys(read))[-_REMEMBERED_READS:]
        paths = map(self._relative, call.paths)
        new = [
            p for p in paths if not p.startswith("..") and ids.digest(p, 8) not in self.memory.files
        ]
        written: dict[str, str] = {}
        for write in call.writes:
            path = self._relative(write.path)
            if write.new_text and not path.startswith(".."):
                written[path] = f"{written.get(path, '')}{write.new_text}\n"
        return self._inject(queries, list(dict.fromkeys([*new, *written])), written)

    def _relative(self, path: str) -> str:
        return self.repo.relative(os.path.join(self.event.cwd, path))

    def _wind_up(self) -> Reply:
        """Handle a stop, a compaction or the end, each of which queues the conversation."""
        event, memory = self.event, self.memory
        memory.transcript = event.transcript or memory.transcript
        if memory.transcript:
            from reflectgit.agent import queue

            queue.enqueue(self.repo, event.client, event.session, memory.transcript)
        if event.kind == "compact" and not event.is_tentative:
            memory.forget_context()
            memory.recent = []
            memory.owed_introduction = True
        if event.kind != "stop":
            return Reply()
        if event.follows_feedback and memory.drafted:
            self._withdraw(memory.drafted)
        memory.stopped, memory.drafted = True, []
        return self._stop()

    def _withdraw(self, drafted: list[str]) -> None:
        """Remove the drafts of another hook's feedback, which came as a prompt with no mark."""
        from reflectgit.lesson.library import Library

        for entry in Library.of_work_tree(self.repo).entries:
            if entry.origin == "draft" and entry.id in drafted:
                files.remove(entry.path)

    def _stop(self) -> Reply:
        from reflectgit.records.capture import capture
        from reflectgit.store import config

        record = capture(self.repo, os.environ, self.event.session, self.event.client)
        if not record or record.report or not record.risk.needs_review:
            return Reply()
        asked = self.event.continued or self.memory.asked
        if asked or not config.load(self.repo).settings.capture.ask_self_report:
            return Reply()
        self.memory.asked = True
        return Reply(send_back=_request_for_report(record.risk.reason))

    def _inject(
        self, queries: list[str], paths: list[str], written: Mapping[str, str] = {}
    ) -> Reply:
        memory = self.memory
        introduce = memory.owed_introduction and not self.event.ignores_output
        memory.owed_introduction &= not introduce
        notes = []
        if queries or paths:
            from reflectgit.agent.notes import choose

            with suppress(NotIndexedError):
                notes = choose(self.repo, queries, paths, memory.seen, written, self._is_loaded)
                self.recalled = [note.entry.id for note in notes]
                memory.seen += self.recalled
                if self.event.call:
                    memory.files += [ids.digest(path, 8) for path in paths]
                    del memory.files[:-_REMEMBERED_FILES]
        if not notes and not introduce:
            return Reply()
        from reflectgit.agent.notes import context

        return Reply(context(notes, introduce, self.now))

    def _is_loaded(self, lesson: "Lesson") -> bool:
        # Not every subagent is given the instruction files, so it counts as having none.
        return not self.event.subagent and self._loaded.has(lesson)

    @cached_property
    def _loaded(self) -> "Loaded":
        from reflectgit.agent.instruction_files import Loaded

        return Loaded(self.repo, self.event.client, self.memory.read)

    def _note_trouble(self, call: ToolCall) -> list[str]:
        """Remember a call that failed or keeps being made. Returns what to look a failure up by."""
        key = ids.digest(call.name + call.request, 8)
        self.memory.calls = [*self.memory.calls[-_RECENT_EVENTS:], key]
        if not call.failed and self.memory.calls.count(key) < _STUCK_REPEATS:
            return []
        from reflectgit.agent.findings import error_of
        from reflectgit.safety.policy import redact

        # Redacted before it is cut, since half of a credential would not be recognised.
        error = clip(redact(error_of(redact(call.output[-40_000:]))), 600)
        what = clip(one_line(redact(str(call).replace(f"{self.repo.root}{os.sep}", ""))), 200)
        outcome = f"failed: {one_line(error)}" if call.failed else "was tried three times"
        self.memory.trouble, self.memory.trouble_time = f"Said after `{what}` {outcome}", self.now
        return [error.rpartition("\n")[2], f"{what}\n{error}"] if call.failed else []

    def _draft_from(self, prompt: str) -> str:
        """Save what the prompt teaches. Returns what to tell the person, if it made a rule."""
        from reflectgit.agent.findings import paths_of, statements_in

        memory = self.memory
        trouble = memory.trouble if self.now - memory.trouble_time < _TROUBLE_SECONDS else ""
        findings = statements_in(prompt, after_failure=bool(trouble), exists=paths_of(self.repo))
        if not findings:
            return ""
        from reflectgit.agent.drafting import draft_from_prompt, source_of
        from reflectgit.rules.wording import new_rules_notice

        source = source_of(self.event.client, self.event.session)
        if not (new := draft_from_prompt(self.repo, findings, source, trouble)):
            return ""
        memory.trouble = ""
        if memory.stopped:
            own = (lesson.id for lesson in new if lesson.source == source)
            memory.drafted = [id_ for id_ in own if id_ not in memory.seen]
        memory.seen += [lesson.id for lesson in new]  # this conversation has just heard them
        return new_rules_notice(new)


def _request_for_report(reason: str) -> str:
    from reflectgit.base.console import printable

    return (
        f"{OPEN}\nThis change needs review: {clip(disarmed(printable(reason)), 300)}. Before you stop, "
        'run `git reflect assess --confidence 0..1 --most-likely-wrong "…" --not-in-diff "…"` with '
        f"your honest answers. You will not be asked again.\n{CLOSE}"
    )
