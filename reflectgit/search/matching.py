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
    matching = [at for at, score in enumerate(scores) if score]
    if admits:
        matching = [at for at in matching if admits(entries[at])]
    # Ties are cut by path, since the order of a folder's listing is the file system's whim.
    least = min(heapq.nlargest(pool, map(scores.__getitem__, matching)), default=0.0)
    chosen = [at for at in matching if scores[at] >= least]
    chosen.sort(key=lambda at: (-scores[at], not entries[at].is_shared, entries[at].path))
    del chosen[pool:]
    if wanted := set(also):
        chosen += [at for at in matching if entries[at] in wanted][:pool]

    gate, best = Gate(scorer), {}
    for at in chosen:
        held = {term: holders[at] for term, holders in postings.items() if at in holders}
        cosine = None if cosines is None else cosines[at]
        words = {t: scorer.weight(t) * scorer.presence(t, at, n) for t, n in held.items()}
        best[entries[at]] = Match(scores[at], words, gate.relevance(at, held, cosine), cosine)
    return Matches(best, len(matching))


def _fused(scores: list[float], cosines: Sequence[float]) -> list[float]:
    """Mix word scores, scaled to the best, with cosines. Unlike ranks, that keeps a clear lead."""
    top = max(scores) or 1.0
    return [
        (1 - _MEANING_WEIGHT) * score / top + _MEANING_WEIGHT * max(cosine, 0.0)
        if score or cosine >= _LEAST_COSINE
        else 0.0
        for score, cosine in zip(scores, cosines, strict=True)
    ]
