"""Lessons as Markdown for an agent that has no hooks to recall them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from reflectgit.base.text import clip, one_line, plural, reveal
from reflectgit.clients.note_markers import disarmed
from reflectgit.lesson.model import Lesson, LessonType, Located, Rule
from reflectgit.lesson.rule_syntax import in_words
from reflectgit.safety.credentials import without_credentials

# In the order of what it costs an agent not to know them.
SECTIONS: dict[LessonType, str] = {
    "guardrail": "Guardrails",
    "correction": "Corrections",
    "decision": "Decisions",
    "preference": "Preferences",
    "fact": "Facts",
    "workflow": "Workflows",
    "strategy": "Strategies",
}
SMALLEST_BUDGET = 400
SHORTEST_LINE = 16

_HEAD = (
    "## Lessons learned\n\n"
    "Written by `git reflect export` from `.reflect/lessons/`; edits here are overwritten. "
    "In full: `git reflect show ID`."
)
_SHOWN_ANCHORS = 3
_SHOWN_RULES = 5
_CODE_SPAN = r"((?<![`\\])`[^`]+`(?!`))"


class BlockEntry(NamedTuple):
    lesson: Lesson
    anchors: Sequence[Located]
    draft: bool


class BlockText(NamedTuple):
    text: str
    ids: list[str]


def fitted(
    items: Sequence[BlockEntry], total: int, budget: int, excerpt: int, sectioned: bool
) -> BlockText:
    """Write the first items that fit in `budget` characters, and count the rest of `total`."""
    room = budget - len(_HEAD) - len(_omitted(total)) - 3
    chosen: dict[str, list[str]] = {}
    ids = []
    for item in items:
        line = _line(item, excerpt)
        heading = f"\n### {SECTIONS[item.lesson.type]}\n" if sectioned else ""
        opening = len(heading) + 1 if sectioned and heading not in chosen else 0
        if len(line) + opening >= room:
            line = _line(item, 0)
        if len(line) + opening < room:
            room -= len(line) + opening + 1
            chosen.setdefault(heading, []).append(line)
            ids.append(item.lesson.id)
    order = [f"\n### {name}\n" for name in SECTIONS.values()] if sectioned else [""]
    listed = [
        line for heading in order if heading in chosen for line in (heading, *chosen[heading])
    ]
    omitted = ["", _omitted(total - len(ids))] if total > len(ids) else []
    return BlockText("\n".join((_HEAD, *listed, *omitted)), ids)


def cleaned(text: str) -> str:
    """Remove credentials, and reveal what an agent would see and a reviewer would not."""
    return reveal(without_credentials(text))


def _omitted(count: int) -> str:
    return f'{plural(count, "more lesson")} did not fit. Search all: `git reflect recall "WORDS"`.'


def _line(item: BlockEntry, excerpt: int) -> str:
    lesson = item.lesson
    anchors = sorted(item.anchors, key=lambda anchor: not anchor.stale)[:_SHOWN_ANCHORS]
    facts = (
        f"id {clip(lesson.id, 64)}",
        *(["unreviewed draft"] if item.draft else []),
        *map(_place, anchors),
        *(in_words(_clipped(rule), lesson.before) for rule in lesson.rules[:_SHOWN_RULES]),
        *(f"WARNING: {clip(warning, 60)}" for warning in lesson.warnings),
    )
    prose = re.sub(r"(?ms)^ *```[^\n]*\n(.*?)^ *```", _as_spans, lesson.body[: 8 * excerpt])
    prose = re.sub(r"(?m)^#+ (.*)", r"\1:", prose)
    line = f"**{lesson.title}** {clip(one_line(prose), excerpt)} ({'; '.join(facts)})"
    return f"- {_inert(one_line(line))}"


def _clipped(rule: Rule) -> Rule:
    return rule._replace(pattern=clip(rule.pattern, 100))


def _as_spans(fenced: re.Match[str]) -> str:
    """Make a code span of each line, since two commands run together would read as one."""
    return "; ".join(f"`{line.strip()}`" for line in fenced[1].split("\n") if line.strip())


def _place(anchor: Located) -> str:
    """Name an anchor without line numbers, which would change the block as the code shifts."""
    place = f"`{anchor.now._replace(lines=None)}`"
    return f"{place} is {anchor.state}" if anchor.stale else place


def _inert(line: str) -> str:
    """Escape what could end the block, hide what follows, or make a client read an `@file`."""
    line = disarmed(cleaned(line)).replace("<!--", "<! --").replace("-->", "-- >")
    parts = re.split(_CODE_SPAN, line)
    parts[::2] = [
        re.sub(r"\\|`|<(?=[A-Za-z/!?])|(?<!\w)@(?=\S)", r"\\\g<0>", part) for part in parts[::2]
    ]
    return "".join(parts)
