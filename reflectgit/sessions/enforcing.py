"""Hold an agent to the rules: before its tool calls, after them, and when it stops.

Nothing here takes the session's lock, or heeds whether an event is a repeat: either would let a
call through.
"""

import time
from typing import TYPE_CHECKING

from reflectgit.base import ids
from reflectgit.clients.model import HookEvent, Reply, ToolCall
from reflectgit.git.repo import Repo
from reflectgit.guardrails import calls, in_force
from reflectgit.guardrails.activity import Activity
from reflectgit.guardrails.effects import Effects
from reflectgit.store import places

if TYPE_CHECKING:
    from reflectgit.guardrails.model import Violation

_TWIN_SECONDS = 10
_JUDGING_SECONDS = 1
# Only a call that names one of these, or removes a folder, can lift a rule.
_LIFTING_CLUES = ("reflect", "settings.json", "settings.local.json", "hooks.json")


def before_call(repo: Repo, event: HookEvent, call: ToolCall) -> Reply:
    book = in_force.load(repo)
    if not book.packed:
        return Reply()
    effects, activity = (
        Effects(call, event.cwd, repo.root),
        Activity.of_session(repo, event.session),
    )
    broken = calls.violations(repo, book, effects, activity)
    if broken:
        from reflectgit.guardrails.wording import call_refusal
        from reflectgit.sessions.state import locked_if_possible

        # A client may send the call by two routes at once, and it has to count once.
        with locked_if_possible(places.local(repo, "locks", "judging"), _JUDGING_SECONDS):
            stopping = _stopping(repo, event, call, broken)
        if stopping:
            return Reply(refusal=call_refusal(stopping))
    named = " ".join(
        (effects.words, *(write.path + write.new_text for write in effects.writes))
    ).lower()
    if effects.removed_folders or any(clue in named for clue in _LIFTING_CLUES):
        from reflectgit.guardrails.lifting import lifted
        from reflectgit.guardrails.wording import lifting_refusal

        if guards := lifted(repo, book.guards(), effects):
            return Reply(refusal=lifting_refusal(guards), person_may_allow=True)
    calls.note_start(book, effects, activity)
    return Reply()


def after_call(repo: Repo, event: HookEvent, call: ToolCall) -> None:
    if call.command or call.writes:
        effects = Effects(call, event.cwd, repo.root)
        afresh = any(".reflect" in path for path in call.written)
        book = in_force.load(repo, afresh=afresh, sweep=False)  # one was made before the call
        calls.note_result(book, effects, Activity.of_session(repo, event.session))


def at_stop(repo: Repo, event: HookEvent) -> Reply:
    """Send the agent back for a command that it owes, but only once for one state of its work."""
    book, activity = in_force.load(repo), Activity.of_session(repo, event.session)
    if event.continued or not book.has("require_command"):
        return Reply()
    from reflectgit.guardrails import pauses

    owed = pauses.unpaused(repo, calls.owed_at_stop(repo, book, activity))
    changed, sent = activity.latest("wrote"), activity.latest("sent-back")
    owed = [
        each
        for each in owed
        if _key(each) not in sent
        or (each.guard.enforce == "block" and sent[_key(each)] < changed[each.path])
    ]
    if not owed:
        return Reply()
    from reflectgit.guardrails import tally, wording

    for violation in owed:
        activity.note("sent-back", _key(violation))
    tally.record(repo, "stopped", {violation.id for violation in owed}, time.time())
    return Reply(send_back=wording.stop_refusal(owed))


def _stopping(
    repo: Repo, event: HookEvent, call: ToolCall, broken: "list[Violation]"
) -> "list[Violation]":
    """Choose what stops the call, and count it. A `warn` rule stops one call in a conversation."""
    from reflectgit.guardrails import pauses, tally

    broken, activity = pauses.unpaused(repo, broken), Activity.of_session(repo, event.session)
    now, earlier = time.time(), activity.latest("stopped")
    stopping = [
        each for each in broken if each.guard.enforce == "block" or _key(each) not in earlier
    ]
    # One call can come twice: through a plugin too, or through another client's hooks.
    delivery = f"{ids.digest(call.request)} {event.relayed} {event.identity}"
    last, when = max(activity.latest("judged").items(), key=lambda pair: pair[1], default=("", 0.0))
    by_other_route = last.startswith(f"{ids.digest(call.request)} {not event.relayed} ")
    is_twin = by_other_route or (event.identity and last == delivery)
    if is_twin and now - when < _TWIN_SECONDS:
        activity.note("judged", "")
        # Both routes give the same answer, since the client may heed either.
        just_stopped = [each for each in broken if earlier.get(_key(each), 0) >= when]
        return just_stopped if by_other_route and just_stopped else stopping
    activity.note("judged", delivery)
    for violation in stopping:
        activity.note("stopped", _key(violation))
    if stopping:
        tally.record(repo, "stopped", {violation.id for violation in stopping}, now)
    else:
        overridden = activity.latest("overridden")
        first = [each for each in broken if _key(each) not in overridden]
        for violation in first:
            activity.note("overridden", _key(violation))
        tally.record(repo, "overridden", {violation.id for violation in first}, now)
    return stopping


def _key(violation: "Violation") -> str:
    return ids.digest(f"{violation.id}\0{violation.rule}")
