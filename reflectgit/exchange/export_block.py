"""Keep a budgeted block of lessons in an instruction or memory file, for an agent with no hooks."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from reflectgit.anchors.locator import Locator
from reflectgit.base import MalformedFileError, clip, one_line, plural
from reflectgit.base.text import as_empty_lines, code_span, reveal
from reflectgit.clients.note_markers import disarmed
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import CONFIDENCES, LessonType, Located
from reflectgit.lesson.rule_syntax import in_words
from reflectgit.safety.credentials import without_credentials

START = "<!-- reflectgit:start -->"
END = "<!-- reflectgit:end -->"

# A marker inside a code fence is an example.
_MARKER = re.compile(
    r"(?ms)^ {0,3}(?P<fence>`{3,}(?=[^`\n]*$)|~{3,}).*?\n {0,3}(?P=fence)"
    rf"|(?:^|(?<=\A\ufeff))[ \t]*(?P<marker>{START}|{END})(?=[ \t]*\r?$)"
)

# In the order of what it costs an agent not to know them.
_SECTIONS: dict[LessonType, str] = {
    "guardrail": "Guardrails",
    "correction": "Corrections",
    "decision": "Decisions",
    "preference": "Preferences",
    "fact": "Facts",
    "workflow": "Workflows",
    "strategy": "Strategies",
}
_ALWAYS = "For every task"
_SHORTEST_LINE = 16

_HEAD = (
    "## Lessons learned\n\n"
    "Written by `git reflect export` from `.reflect/lessons/`; edits here are overwritten. "
    "In full: `git reflect show ID`."
)
_SHOWN_ANCHORS = 3
_SHOWN_RULES = 5
_CODE_SPAN_OR_MARK = r"(?<![`\\])(`++).+?(?<!`)\1(?!`)|\\|`|<(?=[A-Za-z/!?])|(?<!\w)@(?=\S)"


class Layout(NamedTuple):
    budget: int
    excerpt: int
    sectioned: bool


# An instruction file is in every request, and a memory file is read when it is wanted.
LAYOUTS = {"block": Layout(4_000, 200, False), "memory": Layout(24_000, 700, True)}


def bounds(text: str) -> tuple[int, int] | None:
    """Where the block starts and ends, with its markers, or `None` if there is none."""
    markers = [match for match in _MARKER.finditer(text) if match["marker"]]
    for match, expected in zip(markers, (START, END, *[""] * len(markers)), strict=False):
        if match["marker"] != expected or len(markers) == 1:
            raise MalformedFileError(
                f"has `{match['marker']}` out of place",
                f"Keep one `{START}` with one `{END}` after it, or delete the block",
                text.count("\n", 0, match.start()) + 1,
            )
    return (markers[0].start("marker"), markers[1].end()) if markers else None


def with_block(text: str, inside: str) -> str:
    """Replace the block, or append one that ends its line only if the text did.

    With nothing `inside`, a block that is there is taken out.
    """
    newline, old = "\r\n" if "\r\n" in text else "\n", bounds(text)
    block = f"{START}\n{inside}\n{END}".replace("\n", newline)
    if not old and not text.lstrip("\ufeff"):
        return text + block + newline
    if not old:
        return text + newline + (block + newline if text.endswith("\n") else newline + block)
    before, after = text[: old[0]], text[old[1] :]
    if inside:
        return before + block + after
    if not after:
        return re.sub(r"(?:\r?\n){1,2}\Z", "", before)
    return re.sub(r"(?<=\n)\r?\n\Z", "", before) + re.sub(r"\A[ \t]*\r?\n", "", after)


def blanked(text: str) -> str:
    """Turn every block into empty lines, even one that has lost its end."""
    return re.sub(rf"(?ms)^[ \t]*{START}.*?(?:{END}|\Z)", as_empty_lines, text)


def content(library: Library, entries: list[Entry], layout: Layout) -> tuple[str, list[str]]:
    """Write the best lessons that fit, and count the rest. Return their ids too."""
    budget, excerpt, sectioned = layout
    total, best = len(entries), _best(library, entries, budget // _SHORTEST_LINE)
    with Locator(library) as locator:
        anchors = {entry: locator.of(entry) for entry in best}
    stale = {entry for entry in best if any(anchor.stale for anchor in anchors[entry])}
    best.sort(key=lambda entry: (entry.origin == "draft", not entry.lesson.always, entry in stale))
    room = budget - len(with_block("", "")) - len(_HEAD) - len(_omitted(total)) - 3
    chosen: dict[str, list[str]] = {}
    ids = []
    for entry in best:
        line = _line(entry, anchors[entry], excerpt)
        section = _ALWAYS if entry.lesson.always else _SECTIONS[entry.lesson.type]
        heading = f"\n### {section}\n" if sectioned else ""
        opening = len(heading) + 1 if sectioned and heading not in chosen else 0
        if len(line) + opening >= room:
            line = _line(entry, anchors[entry], 0)
        if len(line) + opening < room:
            room -= len(line) + opening + 1
            chosen.setdefault(heading, []).append(line)
            ids.append(entry.lesson.id)
    order = [f"\n### {name}\n" for name in (_ALWAYS, *_SECTIONS.values())] if sectioned else [""]
    listed = [line for head in order if head in chosen for line in (head, *chosen[head])]
    omitted = ["", _omitted(total - len(ids))] if total > len(ids) else []
    return "\n".join((_HEAD, *listed, *omitted)), ids


def _best(library: Library, entries: list[Entry], most: int) -> list[Entry]:
    """Rank lessons by the repository alone, so that two people export the same block."""
    kinds = list(_SECTIONS)

    def rank(entry: Entry) -> tuple[int, ...]:
        lesson, feedback = entry.lesson, library.feedback(entry)
        return (
            entry.origin == "draft",
            not lesson.always,
            feedback.disputed > feedback.helped,
            lesson.type != "guardrail" and not lesson.rules,
            -CONFIDENCES.index(lesson.confidence),
            feedback.disputed - feedback.helped,
            kinds.index(lesson.type),
        )

    newest = sorted(entries, key=lambda entry: (entry.lesson.created, entry.id), reverse=True)
    return sorted(newest, key=rank)[:most]


def cleaned(text: str) -> str:
    """Remove credentials, and reveal what an agent would see and a reviewer would not."""
    return reveal(without_credentials(text))


def _omitted(count: int) -> str:
    return f'{plural(count, "more lesson")} did not fit. Search all: `git reflect recall "WORDS"`.'


def _line(entry: Entry, located: Sequence[Located], excerpt: int) -> str:
    lesson = entry.lesson
    anchors = sorted(located, key=lambda anchor: not anchor.stale)[:_SHOWN_ANCHORS]
    facts = (
        f"id {clip(lesson.id, 64)}",
        *(["unreviewed draft"] if entry.origin == "draft" else []),
        *map(_place, anchors),
        *(in_words(rule, lesson._replace(anchors=())) for rule in lesson.rules[:_SHOWN_RULES]),
        *(["more rules"] if lesson.rules[_SHOWN_RULES:] else []),
        *(f"WARNING: {clip(warning, 60)}" for warning in lesson.warnings),
    )
    prose = re.sub(r"(?ms)^ *```[^\n]*\n(.*?)^ *```", _as_spans, lesson.body[: 8 * excerpt])
    prose = re.sub(r"(?m)^#+ .*", r"\g<0>:", prose)
    said = one_line(f"**{lesson.title}** {clip(one_line(prose), excerpt)}")
    # Apart, so that a stray backtick in the text cannot pair with a pattern's.
    return f"- {_inert(said)} ({'; '.join(map(_inert, facts))})"


def _as_spans(fenced: re.Match[str]) -> str:
    """Make a code span of each line, since two commands run together would read as one."""
    return "; ".join(code_span(line.strip()) for line in fenced[1].split("\n") if line.strip())


def _place(anchor: Located) -> str:
    """Name an anchor without line numbers, which would change the block as the code shifts."""
    place = code_span(str(anchor.now._replace(lines=None)))
    return f"{place} is {anchor.label}" if anchor.stale else place


def _inert(line: str) -> str:
    """Escape what could end the block, hide what follows, or make a client read an `@file`."""
    line = disarmed(reveal(cleaned(line), also="\n"))
    line = line.replace("<!--", "<! --").replace("-->", "-- >")
    return re.sub(_CODE_SPAN_OR_MARK, lambda found: found[0] if found[1] else f"\\{found[0]}", line)
