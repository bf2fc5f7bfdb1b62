"""Score lessons against a text: BM25, passages, meaning, boosts, and the relevance gate."""

import heapq
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import chain
from math import inf, log, sqrt
from typing import NamedTuple

from reflectgit.base import clip, dates, one_line
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Feedback
from reflectgit.lesson.model import CONFIDENCES
from reflectgit.search import terms
from reflectgit.search.index import Holders, Index

_MEANING_WEIGHT = 0.5
# With no word in common, a lesson has to be this close to be listed at all.
_LEAST_COSINE = 0.3
# A long lesson is ranked in this part by its best passage, if it is among the first few.
_PASSAGE_SHARE = 0.3
_PASSAGE_CONTENDERS = 15

_K1 = 2.0
_B = 0.9
_EVERYDAY_WEIGHT = 0.75

_BOOST = 0.1
_RECENCY_HALF_LIFE_DAYS = 365
_ON_FILE = 1.25
_STALE = 0.8
_UNREVIEWED = 0.95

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

_PASSAGE_WORDS = 200
_LONG_WORDS = 300
_MOST_WORDS = 10_000  # of one lesson
_ROOT_CHARS = 4


class Match(NamedTuple):
    score: float
    words: Mapping[str, float] = {}  # what each term gave
    relevance: float = 0.0  # the gate opens at 1
    cosine: float | None = None
    via: str = ""  # the lesson and the entity that led here


class Scorer:
    """Scores lessons for one query. A lesson is known by its index in `lengths`."""

    def __init__(
        self,
        query: Mapping[str, int],
        postings: Mapping[str, Holders | Mapping[int, float]],
        lengths: Sequence[int],
        total: int,
    ) -> None:
        """`total` is the number of lessons, since some of `lengths` may stand for none."""
        self.postings, self.total = postings, total
        self.size = sum(lengths) or 1  # in terms
        slope = _K1 * _B * total / self.size
        by_length = {length: _K1 * (1 - _B) + slope * length for length in set(lengths)}
        self.damping = list(map(by_length.__getitem__, lengths))
        self.emphasis = {term: 1 + log(count) for term, count in query.items()}
        self.weights = {term: self._weight(term) for term in query}

    def scores(self) -> list[float]:
        scores, damping = [0.0] * len(self.damping), self.damping
        for term, weight in self.weights.items():
            weight *= _K1 + 1
            for index, count in self.postings[term].items():
                scores[index] += weight * count / (count + damping[index])
        return scores

    def _weight(self, term: str) -> float:
        holders = len(self.postings[term])
        rarity = log(1 + (self.total - holders + 0.5) / (holders + 0.5))
        return self.emphasis[term] * rarity * (_EVERYDAY_WEIGHT if term in terms.EVERYDAY else 1)


