"""Lessons that say the same thing, or its opposite."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from math import ceil
from typing import NamedTuple

from reflectgit.base.text import jaccard

NEAR = 0.7
_RARE_IN_COMMON = 4
_NEGATION = re.compile(
    r"(?i)\b(?:never|not|no|cannot|avoid|without|disable[sd]?|unsafe)\b|n['\u2019]t\b|\bdont\b"
)
_EMPHASIS = re.compile(r"(?i)\b(?:always|must|enable[sd]?|safe|longer)\b")


class Statement(NamedTuple):
    title: frozenset[str]
    whole: frozenset[str]
    negated: bool
    numbers: frozenset[str] = frozenset()
    rejected: str = ""  # the Y of "X instead of Y"

    def opposes(self, other: "Statement") -> bool:
        """Of two that are about the same thing."""
        figures_differ = self.numbers - other.numbers and other.numbers - self.numbers
        swapped = self.rejected and other.rejected and self.rejected != other.rejected
        return self.negated != other.negated or bool(
            figures_differ or (swapped and self.title == other.title)
        )

    def rewords(self, other: "Statement") -> bool:
        """Whether each title has a word that the other lesson lacks, which may or may not matter."""
        return bool(self.title - other.whole and other.title - self.whole)


class Pair(NamedTuple):
    kind: str  # duplicate or contradiction
    one: int
    other: int
    likeness: float


def statement(title: str, title_terms: frozenset[str], body_terms: frozenset[str]) -> Statement:
    numbers = frozenset(re.findall(r"\b\d+(?:\.\d+)*", title))
    rejected = re.search(r"(?i)(?:\binstead of|\brather than|\bover|, not) (\S+)", title)
    said = rejected[1].strip("`.,").lower() if rejected else ""
    return Statement(title_terms, title_terms | body_terms, is_negated(title), numbers, said)


def without_polarity(text: str) -> str:
    return _EMPHASIS.sub(" ", _NEGATION.sub(" ", re.sub(r"(?i)\b\w+n['\u2019]t\b", " ", text)))


def is_negated(text: str) -> bool:
    """ "Use uv, not pip" affirms: only the first clause counts."""
    return len(_NEGATION.findall(re.split(r"[,;]| but | because ", text)[0])) % 2 == 1


def near_pairs(statements: Sequence[Statement], subjects: Iterable[int]) -> list[Pair]:
    """The pairs, each once, that have one of `subjects` in them and nearly equal titles or texts."""
    wanted = set(subjects)
    candidates = {
        (min(pair), max(pair))
        for sets in ([s.title for s in statements], [s.whole for s in statements])
        for pair in _sharing_rare_terms(sets, wanted)
    }
    pairs = []
    for one, other in sorted(candidates):
        first, second = statements[one], statements[other]
        titles, wholes = jaccard(first.title, second.title), jaccard(first.whole, second.whole)
        if first.opposes(second) and titles >= NEAR:
            pairs.append(Pair("contradiction", one, other, titles))
        elif wholes >= NEAR or titles == 1 or (titles >= NEAR and wholes >= NEAR / 2):
            pairs.append(Pair("duplicate", one, other, max(titles, wholes)))
    return pairs


def _sharing_rare_terms(sets: list[frozenset[str]], wanted: set[int]) -> Iterator[tuple[int, int]]:
    """Two sets that are near enough must share several of their rarest terms."""
    frequency = Counter(chain.from_iterable(sets))
    ranks = {term: rank for rank, (term, _) in enumerate(reversed(frequency.most_common()))}
    prefixes = [
        sorted(map(ranks.__getitem__, terms))[: len(terms) - _overlap(terms) + _RARE_IN_COMMON]
        for terms in sets
    ]
    holders: dict[int, list[int]] = defaultdict(list)
    # Each is compared with those that are in `holders` by then, so the wanted ones go in last.
    for place in sorted(range(len(sets)), key=wanted.__contains__):
        if place in wanted:
            shared = Counter(chain.from_iterable(holders[rank] for rank in prefixes[place]))
            least = min(_RARE_IN_COMMON, _overlap(sets[place]))
            for other in [other for other, count in shared.items() if count >= least]:
                if jaccard(sets[place], sets[other]) >= NEAR:
                    yield place, other
        for rank in prefixes[place]:
            holders[rank].append(place)


def _overlap(terms: frozenset[str]) -> int:
    """The fewest that a near set shares."""
    return ceil(round(NEAR * len(terms), 6))
