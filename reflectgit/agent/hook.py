"""Answer a coding agent's hook: with one JSON object or nothing, and never with a failure.

The rules come first, and hold even if the rest fails. A verdict never depends on a lock or a
write, since a failure of either would let a call through.
"""

import json
import os
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Literal

from reflectgit.agent.events import earlier_delivery, just_asked_for, remember, respond
from reflectgit.base import ReflectError, ids, limits, stdin
from reflectgit.clients import protocol
from reflectgit.clients.protocol import HookEvent, Reply, ToolCall
from reflectgit.git import Repo
from reflectgit.git.repo import work_trees_around
from reflectgit.lesson.catalog import Catalog
from reflectgit.rules import calls
from reflectgit.rules.effects import Activity, Effects
from reflectgit.rules.repositories import Repositories
from reflectgit.rules.rule_book import RuleBook, unpaused
from reflectgit.store import counts, files, places, state
from reflectgit.store.hook_runtime import contained

if TYPE_CHECKING:
    from reflectgit.rules.model import Violation


# A call this large is still held to the rules, or its size alone would get it past them.
_CALL_BYTES = 8 * limits.PAYLOAD_BYTES
_PROJECT_VARIABLES = ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "CURSOR_PROJECT_DIR")
# Only a call that names one of these, or removes a folder, can lift or make a rule.
_LIFTING_CLUES = ("reflect", "settings.json", "settings.local.json", "hooks.json")
_WRITING_SECONDS = 10  # after which a call that the script left half-written stays so
_QUIET_AFTER = 3  # conversations in which a draft's rule was overridden
_GONE_QUIET = (
    "agents keep overriding the draft {}, so it stops no more calls. Approve, edit or reject it"
)


def run(client: str, event_name: str) -> None:
    if client not in protocol.names():
        return
    try:
        data = stdin.read_input(_CALL_BYTES)
        event = protocol.load(client).read_event(event_name, stdin.payload_in(data))
    except (ReflectError, OSError, ValueError):
        return
    if event is None or (len(data) > limits.PAYLOAD_BYTES and not event.call):
        return
    # The shell may have left the project, but a client says where that is, or starts hooks there.
    repositories = Repositories(event.cwd, *(os.environ.get(v, "") for v in _PROJECT_VARIABLES))
    reply = Reply() if event.kind == "permission" else _reply(repositories, event)
    if event.starts_subagent and not reply.refusal:
        start = event._replace(kind="start", call=None, subagent=event.identity)
        reply = _reply(repositories, start)
    answer = protocol.load(event.client).answer(event, reply)
    if answer is not None:
        with suppress(OSError):  # the client has stopped waiting
            sys.stdout.write(json.dumps(answer))
            sys.stdout.flush()
    if (setting := os.environ.get("REFLECTGIT_WORDS")) and (repo := repositories.project()):
        from reflectgit.agent.prefilter import write_words

        with contained(repo, "words"), suppress(OSError):
            write_words(repo, setting)


def _reply(repositories: Repositories, event: HookEvent) -> Reply:
    where = f"{event.client} {event.name}"
    if event.call and event.kind == "before-tool":
        return _before_call(repositories, event, event.call, where)
    if repo := repositories.project():
        catch_up(repositories, repo)
    if event.call and (event.call.command or event.call.writes):
        with repositories.contained("rules"):
            _after_call(repositories, event, event.call)
    reply, send_back = Reply(), ""
    if repo is None:
        return reply
    with contained(repo, where):
        with contained(repo, "rules"):
            if event.kind == "prompt" or event.ended or event.scheduled or event.task:
                from reflectgit.clients import background

                event, ended = background.follow(repo, event)
                for call in ended:
                    _after_call(repositories, event, call)
            if event.kind == "stop" and not event.continued:
                send_back = _at_stop(repositories, repo, event)
            elif event.loses_context:
                Activity(repo, event.session, event.subagent).note("compacted", "")
        # Having been sent back already, the agent is not also asked for a report.
        reply = respond(repo, event._replace(continued=event.continued or bool(send_back)))
    return Reply(send_back=send_back) if send_back else reply


def catch_up(repositories: Repositories, clone: Repo) -> None:
    """Take note of the calls that our script has put off in a clone, as of when each came."""
    with contained(clone, "calls"):
        finished, activity_of, trees_of = [], cache(Activity), cache(work_trees_around)
        for event, is_timed in sorted(_take_calls(clone), key=lambda each: each[0].put_off):
            if not event.call or not (repo := repositories.open(trees_of(event.cwd)[0])):
                continue
            activity, command = activity_of(repo, event.session), event.call.command
            if event.kind == "before-tool":
                activity.note_call("began", command, event.put_off)
                continue
            finished.append((repo, event))
            if command and is_timed:  # the time of a file that it wrote may be the very same
                activity.note_call("ended", command, event.put_off + 1e-6)
                activity.note("visited", repo.root)
            if command:
                _count_answers(repo, activity, now=event.put_off)
        if finished:
            remember(finished)


