"""Split the instruction files of coding agents into lessons that stand alone.

A rule in a list is a lesson, with the headings and the lead-in that govern it. What only makes
sense together stays together: the steps of a procedure, the fields of an entry, a list of
fragments, an example with the sentence that introduces it. In doubt the larger piece is kept.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from reflectgit.base import one_line
from reflectgit.base.text import as_empty_lines, split_sentences
from reflectgit.exchange import english, export_block, outline, reading
from reflectgit.exchange.outline import Block
from reflectgit.exchange.reading import Found, Reading, Skip, SourceFile
from reflectgit.lesson import draft_files, titles
from reflectgit.lesson.model import Anchor, Lesson

# Below the root, `agents.md` in lower case is a page of somebody's manual.
MAIN_FILES = (
    r"(?:^(?i:claude|agents?|gemini)|/(?:CLAUDE|AGENTS?|GEMINI))(?:\.local|\.override)?\.md$"
    r"|(?:^|/)(?:copilot-instructions\.md|\.cursorrules)$"
)
# What other memory tools write there is the manual of that tool.
_TOOL_BLOCKS = (
    r"(?s)<!-- (?:(?:mulch|seeds|canopy):start|KAGE_MEMORY_POLICY\w*) -->.*?"
    r"<!-- (?:(?:mulch|seeds|canopy):end|END_KAGE_MEMORY_POLICY\w*) -->"
)
_GLOB_KEYS = ("globs", "apply_to", "paths")
_ORDER = r"(?i)(?:^|: )(?:always|never|do not|don't|avoid|prefer|use|keep|no)\b|\b(?:must|should)\b"

LESSONS_TITLE = (
    r"(?i)\b(?:lessons|learnings|gotchas|pitfalls|tips|mistakes|known issues|things (?:we|i) learn\w+"
    r"|til|troubleshooting|faq)\b"
)

_SELF_EVIDENT_WORDS = 3
_TAG_WORDS = 3
_LEAD_CHARS = 100
_ASIDE_CHARS = 120
_FILLER = (
    r"(?i)this (?:file|document) (?:provides|contains|describes|gives|is for)\b.{0,200}$"
    r"|you are an? (?:\w+ ){0,3}(?:expert|assistant|engineer|developer)\b[^.]*(?:\.\w[^.]*)*\.?$"
    r"|\W*(?:last updated|todo|tbd|n/a|none)\b\W*[\d -]*$|</?[\w-]+>$|\W*$"
)
_LINK = r"\[[^\]]*\]\([^)]*\)"
_POINTER = rf"(?i)(?:(?:see|read) )?(?:@\S++ ?|!?\[?!?{_LINK}(?:\]\([^)]*\))? ?)+\.?$"


class _Piece(NamedTuple):
    blocks: list[Block]
    lesson: Lesson  # in its own words alone
    context: Sequence[str]  # goes before its title
    notes: Sequence[str] = ()  # what else may govern it, which goes in its body
    aside: str = ""  # the sentence above its list, which seems to set no condition
    order: str | None = None  # if it is not to be made from the lesson


def read(source: SourceFile, *, of_lessons: bool = False) -> Reading:
    whole = source.text()
    text = export_block.blanked(whole)
    if text != whole:
        yield Skip(source.shown, reading.OURS)
    text, blocks = re.subn(_TOOL_BLOCKS, as_empty_lines, text)
    if blocks:
        yield Skip(source.shown, "another tool's own instructions")
    page = reading.page(text)
    body = page.body if source.name.lower().endswith((".md", ".mdc")) else _as_list(page.body)
    titled = not re.search(rf"{MAIN_FILES}|^MEMORY\.md", re.split("[ /]", source.name)[-1])
    anchors, condition = _scope(source, page), _condition(source, page)
    for result in split_page(source, body, page.first_line, titled, of_lessons, condition):
        if isinstance(result, Found):
            result = result.with_lesson(anchors=anchors)
            if result.lesson.type == "fact" and re.search(_ORDER, result.lesson.title):
                result = result.with_lesson(type="preference")
        yield result


def own_text(text: str) -> str:
    """Blank what tools wrote into a file, ours too. No line moves."""
    return re.sub(_TOOL_BLOCKS, as_empty_lines, export_block.blanked(text))


def _condition(source: SourceFile, page: reading.Page) -> str:
    """Say when a file's rules apply, as far as its anchors do not."""
    if page.text("always_apply").lower() == "true":
        return ""
    globs = [glob for key in _GLOB_KEYS for glob in reading.texts(page.fields.get(key))]
    description = one_line(page.text("description"))
    if globs and not english.has_condition(description):
        description = ""
    if not globs and not description and "always_apply" in page.fields:
        description = f"Only when the rule {posixpath.basename(source.name)} is asked for."
    excluded = ", ".join(f"`{glob[1:]}`" for glob in globs if glob.startswith("!"))
    return " ".join(filter(None, (description, excluded and f"Not for {excluded}.")))


