"""Read a page's layout as its author meant it: what a label covers, and what is one entry."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile

from reflectgit.base.text import words
from reflectgit.importing import outline, wording
from reflectgit.importing.outline import BOLD_LEVEL, Block, Section
from reflectgit.lesson.titles import plain

_FIELDS = words("""
    action cause confidence context correction date details error evidence finding fix
    happened impact insight issue keywords learning lesson mistake prevention problem rationale
    reason resolution result rule severity situation solution source status summary symptom symptoms
    tags takeaway ticket trigger why workaround
""")
_FIELD = r"[*_]*([^\W\d][\w ]{1,24}?)[*_]*[:\uff1a]"
_BOLD = r"\*\*[^*]{1,60}(?<![.!])\*\*:?\s*"
_OPENING_TAG = r"<(?!br|hr|img|details|div|p\b)([a-zA-Z][\w -]*(?:=\"[^\"]*\")?)>\s*"
_SUMMARY = r"<summary>(?:<\w+>)?([^<]+)(?:</\w+>)?</summary>\s*"
_CLOSING_TAG = r"</[\w-]+>\s*"
_LIST_NAMES = r"(?i)\b(?:rules|principles|conventions|guidelines|gotchas|lessons|standards)\b"


def sections(text: str, first_line: int) -> list[Section]:
    blocks = (part for block in outline.blocks(text, first_line) for part in _detached(block))
    return [part for section in outline.sections_of(_marked(blocks)) for part in _covered(section)]


def entries(sections: list[Section], of_lessons: bool) -> Iterator[tuple[Section, bool]]:
    """Yield each section, and whether it is one entry. An entry takes in the sections below it."""
    fields = [_fields_of(sections, index) for index in range(len(sections))]
    uses = Counter(name for names in fields for name in names)
    index = 0
    while index < len(sections):
        section, below = sections[index], _below(sections, index)
        names = fields[index]
        # Labels that other sections have too are a form's fields, in any language.
        known = [n for n in names if _FIELDS & words(n) or (of_lessons and uses[n] > 1)]
        is_form = len(known) > 1 and 2 * len(known) >= len(names)
        is_leaf = all(each.headings[-1].is_label for each in below)
        if section.headings and (is_form or (is_leaf and _is_statement(section, of_lessons))):
            inner = [block for each in below for block in (each.headings[-1], *each.blocks)]
            yield Section(section.headings, [*section.blocks, *inner]), True
            index += len(below)
        else:
            yield section, False
        index += 1


def is_one_entry(text: str) -> bool:
    """Whether a whole page is one account, with parts such as "Problem" and "Fix"."""
    found = [each for each in entries(sections(text, 1), True) if each[0].headings]
    return len(found) == 1 and found[0][1]


def names_a_list(heading: str) -> bool:
    return wording.is_generic(heading) or bool(re.search(_LIST_NAMES, heading))


def _detached(block: Block) -> Iterator[Block]:
    """Cut off a label or lead-in that follows with no blank line, which Markdown would join on."""
    if not block.is_item and block.kind != "paragraph":
        yield block
        return
    lines = block.raw.split("\n")
    marks = f"{_BOLD}|{_OPENING_TAG}|{_SUMMARY}|{_CLOSING_TAG}"
    cuts = {0, len(lines)}
    for number, line in enumerate(lines if "```" not in block.raw else ()):
        if re.fullmatch(marks, line):
            cuts |= {number, number + 1}
    if block.is_item and lines[-1][:1].isupper() and lines[-1].rstrip("* ").endswith(":"):
        cuts.add(len(lines) - 1)
    for start, end in pairwise(sorted(cuts)):
        raw = "\n".join(lines[start:end])
        yield Block("paragraph", block.line + start, raw) if start else block._replace(raw=raw)


def _marked(blocks: Iterable[Block]) -> Iterator[Block]:
    """Make a label of a bold line or a tag, and prose of a label such as "Bad" or "Why"."""
    for block in blocks:
        is_prose = block.kind == "paragraph"
        if is_prose and (tag := re.fullmatch(f"{_OPENING_TAG}|{_SUMMARY}", block.raw)):
            name = re.sub(r'[_="]+', " ", tag[1] or tag[2]).strip()
            yield Block("heading", block.line, name, BOLD_LEVEL)
        elif is_prose and re.fullmatch(_CLOSING_TAG, block.raw):
            yield Block("heading", block.line, "", BOLD_LEVEL)
        elif block.is_label and wording.leans_back(block.text):
            yield Block("paragraph", block.line, block.raw)
        elif is_prose and re.fullmatch(_BOLD, block.raw) and not wording.leans_back(block.raw):
            yield Block("heading", block.line, block.raw, BOLD_LEVEL)
        else:
            yield block


def _covered(section: Section) -> Iterator[Section]:
    """End a label such as **Never:** where its list or example ends."""
    headings, blocks = section
    label = headings[-1] if headings and headings[-1].is_label else None
    if (
        label
        and label.raw.startswith("**")
        and (":" in label.raw or wording.is_negative(label.text))
    ):
        for index, block in enumerate(blocks[1:], 1):
            is_new = not wording.leans_back(block.raw) and not wording.points_back(block.raw)
            if block.kind == "paragraph" and blocks[index - 1].kind != "paragraph" and is_new:
                yield Section(headings, blocks[:index])
                yield Section((*headings[:-1], label._replace(raw="")), blocks[index:])
                return
    yield section


def _below(sections: list[Section], index: int) -> list[Section]:
    headings = sections[index].headings
    later = (sections[each] for each in range(index + 1, len(sections)))
    return list(takewhile(lambda each: each.headings[: len(headings)] == headings, later))


def _fields_of(sections: list[Section], index: int) -> list[str]:
    """List a section's labels, such as "Cause:", and the headings directly below it."""
    headings, blocks = sections[index]
    texts = (block.text for block in blocks if block.is_item or block.kind == "paragraph")
    names = [name for text in texts for name in re.findall(rf"(?m)^{_FIELD}", text)]
    below = (each.headings for each in _below(sections, index))
    inner = [path[-1].text for path in below if len(path) == len(headings) + 1]
    # A long heading is an entry's title, whatever words it has.
    names += (
        name if len(name.split()) < wording.SENTENCE_WORDS else f"#{number}.{index}"
        for number, name in enumerate(inner)
    )
    return list(dict.fromkeys(plain(name).lower() for name in names if name))


def _is_statement(section: Section, of_lessons: bool) -> bool:
    """Whether the heading is the lesson, and the text below explains it."""
    heading = section.headings[-1]
    text = re.sub(r"^\W*\d[\d./-]*\W*", "", plain(heading.text))
    if names_a_list(text) or wording.is_bare_ban(text):
        return False
    has_list = any(block.is_item for block in section.blocks)
    if of_lessons:
        return len(text.split()) >= wording.SENTENCE_WORDS and bool(
            section.blocks or heading.level > 1
        )
    is_order = re.match(r"(?i)(?:always|never|do not|don't|avoid|prefer|use|keep|no) \S+ \S", text)
    return bool(is_order) and not has_list and not wording.governs_rest(text)
