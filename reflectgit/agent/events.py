"""What to do at each event of an agent's conversation."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from reflectgit.base import ids
from reflectgit.base.errors import NotIndexedError, ReflectError
from reflectgit.base.json_text import SavedState
from reflectgit.clients.note_markers import to_pass_on, without_injected
from reflectgit.clients.protocol import HookEvent, Reply, ToolCall
from reflectgit.git.repo import Repo
from reflectgit.store import places, state
from reflectgit.store.files import locked

if TYPE_CHECKING:
    from reflectgit.agent.loaded import Loaded
    from reflectgit.lesson.model import Lesson

_SHORTEST_PROMPT = 12
_TROUBLE_SECONDS = 600
_STUCK_REPEATS = 3
_RECENT_EVENTS = 20
_REMEMBERED_FILES = 500
_REMEMBERED_READS = 50
_MOST_HELD = 3


def respond(repo: Repo, event: HookEvent) -> Reply:
    # A subagent has a context of its own, so it is told things afresh.
    with opened(repo, f"{event.session}\0{event.subagent}") as state:
        session = _Session(repo, event, state)
        if event.kind in ("stop", "compact", "end"):  # these do the same however often they come
            return session.pause()
        if earlier_delivery(state.recent, event):
            return Reply()
        if event.call:
            return session.deliver(session.tool(event.call))
        return session.deliver(session.start() if event.kind == "start" else session.prompt())


class _Session:
    def __init__(self, repo: Repo, event: HookEvent, state: "SessionState") -> None:
        self.repo, self.event, self.state = repo, event, state
        self.now = time.time()
        self.recalled: list[str] = []  # the ids of this event's notes

    def deliver(self, reply: Reply) -> Reply:
        """Hold a reply that the client would drop, and add what was held to one that it takes."""
        state = self.state
        if not self.event.ignores_output:
            texts, state.held = [text for text, _ in state.held], []
            return reply._replace(context="\n".join(filter(None, (*texts, reply.context))))
        if text := "\n".join(filter(None, (reply.context, to_pass_on(reply.notice)))):
            state.held.append([text, self.recalled])
        if len(state.held) > _MOST_HELD:
            _, unheard = state.held.pop(0)
            state.seen = [id_ for id_ in state.seen if id_ not in unheard]
        return Reply()

    def start(self) -> Reply:
        from reflectgit.agent import queue
        from reflectgit.agent.notes import opening_context
        from reflectgit.store import hook_runtime
        from reflectgit.store.state import forget_old

        if is_afresh := self.event.text in ("compact", "clear"):
            self.state.forget_context()
            self.state.recent = self.state.recent[-1:]
        with self._storing():
            if not is_afresh and queue.is_due(self.repo) and queue.waiting(self.repo):
                hook_runtime.start_in_background(self.repo, "hook", "drain")
            forget_old(self.repo)
        self.state.owed_introduction = True
        return self._inject(*opening_context(self.repo, self.event.cwd))

    def prompt(self) -> Reply:
        text = without_injected(self.event.text)
        self.state.calls, self.state.drafted = [], []
        reply = self._inject([text] if len(text) >= _SHORTEST_PROMPT else [], [])
        if text and not self.event.subagent:  # whose prompts are another agent's words
            with self._storing():
                reply = reply._replace(notice=self._draft_from(text))
        self.state.stopped = False
        return reply

    @contextmanager
    def _storing(self) -> Iterator[None]:
        """Log a failure to write, which is no reason to recall nothing."""
        try:
            yield
        except (OSError, ReflectError) as error:
            from reflectgit.store import error_log

            error_log.log(self.repo, f"{self.event.client} {self.event.name}", error)

    def tool(self, call: ToolCall) -> Reply:
        queries = self._note_trouble(call)
        if not call.command and not call.failed:  # a client does not see what a shell reads
            read = [*self.state.read, *map(self._relative, call.reads)]
            self.state.read = list(dict.fromkeys(read))[-_REMEMBERED_READS:]
        paths = map(self._relative, call.paths)
        new = [
            p for p in paths if not p.startswith("..") and ids.digest(p, 8) not in self.state.files
        ]
        written: dict[str, str] = {}
        for write in call.writes:
            path = self._relative(write.path)
            if write.new_text and not path.startswith(".."):
                written[path] = f"{written.get(path, '')}{write.new_text}\n"
        return self._inject(queries, list(dict.fromkeys([*new, *written])), written)

    def _relative(self, path: str) -> str:
        return self.repo.relative(os.path.join(self.event.cwd, path))

    def pause(self) -> Reply:
        event, state = self.event, self.state
        state.transcript = event.transcript or state.transcript
        if state.transcript:
            from reflectgit.agent import queue

            queue.enqueue(self.repo, event.client, event.session, os.path.abspath(state.transcript))
        if event.kind == "compact" and not event.is_tentative:
            state.forget_context()
            state.recent = []
            state.owed_introduction = True
        if event.kind != "stop":
            return Reply()
        if event.follows_feedback and state.drafted:
            self._withdraw(state.drafted)
        state.stopped, state.drafted = True, []
        return self._stop()

    def _withdraw(self, drafted: list[str]) -> None:
        """Remove the drafts of another hook's feedback, which came as a prompt with no mark."""
        from reflectgit.lesson.library import Library
        from reflectgit.store import files

        for entry in Library.of_work_tree(self.repo).entries:
            if entry.origin == "draft" and entry.id in drafted:
                files.remove(entry.path)

    def _stop(self) -> Reply:
        from reflectgit.records.capture import capture
        from reflectgit.store import config

        record = capture(self.repo, os.environ, self.event.session, self.event.client)
        if not record or record.report or not record.risk.needs_review:
            return Reply()
        asked = self.event.continued or self.state.asked
        if asked or not config.load(self.repo).settings.capture.ask_self_report:
            return Reply()
        from reflectgit.agent.notes import request_for_report

        self.state.asked = True
        return Reply(send_back=request_for_report(record.risk.reason))

    def _inject(
        self, queries: list[str], paths: list[str], written: Mapping[str, str] = {}
    ) -> Reply:
        state = self.state
        introduce = state.owed_introduction and not self.event.ignores_output
        state.owed_introduction &= not introduce
        notes = []
        if queries or paths:
            from reflectgit.agent.notes import choose

            with suppress(NotIndexedError):
                notes = choose(self.repo, queries, paths, state.seen, written, self._is_loaded)
                self.recalled = [note.entry.id for note in notes]
                state.seen += self.recalled
                if self.event.call:
                    state.files += [ids.digest(path, 8) for path in paths]
                    del state.files[:-_REMEMBERED_FILES]
        if not notes and not introduce:
            return Reply()
        from reflectgit.agent.notes import context

        return Reply(context(notes, introduce, self.now))

    def _is_loaded(self, lesson: "Lesson") -> bool:
        """Not every subagent is given the instruction files, so it counts as having none."""
        return not self.event.subagent and self._loaded.has(lesson)

    @cached_property
    def _loaded(self) -> "Loaded":
        from reflectgit.agent.loaded import Loaded

        return Loaded(self.repo, self.event.client, self.state.read)

    def _note_trouble(self, call: ToolCall) -> list[str]:
        """Remember a call that failed or keeps being made. Returns what to look a failure up by."""
        key = ids.digest(call.name + call.request, 8)
        self.state.calls = [*self.state.calls[-_RECENT_EVENTS:], key]
        if not call.failed and self.state.calls.count(key) < _STUCK_REPEATS:
            return []
        from reflectgit.agent.findings import error_of
        from reflectgit.base.text import clip, one_line
        from reflectgit.safety.policy import redact

        # Redacted before it is cut, since half of a credential would not be recognised.
        error = clip(redact(error_of(redact(call.output[-40_000:]))), 600)
        what = clip(one_line(redact(str(call).replace(f"{self.repo.root}{os.sep}", ""))), 200)
        outcome = f"failed: {one_line(error)}" if call.failed else "was tried three times"
        self.state.trouble, self.state.trouble_time = f"Said after `{what}` {outcome}", self.now
        return [error.rpartition("\n")[2], f"{what}\n{error}"] if call.failed else []

    def _draft_from(self, prompt: str) -> str:
        """Save what the prompt teaches. Returns what to tell the person, if it made a rule."""
        from reflectgit.agent.drafting import draft_from_prompt, source_of

        event, state = self.event, self.state
        trouble = state.trouble if self.now - state.trouble_time < _TROUBLE_SECONDS else ""
        new, repeated = draft_from_prompt(self.repo, prompt, event.client, event.session, trouble)
        if repeated:
            from reflectgit.store import counts

            counts.add(self.repo, "repeated", repeated)
        if not new:
            return ""
        from reflectgit.rules.wording import new_rules_notice

        state.trouble = ""
        if state.stopped:
            source = source_of(event.client, event.session)
            own = (lesson.id for lesson in new if lesson.source == source)
            state.drafted = [id_ for id_ in own if id_ not in state.seen]
        state.seen += [lesson.id for lesson in new]  # this conversation has just heard them
        return new_rules_notice(new)


_LOCK_SECONDS = 5
_REPEAT_SECONDS = 10


class SessionState(SavedState):
    """It holds only digests, ids, paths and redacted text."""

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


@contextmanager
def opened(repo: Repo, session: str) -> Iterator[SessionState]:
    """Lock and load a session's state, and save it at the end. Clients run hooks side by side.

    Where nothing can be written, as on a full disk, the hook goes on and remembers nothing.
    """
    key = ids.digest(session)
    with ExitStack() as stack:
        with suppress(OSError):  # conversations share 16 locks, so that none has to be deleted
            lock = places.private(repo, "locks", f"conversation-{key[0]}")
            stack.enter_context(locked(lock, _LOCK_SECONDS))
        remembered = SessionState.from_json(state.get(repo, "conversation", key))
        try:
            yield remembered
        finally:
            with suppress(OSError):
                state.put(repo, "conversation", key, remembered.to_json())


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