def _scope(source: SourceFile, page: reading.Page) -> tuple[Anchor, ...]:
    """The globs of Cursor, Copilot or Claude Code, or else the folder that the file governs."""
    folder = posixpath.dirname(source.name) if source.inside else ""
    folder = re.split(r"(?:^|/)\.(?:claude|cursor|github|gemini|codex|agents)(?:/|$)", folder)[0]
    if not re.search(rf"{MAIN_FILES}|/\.(?:claude|cursor)/", source.name):
        folder = ""
    globs = reading.anchors_of(*map(page.fields.get, _GLOB_KEYS))
    if not folder:
        return globs
    paths = (glob.path if "/" in glob.path else f"**/{glob.path}" for glob in globs)
    below = (path if path.startswith(f"{folder}/") else f"{folder}/{path}" for path in paths)
    return tuple(map(Anchor, below)) or (Anchor(f"{folder}/"),)


def _as_list(text: str) -> str:
    """Add bullets and headings to plain text that has a rule on each line."""
    if "```" in text:
        return text
    paragraphs = text.split("\n\n")
    for number, paragraph in enumerate(paragraphs):
        lines = [line for line in paragraph.split("\n") if line.strip()]
        if len(lines) > 1 and all(line[0].isupper() or line[0] == "#" for line in lines):
            if lines[0].istitle() and lines[0][-1].isalpha():
                paragraph = paragraph.replace(lines[0], f"## {lines[0]}", 1)
            paragraphs[number] = re.sub(r"(?m)^(?=[^#\s].*(?<!:)$)", "- ", paragraph)
    return "\n\n".join(paragraphs)


def split_page(
    source: SourceFile,
    text: str,
    first_line: int,
    titled: bool = False,
    of_lessons: bool = False,
    condition: str = "",
) -> Reading:
    """Yield a page's rules, which all hold under `condition`.

    Its title is context only if `titled`; else it names the project. On a page `of_lessons`, a
    heading that is a sentence starts an entry.
    """
    sections = outline.sections_as_meant(text, first_line)
    tops = [section.headings[0] for section in sections if len(section.headings) == 1]
    title = tops[0] if len(tops) == 1 and tops[0].level == 1 else None
    silent = title if title and not _title_governs(title.text, titled) else None
    preambles: dict[tuple[Block, ...], list[str]] = {}
    for (headings, blocks), is_entry in outline.entries(sections, of_lessons):
        context = [head.title for head in headings if head != silent and head.text]
        notes = [condition] if condition else []
        notes += (note for n in range(len(headings)) for note in preambles.get(headings[:n], ()))
        if is_entry and context:
            lesson = reading.lesson(context[-1], outline.joined(blocks))
            order = None if english.is_order(lesson.title) else ""  # else it tells what happened
            pieces = [_Piece([headings[-1], *blocks], lesson, context[:-1], order=order)]
        else:
            yield from (Skip(source.at(b.line), why) for b in blocks if (why := why_skipped(b)))
            useful = [block for block in blocks if not why_skipped(block)]
            preambles[headings] = []
            page = title.text if title else source.name
            pieces = list(_pieces(useful, context, page, preambles[headings]))
        for piece in pieces:
            found = _found(source, piece._replace(notes=[*notes, *piece.notes]))
            yield found.with_lesson(tags=_tags(context[:-1] if is_entry else context))


def _title_governs(title: str, titled: bool) -> bool:
    is_subject = titled and not re.search(LESSONS_TITLE, title)
    return is_subject or english.limits(title) or english.names_a_case(title)


