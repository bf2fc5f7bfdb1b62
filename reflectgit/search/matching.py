"""Score the visible lessons against a text, by its words and, with a model, by its meaning."""

import heapq
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from reflectgit.lesson.entry import Entry
from reflectgit.search import terms
from reflectgit.search.index import Index
from reflectgit.search.ranking import Scorer
from reflectgit.search.relevance import Gate

# Each lesson's cosine with the text, if the model can give them now.
Meaning = Callable[[Sequence[Entry], str], Sequence[float] | None]

_MEANING_WEIGHT = 0.5
# With no word in common, a lesson has to be this close to be listed at all.
_LEAST_COSINE = 0.3


class Match(NamedTuple):
    score: float
    words: Mapping[str, float] = {}  # what each term gave
    relevance: float = 0.0  # the gate opens at 1
    cosine: float | None = None
    via: str = ""  # the lesson and the entity that led here


class Matches(NamedTuple):
    best: dict[Entry, Match]
    total: int


def match_text(
    index: Index,
    query: Counter[str],
    admits: Callable[[Entry], bool] | None,
    pool: int,
    also: Sequence[Entry],
    cosines: Sequence[float] | None,
) -> Matches:
    """The `pool` best lessons, and those of `also` that match at all."""
    postings = {term: index.postings(term) for term in query}
    scorer = Scorer(query, postings, index.lengths, terms.EVERYDAY)
    scores = scorer.scores() if cosines is None else _fused(scorer.scores(), cosines)
    entries = index.entries
    places = [place for place, score in enumerate(scores) if score]
    if admits:
        places = [place for place in places if admits(entries[place])]
    # Ties are cut by path, since the order of a folder's listing is the file system's whim.
    least = min(heapq.nlargest(pool, map(scores.__getitem__, places)), default=0.0)
    chosen = [place for place in places if scores[place] >= least]
    chosen.sort(key=lambda at: (-scores[at], not entries[at].is_shared, entries[at].path))
    wanted = set(also)
    chosen[pool:] = [place for place in places if entries[place] in wanted][:pool] if wanted else ()

    gate, best = Gate(scorer), {}
    for place in chosen:
        held = {term: holders[place] for term, holders in postings.items() if place in holders}
        cosine = None if cosines is None else cosines[place]
        words = {t: scorer.weight(t) * scorer.presence(t, place, n) for t, n in held.items()}
        best[entries[place]] = Match(
            scores[place], words, gate.relevance(place, held, cosine), cosine
        )
    return Matches(best, len(places))


def _fused(scores: list[float], cosines: Sequence[float]) -> list[float]:
    """A mix of the two, with words scaled to the best match. Unlike a mix of ranks, it keeps the
    lead of a clear winner."""
    top = max(scores) or 1.0
    return [
        (1 - _MEANING_WEIGHT) * score / top + _MEANING_WEIGHT * max(cosine, 0.0)
        if score or cosine >= _LEAST_COSINE
        else 0.0
        for score, cosine in zip(scores, cosines, strict=True)
    ]
