"""Respond to each event of an agent's conversation, and remember it from one event to the next."""

import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any

from reflectgit.base import NotIndexedError, clip, ids, one_line
from reflectgit.base.json_text import SavedState
from reflectgit.clients.note_markers import marked, with_notice, without_injected
from reflectgit.clients.protocol import HookEvent, Reply, ToolCall
from reflectgit.git import Repo
from reflectgit.lesson.catalog import Catalog
from reflectgit.rules.rule_book import RuleBook
from reflectgit.store import files, places, state
from reflectgit.store.hook_runtime import contained, reminder_of_drafts, start_in_background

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
_INDEXING_SECONDS = 5  # at a start or a prompt, which may be a new clone's only one
_REPEAT_SECONDS = 10
_SEARCHED_CHARS = 20_000
_KEPT_CHARS = 300  # of a prompt or a call
# Each stands where a shell line starts a command, perhaps behind an assignment or a proxy.
_COMMAND = r"(?m)(?:^|[;&|(])\s*(?:\w+=\S* +|rtk +)*"
_GIT = r"git(?: +-[Cc] +\S+| +--\S+)* +"
_COMMITS = rf"{_COMMAND}(?:{_GIT}(?:commit|push)|gh pr create)(?![\w-]| .*--dry-run| -h| --help)"
_SAVES = rf"{_COMMAND}(?:{_GIT}|git-)reflect +(?:add|confirm) (?!-h|--help)"


def respond(repo: Repo, event: HookEvent) -> Reply:
    with _memory_of(repo, event.session, event.subagent, _LOCK_SECONDS) as memory:
        return _Conversation(repo, event, memory).respond()


def remember(calls: Iterable[tuple[Repo, HookEvent]]) -> None:
    """Take in calls that needed no reply. A verdict may be waiting, so this waits but a moment."""
    for context, own in groupby(calls, lambda each: (each[0], each[1].session, each[1].subagent)):
        with _memory_of(*context, _LOCK_SECONDS / 20) as memory:
            for repo, event in own:
                if event.call and not earlier_delivery(memory.recent, event):
                    paths = _Conversation(repo, event, memory).note_call(event.call)[1]
                    memory.note_files(paths)


@contextmanager
def _memory_of(repo: Repo, session: str, subagent: str, wait: float) -> "Iterator[_Memory]":
    """Load and save a context's memory under its lock, since clients run hooks side by side.

    Where nothing can be written, as on a full disk, the hook goes on and remembers nothing.
    """
    # A subagent has a context of its own, so it is told things afresh.
    key = _key(session, subagent)
    with ExitStack() as stack:
        with suppress(OSError):  # conversations share 16 locks, so that none has to be deleted
            lock = files.locked(places.private(repo, "locks", f"conversation-{key[0]}"), wait)
            lock.__enter__()  # from Python 3.15 on, `enter_context` would import `inspect`
            stack.callback(lock.__exit__, None, None, None)
        memory = _Memory.from_json(state.get(repo, "conversation", key))
        was_owed = memory.is_owed(subagent)
        try:
            yield memory
        finally:
            with suppress(OSError), state.transaction(repo):
                state.put(repo, "conversation", key, memory.to_json())
                if memory.is_owed(subagent) != was_owed:
                    state.put(repo, "owed", f"{session}/{subagent}", not was_owed)


def just_asked_for(repo: Repo, session: str) -> list[Any]:
    """List the drafts' forbidden commands that the latest prompt asked for, as `[id, pattern]`."""
    return _Memory.from_json(state.get(repo, "conversation", _key(session))).asked_for


def _key(session: str, subagent: str = "") -> str:
    return ids.digest(f"{session}\0{subagent}")