def why_skipped(block: Block) -> str:
    text = one_line(block.text)
    if re.match(_FILLER, text) and not (english.is_negative(text) or re.search(r"\bonly\b", text)):
        return reading.EMPTY
    if re.fullmatch(r"~~[^~]+~~\W*", text):
        return reading.SUPERSEDED
    return reading.POINTER if re.match(_POINTER, text) else ""


def _found(source: SourceFile, piece: _Piece) -> Found:
    lesson = piece.lesson
    outer = [each for each in piece.context[:-1] if not english.is_both_ways(each)]
    context = [each for each in (*outer, *piece.context[-1:]) if _adds_to(lesson.title, each)]
    # Another file may have the same sentence under another heading, and is then merged with it.
    is_whole = len(lesson.text.split()) >= _SELF_EVIDENT_WORDS
    is_same_anywhere = is_whole and not piece.notes and not any(map(english.is_negative, context))
    named = lesson.text if is_same_anywhere else ": ".join((*piece.notes, *context, lesson.text))
    is_plain = english.opens_with_ban(lesson.title) or lesson.title.startswith("Always")
    notes = [f"{titles.CONTEXT}: {note}" for note in piece.notes]
    aside = [f"{titles.CONTEXT}: {piece.aside}"] if piece.aside and not is_plain else []
    body = "\n\n".join(filter(None, (*notes, lesson.body, *aside)))
    worded = lesson._replace(id=draft_files.id_of(named), body=body)
    found = source.found(reading.headed(worded, context), piece.blocks[0].line)
    order = english.as_order(lesson, piece.context) if piece.order is None else piece.order
    return found._replace(context=": ".join(context), order="" if piece.notes else order)


def _adds_to(title: str, heading: str) -> bool:
    """Whether a heading says something that the title does not."""
    if english.is_bare_ban(heading):
        return not english.opens_with_ban(title)
    if english.limits(heading) or english.is_both_ways(heading):
        return True
    stems = (re.escape(word[:5]) for word in english.subject_words(heading))
    return not all(re.search(rf"(?<!\w){stem}", title.lower()) for stem in stems)


def _tags(headings: list[str]) -> tuple[str, ...]:
    subjects = (english.subject_words(each) for each in headings if not english.is_negative(each))
    return reading.tags(["-".join(terms) for terms in subjects if 0 < len(terms) <= _TAG_WORDS])


def _pieces(
    blocks: list[Block], headings: list[str], page: str, preamble: list[str]
) -> Iterator[_Piece]:
    """Cut a section. A paragraph that limits all that follows it is added to `preamble`."""
    before: list[Block] = []
    is_banned = bool(headings) and english.is_negative(headings[-1])
    for group in _groups(blocks, is_banned):
        lead, context, notes, aside = group[0], headings, list(preamble), ""
        is_prose = lead.kind == "paragraph"
        if is_prose and before and is_banned:  # a lead-in such as "Do this instead:"
            context, notes = headings[:-1], [*notes, headings[-1]]
        elif lead.is_item and before and before[-1].kind == "paragraph":
            above = one_line(before[-1].text)
            last = split_sentences(above)[-1]
            if english.has_condition(last) and len(last) < _ASIDE_CHARS and last not in notes:
                notes.append(last)
            elif last not in notes and not english.is_order(above) and len(above) < _ASIDE_CHARS:
                aside = above
        if is_prose and len(group) == 1:
            preamble += filter(english.governs_rest, split_sentences(one_line(lead.text)))
        for piece in _of_group(group, context, page):
            yield piece._replace(notes=[*notes, *piece.notes], aside=aside)
        before = group


def _of_group(group: list[Block], headings: list[str], page: str) -> Iterator[_Piece]:
    lead, *rest = group
    is_prose = lead.kind == "paragraph"
    shown = rest if is_prose else group
    context = [*headings, _lead_in(lead)] if is_prose else headings
    if shown and _stand_alone(shown, context):
        last = shown[-1]
        is_remark = last.kind == "paragraph" and english.points_back(last.text)
        if not (is_remark and english.is_negative(last.text)):
            for item, *more in _items(shown[:-1] if is_remark else shown):
                lesson = reading.statement(item.text, outline.joined(more))
                yield _Piece([item, *more], lesson, context, [last.text] if is_remark else [])
            return
    is_procedure = sum(block.kind == "step" for block in shown) > 1
    is_caption = headings and re.fullmatch(r"\S+:\**", lead.raw)
    if is_prose and not (rest and (is_caption or english.is_generic(lead.text))):
        lesson = reading.statement(_unquoted(lead.text), outline.joined(rest))
        piece = _Piece(group, lesson, headings)
    else:
        subjects = [each for each in headings if not english.is_generic(each)] or headings[-1:]
        lesson = reading.lesson(": ".join(subjects) or page, outline.joined(group))
        piece = _Piece(group, lesson, [], order="")
    if any(block.is_item for block in shown):
        piece = piece._replace(order="")  # what its items mean depends on each other
    yield piece._replace(lesson=piece.lesson._replace(type="workflow")) if is_procedure else piece