def _take_calls(repo: Repo) -> Iterator[tuple[HookEvent, bool]]:
    """Yield each call that was put off, and whether a rule needs its times. It is then gone."""
    folder = places.private(repo, "hooks", "calls")
    for file in (os.path.join(folder, name) for name in files.names_in(folder)):
        with suppress(OSError, ValueError, ImportError):
            when, data = os.stat(file).st_mtime, files.read_bytes(file) or b""
            if not data.endswith(b"\n") and 0 <= time.time() - when < _WRITING_SECONDS:
                continue
            os.unlink(file)  # which fails for all but one of the hooks that run side by side
            client, name, timing, text = data.decode(errors="replace").split(" ", 3)
            if event := protocol.load(client).read_event(
                name, stdin.payload_in(bytearray(text, "utf-8"))
            ):
                yield event._replace(put_off=when), timing == "timed"


def _before_call(repositories: Repositories, event: HookEvent, call: ToolCall, where: str) -> Reply:
    views: list[tuple[Repo, RuleBook, Effects]] = []
    # Each clone has its own pauses and counts, which its worktrees share.
    by_clone: dict[str, tuple[Repo, list[Violation]]] = {}
    with repositories.contained(where):
        for repo, book, effects in repositories.acted_on(call, Catalog.for_hook):
            views.append((repo, book, effects))
            if book.has(*calls.NEED_ACTIVITY):
                catch_up(repositories, repo)
            activity = Activity(repo, event.session)
            if book.packed and (found := calls.violations(repo, book, effects, activity)):
                by_clone.setdefault(repo.common_dir, (repo, []))[1].extend(found)
    with repositories.contained(where):
        stopping = [v for repo, found in by_clone.values() for v in _judged(repo, event, found)]
        if stopping:
            from reflectgit.rules.wording import call_refusal

            return Reply(refusal=call_refusal(stopping))
        ours = [(repo, book, effects) for repo, book, effects in views if effects.root == repo.root]
        if refusal := next(filter(None, (_lifting_refusal(*view) for view in ours)), ""):
            return Reply(refusal=refusal, person_may_allow=True)
        for repo, book, effects in ours:
            calls.note_start(book, effects, Activity(repo, event.session))
    return Reply()


def _lifting_refusal(repo: Repo, book: RuleBook, effects: Effects) -> str:
    written = (write.path + write.new_text for write in effects.writes)
    named = " ".join((effects.words, *written)).lower()
    if not effects.removed_folders and not any(clue in named for clue in _LIFTING_CLUES):
        return ""
    from reflectgit.rules import lifting, wording

    if guards := lifting.confirmed(book.guards(), effects):
        return wording.confirming_refusal(guards[0])
    if guards := lifting.lifted(repo, book.guards(), effects):
        return wording.lifting_refusal(guards)
    if (drafts := lifting.approved(effects)) is not None:
        from reflectgit.agent.announcing import awaiting_approval

        words = ""
        with contained(repo, "drafts"):  # the person is asked in any case
            words = awaiting_approval(repo, drafts)
        return f"{wording.making_refusal('approve a draft')}\n{words}".rstrip()
    made = lifting.made_rule(repo, book.guards(), effects)
    return made and wording.making_refusal(f"make or change a rule with no review, by {made}")


def _after_call(repositories: Repositories, event: HookEvent, call: ToolCall) -> None:
    # There was a look before the call, so a quick one will do unless it wrote a lesson.
    wrote_lesson = any(".reflect" in path for path in call.written)
    look = Catalog if wrote_lesson else partial(Catalog, look_up_to=0)
    for repo, book, effects in repositories.acted_on(call, look):
        if effects.root == repo.root:
            catch_up(repositories, repo)
            calls.note_result(repo, book, effects, activity := Activity(repo, event.session))
            if book.has(*calls.NEED_TIMES) and (project := repositories.project()):
                Activity(project, event.session).note("visited", repo.root)
            if book.packed:
                _count_answers(repo, activity)


def _count_stops(repo: Repo, session: str, stopping: "list[Violation]") -> None:
    """Count each lesson's stop. It is not complied with until the agent has done something else."""
    required = {
        each.id: each.rule.pattern * (each.rule.kind == "require_command") for each in stopping
    }
    for id_, pattern in required.items():
        Activity(repo, session).note("awaited", f"{id_}\n{pattern}")
    counts.add(repo, "stopped", required)
    counts.add(repo, "unanswered", required)