def earlier_delivery(recent: list[Any], event: HookEvent) -> tuple[float, bool] | None:
    """Tell if the event just came already, as through a plugin or another client's hooks too.

    Returns when it did, and whether by the other route. A new event is added to `recent`.
    """
    call, now, is_request = event.call, event.put_off or time.time(), event.kind == "before-tool"
    outcome = call and (call.request, call.failed and call.output)
    digest = ids.digest(repr((event.kind, event.text, outcome)))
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
        self.may_be_feedback = False  # the last prompt, since it came straight after a stop
        self.drafted: list[str] = []  # from that prompt
        self.asked = False  # for a self-report
        self.last_call = ""
        self.prompts = 0
        self.asked_for: list[Any] = []  # the drafts' forbidden commands that the last prompt names
        self.committed = False  # since the last prompt
        self.unsaved: list[Any] = []  # the prompts since the last save or look-back
        self.has_conventions = False  # the lessons that concern every task
        self.has_card = False  # the flags of `add` are in the agent's context

    def is_owed(self, subagent: str) -> bool:
        """Whether the next call gets a reply, whatever that call is."""
        return bool(self.held or self.owed_introduction or (subagent and not self.has_conventions))

    def note_files(self, paths: Iterable[str]) -> None:
        self.files = [*self.files, *(ids.digest(path, 8) for path in paths)][-_REMEMBERED_FILES:]

    def forget_context(self) -> None:
        self.seen, self.files, self.read, self.held = [], [], [], []
        self.has_card = self.has_conventions = False