def _lead_in(paragraph: Block) -> str:
    text = one_line(_unquoted(paragraph.text))
    return titles.plain(re.sub(r"^([*_]{1,2})([^*_]+)\1(?=:?$)", r"\2", text))


def _unquoted(text: str) -> str:
    """Remove a quotation's marks, and set a list in it apart from its lead-in."""
    if not text.startswith(">"):
        return text
    bare = re.sub(r"(?m)^> ?(?:\[![A-Z]+\]\s*)?", "", text).strip()
    return re.sub(r"(?<!\n)\n(?=[-*] )", "\n\n", bare, count=1) or text


def _groups(blocks: list[Block], is_banned: bool) -> list[list[Block]]:
    """Group blocks into runs that depend on the first."""
    groups = [[first] for first in blocks[:1]]
    for block in blocks[1:]:
        # Under "Never", more prose may be one more ban or the advice on what to do instead.
        is_doubtful = is_banned and block.kind == "paragraph" and not _ends_open(block)
        if is_doubtful or _follows(block, groups[-1]):
            groups[-1].append(block)
        else:
            groups.append([block])
    return groups


def _follows(block: Block, group: list[Block]) -> bool:
    last = group[-1]
    after_prose = last.kind == "paragraph"
    if block.kind == "paragraph":
        introduced = after_prose and _ends_open(last)
        is_remark = last.is_item and english.points_back(block.raw)
        opens_list = _ends_open(block) and english.governs_rest(block.raw)
        return introduced or (not opens_list and (is_remark or english.leans_back(block.raw)))
    if block.is_item:
        if after_prose:
            return english.introduces(last.raw) or not english.stands_alone(block.text)
        is_brief = len(group) == 1 and not english.stands_alone(block.text)
        return is_brief or any(other.kind == block.kind for other in group[-3:])
    # A table below a list is about the section, and not about the last item.
    return block.kind != "table" or after_prose or last.raw.endswith(":")


def _ends_open(block: Block) -> bool:
    return block.raw.rstrip("*_ ").endswith(":")


def _items(blocks: list[Block]) -> list[list[Block]]:
    """Group each item of a list, with the examples and remarks that follow it."""
    items: list[list[Block]] = []
    for block in blocks:
        is_part = block.kind != blocks[0].kind or english.leans_back(block.text)
        if items and (is_part or (_opens_list(items[-1]) and not _opens_list([block]))):
            items[-1].append(block)
        else:
            items.append([block])
    return items


def _opens_list(item: list[Block]) -> bool:
    """Whether the items that follow belong to it, although they are not indented."""
    text = item[0].text
    is_bare = "\n" not in text and all(block.kind == item[0].kind for block in item)
    return is_bare and (text.rstrip("* ").endswith(":") or english.is_bare_ban(text))


def _stand_alone(blocks: list[Block], context: list[str]) -> bool:
    kind, near = blocks[0].kind, " ".join(context[-1:])
    items = [block.text for block in blocks if block.kind == kind]
    # Prose between the items may govern the later ones, and a semicolon joins them in a sentence.
    is_broken = any(one.kind == "paragraph" and other.is_item for one, other in pairwise(blocks))
    is_one_sentence = any(re.search(r"(?:[;,]|\b(?:or|and))$", item) for item in items)
    is_choice = re.search(r"(?i)\b(?:one|either|all) of\b|\b(?:if|when|unless)\W*$", near)
    if is_broken or is_one_sentence or is_choice or len(near) > _LEAD_CHARS:
        return False
    if kind == "step":
        is_list = outline.names_a_list(near) or english.is_negative(near)
        return is_list and all(map(english.stands_alone, items))
    return kind == "bullet" and 2 * sum(map(english.stands_alone, items)) > len(items)
