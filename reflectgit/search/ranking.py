"""BM25 over the visible lessons, and the bounded boosts that are laid over it."""

from array import array
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from math import log
from struct import pack
from typing import Protocol

from reflectgit.lesson.confidence import Feedback
from reflectgit.lesson.model import CONFIDENCES

_K1 = 2.0
_B = 0.9
_EVERYDAY_WEIGHT = 0.75

_BOOST = 0.1
TAGGED = 1 + _BOOST
_RECENCY_HALF_LIFE_DAYS = 365
_ON_FILE = 1.25
_STALE = 0.8
_UNREVIEWED = 0.95


class Counts(Protocol):
    """How often each lesson holds one term, by the lesson's position."""

    def __len__(self) -> int: ...
    def get(self, position: int, /) -> float | None: ...
    def items(self) -> Iterable[tuple[int, float]]: ...


class Holders:
    """`Counts` as two arrays in order of position, which are quicker and smaller than a dict."""

    def __init__(self) -> None:
        self.positions, self.counts = array("i"), array("d")

    def __len__(self) -> int:
        return len(self.positions)

    def __iter__(self) -> Iterator[int]:
        return iter(self.positions)

    def extend(self, positions: Sequence[int], counts: Sequence[float]) -> None:
        # `pack` converts numbers faster than the arrays themselves do.
        self.positions.frombytes(pack(f"{len(positions)}i", *positions))
        self.counts.frombytes(pack(f"{len(counts)}d", *counts))

    def get(self, position: int) -> float | None:
        at = bisect_left(self.positions, position)
        is_held = at < len(self.positions) and self.positions[at] == position
        return self.counts[at] if is_held else None

    def items(self) -> Iterable[tuple[int, float]]:
        return zip(self.positions, self.counts, strict=True)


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


def passage_score(counts: Mapping[str, int], weights: Mapping[str, float]) -> float:
    """Give BM25 for a passage. All are of one length, so length does not count."""
    return sum(weights[term] * count * (_K1 + 1) / (count + _K1) for term, count in counts.items())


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
