"""Group comments that give the same advice, also across imports."""

import re
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from reflectgit.base import ids
from reflectgit.base.text import jaccard, words
from reflectgit.search import terms

_ALIKE = 0.6
_FILLER = frozenset(
    terms.of_text("always never avoid prefer please instead rather use here make sure")
)
_NEGATIONS = words("never avoid don't not cannot can't shouldn't mustn't")
_SWAP = r"(?i)\b(?:instead of|rather than|over|, not)\b"


class Topic(NamedTuple):
    """One piece of advice. It holds digests of its words, so that a bookmark keeps no text."""

    id: str  # its lesson's, which comes from the first comment that gave it
    wanted: list[str]
    unwanted: list[str]
    pulls: list[str]


class Topics:
    def __init__(self, saved: object = None) -> None:
        self.all: list[Topic] = []
        self._by_term: dict[str, list[Topic]] = defaultdict(list)
        with suppress(TypeError, ValueError):
            for id_, *lists in saved if isinstance(saved, list) else ():
                self._add(Topic(str(id_), *(list(map(str, each)) for each in lists)))

    def note(self, gist: str, id_: str, pull: str) -> Topic:
        """Find the topic that this advice repeats, or else start one with `id_`."""
        new = Topic(id_, *_sides(gist), [])
        near = (topic for term in new.wanted + new.unwanted for topic in self._by_term[term])
        topic = next((topic for topic in near if _alike(topic, new)), None) or self._add(new)
        if pull and pull not in topic.pulls:
            topic.pulls.append(pull)
        return topic

    def _add(self, topic: Topic) -> Topic:
        self.all.append(topic)
        for term in topic.wanted + topic.unwanted:
            self._by_term[term].append(topic)
        return topic


def _sides(gist: str) -> tuple[list[str], list[str]]:
    """Split advice into the words for what to do, and those for what not to do."""
    first, *rest = re.split(_SWAP, gist, maxsplit=1)
    if _NEGATIONS.intersection(first.lower().split()):
        first, *rest = re.split(r"(?i), (?=use|prefer)", gist, maxsplit=1)
        return _digests("".join(rest)), _digests(first)
    return _digests(first), _digests("".join(rest))


def _digests(text: str) -> list[str]:
    return sorted({ids.digest(term, 8) for term in terms.of_text(text) if term not in _FILLER})


def _alike(one: Topic, other: Topic) -> bool:
    """Whether they want or forbid the same, and differ on neither side that both have."""
    pairs = ((one.wanted, other.wanted), (one.unwanted, other.unwanted))
    shares = [jaccard(set(ours), set(theirs)) for ours, theirs in pairs if ours and theirs]
    return bool(shares) and sum(shares) / len(shares) >= _ALIKE and all(shares)
