"""Lessons that say the same thing, or its opposite."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from math import ceil
from typing import Literal, NamedTuple

from reflectgit.base.text import jaccard
from reflectgit.search import terms

OverlapKind = Literal["duplicate", "contradiction"]
Pair = tuple[int, int]  # two positions, the lower first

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
        """Whether it contradicts another statement about the same thing."""
        figures_differ = self.numbers - other.numbers and other.numbers - self.numbers
        swapped = self.rejected and other.rejected and self.rejected != other.rejected
        reversed_choice = swapped and self.title == other.title
        return self.negated != other.negated or bool(figures_differ or reversed_choice)

    def rewords(self, other: "Statement") -> bool:
        """Whether each title has a word that the other lesson lacks, which may or may not matter."""
        return bool(self.title - other.whole and other.title - self.whole)


def statement(title: str, body: str = "", ignoring: str = "") -> Statement:
    """Read what a lesson or a sentence says. Words that match `ignoring` are no part of its title."""
    title_terms, body_terms = _subject(re.sub(ignoring, "", title)), _subject(body)
    numbers = frozenset(re.findall(r"\b\d+(?:\.\d+)*", title))
    rejected = re.search(r"(?i)(?:\binstead of|\brather than|\bover|, not) (\S+)", title)
    option = rejected[1].strip("`.,").lower() if rejected else ""
    first_clause = re.split(r"[,;]| but | because ", title)[0]  # "Use uv, not pip" affirms
    negated = len(_NEGATION.findall(first_clause)) % 2 == 1
    return Statement(title_terms, title_terms | body_terms, negated, numbers, option)


def near_pairs(statements: Sequence[Statement], subjects: Iterable[int]) -> dict[Pair, OverlapKind]:
    """The pairs, each once, that have one of `subjects` in them and nearly equal titles or texts."""
    wanted = set(subjects)
    candidates = {
        (min(pair), max(pair))
        for sets in ([s.title for s in statements], [s.whole for s in statements])
        for pair in _sharing_rare_terms(sets, wanted)
    }
    pairs: dict[Pair, OverlapKind] = {}
    for one, other in sorted(candidates):
        first, second = statements[one], statements[other]
        titles, wholes = jaccard(first.title, second.title), jaccard(first.whole, second.whole)
        if first.opposes(second) and titles >= NEAR:
            pairs[one, other] = "contradiction"
        elif wholes >= NEAR or titles == 1 or (titles >= NEAR and wholes >= NEAR / 2):
            pairs[one, other] = "duplicate"
    return pairs


def _subject(text: str) -> frozenset[str]:
    """Collect the terms of what a text is about, without those that say yes or no to it."""
    text = _NEGATION.sub(" ", re.sub(r"(?i)\b\w+n['\u2019]t\b", " ", text))
    return frozenset(terms.of_text(_EMPHASIS.sub(" ", text)))


def _sharing_rare_terms(sets: list[frozenset[str]], wanted: set[int]) -> Iterator[tuple[int, int]]:
    """Yield the near sets, comparing only those that share several of their rarest terms."""
    frequency = Counter(chain.from_iterable(sets))
    ranks = {term: rank for rank, (term, _) in enumerate(reversed(frequency.most_common()))}
    prefixes = [
        sorted(map(ranks.__getitem__, held))[: len(held) - _overlap(held) + _RARE_IN_COMMON]
        for held in sets
    ]
    holders: dict[int, list[int]] = defaultdict(list)
    # Each is compared with those that are in `holders` by then, so the wanted ones go in last.
    for index in sorted(range(len(sets)), key=wanted.__contains__):
        if index in wanted:
            shared = Counter(chain.from_iterable(holders[rank] for rank in prefixes[index]))
            least = min(_RARE_IN_COMMON, _overlap(sets[index]))
            for other in [other for other, count in shared.items() if count >= least]:
                if jaccard(sets[index], sets[other]) >= NEAR:
                    yield index, other
        for rank in prefixes[index]:
            holders[rank].append(index)


def _overlap(held: frozenset[str]) -> int:
    """The fewest that a near set shares."""
    return ceil(round(NEAR * len(held), 6))
