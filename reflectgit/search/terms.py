"""Turn text into index terms. A query goes through the same steps, and is never parsed."""

import re
from collections import Counter
from functools import lru_cache
from itertools import chain

from whoosh.lang.porter import stem

from reflectgit.base import words
from reflectgit.lesson.model import Lesson, entities_of, stated_entities

# Words that turn up in any talk about any software. A small store cannot tell from its own counts
# that `file` says less than `webhook`, so the gate starts from these until the counts take over.
# Stemmed, as the index has them: stemming them afresh would slow every recall.
EVERYDAY = words("""
abl about abov across actual add after again against ago agre all allow almost along alreadi alwai
anoth answer anyone anyth anywai app appear appli approach area around ask assum avail avoid awai
back bad base basic becom befor begin behavior behind believ below best better between big bit both
branch break bring broken bug build call came cannot care case caus certain chang check choos class
clean clear close code come command comment commit common compar complet config consid contain
content context continu copi correct creat current dai data decid default defin delet depend describ
detail did differ directori doc document done down dure each earli easi edit either els empti end
enough ensur entir error etc even ever everi everyon everyth exact exampl exist expect explain extra
fact fail failur far featur feel few field figur file final find fine finish first fix folder follow
found full function further gener generat get git give given go goe gone good got great guess handl
happen hard help high hold idea implement import improv includ info inform input insid instead issu
item keep kind know larg last later latest lead least leav left less level like line list littl load
local log long look lot made main make mani matter maybe mean mention merg messag method mind miss
moment more most move much must name necessari need never new next nice non normal note noth now
number off ok okai old on onc onli open option order origin other otherwis out output over own part
pass path peopl per perhap pick place plan point possibl pr prefer present pretti previou probabl
problem process project proper provid pull push put question quick quit rather read readi real
realli reason recent refactor relat remov repo report rest result return review right run sai said
same save script second see seem seen send sens separ set setup sever short show side similar simpl
simpli sinc singl small solut solv someon someth sometim sound sourc specif start state statu step
still stop stuff suggest support suppos sure system take talk task tell test text thank thing think
though thought three through time todai togeth tool top tri true try turn two type under understand
unless until up updat upon us user usual valu version via view wai wait want well went whatev
whether while whole within without word work worth write wrong ye yeah yet
""")
# These number the steps of a list and the parts of a version.
EVERYDAY |= {*map(str, range(100)), *"abcdefghijklmnopqrstuvwxyz"}

_TITLE_WEIGHT = 3
_TITLE_CHARS = 120
_TAG_WEIGHT = 2
_LONGEST_TERM = 64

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
    named = (*map(str, lesson.anchors), *stated_entities(lesson))
    counts = Counter(of_heading(lesson) + of_text(" ".join((lesson.body, *named)), indexing=True))
    counts.update(map(of_entity, entities_of(lesson)))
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
    terms += chain.from_iterable(map(_of_token, TOKEN.findall(text)))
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
