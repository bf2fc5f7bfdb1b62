"""Score lessons against a text: BM25, passages, meaning, boosts, and the relevance gate."""

import heapq
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import chain
from math import inf, log, sqrt
from typing import NamedTuple, Protocol

from reflectgit.base.text import clip, one_line
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Feedback
from reflectgit.lesson.model import CONFIDENCES
from reflectgit.search import terms
from reflectgit.search.index import Index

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
TAGGED = 1 + _BOOST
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


class Counts(Protocol):
    """How often each lesson holds one term, by the lesson's position."""

    def __len__(self) -> int: ...
    def get(self, position: int, /) -> float | None: ...
    def items(self) -> Iterable[tuple[int, float]]: ...


class Scorer:
    """Scores lessons for one query. A lesson is known by its index in `lengths`."""

    def __init__(
        self,
        query: Mapping[str, int],
        postings: Mapping[str, Counts],
        lengths: Sequence[int],
        everyday: Collection[str],
        total: int | None = None,
    ) -> None:
        """`total` is the number of lessons, if some of `lengths` are zeros that stand for none."""
        self.query, self.postings, self.everyday = query, postings, everyday
        self.total = len(lengths) if total is None else total
        self.size = sum(lengths) or 1  # in terms
        slope = _K1 * _B * self.total / self.size
        by_length = {length: _K1 * (1 - _B) + slope * length for length in set(lengths)}
        self._damping = list(map(by_length.__getitem__, lengths))

    def scores(self) -> list[float]:
        scores, damping = [0.0] * len(self._damping), self._damping
        for term in self.query:
            weight = self.weight(term) * (_K1 + 1)
            for index, count in self.postings[term].items():
                scores[index] += weight * count / (count + damping[index])
        return scores

    def weight(self, term: str) -> float:
        holders = len(self.postings[term])
        rarity = log(1 + (self.total - holders + 0.5) / (holders + 0.5))
        return self.emphasis(term) * rarity * (_EVERYDAY_WEIGHT if term in self.everyday else 1)

    def emphasis(self, term: str) -> float:
        return 1 + log(self.query[term])

    def presence(self, term: str, index: int, count: float) -> float:
        """1 for one mention in a lesson of average length, and never above `_K1 + 1`."""
        return count * (_K1 + 1) / (count + self._damping[index])


class _Gate:
    """Decides whether a lesson is worth interrupting anyone for.

    Evidence is what the shared words tell, over the length of the query. The bar rises with the
    amount of text in the store as the best of that many chance matches does: with the square root
    of its logarithm. Text is counted, not lessons, since a one-line lesson offers chance fewer words.
    """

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


def boosts(
    feedback: Feedback,
    age_days: float | None,
    *,
    tagged: bool,
    on_file: bool,
    stale: bool,
    unreviewed: bool,
) -> dict[str, float]:
    """Named factors on a score. Each is small, so that none outvotes relevance."""
    votes = feedback.helped + feedback.disputed
    freshness = 0.5 if age_days is None else 0.5 ** (int(age_days) / _RECENCY_HALF_LIFE_DAYS)
    factors = {
        "confidence": 1 + _BOOST * CONFIDENCES.index(feedback.confidence) / 2,
        "recency": 1 + _BOOST * (freshness - 0.5),
        "tag": TAGGED if tagged else 1,
        "helpfulness": 1 + _BOOST * (feedback.helped - feedback.disputed) / (votes + 1),
        "anchored to a file at hand": _ON_FILE if on_file else 1,
        "stale anchor": _STALE if stale else 1,
        "unreviewed": _UNREVIEWED if unreviewed else 1,
    }
    return {name: factor for name, factor in factors.items() if factor != 1}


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


def match_text(
    index: Index,
    query: Counter[str],
    admits: Callable[[Entry], bool] | None,
    pool: int,
    also: Sequence[Entry],
    cosines: Sequence[float] | None,
    strict: bool,
) -> tuple[dict[Entry, Match], int]:
    """Match a text, and look closer at long lessons: if `strict`, only at those over the bar."""
    postings = {term: index.postings(term) for term in query}
    scorer = Scorer(query, postings, index.lengths, terms.EVERYDAY, len(index))
    best, total = match_scored(index, scorer, admits, pool, also, cosines)
    first = list(best.items())[:_PASSAGE_CONTENDERS]
    rivals = [(e, m) for e, m in first if m.words and (m.relevance >= 1 or not strict)]
    for entry, match in rivals if rivals[1:] else ():
        best[entry] = match._replace(score=match.score * _passage_factor(entry, match, scorer))
    return best, total


def match_scored(
    index: Index,
    scorer: Scorer,
    admits: Callable[[Entry], bool] | None,
    pool: int,
    also: Sequence[Entry],
    cosines: Sequence[float] | None = None,
) -> tuple[dict[Entry, Match], int]:
    """Give the `pool` best lessons in order, then those of `also` that match, and count all matches."""
    scores = scorer.scores() if cosines is None else _fused(scorer.scores(), cosines)
    if admits:
        scores = [s if s and admits(index.entry(at)) else 0.0 for at, s in enumerate(scores)]

    def rank(at: int) -> tuple[float, bool, str]:
        # Ties are cut by path, since the order of a folder's listing is the file system's whim.
        entry = index.entry(at)
        return -scores[at], not entry.is_shared, entry.path

    least = min(filter(None, heapq.nlargest(pool, scores)), default=inf)
    chosen = sorted([at for at, score in enumerate(scores) if score >= least], key=rank)[:pool]
    chosen += [at for at in index.positions_of(also) if scores[at]][:pool]

    gate, best = _Gate(scorer), {}
    for at in chosen:
        presence = {
            term: scorer.presence(term, at, count)
            for term, holders in scorer.postings.items()
            if (count := holders.get(at))
        }
        cosine = None if cosines is None else cosines[at]
        words = {term: scorer.weight(term) * amount for term, amount in presence.items()}
        best[index.entry(at)] = Match(scores[at], words, gate.relevance(presence, cosine), cosine)
    return best, len(scores) - scores.count(0.0)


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


def _passage_factor(entry: Entry, match: Match, scorer: Scorer) -> float:
    """Favour a long lesson whose matching words stand together over one where they are scattered."""
    words = entry.lesson.body.split(maxsplit=_MOST_WORDS)[:_MOST_WORDS]
    if len(words) <= _LONG_WORDS:
        return 1.0
    weights = {term: scorer.weight(term) for term in match.words}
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
