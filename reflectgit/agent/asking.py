"""Ask the agent to save lessons: with a note on a prompt, and a look-back when its work ends.

The wording is in `templates/asking/`. All text that comes in here is redacted already.
"""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from reflectgit.base import NotIndexedError, clip, limits, one_line
from reflectgit.base.console import printable
from reflectgit.clients.note_markers import disarmed, marked
from reflectgit.git import Repo
from reflectgit.store import places, state

if TYPE_CHECKING:
    from reflectgit.clients.protocol import HookEvent

MOST_QUOTED = 20
_PROMPTS_BETWEEN_LOOK_BACKS = 10
_LONG_WORK_PROMPTS = 5
_MOST_LISTED = 5
_LINE_CHARS = 400
_MOST_COUNTED = 100
_READING_SECONDS = 1.0  # for transcripts that are not in the cache yet


class Typed(NamedTuple):
    """A prompt from which nothing has been saved."""

    text: str
    was_noted: bool
    trouble: str  # what had just gone wrong


def note(last_call: str, drafted: Sequence[str], *, with_card: bool) -> str:
    """Word the note. `drafted` has the ids of what was made of the prompt as it was typed."""
    card = _filled("card") if with_card else ""
    text = _filled("note", last_call=_safe(last_call), drafted="".join(drafted[:1]), card=card)
    return marked(text)


def count_prompt(repo: Repo) -> None:
    """Bring the next look-back in this clone one prompt nearer."""
    with suppress(OSError):
        if to_wait := _prompts_to_wait(repo):
            state.put(repo, "look-back", "", to_wait - 1)


def is_time_to_look_back(repo: Repo, unsaved: Sequence[Typed], *, has_committed: bool) -> bool:
    """Whether a piece of work has ended with something unsaved, and the last look-back is long past.

    Many people commit for themselves, so a long exchange with a note in it counts as one too.
    """
    is_long = len(unsaved) >= _LONG_WORK_PROMPTS and any(each.was_noted for each in unsaved)
    return bool(unsaved) and (has_committed or is_long) and not _prompts_to_wait(repo)


def look_back(
    repo: Repo, event: "HookEvent", unsaved: Sequence[Typed], risk: str, *, with_card: bool
) -> str:
    """Word the look-back, and start the wait for the next. `risk` is why a self-report is due."""
    state.put(repo, "look-back", "", _PROMPTS_BETWEEN_LOOK_BACKS)
    requests, failures = _repeats(repo, event, unsaved)
    text = _filled(
        "look-back",
        prompts="\n".join(map(_quoted, unsaved)),
        requests=_listed(requests),
        failures=_listed(failures),
        lessons=_listed(_nearest_lessons(repo, [*(t.text for t in unsaved), *failures])),
        card=_filled("card") if with_card else "",
        self_report=risk and self_report(risk),
    )
    return marked(text)


def self_report(risk: str) -> str:
    return _filled("self-report", reason=_safe(risk))


def _prompts_to_wait(repo: Repo) -> int:
    to_wait = state.get(repo, "look-back")
    return to_wait if to_wait in range(_PROMPTS_BETWEEN_LOOK_BACKS + 1) else 0


def _repeats(repo: Repo, event: "HookEvent", unsaved: Sequence[Typed]) -> tuple[list[str], ...]:
    """Word the requests, and the failures, that this conversation shares with earlier ones.

    What a lesson answers is left out.
    """
    from reflectgit.agent import repeats
    from reflectgit.clients.conversations import Conversation, Prompt, past
    from reflectgit.lesson.library import Library

    known = past(repo, seconds=_READING_SECONDS).conversations
    file = os.path.realpath(event.transcript)
    own = {event.session, *(each.session for each in known if each.file == file)}
    current = Conversation(session=event.session, prompts=tuple(Prompt(0, t.text) for t in unsaved))
    earlier = [each for each in known if each.session not in own]
    lessons = []
    with suppress(NotIndexedError):
        served = Library.of_work_tree(repo, wait_for_index=False).served if earlier else ()
        lessons = [entry.lesson for entry in served]
    requests = [
        f"in {len(each.sessions)} conversations: {each.text}"
        for each in repeats.requests([*earlier, current], _MOST_COUNTED, lessons)
        if event.session in each.sessions
    ]
    failures = [
        f"in {len(each.sessions)} conversations: `{clip(each.command, 100)}` gave "
        f"{clip(each.error, 120)}" + (each.fix and f"; then `{clip(each.fix, 120)}` worked")
        for each in repeats.failures(known, _MOST_COUNTED, lessons)
        if own & each.sessions or any(each.error in prompt.trouble for prompt in unsaved)
    ]
    return requests, failures


def _nearest_lessons(repo: Repo, texts: Sequence[str]) -> list[str]:
    from reflectgit.lesson.library import Library
    from reflectgit.search.recall import Question, recall

    question = Question(" ".join(texts)[: limits.QUERY_CHARS], limit=_MOST_LISTED)
    try:
        hits = recall(Library.of_work_tree(repo, wait_for_index=False), question).hits
    except NotIndexedError:
        return []
    return [f"[{hit.entry.link}] {hit.entry.lesson.title}" for hit in hits]


def _quoted(prompt: Typed) -> str:
    return f"> {_safe(prompt.text)}" + (prompt.trouble and f"\n  ({_safe(prompt.trouble)})")


def _listed(lines: Iterable[str]) -> str:
    return "\n".join(f"- {_safe(line)}" for line in list(lines)[:_MOST_LISTED])


def _safe(line: str) -> str:
    return clip(disarmed(printable(one_line(line))), _LINE_CHARS)


def _filled(template: str, **values: str) -> str:
    """Fill a template's `{names}`. A paragraph with a name that has no value is left out."""
    paragraphs = places.shipped_text("templates", "asking", f"{template}.md").strip().split("\n\n")
    kept = (each for each in paragraphs if all(map(values.get, re.findall(r"{(\w+)}", each))))
    return "\n".join(kept).format_map(values)
