"""What hooks remember about a conversation from one event to the next."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from reflectgit.base import ids
from reflectgit.base.json_text import SavedState
from reflectgit.clients.protocol import HookEvent
from reflectgit.git.repo import Repo
from reflectgit.store import places, state
from reflectgit.store.locks import locked

_LOCK_SECONDS = 5
_REPEAT_SECONDS = 10
_RECENT_EVENTS = 20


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
