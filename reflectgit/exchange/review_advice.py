"""Gather the review comments that are worded as advice, and take people's names out of them.

Whether the advice holds beyond its diff is for whoever reviews the draft, or their agent, to judge.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from markdown_it import MarkdownIt

from reflectgit.base.text import capitalised, clip, one_line, split_sentences, words
from reflectgit.lesson.titles import SHORT_TITLE_CHARS, plain, title_and_body
from reflectgit.search import terms

_BODY_CHARS = 1_500
_LESSON_LINE = (
    r"(?im)^[ \t]*[*_]{0,2}lesson(?: learne?[dt])?[*_]{0,2}[ \t]*:(?:[*_]{1,2}(?=\s))?\s*"
)
_LEAD_IN = r"(?i)^(?:(?:also|and|btw|please|pls|hint|note|in general|in this \w+)\b[,:]? )+"
_ORDER = (
    r"(?i)(?:we )?(?:never(?! mind)|always|usually|avoid|prefer|use"
    r"|(?:don't|do not)(?! (?:think|know|worry|mind|see|have|need)\b)) \S"
)
_REASON = r"(?i)[,;]? (?:because|since|otherwise|so that)\b|[:;] |, as "
# These only mean something beside the diff.
_POINTING = r"(?i)\b(?:this|that|these|those|it|them|there|above|below|same|I|now|anymore)\b"
_NIT = r"(?i)\W*(?:\w+[ -])?(?:nit(?:s|pick\w*)?|typo|minor|optional)\b"

_PARSER = MarkdownIt("commonmark").disable(["inline", "lheading"])
_LONGEST_COMMENT = 20_000
_HIDDEN = r"(?s)<!--.*?-->|<details\b.*?</details>|<blockquote\b.*?</blockquote>"
_GITLAB_QUOTE = r"(?ms)^>>>[ \t]*$.*?^>>>[ \t]*$"
# Below an answer that was sent by mail comes the whole of the message that it answers.
_MAIL_QUOTE = r"(?ms)^On [^\n]{5,120}\n?[^\n]{0,80}wrote:.*"

_CODE = r"(```.*?(?:```|\Z)|``[^\n]+?``|`[^`\n]+`)"

_STAND_IN = "someone"
_MENTION = r"(?<![\w/@.])@(\w[\w-]*(?:\.\w[\w-]*)*(?:/[\w-]+)?)"
_MENTIONS = rf"(?:{_MENTION}(?:,? and)?[ \t,:]*)+"
# A forge shows these as mentions too, but they are code that was typed without backticks.
_ANNOTATIONS = words("""
    Autowired Bean Before Component Deprecated Inject NonNull NotNull Nullable Override
    SuppressWarnings Test Transactional classmethod dataclass deprecated import media param property
    return returns staticmethod throws ts-expect-error ts-ignore types/node
""")
_CREDITED = (
    r"(?<=\b[Aa]s )[A-Z][a-z]+(?: [A-Z][a-z]+)?(?= (?:said|says|noted|mentioned|pointed|suggested))"
)


class Advice(NamedTuple):
    title: str
    body: str
    gist: str  # the instruction without its reason, by which two comments are compared
    has_reason: bool
    is_stated: bool = False  # on a `Lesson:` line


class CommentBlock(NamedTuple):
    """A paragraph, a list item or a block of code, which has no `sentences`."""

    text: str
    sentences: tuple[str, ...] = ()
    is_item: bool = False


def stated_in(blocks: Sequence[CommentBlock]) -> list[Advice]:
    """List the `Lesson:` lines. The rest of the comment is the body of each."""
    lines, rest = [], []
    for block in blocks:
        before, *stated = re.split(_LESSON_LINE, block.text) if block.sentences else [block.text]
        rest.append(block._replace(text=before))
        for text in stated:
            # A line that was wrapped goes on in lower case.
            line, *after = re.split(r"(?<=[.!?])[ \t]*\n|\n(?![a-z`])", text, maxsplit=1)
            lines.append(one_line(line))
            rest += [CommentBlock(more, (more,)) for more in after]
    found = []
    for line in filter(None, lines):
        title, more = title_and_body(line)
        body = f"{more}\n\n{_joined(rest)}".strip()
        found.append(Advice(plain(title), body, title, has_reason=True, is_stated=True))
    return found


def is_nit(blocks: Sequence[CommentBlock]) -> bool:
    return bool(re.match(_NIT, next((block.text for block in blocks if block.sentences), "")))


def advice_in(blocks: Sequence[CommentBlock]) -> Advice | None:
    """Find a comment's first sentence that opens as an order, and does not point at the diff."""
    for index, block in enumerate(blocks):
        for at, sentence in enumerate(block.sentences):
            text = re.sub(_LEAD_IN, "", sentence.replace("\u2019", "'"))
            gist, *reason = re.split(_REASON, text, maxsplit=1)
            prose = re.sub(_CODE, "code", gist)
            if "?" in text or not re.match(_ORDER, prose) or re.search(_POINTING, prose):
                continue
            title = clip(plain(capitalised(text)), SHORT_TITLE_CHARS)
            is_whole = len(text) <= SHORT_TITLE_CHARS
            rest = block._replace(text=" ".join(block.sentences[at + is_whole :]))
            has_reason = bool(reason or block.sentences[at + 1 :])
            return Advice(title, _joined([rest, *blocks[index + 1 :]]), gist, has_reason)
    return None


