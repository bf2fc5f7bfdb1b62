"""Split a comment into what its author wrote: paragraphs of sentences, and blocks of code."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt

from reflectgit.base.text import one_line, split_sentences
from reflectgit.importing.reviews.names import without_address

_PARSER = MarkdownIt("commonmark").disable(["inline", "lheading"])
_LONGEST_COMMENT = 20_000
_HIDDEN = r"(?s)<!--.*?-->|<details\b.*?</details>|<blockquote\b.*?</blockquote>"
_GITLAB_QUOTE = r"(?ms)^>>>[ \t]*$.*?^>>>[ \t]*$"
# Below an answer that was sent by mail comes the whole of the message that it answers.
_MAIL_QUOTE = r"(?ms)^On [^\n]{5,120}\n?[^\n]{0,80}wrote:.*"


class Block(NamedTuple):
    """A paragraph, a list item or a block of code, which has no `sentences`."""

    text: str
    sentences: tuple[str, ...] = ()
    is_item: bool = False


def blocks_of(body: str) -> list[Block]:
    """Split a comment, and leave out what it quotes or hides."""
    text = body[:_LONGEST_COMMENT]
    for pattern in (_MAIL_QUOTE, _GITLAB_QUOTE, _HIDDEN):
        text = re.sub(pattern, "", text)
    blocks, quotes, items = [], 0, 0
    for token in _PARSER.parse(without_address(text)):
        quotes += token.nesting if token.tag == "blockquote" else 0
        items += token.nesting if token.tag == "li" else 0
        if quotes:
            continue
        if token.type == "inline":
            blocks.append(Block(token.content, sentences_of(token.content), items > 0))
        elif token.type in ("fence", "code_block") and token.content.strip():
            fence = token.markup or "```"
            language = "" if token.info.startswith("suggestion") else token.info
            blocks.append(Block(f"{fence}{language}\n{token.content.rstrip()}\n{fence}"))
    return blocks


def sentences_of(paragraph: str) -> tuple[str, ...]:
    lines = map(one_line, re.split(r"\n(?=[A-Z][a-z]+\b)", paragraph))
    return tuple(sentence for line in lines if line for sentence in split_sentences(line))