class Matcher(Scorer):
    """Finds a query's best lessons in the index, and whether each is worth interrupting anyone for.

    Evidence is what the shared words tell, over the length of the query. The bar rises with the
    amount of text in the store as the best of that many chance matches does: with the square root
    of its logarithm. Text is counted, not lessons, since a one-line lesson offers chance fewer words.
    """

    def __init__(self, index: Index, query: Mapping[str, int]) -> None:
        postings = {term: index.postings(term) for term in query}
        super().__init__(query, postings, index.lengths, len(index))
        self._index = index
        self._telling = {term: self.emphasis[term] * self._surprise(term) for term in query}
        self._length = sqrt(_PIVOT + sum(weight**2 for weight in self._telling.values()))
        self._bar = _BAR * sqrt(log(max(self.size / _SENTENCE_TERMS, _FEWEST_CHANCES)))

    def best(
        self,
        pool: int,
        also: Sequence[Entry],
        admits: Callable[[Entry], bool] | None = None,
        cosines: Sequence[float] | None = None,
    ) -> tuple[dict[Entry, Match], int]:
        """Give the `pool` best lessons in order, then those of `also` that match, and count all."""
        index = self._index
        scores = self.scores() if cosines is None else _fused(self.scores(), cosines)
        if admits:
            scores = [s if s and admits(index.entry(at)) else 0.0 for at, s in enumerate(scores)]

        def rank(at: int) -> tuple[float, bool, str]:
            # Ties are cut by path, since the order of a folder's listing is the file system's whim.
            entry = index.entry(at)
            return -scores[at], not entry.is_shared, entry.path

        least = min(filter(None, heapq.nlargest(pool, scores)), default=inf)
        chosen = sorted([at for at, score in enumerate(scores) if score >= least], key=rank)[:pool]
        chosen += [at for at in index.positions_of(also) if scores[at]][:pool]
        best = {}
        for at in chosen:
            # It is 1 for one mention in a lesson of average length, and never above `_K1 + 1`.
            presence = {
                term: count * (_K1 + 1) / (count + self.damping[at])
                for term, holders in self.postings.items()
                if (count := holders.get(at))
            }
            cosine = None if cosines is None else cosines[at]
            words = {term: self.weights[term] * amount for term, amount in presence.items()}
            relevance = self._relevance(presence, cosine)
            best[index.entry(at)] = Match(scores[at], words, relevance, cosine)
        return best, len(scores) - scores.count(0.0)

    def weigh_passages(self, best: dict[Entry, Match], strict: bool) -> None:
        """Look closer at the first few lessons: if `strict`, only at those over the bar."""
        first = list(best.items())[:_PASSAGE_CONTENDERS]
        rivals = [(e, m) for e, m in first if m.words and (m.relevance >= 1 or not strict)]
        for entry, match in rivals if rivals[1:] else ():
            factor = _passage_factor(entry, match, {t: self.weights[t] for t in match.words})
            best[entry] = match._replace(score=match.score * factor)

    def _relevance(self, presence: Mapping[str, float], cosine: float | None) -> float:
        """Weigh the query's terms that a lesson holds, by their presence. The gate opens at 1."""
        evidence = sum(self._telling[term] * amount for term, amount in presence.items())
        is_specific = not terms.EVERYDAY.issuperset(presence)
        by_words = evidence / self._length / self._bar if is_specific else 0.0
        # A bare keyword has little to tell, but a lesson that is all about it is what was meant.
        if is_specific and len(presence) == len(self.weights) and min(presence.values()) > 1.5:
            by_words = max(by_words, 1.0)
        if cosine is None:
            return by_words
        return (by_words + _COSINE_SCALE * cosine / self._bar) / 2

    def _surprise(self, term: str) -> float:
        rate = _EVERYDAY_RATE if term in terms.EVERYDAY else _OTHER_RATE
        others = max(len(self.postings[term]) - 1, 0)
        return -log((others + _PRIOR_LESSONS * rate) / (self.total + _PRIOR_LESSONS))


def boosts(
    entry: Entry, feedback: Feedback, query: Collection[str], *, on_file: bool, stale: bool
) -> dict[str, float]:
    """Named factors on a score. Each is small, so that none outvotes relevance."""
    votes = feedback.helped + feedback.disputed
    age_days = dates.days_since(entry.lesson.created, time.time())
    freshness = 0.5 if age_days is None else 0.5 ** (int(age_days) / _RECENCY_HALF_LIFE_DAYS)
    factors = {
        "confidence": 1 + _BOOST * CONFIDENCES.index(feedback.confidence) / 2,
        "recency": 1 + _BOOST * (freshness - 0.5),
        "tag": _tag_factor(entry, query),
        "helpfulness": 1 + _BOOST * (feedback.helped - feedback.disputed) / (votes + 1),
        "anchored to a file at hand": _ON_FILE if on_file else 1,
        "stale anchor": _STALE if stale else 1,
        "unreviewed": _UNREVIEWED if entry.origin == "draft" else 1,
    }
    return {name: factor for name, factor in factors.items() if factor != 1}