def _joined(blocks: Sequence[CommentBlock]) -> str:
    texts = (("- " if b.is_item else "") + b.text.strip() for b in blocks if b.text.strip())
    body = ""
    for text in texts:
        if body and len(body + text) > _BODY_CHARS:
            break
        body += f"{text}\n\n"
    return clip(body.strip(), 2 * _BODY_CHARS)


def blocks_of(body: str) -> list[CommentBlock]:
    """Split a comment, and leave out what it quotes or hides."""
    text = body[:_LONGEST_COMMENT]
    for pattern in (_MAIL_QUOTE, _GITLAB_QUOTE, _HIDDEN):
        text = re.sub(pattern, "", text)
    blocks, quotes, items = [], 0, 0
    for token in _PARSER.parse(_without_address(text)):
        quotes += token.nesting if token.tag == "blockquote" else 0
        items += token.nesting if token.tag == "li" else 0
        if quotes:
            continue
        if token.type == "inline":
            blocks.append(CommentBlock(token.content, _sentences_of(token.content), items > 0))
        elif token.type in ("fence", "code_block") and token.content.strip():
            fence = token.markup or "```"
            language = "" if token.info.startswith("suggestion") else token.info
            blocks.append(CommentBlock(f"{fence}{language}\n{token.content.rstrip()}\n{fence}"))
    return blocks


def _sentences_of(paragraph: str) -> tuple[str, ...]:
    lines = map(one_line, re.split(r"\n(?=[A-Z][a-z]+\b)", paragraph))
    return tuple(sentence for line in lines if line for sentence in split_sentences(line))


def _without_address(text: str) -> str:
    """Remove the mentions that only say whom a comment is for, at the start or end of a line."""
    text = re.sub(rf"(?im)^[ \t]*(?:hi|hey|hello)?[ ,]*{_MENTIONS}(?:- )?", _unless_code, text)
    return re.sub(rf"(?i)\(?/?\b(?:cc|fyi|ping):? {_MENTIONS}\)?\.?", "", text)


def _unless_code(mentions: re.Match[str]) -> str:
    is_code = mentions[1] in _ANNOTATIONS or mentions.string.count("```", 0, mentions.start()) % 2
    return mentions[0] if is_code else ""


class Names:
    """The people who wrote or were mentioned in some comments."""

    def __init__(self, authors: Iterable[str], texts: Iterable[str]) -> None:
        prose = (
            part for text in texts if "@" in text for part in re.split(_CODE, text, flags=re.S)[::2]
        )
        mentioned = {name for part in prose for name in re.findall(_MENTION, part)} - _ANNOTATIONS
        parts = {part for name in authors for part in name.split() if len(part) > 1}
        self._authors = {part.lower() for part in parts}
        self._known = self._authors | {name.lower() for name in mentioned}

    def removed_from(self, text: str) -> str:
        parts = re.split(_CODE, text, flags=re.S)
        parts[::2] = map(self._from_prose, parts[::2])
        parts[1::2] = map(self._from_code, parts[1::2])
        return "".join(parts)

    def _from_prose(self, text: str) -> str:
        text = re.sub(_MENTION, lambda at: at[0] if at[1] in _ANNOTATIONS else _STAND_IN, text)
        text = re.sub(_CREDITED, _STAND_IN, text)
        text = re.sub(r"https?://[^\s<>)\]]*[\w/]|\w+(?:[-.]\w+)*", self._unless_name, text)
        return re.sub(rf"{_STAND_IN}(?: {_STAND_IN})+", _STAND_IN, text)

    def _unless_name(self, word: re.Match[str]) -> str:
        text = word[0]
        if "://" in text:
            return "(link)" if self._known & set(re.split(r"[/~=?&#]", text.lower())) else text
        if text.lower() not in self._known:
            return text
        # A login can be a plain word, such as `test`. That is a name only with a capital mid-sentence.
        is_plain = text.isalpha() and terms.EVERYDAY.issuperset(terms.of_text(text))
        is_named = text.istitle() and re.search(r"[a-z,] $", word.string[: word.start()][-2:])
        return text if is_plain and not is_named else _STAND_IN

    def _from_code(self, code: str) -> str:
        def replaced(word: re.Match[str]) -> str:
            name = word[2].lower()
            is_person = name in self._authors or (word[1] == "TODO(" and name in self._known)
            return word[1].strip("@") + _STAND_IN if is_person else word[0]

        return re.sub(r"(@|TODO\(|FIXME\(|\.com/|/home/|/Users/)([\w-]+)", replaced, code)
