"""Read the queued conversations and draft their lessons, within limits that keep it cheap.

If the user opted in, their own agent words the lessons, and what it says is checked.
"""

import json
import os
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from reflectgit.agent import queue
from reflectgit.agent.scan import Scan
from reflectgit.anchors.trees import WorkTree
from reflectgit.authoring import rule_fields
from reflectgit.authoring.drafts import Drafter, source_of
from reflectgit.base import dates, programs, values
from reflectgit.base.errors import MalformedError, ReflectError
from reflectgit.base.json_text import items, mapping, parse_json
from reflectgit.base.text import clip, one_line
from reflectgit.clients import payloads, protocol
from reflectgit.git.repo import LOCATING_VARIABLES, Repo
from reflectgit.lesson import draft_files, lesson_file
from reflectgit.lesson.model import Lesson
from reflectgit.rules.backtest import failed_examples
from reflectgit.store import error_log, files, markdown, places

_PER_RUN = 3
_PER_DAY = 20
_SETTING = "reflect.distiller"
_SECONDS = 300
_MOST_LESSONS = 3
_BODY_CHARS = 2_000
_LISTED_FINDINGS = 20
# It may not set a confidence, or what it supersedes.
_ALLOWED = ("title", "type", "tags", "anchors", "entities", "relations")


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

    drafter, failures = Drafter(repo), []
    for entry in entries:
        # Counted first, so that an entry that kills the process is set aside too.
        queue.save(repo, tried := entry._replace(failures=entry.failures + 1))
        try:
            is_finished = _read(repo, entry, drafter)
        except (ReflectError, OSError) as error:
            failures.append(f"{entry.client} session {entry.session[:8]}: {error}")
            if tried.set_aside:
                why = f"set aside after {queue.MOST_FAILURES} failures: {failures[-1]}"
                error_log.log(repo, "drain", ReflectError(why))
        else:
            latest = queue.read(repo, entry.session)  # the session may have gone on meanwhile
            done = latest.time == entry.time
            has_unsaved = latest.has_unsaved and not (done and is_finished)
            queue.save(repo, latest._replace(failures=0, done=done, has_unsaved=has_unsaved))
    for lesson in drafter.saved:
        draft_files.mark_new(repo, lesson.id)
    return Drained(len(entries) - len(failures), drafter.saved, failures)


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
        if len(faults) == len(minor_faults) and not any(failed_examples(repo, ruled)):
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
