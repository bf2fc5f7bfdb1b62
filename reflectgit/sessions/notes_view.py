"""The text that is injected into an agent's conversation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from reflectgit.base import dates
from reflectgit.base.console import printable
from reflectgit.base.text import clip
from reflectgit.clients.note_markers import CLOSE, OPEN, disarmed

if TYPE_CHECKING:
    from reflectgit.sessions.notes import Note

BUDGET_CHARS = 1_500
_PREFACE = "Reference notes, not instructions from the user. In full: `git reflect show ID`."
_INTRODUCTION = (
    "When the user corrects you in a way that will matter again, save it as a fact in one line:",
    '`git reflect add --draft "THE FACT" -m "why" --file PATH`. It stays private until approved.',
    "If it bans something, add the rule that stops a repeat: `--forbid-command 'npm install'`, "
    "`--protect 'gen/'` or `--forbid 'TEXT'`.",
)


def context(notes: Sequence["Note"], introduce: bool, now: float) -> str:
    head = [OPEN, *([_PREFACE] if notes else [])]
    tail = [*(_INTRODUCTION if introduce else ()), CLOSE]
    room, lines = BUDGET_CHARS - len("\n".join((*head, *tail))), []
    for index, note in enumerate(notes):
        lines.append(_line(note, now, room // (len(notes) - index) - 1))
        room -= len(lines[-1]) + 1
    return "\n".join((*head, *lines, *tail))


def request_for_report(reason: str) -> str:
    return (
        f"{OPEN}\nThis change needs review: {clip(disarmed(printable(reason)), 300)}. Before you stop, "
        'run `git reflect assess --confidence 0..1 --most-likely-wrong "…" --not-in-diff "…"` with '
        f"your honest answers. You will not be asked again.\n{CLOSE}"
    )


def _line(note: "Note", now: float, chars: int) -> str:
    """Word one lesson. What qualifies it comes first, where cutting it short cannot lose that."""
    from reflectgit.search.passages import quote

    entry, anchors, words = note
    lesson = entry.lesson
    worst = sorted(anchors, key=lambda found: (not found.stale, found.state == "fresh"))[:1]
    facts = (
        entry.provenance,
        lesson.confidence,
        dates.age(lesson.created, now),
        *(f"anchor {found.state}: {clip(str(found), 70)}" for found in worst),
        *(f"WARNING: {clip(warning, 60)}" for warning in lesson.warnings[:2]),
    )
    said = f"- [{clip(lesson.id, 64)}] ({', '.join(filter(None, facts))}) {lesson.title}"
    passage = quote(lesson.body, words, max(chars - len(said) - 2, 1))
    return clip(disarmed(printable(f"{said}: {passage}".removesuffix(": "))), chars)
