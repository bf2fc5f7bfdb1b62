"""Turn text into index terms. A query goes through the same steps, and is never parsed."""

import re
from collections import Counter
from functools import lru_cache

from whoosh.lang.porter import stem

from reflectgit.base.text import words
from reflectgit.lesson import entities
from reflectgit.lesson.model import Lesson
from reflectgit.search import common_words

_TITLE_WEIGHT = 3
_TITLE_CHARS = 120
_TAG_WEIGHT = 2
_LONGEST_TERM = 64

EVERYDAY = words(common_words.STEMS).union(common_words.MARKS)
STOP_WORDS = words("""
    a about also am an and any are aren as at be because been being but by can could d did didn do
    does doesn doing don for from had has hasn have haven he her here him his how i if in into is
    isn it its just let ll m may me might my no nor not of on or our please re s shall she should
    so some such t than that the their them then there these they this those to too us ve very was
    wasn we were what when where which who whom why will with won would you your
""")

# Words joined as in `src/app.py`, `DEC-0054` and `os.path`; then `C++` and `C#`.
TOKEN = re.compile(r"\w+(?:[-./]\w+)*(?:(?<=[a-zA-Z])(?:\+\+|#)(?!\w))?")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_UNSPACED = (
    "[\u0e00-\u0e7f\u1100-\u11ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff]+"
)


def of_lesson(lesson: Lesson) -> Counter[str]:
    named = (*map(str, lesson.anchors), *entities.stated(lesson))
    counts = Counter(of_heading(lesson) + of_text(" ".join((lesson.body, *named)), indexing=True))
    counts.update(map(of_entity, entities.of_lesson(lesson)))
    return counts


def of_heading(lesson: Lesson) -> list[str]:
    """List the terms of the title and the tags, each as often as it counts."""
    title, tags = (of_text(text, indexing=True) for text in (lesson.title, " ".join(lesson.tags)))
    return title * _TITLE_WEIGHT + tags * _TAG_WEIGHT


def of_query(text: str) -> Counter[str]:
    """Count a query's terms. A short line above a blank one is its title."""
    title, _, rest = text.strip().partition("\n\n")
    counts = Counter(of_text(text))
    is_titled = rest and len(title) <= _TITLE_CHARS and "\n" not in title
    for term in set(of_text(title)) if is_titled else ():
        counts[term] *= _TITLE_WEIGHT
    return counts


def of_entity(key: str) -> str:
    """A term that no text can give, by which the graph finds the lessons that share an entity."""
    return f"@{key[:_LONGEST_TERM]}"


def length(counts: Counter[str]) -> int:
    return sum(count for term, count in counts.items() if term[0] != "@")


def of_text(text: str, *, indexing: bool = False) -> list[str]:
    terms: list[str] = []
    if not text.isascii():
        text = _without_accents(text)
    if not text.isascii():
        for run in re.findall(_UNSPACED, text):
            terms += _pairs(run, indexing)
        text = re.sub(_UNSPACED, " ", text)
    for token in TOKEN.findall(text):
        terms += _of_token(token)
    return terms


def _pairs(run: str, indexing: bool) -> list[str]:
    """Split a script with no spaces into pairs of characters, or one if that is all."""
    pairs = [run[at : at + 2] for at in range(len(run) - 1)]
    return [*pairs, *run] if indexing or not pairs else pairs


@lru_cache(maxsize=1 << 17)
def _of_token(token: str) -> tuple[str, ...]:
    """List a token's terms: an identifier counts whole and in its parts."""
    if token.endswith(("+", "#")):
        head, _, last = re.sub(r"[-.]", "/", token).rpartition("/")
        return (*(_of_token(head) if head else ()), last.lower())
    pieces = re.split(r"[-./]", token)
    terms = [token.lower()] if len(pieces) > 1 else []
    for piece in pieces:
        parts = _PART.findall(piece) if piece.isascii() else piece.split("_")
        if len(parts) > 1:
            terms += _of_word(piece.replace("_", ""))
        for part in parts:
            terms += _of_word(part)
    return tuple(term for term in terms if len(term) <= _LONGEST_TERM)


def _of_word(word: str) -> list[str]:
    word = word.casefold()
    if not word or word in STOP_WORDS or len(word) > _LONGEST_TERM:
        return []
    return [stem(word) if word.isascii() and word.isalpha() else word]


def _without_accents(text: str) -> str:
    import unicodedata

    split = unicodedata.normalize("NFKD", text)
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f\u200b\u00ad]", "", split))