def _count_answers(
    repo: Repo, activity: Activity, overridden: Collection[str] = (), now: float = 0.0
) -> None:
    """Count the stops that a call has now followed. A required command has to have passed."""
    answered, passed = activity.latest("answered"), activity.latest("passed")
    for about, when in activity.latest("awaited", now or float("inf")).items():
        id_, _, pattern = about.partition("\n")
        is_met = not pattern or passed.get(pattern, 0) > when or id_ in overridden
        if is_met and answered.get(about, 0) < when:
            activity.note("answered", about, now)
            counts.add(repo, "unanswered", [id_], -1)


def _at_stop(repositories: Repositories, project: Repo, event: HookEvent) -> str:
    """Say why the agent must go on: what it owes in any work tree that it worked in."""
    visited = Activity(project, event.session).in_any_worktree("visited")
    repos = filter(None, map(repositories.open, dict.fromkeys((project.root, *visited))))
    owed = []
    for repo in repos:
        catch_up(repositories, repo)
        owed += _owed(repo, event)
    if not owed:
        return ""
    from reflectgit.rules.wording import stop_refusal

    return stop_refusal(owed)


def _owed(repo: Repo, event: HookEvent) -> "list[Violation]":
    """Choose what sends the agent back, once for one state of its work, and count it."""
    book, activity = RuleBook.in_force(Catalog.for_hook(repo)), Activity(repo, event.session)
    if not book.has(*calls.NEED_TIMES):
        return []
    from reflectgit.rules import required

    due = _heeded(repo, event, required.at_stop(repo, book, activity))
    changed, sent = activity.latest("wrote"), activity.latest("sent-back")
    warned = {*sent, *(activity.remembered_stops() if due else ())}
    owed = [
        each
        for each in due
        if _key(each) not in (warned if each.rule.kind == "forbid" else sent)
        or (each.guard.enforce == "block" and sent.get(_key(each), 0) < changed[each.path])
    ]
    for violation in owed:
        activity.note("sent-back", _key(violation))
    _count_stops(repo, event.session, owed)
    return owed


def _judged(repo: Repo, event: HookEvent, broken: "list[Violation]") -> "list[Violation]":
    """Judge in a transaction if possible: a call may come by two routes at once, and counts once."""
    with suppress(OSError), state.transaction(repo):
        return _stopping(repo, event, broken)
    return _stopping(repo, event, broken)


def _stopping(repo: Repo, event: HookEvent, broken: "list[Violation]") -> "list[Violation]":
    """Choose what stops the call, and count it. A `warn` rule stops one call in a context."""
    broken, activity = _heeded(repo, event, broken), Activity(repo, event.session, event.subagent)
    earlier = activity.remembered_stops()
    stopping = [
        each for each in broken if each.guard.enforce == "block" or _key(each) not in earlier
    ]
    recent = state.get(repo, "judged", key := ids.digest(event.session)) or []
    twin = earlier_delivery(recent, event)
    with suppress(OSError):
        state.put(repo, "judged", key, recent)
    if twin:
        # Both routes give the same answer, since the client may heed either.
        when, by_other_route = twin
        just_stopped = [each for each in broken if earlier.get(_key(each), 0) >= when]
        return just_stopped if by_other_route and just_stopped else stopping
    kind: Literal["stopped", "overridden"] = "stopped" if stopping else "overridden"
    counted = stopping or [each for each in broken if _key(each) not in activity.latest(kind)]
    for violation in counted:
        activity.note(kind, _key(violation))
    if stopping:
        _count_stops(repo, event.session, stopping)
    elif counted:
        counts.add(repo, kind, overridden := {violation.id for violation in counted})
        _count_answers(repo, Activity(repo, event.session), overridden)
        for id_ in {each.id for each in counted if _is_quiet(activity, each)}:
            with suppress(OSError):
                state.post_notice(repo, _GONE_QUIET.format(id_))
    return stopping


def _heeded(repo: Repo, event: HookEvent, broken: "list[Violation]") -> "list[Violation]":
    """Leave out what is paused, what a draft forbids but was just asked for, and quiet drafts."""
    asked_for, activity = just_asked_for(repo, event.session), Activity(repo)
    return [
        each
        for each in unpaused(repo, broken)
        if each.guard.origin != "draft"
        or not ([each.id, each.rule.pattern] in asked_for or _is_quiet(activity, each))
    ]


def _is_quiet(activity: Activity, violation: "Violation") -> bool:
    """Whether it is a draft's rule that agents keep overriding. A changed pattern starts afresh."""
    overrides = activity.conversations_with("overridden", _key(violation))
    return violation.guard.origin == "draft" and overrides >= _QUIET_AFTER


def _key(violation: "Violation") -> str:
    return ids.digest(f"{violation.id}\0{violation.rule}")