class _Conversation:
    def __init__(self, repo: Repo, event: HookEvent, memory: _Memory) -> None:
        self.repo, self.event, self.memory = repo, event, memory
        self.now, self.where = event.put_off or time.time(), f"{event.client} {event.name}"
        self.deadline = 0.0 if event.call else self.now + _INDEXING_SECONDS
        self.recalled: list[str] = []  # the ids of this event's notes

    def respond(self) -> Reply:
        event = self.event
        if event.kind in ("stop", "compact", "end"):  # these do the same however often they come
            return self._wind_up()
        if earlier_delivery(self.memory.recent, event):
            return Reply()
        if event.call:
            reply = self._inject(*self.note_call(event.call))
        else:
            reply = self._start() if event.kind == "start" else self._prompt()
        with contained(self.repo, self.where):
            reply = self._with_news(reply)
        return self._deliver(reply)

    def _with_news(self, reply: Reply) -> Reply:
        """Add what the person should know of drafts and rules."""
        repo, event, call, lines = self.repo, self.event, self.event.call, [reply.notice]
        if event.kind == "start" and event.text != "compact" and not event.subagent:
            from reflectgit.agent.announcing import arrived_rules

            if arrived := arrived_rules(repo):
                lines.append(arrived)
                reply = reply._replace(context=f"{reply.context}\n{marked(arrived)}".lstrip())
        is_ours = bool(call and "reflect" in f"{call.name} {call.command}")
        if (is_ours or not (call or event.subagent)) and state.values(repo, "new draft"):
            from reflectgit.agent.announcing import new_drafts

            lines.append(new_drafts(repo, after_our_call=is_ours))
        if call and not call.failed and self.memory.committed and "commit" in call.command:
            reminder = reminder_of_drafts(repo, for_client=True)
            lines.append(reminder and f"reflectgit: {reminder}")
        return reply._replace(notice="\n".join(filter(None, lines)))

    def _deliver(self, reply: Reply) -> Reply:
        """Hold a reply that the client would drop, and add what was held to one that it takes."""
        memory = self.memory
        if not self.event.ignores_output:
            texts, memory.held = [text for text, _ in memory.held], []
            return reply._replace(context="\n".join(filter(None, (*texts, reply.context))))
        if text := with_notice(reply.context, reply.notice):
            memory.held.append([text, self.recalled])
        if len(memory.held) > _MOST_HELD:
            _, unheard = memory.held.pop(0)
            memory.seen = [id_ for id_ in memory.seen if id_ not in unheard]
        return Reply()

    def _start(self) -> Reply:
        from reflectgit.agent import queue
        from reflectgit.agent.notes import opening_context

        if self.event.subagent:
            return self._inject([], [])
        if is_afresh := self.event.loses_context:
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
        self.memory.calls, self.memory.drafted, self.memory.may_be_feedback = [], [], False
        reply = self._inject([text] if len(text) >= _SHORTEST_PROMPT else [], [])
        if text and not self.event.subagent:  # whose prompts are another agent's words
            with contained(self.repo, self.where):
                reply = Reply("\n".join(filter(None, (reply.context, self._hear(text)))))
        self.memory.stopped = False
        return reply

    def note_call(self, call: ToolCall) -> tuple[list[str], list[str], dict[str, str]]:
        """Remember a call. Returns the texts, the paths and the new code to recall by."""
        queries = self._note_trouble(call)
        self._note_progress(call)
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
        return queries, list(dict.fromkeys([*new, *written])), written

    def _relative(self, path: str) -> str:
        return self.repo.relative(os.path.join(self.event.cwd, path))

    def _wind_up(self) -> Reply:
        """Handle a stop, a compaction or the end, each of which queues the conversation."""
        event, memory = self.event, self.memory
        memory.transcript = event.transcript or memory.transcript
        if event.loses_context:
            memory.forget_context()
            memory.recent = []
            memory.owed_introduction = True
        try:
            return self._stop() if event.kind == "stop" else Reply()
        finally:
            if memory.transcript:
                from reflectgit.agent import queue

                about = event.client, event.session, memory.transcript
                queue.enqueue(self.repo, *about, has_unsaved=bool(memory.unsaved))

    def _stop(self) -> Reply:
        from reflectgit.agent import asking
        from reflectgit.records import capture
        from reflectgit.store import config

        repo, event, memory = self.repo, self.event, self.memory
        if event.follows_feedback and memory.may_be_feedback:
            self._withdraw()
        memory.stopped, memory.may_be_feedback = True, False
        record = capture.capture(repo, os.environ, event.session, event.client)
        if event.continued or event.subagent:
            return Reply()
        settings = config.load(repo).settings.capture
        unsaved = [asking.Typed(*each) for each in memory.unsaved]
        looks_back = settings.look_back and asking.is_time_to_look_back(
            repo, unsaved, has_committed=memory.committed
        )
        risk = ""
        if (looks_back or settings.ask_self_report) and not memory.asked:
            risk = capture.unreported_risk(repo, record, has_committed=memory.committed)
            memory.asked = bool(risk)
        if not looks_back:
            return Reply(send_back=risk and marked(asking.self_report(risk)))
        text = asking.look_back(repo, event, unsaved, risk, with_card=not memory.has_card)
        memory.unsaved, memory.has_card = [], True
        return Reply(send_back=text, is_optional=True)

    def _withdraw(self) -> None:
        """Forget another hook's feedback, which came as a prompt with no mark, and its drafts."""
        from reflectgit.lesson.library import Library

        del self.memory.unsaved[-1:]
        for entry in Library.of_work_tree(self.repo).entries if self.memory.drafted else ():
            if entry.origin == "draft" and entry.id in self.memory.drafted:
                files.remove(entry.path)

    def _inject(
        self, queries: list[str], paths: list[str], written: Mapping[str, str] = {}
    ) -> Reply:
        memory, conventions = self.memory, self._conventions()
        introduce = memory.owed_introduction and not self.event.ignores_output
        introduce &= self.event.kind != "prompt"  # where only a note asks for a lesson
        memory.owed_introduction &= not introduce
        notes = []
        if queries or paths:
            from reflectgit.agent.notes import choose

            with suppress(NotIndexedError):
                notes = choose(
                    self.repo, queries, paths, memory.seen, written, self._is_loaded, self.deadline
                )
                self.recalled = [note.entry.id for note in notes]
                memory.seen += self.recalled
                memory.note_files(paths if self.event.call else ())
        if not notes and not introduce:
            return Reply(conventions)
        from reflectgit.agent.notes import context

        return Reply(f"{conventions}\n{context(notes, introduce, self.now)}".lstrip())

    def _conventions(self) -> str:
        """Give the lessons that concern every task, at the first chance in each context."""
        event, memory = self.event, self.memory
        is_new_context = not event.call or event.subagent or memory.owed_introduction
        if memory.has_conventions or event.ignores_output or not is_new_context:
            return ""
        from reflectgit.agent.notes import conventions

        with suppress(NotIndexedError):
            text, given = conventions(self.repo, self._is_loaded, self.deadline)
            memory.has_conventions, memory.seen = True, memory.seen + given
            return text
        return ""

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
        from reflectgit.clients.failures import error_of
        from reflectgit.safety.policy import redact

        # Redacted before it is cut, since half of a credential would not be recognised.
        error = clip(redact(error_of(redact(call.output[-40_000:]))), 600)
        what = self._kept(str(call))
        outcome = f"failed: {one_line(error)}" if call.failed else "was tried three times"
        self.memory.trouble, self.memory.trouble_time = f"said after `{what}` {outcome}", self.now
        return [error.rpartition("\n")[2], f"{what}\n{error}"] if call.failed else []

    def _note_progress(self, call: ToolCall) -> None:
        """Remember the latest call that did something, and whether it committed or saved."""
        memory, command = self.memory, call.command[:_SEARCHED_CHARS]
        is_save_tool = "reflect" in call.name and call.name.endswith("add")
        if is_save_tool or ("reflect" in command and re.search(_SAVES, command)):
            memory.unsaved = memory.unsaved if call.failed else []
        elif command or call.writes:
            memory.last_call = self._kept(str(call))
            may_commit = not call.failed and any(w in command for w in ("commit", "push", "gh pr"))
            memory.committed |= may_commit and bool(re.search(_COMMITS, command))

    def _kept(self, text: str) -> str:
        """Redact a text and then cut it, since half of a credential would not be recognised."""
        from reflectgit.safety.policy import redact

        start = text[: 10 * _KEPT_CHARS].replace(f"{self.repo.root}{os.sep}", "")
        return clip(one_line(redact(start)), _KEPT_CHARS)

    def _hear(self, prompt: str) -> str:
        """Take in what the person typed. Returns a note for the agent."""
        from reflectgit.agent import asking, corrections

        memory = self.memory
        trouble = memory.trouble if self.now - memory.trouble_time < _TROUBLE_SECONDS else ""
        is_opening = not memory.prompts and not memory.last_call and not trouble
        is_noted = corrections.deserves_note(prompt, is_opening=is_opening)
        memory.prompts, memory.committed, memory.trouble = memory.prompts + 1, False, ""
        memory.may_be_feedback = memory.stopped
        asking.count_prompt(self.repo)
        unsaved = asking.Typed(self._kept(prompt), is_noted, trouble if is_noted else "")
        memory.unsaved = [*memory.unsaved, unsaved][-asking.MOST_QUOTED :]

        plain = corrections.plain_lessons(prompt, self._has_path)
        rules = [rule for lesson in plain for rule in lesson.rules]
        if is_noted or plain:
            from reflectgit.agent.notes import count_repeated

            said = [each.title for each in plain] or corrections.statements(prompt)
            with suppress(NotIndexedError):
                count_repeated(self.repo, said, rules)
        asked_for = [] if rules else self._asked_for(prompt)
        memory.asked_for = [] if not asked_for or corrections.is_correction(prompt) else asked_for
        drafts = self._draft(plain) if plain else []
        note = ""
        if is_noted and not rules:
            drafted = [lesson.id for lesson in drafts]
            note = asking.note(memory.last_call, drafted, with_card=not memory.has_card)
            memory.has_card = True
        return note

    def _asked_for(self, prompt: str) -> list[list[str]]:
        """List the commands that a draft forbids and the prompt names, each behind the draft's id."""
        if not os.path.isdir(places.private(self.repo, "drafts")):
            return []
        book = RuleBook.in_force(Catalog(self.repo, look_up_to=0))
        drafts = [g for g in book.suspects("forbid_command", prompt) if g.origin == "draft"]
        if not drafts:
            return []
        from reflectgit.lesson.command_pattern import is_named_in

        return [
            [guard.lesson.id, pattern]
            for guard in drafts
            for pattern in guard.lesson.forbid_command
            if is_named_in(pattern, prompt)
        ]

    def _has_path(self, pattern: str) -> bool:
        from reflectgit.anchors.trees import WorkTree

        return WorkTree(self.repo, {}).has(pattern)

    def _draft(self, lessons: "list[Lesson]") -> "list[Lesson]":
        """Draft what was just typed, even if its draft was rejected before. Returns what is new."""
        from reflectgit.authoring.drafts import Drafter, source_of
        from reflectgit.lesson.draft_files import mark_new

        memory, source = self.memory, source_of(self.event.client, self.event.session)
        new = Drafter(self.repo, again=True).offer_stated(lessons, source)
        own = (lesson.id for lesson in new if lesson.source == source)
        memory.drafted = [id_ for id_ in own if id_ not in memory.seen]
        for lesson in new:
            mark_new(self.repo, lesson.id)
        memory.seen += [lesson.id for lesson in new]  # this conversation has just heard them
        return new
