"""The ids that the first release gave to the rules of a page.

A rejection is stored as an id and nothing else, and an id is a hash of the words as they were cut.
To know what a team has decided already, the page is cut that way once more. Never improve this.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from reflectgit.base.text import one_line, words
from reflectgit.importing import fields, outline
from reflectgit.importing.outline import Block
from reflectgit.lesson import text_key
from reflectgit.lesson.model import Lesson
from reflectgit.lesson.titles import plain

_SENTENCE_WORDS = 4
_SELF_EVIDENT_WORDS = 3
_GENERIC = words("""
    a added additional agent agents ai all and always architecture are assistant auto basic best
    claude code codex coding common conventions copilot core critical cursor custom decision
    decisions development do dos facts file follow following for gemini general gotchas guidance
    guide guidelines here important in index instructions key knowledge learned learnings lessons
    local log main md memories memory mind misc my notes of other our overview patterns pitfalls
    please practices preferences principles project reminders repo repository reusable rules
    standards style team the these things this tips to user
""")
_VERBS = words("""
    add always ask avoid be call check commit do don't ensure follow format keep make must never
    no only pin prefer put read remove return run squash test update use validate write
""")
_NEGATIVE = (
    r"(?i)\b(?:never|not|don['\u2019]?ts?|avoid|forbidden|prohibited|banned|anti-?patterns?"
    r"|bad|wrong|mistakes|deprecated)\b|❌|🚫"
)
_LEANS_BACK = (
    r"(?:It|Its|They|That|These|Those|Otherwise|However|Instead(?! of)|Then|So|But|Or|For example"
    r"|This(?! (?:project|repo\w*|codebase|app|package)))\b"
    r"|(?:Examples?|Why|How to apply|Reason|Good|Bad)\W{0,2}:"
)
_LINK = r"\[[^\]]*\]\([^)]*\)"
_SKIPPED = (
    r"(?i)this (?:file|document) (?:provides|contains|describes|gives|is for)\b.{0,200}$"
    r"|you are an? (?:\w+ ){0,3}(?:expert|assistant|engineer|developer)\b[^.]*(?:\.\w[^.]*)*\.?$"
    r"|\W*(?:last updated|todo|tbd|n/a|none)\b\W*[\d -]*$|</?[\w-]+>$|\W*$"
    rf"|(?:(?:see|read) )?(?:@\S++ ?|!?\[?!?{_LINK}(?:\]\([^)]*\))? ?)+\.?$"
)


class _Piece(NamedTuple):
    blocks: list[Block]
    lesson: Lesson


class FormerIds:
    def __init__(self, text: str, first_line: int, name: str, titled: bool) -> None:
        self._by_line: dict[int, str] = {}
        self._uses: Counter[str] = Counter()
        for blocks, lesson in _pieces(outline.sections(text, first_line), name, titled):
            id_ = lesson.id or text_key.id_of(lesson.text)
            self._uses[id_] += 1
            self._by_line |= {line: id_ for block in blocks for line in block.lines}

    def of(self, blocks: list[Block]) -> tuple[str, ...]:
        """List the ids of these blocks. A field that many entries repeat stands for none."""
        every = dict.fromkeys(self._by_line.get(block.line, "") for block in blocks)
        return tuple(id_ for id_ in every if self._uses[id_] == 1) or tuple(filter(None, every))


def was_split(blocks: list[Block]) -> bool:
    """Whether a Markdown file with these blocks counted as many lessons."""
    if len(blocks) > 1 and blocks[0].kind != "heading":
        return blocks[0].kind == "bullet"
    return len(blocks) > 2 and _is_generic(blocks[0].text)


def _pieces(sections: list[outline.Section], name: str, titled: bool) -> Iterator[_Piece]:
    tops = [section.headings[0] for section in sections if len(section.headings) == 1]
    title = tops[0] if len(tops) == 1 and tops[0].level == 1 else None
    for headings, blocks in sections:
        context = [plain(h.text) for h in headings if h != title or _is_negative(h.text)]
        if title and titled and all(map(_is_generic, context)):
            context.insert(0, plain(title.text))
        useful = [block for block in blocks if not re.match(_SKIPPED, one_line(block.text))]
        for group in _groups(useful):
            yield from _of_group(group, context, title.text if title else name)


def _of_group(group: list[Block], headings: list[str], page: str) -> Iterator[_Piece]:
    lead, *rest = group
    is_prose = lead.kind == "paragraph"
    shown = rest if is_prose else group
    context = [*headings, plain(one_line(lead.text))] if is_prose else headings
    if shown and _are_rules(shown, context):
        for item, *more in _items(shown):
            lesson = fields.statement(item.text, outline.joined(more))
            yield _Piece([item, *more], _in_context(lesson, context))
    elif is_prose and not (rest and _is_generic(lead.text)):
        lesson = fields.statement(lead.text, outline.joined(rest))
        yield _Piece(group, _in_context(lesson, headings))
    else:
        subjects = [heading for heading in headings if not _is_generic(heading)][-2:]
        title = ": ".join(subjects or headings[-1:]) or page
        yield _Piece(group, fields.lesson(title, outline.joined(group)))


def _is_generic(heading: str) -> bool:
    return not _subject_words(heading)


def _subject_words(heading: str) -> list[str]:
    every = re.findall(r"[^\W\d_][\w+#'\u2019]*", heading.lower())
    return [word for word in every if word not in _GENERIC]


def _is_negative(heading: str) -> bool:
    return bool(re.search(_NEGATIVE, heading)) and not re.search(r"(?i)\bdo'?s? (?:and|&)", heading)


def _groups(blocks: list[Block]) -> list[list[Block]]:
    groups = [[first] for first in blocks[:1]]
    for block in blocks[1:]:
        group, last = groups[-1], groups[-1][-1]
        introduced = last.kind == "paragraph" and last.raw.rstrip("* ").endswith(":")
        if block.kind == "paragraph":
            follows = introduced or bool(re.match(_LEANS_BACK, block.raw.lstrip("*_> ")))
        elif block.is_item:
            listed = any(other.kind == block.kind for other in group[-3:])
            brief = len(group) == 1 and not _is_rule(block)
            follows = introduced or listed or brief
        else:  # a table below a list is about the section, and not about the last item
            follows = block.kind != "table" or last.kind == "paragraph" or last.raw.endswith(":")
        if follows:
            group.append(block)
        else:
            groups.append([block])
    return groups


def _items(blocks: list[Block]) -> list[list[Block]]:
    items: list[list[Block]] = []
    for block in blocks:
        if items and (block.kind != blocks[0].kind or re.match(_LEANS_BACK, block.text)):
            items[-1].append(block)
        else:
            items.append([block])
    return items


def _are_rules(blocks: list[Block], context: list[str]) -> bool:
    kind, near = blocks[0].kind, " ".join(context[-1:])
    items = [block for block in blocks if block.kind == kind]
    if kind == "step":
        is_list = _is_generic(near) or re.search(
            r"(?i)\b(?:rules|principles|conventions|guidelines|gotchas|lessons|standards)\b", near
        )
        return bool(is_list or _is_negative(near)) and all(map(_is_rule, items))
    if kind != "bullet" or len(near) > 100:
        return False
    return 2 * sum(map(_is_rule, items)) > len(items)


def _is_rule(item: Block) -> bool:
    text = plain(item.text.partition("\n")[0])
    terms = text.lower().split()
    if not terms or re.match(r"`[^`]+`\s*(?:[-:\u2013\u2014#(]|$)", text):
        return False
    if terms[0] in _VERBS and len(terms) > 1:
        return True
    label, colon, rest = text.partition(": ")
    if colon and len(label.split()) < _SENTENCE_WORDS and "\n" not in item.text:
        terms = rest.lower().split()
        return len(terms) >= _SENTENCE_WORDS or not _VERBS.isdisjoint(terms[:1])
    unspaced = len(re.findall(r"[\u3040-\u9fff]", text)) // 2
    return len(terms) + unspaced >= _SENTENCE_WORDS or "\n" in item.text


def _in_context(lesson: Lesson, headings: list[str]) -> Lesson:
    title = lesson.title.lower()
    negative = [heading for heading in headings if _is_negative(heading)][-1:]
    subjects = [
        heading
        for heading in headings
        if not _is_negative(heading)
        and not all(word[:5] in title for word in _subject_words(heading))
    ][-2:]
    if re.match(r"(?i)\W*(?:never|do not|don['\u2019]t|avoid|no)\b", title):
        negative = []
    if not subjects and not negative:
        return lesson
    headed = fields.lesson(": ".join((*subjects, *negative, lesson.title)), lesson.body)
    if negative or len(lesson.text.split()) < _SELF_EVIDENT_WORDS:
        return headed
    # Another file may have the same sentence under another heading.
    return headed._replace(id=text_key.id_of(lesson.text))