def passing(best: dict[Entry, Match], query: Collection[str], lessons: int) -> set[Entry]:
    """Choose those of a text's best matches that pass the gate."""
    if all(match.relevance < 1 for match in best.values()):
        return set()
    scored = {
        e: (match.score * _tag_factor(e, query), match.relevance) for e, match in best.items()
    }
    ranked = sorted(scored.values(), reverse=True)
    rank = max(_BACKGROUND_RANK, lessons // _BACKGROUND_PART)
    background = ranked[rank - 1][1] if len(ranked) >= rank else 0.0
    bar, least = max(1.0, _LEAD + _BACKGROUND_SHARE * background), _SHARE_OF_BEST * ranked[0][0]
    return {
        entry
        for entry, (score, relevance) in scored.items()
        if relevance >= bar and (score >= least or relevance >= _BEYOND_DOUBT)
    }


def quote(body: str, weights: Mapping[str, float], chars: int) -> str:
    """Give the body on one line, or as much as fits from the sentence where it matches best."""
    if len(whole := one_line(body)) <= chars or not weights:
        return clip(whole, chars)
    words: list[str] = []
    starts = []
    for line in body.splitlines():
        for place, word in enumerate(line.split()):
            if not place or words[-1].endswith((".", "?", "!")):
                starts.append(len(words))
            words.append(word)
    held = _terms_by_word(words[:_MOST_WORDS], weights)
    fitting = chars * len(words) // len(whole)

    def score(start: int) -> float:
        return _passage_score(chain(*held[start : start + fitting]), weights)

    # Only the opening may begin with a sentence that has no match, and it wins a tie.
    ends = [*starts[1:], len(words)]
    matching = (start for start, end in zip(starts, ends, strict=True) if any(held[start:end]))
    best = max((0, *matching), key=score)
    return clip(f"{'…' if best else ''}{' '.join(words[best : best + chars])}", chars)


def _tag_factor(entry: Entry, query: Collection[str]) -> float:
    tags = terms.of_text(" ".join(entry.lesson.tags))
    return 1 + _BOOST if any(term in query for term in tags) else 1


def _passage_score(held: Iterable[str], weights: Mapping[str, float]) -> float:
    """Give BM25 for a passage. All are of one length, so length does not count."""
    counts = Counter(held)
    return sum(weights[term] * count * (_K1 + 1) / (count + _K1) for term, count in counts.items())


def _terms_by_word(words: Sequence[str], wanted: Collection[str]) -> list[Sequence[str]]:
    """List each word's wanted terms. Stemming is slow, so a word must first look like one."""
    roots = {term[: max(len(term) - 1, 2)][:_ROOT_CHARS] for term in wanted}
    found = {
        word: [term for term in terms.of_text(word) if term in wanted]
        for word in set(words)
        if any(map(word.lower().__contains__, roots))
    }
    return [found.get(word, ()) for word in words]


def _passage_factor(entry: Entry, match: Match, weights: Mapping[str, float]) -> float:
    """Favour a long lesson whose matching words stand together over one where they are scattered."""
    words = entry.lesson.body.split(maxsplit=_MOST_WORDS)[:_MOST_WORDS]
    if len(words) <= _LONG_WORDS:
        return 1.0
    heading = [term for term in terms.of_heading(entry.lesson) if term in weights]
    held, step = _terms_by_word(words, weights), _PASSAGE_WORDS // 2
    best = max(
        _passage_score(chain(heading, *held[start : start + _PASSAGE_WORDS]), weights)
        for start in range(0, len(words) - step, step)
    )
    return 1 + _PASSAGE_SHARE * (best / sum(match.words.values()) - 1)


def _fused(scores: list[float], cosines: Sequence[float]) -> list[float]:
    """Mix word scores, scaled to the best, with cosines. Unlike ranks, that keeps a clear lead."""
    top = max(scores) or 1.0
    return [
        (1 - _MEANING_WEIGHT) * score / top + _MEANING_WEIGHT * max(cosine, 0.0)
        if score or cosine >= _LEAST_COSINE
        else 0.0
        for score, cosine in zip(scores, cosines, strict=True)
    ]
