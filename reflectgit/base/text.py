"""Small operations on text: hidden characters, white space, sentences and Markdown."""

import re
from collections.abc import Iterator, Set

# What a terminal would obey or a reader would not see, as the inside of a character class.
# Tabs and line ends are left out.
HIDDEN_CHARS = (
    "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u00ad\u061c\u180e\u200b\u200e\u200f\u202a-\u202e"
    "\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f"
)
UNICODE_LINE_ENDS = "\u2028\u2029"

_QUOTED = r'''`[^`]*`|"[^"]*"'''
_STOP = r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)(?:(?<=\S)\.|[!?])\** "
_FENCED = r"(?ms)^[ \t]*(`{3,}+(?![^\n]*`)|~{3,}+).*?(?:^[ \t]*\1[^\n]*|\Z)"
_FENCED_MID_LINE = r"(?s)```.*?(?:```|\Z)"

_MARKDOWN_CHARS = 400
_JOINER = "\u2060"


def reveal(text: str, also: str = "") -> str:
    """Spell hidden characters, odd line ends and the characters of `also` as escapes."""
    if text.isprintable():
        return text
    hidden = f"[{HIDDEN_CHARS}{UNICODE_LINE_ENDS}\r{also}]"
    return re.sub(hidden, lambda match: match[0].encode("unicode_escape").decode(), text)


def words(text: str) -> frozenset[str]:
    """Read a word list that is written as a paragraph."""
    return frozenset(text.split())


def one_line(text: str) -> str:
    """Turn each run of white space into one space."""
    return " ".join(text.split())


def squeezed(text: str) -> str:
    """Remove all white space."""
    return "".join(text.split())


def capitalised(sentence: str) -> str:
    """Start a sentence with a capital, unless its first word is code or a path."""
    is_word = sentence.partition(" ")[0].replace("'", "").isalpha()
    return sentence[0].upper() + sentence[1:] if is_word else sentence


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def clip(text: str, chars: int) -> str:
    """Shorten to at most `chars` characters, at a word where one is near."""
    if len(text) <= chars:
        return text
    head = text[: max(chars - 1, 0)]
    at_word = head.rpartition(" ")[0]
    return f"{at_word if len(at_word) > chars * 0.7 else head}…"


def sentence_ends(line: str, *, any_case: bool = False) -> Iterator[int]:
    """Yield where each later sentence starts. None does inside a code span or a quotation.

    A sentence may start in lower case only with `any_case`, which suits what is typed in a chat.
    """
    stop = _STOP if any_case else f"{_STOP}(?![a-z])"
    return (mark.end() for mark in re.finditer(f"{_QUOTED}|({stop}|。)", line) if mark[1])


def split_sentences(line: str, *, any_case: bool = False) -> list[str]:
    """Split a line into sentences. An empty line gives one that is empty."""
    starts = [0, *(end for end in sentence_ends(line, any_case=any_case) if end < len(line))]
    return [line[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True)]


def without_fences(text: str, *, mid_line: bool = False) -> str:
    """Blank each fenced block of code, keeping line numbers. An open one runs to the end.

    With `mid_line`, a fence need not start its line, as when it is typed in a chat.
    """
    return re.sub(_FENCED_MID_LINE if mid_line else _FENCED, as_empty_lines, text)


def as_empty_lines(match: re.Match[str]) -> str:
    """Keep only the line ends of a match, so that later lines keep their numbers."""
    return "\n" * match[0].count("\n")


def plural(number: int, noun: str, many: str = "") -> str:
    """Count a noun: `1 lesson`, `2 lessons`."""
    return f"{number:,} {noun if number == 1 else many or noun + 's'}"


def jaccard(one: Set[str], other: Set[str]) -> float:
    """The share of two sets' members that both have."""
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared or 1)


def code_span(text: str) -> str:
    """Set text between backticks, with as many as Markdown needs to show all of it."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " if re.search(r"\A`|`\Z|\A .*\S.* \Z", text) else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def markdown_text(untrusted: str) -> str:
    """Write Markdown that renders as this text, with no markup, mention, reference or link in it."""
    plain = reveal(clip(untrusted.strip(), _MARKDOWN_CHARS), also="\n")
    plain = re.sub(r"[@#]|:(?=[/\w])|(?<=www)\.|(?<=GH)-", lambda mark: mark[0] + _JOINER, plain)
    plain = re.sub(r"[\\`*\[\]|~$!%]|(?<![^\W_])_|_(?![^\W_])|^[-+=#]", r"\\\g<0>", plain)
    plain = re.sub(r"^(\d+)([.)])(?![^ ])", r"\1\\\2", plain)  # or it would number a list
    return plain.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
