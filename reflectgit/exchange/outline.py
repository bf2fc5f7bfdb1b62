"""Parse a Markdown page into blocks and sections, and read its layout as its author meant it."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import pairwise, takewhile
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from reflectgit.base import words
from reflectgit.exchange import english
from reflectgit.lesson.titles import plain

Kind = Literal["heading", "paragraph", "bullet", "step", "code", "table", "comment"]
BOLD_LEVEL = 7

_ITEM = re.compile(
    r"(?m)^([ \t]*)(?!(?:[-*] *){3,}$)(?:[-*+•]|(\d{1,3})[.)])[ \t\xa0]+(?:\[[ xX]\] )?"
)
# Instruction files are looser than CommonMark: a line in bold is a heading, and rows are a table.
_LOOSE: dict[Kind, str] = {
    "comment": r"[ \t]*<!--(?:(?:(?!-->|<!--)[\s\S])*+|.*)-->[ \t]*$",
    "table": r"[ \t]*\|.*(?:\n[ \t]*\|.*)*",
    "heading": r"\*\*(?:[^*\s]++ ?){1,4}(?<![.!])\*\*:?[ \t]*$|.+\n(?:={3,}|-{3,})[ \t]*$",
}
_FENCED = re.compile(r"(?ms)^([ \t]*(?:- )?)(`{3,}+(?![^\n]*`)|~{3,}+).*?\n[ \t]*\2[`~]*[ \t]*$")
_INDENTED_UNDER_PROSE = re.compile(
    r"(?m)((?:\A|(?:\A|\n\n)(?:(?!- )\S.*\n)++)\n*+)([ \t]+(?:- |```|~~~).*(?:\n(?:[ \t].*)?$)*)"
)
_KINDS: dict[str, Kind] = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "fence": "code",
    **{kind: kind for kind in _LOOSE},
}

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


class Block(NamedTuple):
    kind: Kind
    line: int
    raw: str
    level: int = 0  # of a heading
    lead_lines: int = 1  # of an item: those before what is nested in it

    @property
    def is_item(self) -> bool:
        return self.kind in ("bullet", "step")

    @property
    def is_label(self) -> bool:
        """Whether it is a line in bold, which acts as a heading."""
        return self.level == BOLD_LEVEL

    @property
    def lines(self) -> range:
        return range(self.line, self.line + self.raw.count("\n") + 1)

    @property
    def title(self) -> str:
        """A heading without its emphasis, wherever in it that is."""
        return plain(plain(self._heading).strip("* "))

    @property
    def _heading(self) -> str:
        return re.sub(r"^#+\s+|\s#+$", "", self.raw.partition("\n")[0].strip())

    @property
    def text(self) -> str:
        """The block without its marker. What is nested in an item is a paragraph of its own."""
        if self.kind == "heading":
            return re.sub(r"^\*\*([^*]+)\*\*", r"\1", self._heading).strip("* ")
        if not self.is_item:
            return self.raw
        lines = _ITEM.sub("", self.raw, count=1).split("\n")
        lead = " ".join(map(str.strip, lines[: self.lead_lines]))
        nested = textwrap.dedent("\n".join(lines[self.lead_lines :])).strip("\n")
        return "\n\n".join(filter(None, (lead, nested)))


class Section(NamedTuple):
    headings: tuple[Block, ...]  # the outermost first
    blocks: list[Block]


def blocks(text: str, first_line: int = 1) -> Iterator[Block]:
    """Yield the top-level blocks. Each item of a list is one."""
    lines = text.split("\n")
    tokens = _parser().parse(_as_commonmark(text))
    for index, token in enumerate(tokens):
        is_item = token.type == "list_item_open" and token.level == 1
        if not token.map or not (is_item or (token.level == 0 and token.type in _KINDS)):
            continue
        start, end = token.map
        raw, line = "\n".join(lines[start:end]).rstrip(), first_line + start
        if is_item and (marker := _ITEM.match(raw)):
            lead = tokens[index + 1]
            count = lead.map[1] - start if lead.map and lead.type == "paragraph_open" else 1
            yield Block("step" if marker[2] else "bullet", line, raw, lead_lines=count)
        elif token.type == "heading":
            yield Block("heading", line, raw, {"=": 1, "-": 2}.get(raw[-1], BOLD_LEVEL))
        elif raw:
            yield Block(_KINDS.get(token.type, "paragraph"), line, raw, len(token.markup))


def sections(many: Iterable[Block]) -> list[Section]:
    """Split at each heading, and leave comments out."""
    result = [Section((), [])]
    for block in many:
        if block.kind == "heading":
            outer = (heading for heading in result[-1].headings if heading.level < block.level)
            result.append(Section((*outer, block), []))
        elif block.kind != "comment":
            result[-1].blocks.append(block)
    return result


def parts(text: str, level: int) -> list[tuple[Block, str]]:
    """List each heading of this level, with all that is under it."""
    lines = text.split("\n")
    heads = [block for block in blocks(text) if block.kind == "heading" and block.level <= level]
    ends = [*(head.line - 1 for head in heads[1:]), len(lines)]
    return [
        (head, "\n".join(lines[head.line + head.raw.count("\n") : end]))
        for head, end in zip(heads, ends, strict=False)
        if head.level == level
    ]


def joined(many: list[Block]) -> str:
    """Write blocks as Markdown again."""
    pieces = [block.raw for block in many[:1]]
    for before, block in pairwise(many):
        pieces += ["\n" if block.is_item and before.kind == block.kind else "\n\n", block.raw]
    return "".join(pieces)


def _as_commonmark(text: str) -> str:
    """Rewrite loose indentation and markers so that they parse as meant. No line moves."""
    # With one marker for all lists, any number starts an item and two spaces nest under it.
    text = _ITEM.sub(r"\1- ", text.replace("\r", " "))
    # Code that is indented less than its item would end the item.
    text = _FENCED.sub(_emptied, text)
    text = _INDENTED_UNDER_PROSE.sub(lambda m: m[1] + textwrap.dedent(m[2]), text)
    return re.sub(r"(?m)^( {4,}|\t+)#", r"\1\\#", text)


def _emptied(fenced: re.Match[str]) -> str:
    prefix, fence = fenced.groups()
    return prefix + fence + "\n" * fenced[0].count("\n") + prefix.replace("-", " ") + fence


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("zero", {"maxNesting": 100}).enable(["fence", "hr", "list", "heading"])
    for kind, pattern in _LOOSE.items():
        rule = partial(_loose_block, kind, re.compile(pattern, re.M))
        interrupts = [] if kind == "heading" else ["paragraph"]
        parser.block.ruler.before("paragraph", f"loose {kind}", rule, {"alt": interrupts})
    return parser.disable("inline")


def _loose_block(
    kind: Kind, pattern: re.Pattern[str], state: StateBlock, line: int, _: int, silent: bool
) -> bool:
    """Take the lines that `pattern` matches, as a block rule of markdown-it."""
    match = pattern.match(state.src, state.bMarks[line])
    if not match or (kind == "heading" and state.level):
        return False
    if silent:  # asked whether it ends a paragraph, which an indented comment does not
        return kind == "table" or not state.tShift[line]
    state.line = line + match[0].count("\n") + 1
    state.push(kind, "", 0).map = [line, state.line]
    return True


def sections_as_meant(text: str, first_line: int) -> list[Section]:
    """Split at each heading and each label, and end a label where its list or example does."""
    apart = (part for block in blocks(text, first_line) for part in _detached(block))
    return [part for section in sections(_marked(apart)) for part in _covered(section)]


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
    found = [each for each in entries(sections_as_meant(text, 1), True) if each[0].headings]
    return len(found) == 1 and found[0][1]


def names_a_list(heading: str) -> bool:
    return english.is_generic(heading) or bool(re.search(_LIST_NAMES, heading))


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
        elif block.is_label and english.leans_back(block.text):
            yield Block("paragraph", block.line, block.raw)
        elif is_prose and re.fullmatch(_BOLD, block.raw) and not english.leans_back(block.raw):
            yield Block("heading", block.line, block.raw, BOLD_LEVEL)
        else:
            yield block


def _covered(section: Section) -> Iterator[Section]:
    """End a label such as **Never:** where its list or example ends."""
    headings, blocks = section
    is_bold = headings and headings[-1].is_label and headings[-1].raw.startswith("**")
    if is_bold and (":" in headings[-1].raw or english.is_negative(headings[-1].text)):
        for index, block in enumerate(blocks[1:], 1):
            is_new = not english.leans_back(block.raw) and not english.points_back(block.raw)
            if block.kind == "paragraph" and blocks[index - 1].kind != "paragraph" and is_new:
                yield Section(headings, blocks[:index])
                yield Section((*headings[:-1], headings[-1]._replace(raw="")), blocks[index:])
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
        name if len(name.split()) < english.SENTENCE_WORDS else f"#{number}.{index}"
        for number, name in enumerate(inner)
    )
    return list(dict.fromkeys(plain(name).lower() for name in names if name))


def _is_statement(section: Section, of_lessons: bool) -> bool:
    """Whether the heading is the lesson, and the text below explains it."""
    heading = section.headings[-1]
    text = re.sub(r"^\W*\d[\d./-]*\W*", "", plain(heading.text))
    if names_a_list(text) or english.is_bare_ban(text):
        return False
    has_list = any(block.is_item for block in section.blocks)
    if of_lessons:
        is_sentence = len(text.split()) >= english.SENTENCE_WORDS
        return is_sentence and bool(section.blocks or heading.level > 1)
    is_order = re.match(r"(?i)(?:always|never|do not|don't|avoid|prefer|use|keep|no) \S+ \S", text)
    return bool(is_order) and not has_list and not english.governs_rest(text)
