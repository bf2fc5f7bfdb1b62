"""The headings of a Markdown text, and the blocks under each."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_ITEM = re.compile(r"( *)(?:[-*+•]|(\d{1,3})[.)])[ \t]+(?:\[[ xX]\] )?")
_FENCE = re.compile(r"[ \t]*(`{3,}(?!.*`)|~{3,})")
_RULE = re.compile(r" {0,3}([-*_=])(?: *\1){2,} *")


class Block(NamedTuple):
    """`kind` is heading, paragraph, bullet, step, code, table or comment."""

    kind: str
    line: int
    raw: str

    @property
    def level(self) -> int:
        """A heading's. One that is only a line in bold ranks below all others."""
        if found := _HEADING.match(self.raw):
            return len(found[1])
        return {"=": 1, "-": 2}.get(self.raw.rstrip()[-1], 7)

    @property
    def text(self) -> str:
        """Without its marker. What is nested in an item becomes a paragraph of its own."""
        first, _, rest = self.raw.partition("\n")
        if self.kind == "heading":
            return re.sub(r"^#+\s+|\s#+$", "", first.strip()).strip("* ")
        if self.kind not in ("bullet", "step"):
            return self.raw
        lines = [_ITEM.sub("", first, count=1), *rest.split("\n")]
        end = next((n for n in range(1, len(lines)) if _interrupts(lines[n])), len(lines))
        nested = textwrap.dedent("\n".join(lines[end:])).strip("\n")
        return "\n\n".join(filter(None, (" ".join(map(str.strip, lines[:end])), nested)))


class Section(NamedTuple):
    headings: tuple[Block, ...]  # the outermost first
    blocks: list[Block]


def blocks(text: str, first_line: int = 1) -> Iterator[Block]:
    lines, at = text.split("\n"), 0
    while at < len(lines):
        if not lines[at].strip() or _RULE.fullmatch(lines[at]):
            at += 1
            continue
        kind, end = _block_at(lines, at)
        yield Block(kind, first_line + at, "\n".join(lines[at:end]).rstrip())
        at = end


def sections(text: str, first_line: int = 1) -> list[Section]:
    found = [Section((), [])]
    for block in blocks(text, first_line):
        if block.kind == "heading":
            outer = (each for each in found[-1].headings if each.level < block.level)
            found.append(Section((*outer, block), []))
        elif block.kind != "comment":
            found[-1].blocks.append(block)
    return found


def parts(text: str, level: int) -> list[tuple[Block, str]]:
    """Each heading of this level, with all that is under it."""
    lines = text.split("\n")
    heads = [each for each in blocks(text) if each.kind == "heading" and each.level <= level]
    ends = [*(head.line - 1 for head in heads[1:]), len(lines)]
    return [
        (head, "\n".join(lines[head.line + head.raw.count("\n") : end]))
        for head, end in zip(heads, ends, strict=False)
        if head.level == level
    ]


def joined(many: list[Block]) -> str:
    """Blocks as Markdown again."""
    pieces = []
    for before, block in zip([None, *many], many, strict=False):
        tight = before and before.kind == block.kind and block.kind in ("bullet", "step")
        pieces += ["\n" if tight else "\n\n", block.raw]
    return "".join(pieces[1:])


def _block_at(lines: list[str], at: int) -> tuple[str, int]:
    line = lines[at]

    def first(pattern: str, start: int = at + 1) -> int:
        return next(
            (n for n in range(start, len(lines)) if re.match(pattern, lines[n])), len(lines)
        )

    if fence := _FENCE.match(line):
        return "code", first(rf"\s*{fence[1]}+\s*$") + 1
    end = first(r".*(?:-->|<!--)") if re.match(r"\s*<!--(?!.*-->)", line) else at
    if line.lstrip().startswith("<!--") and "".join(lines[end : end + 1]).rstrip().endswith("-->"):
        return "comment", end + 1
    if _HEADING.match(line) or re.fullmatch(r"\*\*(?:[^*\s]++ ?){1,4}(?<![.!])\*\*:?\s*", line):
        return "heading", at + 1
    if item := _ITEM.match(line.expandtabs(4)):
        return "step" if item[2] else "bullet", _item_end(lines, at, len(item[1]))
    if line.lstrip().startswith("|"):
        return "table", first(r"(?!\s*\|)")
    if at + 1 < len(lines) and re.fullmatch(r"(?:={3,}|-{3,})\s*", lines[at + 1]):
        return "heading", at + 2
    later = range(at + 1, len(lines))
    return "paragraph", next((n for n in later if _interrupts(lines[n])), len(lines))


def _item_end(lines: list[str], at: int, indent: int) -> int:
    fenced = False
    for number in range(at + 1, len(lines)):
        line = lines[number].expandtabs(4)
        nested = len(line) - len(line.lstrip()) > indent + 1
        wrapped = lines[number - 1].strip() and not _interrupts(line)
        if line.strip() and not (nested or wrapped or fenced):
            return number
        fenced ^= bool(_FENCE.match(line))
    return len(lines)


def _interrupts(line: str) -> bool:
    starts = (_HEADING.match, _ITEM.match, _FENCE.match, _RULE.fullmatch)
    stripped = line.strip()
    return stripped[:1] in ("", "|") or line[:4] == "<!--" or any(f(stripped) for f in starts)
