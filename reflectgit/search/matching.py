"""Score the visible lessons against a text, by its words and, with a model, by its meaning."""

import heapq
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import NamedTuple

from reflectgit.lesson.entry import Entry
from reflectgit.search import passages, terms
from reflectgit.search.index import Index
from reflectgit.search.ranking import Scorer
from reflectgit.search.relevance import Gate

# Each lesson's cosine with the text, if the model can give them now.
Meaning = Callable[[Sequence[Entry], str], Sequence[float] | None]

_MEANING_WEIGHT = 0.5
# With no word in common, a lesson has to be this close to be listed at all.
_LEAST_COSINE = 0.3
# A long lesson is ranked in this part by its best passage, if it is among the first few.
_PASSAGE_SHARE = 0.3
_PASSAGE_CONTENDERS = 15


class Match(NamedTuple):
    score: float
    words: Mapping[str, float] = {}  # what each term gave
    relevance: float = 0.0  # the gate opens at 1
    cosine: float | None = None
    via: str = ""  # the lesson and the entity that led here


class Matches(NamedTuple):
    best: dict[Entry, Match]
    total: int


def cosines_in(index: Index, meaning: Meaning, text: str) -> list[float] | None:
    """Give the text's cosine with the lesson at each position, if the model can."""
    positions = index.positions.values()
    found = meaning([index.entry(at) for at in positions], text)
    if found is None:
        return None
    cosines = [0.0] * len(index.lengths)
    for at, cosine in zip(positions, found, strict=True):
        cosines[at] = cosine
    return cosines


def match_text(
    index: Index,
    query: Counter[str],
    admits: Callable[[Entry], bool] | None,
    pool: int,
    also: Sequence[Entry],
    cosines: Sequence[float] | None,
    strict: bool,
) -> Matches:
    """Match a text, and look closer at long lessons: if `strict`, only at those over the bar."""
    postings = {term: index.postings(term) for term in query}
    scorer = Scorer(query, postings, index.lengths, terms.EVERYDAY, len(index))
    matches = match_scored(index, scorer, admits, pool, also, cosines)
    first = list(matches.best.items())[:_PASSAGE_CONTENDERS]
    rivals = [(e, m) for e, m in first if m.words and (m.relevance >= 1 or not strict)]
    for entry, match in rivals if rivals[1:] else ():
        score = match.score * _passage_factor(entry, match, scorer)
        matches.best[entry] = match._replace(score=score)
    return matches


def match_scored(
    index: Index,
    scorer: Scorer,
    admits: Callable[[Entry], bool] | None,
    pool: int,
    also: Sequence[Entry],
    cosines: Sequence[float] | None = None,
) -> Matches:
    """Give the `pool` best lessons, best first, and those of `also` that match at all."""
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

    gate, best = Gate(scorer), {}
    for at in chosen:
        presence = {
            term: scorer.presence(term, at, count)
            for term, holders in scorer.postings.items()
            if (count := holders.get(at))
        }
        cosine = None if cosines is None else cosines[at]
        words = {term: scorer.weight(term) * amount for term, amount in presence.items()}
        best[index.entry(at)] = Match(scores[at], words, gate.relevance(presence, cosine), cosine)
    return Matches(best, len(scores) - scores.count(0.0))


def _passage_factor(entry: Entry, match: Match, scorer: Scorer) -> float:
    """Favour a long lesson whose matching words stand together over one where they are scattered."""
    best = passages.best_score(entry.lesson, {term: scorer.weight(term) for term in match.words})
    return 1.0 if best is None else 1 + _PASSAGE_SHARE * (best / sum(match.words.values()) - 1)


def _fused(scores: list[float], cosines: Sequence[float]) -> list[float]:
    """Mix word scores, scaled to the best, with cosines. Unlike ranks, that keeps a clear lead."""
    top = max(scores) or 1.0
    return [
        (1 - _MEANING_WEIGHT) * score / top + _MEANING_WEIGHT * max(cosine, 0.0)
        if score or cosine >= _LEAST_COSINE
        else 0.0
        for score, cosine in zip(scores, cosines, strict=True)
    ]
