"""The headings of a Markdown text, and the blocks under each."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from reflectgit.lesson.titles import plain

Kind = Literal["heading", "paragraph", "bullet", "step", "code", "table", "comment"]
BOLD_LEVEL = 7

_ITEM = re.compile(r"(?m)^([ \t]*)(?!(?:[-*] *){3,}$)(?:[-*+•]|(\d{1,3})[.)])[ \t]+(?:\[[ xX]\] )?")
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


def sections(text: str, first_line: int = 1) -> list[Section]:
    """Split at each heading, and leave comments out."""
    return sections_of(blocks(text, first_line))


def sections_of(many: Iterable[Block]) -> list[Section]:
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
    pieces = []
    for before, block in zip([None, *many], many, strict=False):
        tight = before and before.kind == block.kind and block.is_item
        pieces += ["\n" if tight else "\n\n", block.raw]
    return "".join(pieces[1:])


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
