"""The gate that decides whether a lesson is worth interrupting anyone for.

Evidence is what the shared words tell, over the length of the query. The bar rises with the
amount of text in the store as the best of that many chance matches does: with the square root of
its logarithm. Text is counted, not lessons, since a one-line lesson offers chance fewer words.
"""

from collections.abc import Mapping, Sequence
from math import log, sqrt

from reflectgit.search.ranking import Scorer

# How often a word is taken to occur before the store says otherwise, and for how many lessons'
# worth of counts that guess stands.
_EVERYDAY_RATE = 0.1
_OTHER_RATE = 0.001
_PRIOR_LESSONS = 100
# Added to a query's squared length, so that two words in common are not a perfect match.
_PIVOT = 150
_BAR = 0.44
_SENTENCE_TERMS = 10  # each sentence of the store is one chance of a false match
_FEWEST_CHANCES = 10  # or, in a store of one short lesson, any word in common would do
# Puts a cosine of all-MiniLM-L6-v2 on the scale of the evidence, with which it is averaged.
_COSINE_SCALE = 2.8

# Where many lessons share the query's words, one has to stand out from the tenth of them, or in
# a large store from the last of its best twentieth.
_BACKGROUND_RANK = 10
_BACKGROUND_PART = 20
_BACKGROUND_SHARE = 0.5
_LEAD = 0.8
_SHARE_OF_BEST = 0.8  # of the best score, unless the evidence is beyond doubt
_BEYOND_DOUBT = 2.0


def passing(matches: Sequence[tuple[float, float]], lessons: int) -> list[bool]:
    """Say which of a text's best matches pass the gate, given each one's score and relevance."""
    ranked = sorted(matches, reverse=True)
    rank = max(_BACKGROUND_RANK, lessons // _BACKGROUND_PART)
    background = ranked[rank - 1][1] if len(ranked) >= rank else 0.0
    bar = max(1.0, _LEAD + _BACKGROUND_SHARE * background)
    return [
        relevance >= bar and (score >= _SHARE_OF_BEST * ranked[0][0] or relevance >= _BEYOND_DOUBT)
        for score, relevance in matches
    ]


class Gate:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._telling = {
            term: scorer.emphasis(term) * self._surprise(term) for term in scorer.query
        }
        self._length = sqrt(_PIVOT + sum(weight**2 for weight in self._telling.values()))
        self._bar = _BAR * sqrt(log(max(scorer.size / _SENTENCE_TERMS, _FEWEST_CHANCES)))

    def relevance(self, presence: Mapping[str, float], cosine: float | None = None) -> float:
        """Weigh the query's terms that a lesson holds, by their presence. The gate opens at 1."""
        scorer = self._scorer
        evidence = sum(self._telling[term] * amount for term, amount in presence.items())
        is_specific = any(term not in scorer.everyday for term in presence)
        by_words = evidence / self._length / self._bar if is_specific else 0.0
        # A bare keyword has little to tell, but a lesson that is all about it is what was meant.
        if is_specific and len(presence) == len(scorer.query) and min(presence.values()) > 1.5:
            by_words = max(by_words, 1.0)
        if cosine is None:
            return by_words
        return (by_words + _COSINE_SCALE * cosine / self._bar) / 2

    def _surprise(self, term: str) -> float:
        rate = _EVERYDAY_RATE if term in self._scorer.everyday else _OTHER_RATE
        others = max(len(self._scorer.postings[term]) - 1, 0)
        return -log((others + _PRIOR_LESSONS * rate) / (self._scorer.total + _PRIOR_LESSONS))
