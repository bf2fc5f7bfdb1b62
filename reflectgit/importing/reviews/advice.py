"""Find what a comment teaches: its `Lesson:` lines, or else a sentence of advice that stands alone."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reflectgit.base.text import clip, one_line
from reflectgit.importing.reviews import wording
from reflectgit.importing.reviews.prose import Block
from reflectgit.lesson.titles import SHORT_TITLE_CHARS, plain, title_and_body

_BODY_CHARS = 1_500
_LESSON_LINE = (
    r"(?im)^[ \t]*[*_]{0,2}lesson(?: learne?[dt])?[*_]{0,2}[ \t]*:(?:[*_]{1,2}(?=\s))?\s*"
)
_STATED_SCORE = 100


class Advice(NamedTuple):
    title: str
    body: str
    gist: str  # the instruction without its reason, by which two comments are compared
    has_reason: bool
    score: int

    @property
    def is_stated(self) -> bool:
        return self.score == _STATED_SCORE


def stated_in(blocks: Sequence[Block]) -> list[Advice]:
    """List the `Lesson:` lines. The rest of the comment is the body of each."""
    lines, rest = [], []
    for block in blocks:
        before, *stated = re.split(_LESSON_LINE, block.text) if block.sentences else [block.text]
        rest.append(block._replace(text=before))
        for text in stated:
            # A line that was wrapped goes on in lower case.
            line, *after = re.split(r"(?<=[.!?])[ \t]*\n|\n(?![a-z`])", text, maxsplit=1)
            lines.append(one_line(line))
            rest += [Block(more, (more,)) for more in after]
    found = []
    for line in filter(None, lines):
        title, more = title_and_body(line)
        body = f"{more}\n\n{_joined(rest)}".strip()
        found.append(Advice(plain(title), body, title, has_reason=True, score=_STATED_SCORE))
    return found


def advice_in(blocks: Sequence[Block], *, is_reply: bool) -> Advice | None:
    """Choose the comment's best sentence of advice.

    A reply mostly argues about one case, so its advice has to come first, or be plainly general.
    """
    fitting = (
        advice
        for place, advice in _candidates(blocks)
        if not is_reply or place == 0 or _is_general(advice)
    )
    return max(fitting, key=lambda each: (each.has_reason, each.score), default=None)


def _is_general(advice: Advice) -> bool:
    """Whether it is a convention, a rule in a short comment, or names code and says why itself."""
    if advice.score >= wording.CONVENTION:
        return True
    if advice.score >= wording.RULE and len(advice.body) < _BODY_CHARS // 3:
        return True
    return "`" in advice.gist and advice.title.startswith(f"{advice.gist} because")


def _candidates(blocks: Sequence[Block]) -> Iterator[tuple[int, Advice]]:
    """Yield each piece of advice, after the number of sentences that lead up to it."""
    place = 0
    for index, block in enumerate(blocks):
        if wording.is_nit(block.text):
            continue
        later = [each for each in blocks[index + 1 :] if each.sentences][:1]
        following = [first for each in later if not each.is_item for first in each.sentences[:1]]
        sentences = ["", *block.sentences, *following, ""]
        for at, sentence in enumerate(block.sentences, 1):
            if instruction := wording.instruction_in(sentence):
                before, after = sentences[at - 1], sentences[at + 1]
                has_reason = wording.is_explained(instruction, before, after)
                title = _title(instruction)
                whole = title == plain(instruction.text) and not instruction.follows_reason
                body = _body(blocks, index, sentence if whole else "")
                yield place, Advice(title, body, instruction.gist, has_reason, instruction.score)
            place += not wording.is_chat(sentence)


def _title(instruction: wording.Instruction) -> str:
    is_short = len(instruction.text) <= SHORT_TITLE_CHARS
    return clip(plain(instruction.text if is_short else instruction.gist), SHORT_TITLE_CHARS)


def _body(blocks: Sequence[Block], index: int, title: str) -> str:
    """Keep the comment less its chat. Of a long one or a list, keep the advice's own paragraph."""
    if blocks[index].is_item or sum(len(block.text) for block in blocks) > _BODY_CHARS:
        code = [block for block in blocks[index + 1 : index + 2] if not block.sentences]
        blocks = [blocks[index]._replace(is_item=False), *code]
    kept: list[Block] = []
    for block in blocks:
        sentences = [each for each in block.sentences if not wording.is_chat(each)]
        # Further on, the title's sentence stays, since the others may lead up to it.
        if not any(each.text for each in kept) and sentences[:1] == [title]:
            del sentences[0]
        kept.append(block._replace(text=" ".join(sentences)) if block.sentences else block)
    return _joined(kept)


def _joined(blocks: Sequence[Block]) -> str:
    texts = (("- " if b.is_item else "") + b.text.strip() for b in blocks if b.text.strip())
    body = ""
    for text in texts:
        if body and len(body + text) > _BODY_CHARS:
            break
        body += f"{text}\n\n"
    return clip(body.strip(), 2 * _BODY_CHARS)
