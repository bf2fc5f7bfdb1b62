"""What recurs: signatures and strategies (level 1), and the self-model over them (level 2)."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reflectgit.base import ids
from reflectgit.learning.model import Episode
from reflectgit.learning.predictions import calibration

EPISODES_FOR_PATTERNS = 3
PATTERNS_FOR_SELF_MODEL = 5
FAILING = 0.3
SOUND = 0.7
_WEAK = 0.4
_CREATED_AT = 2
_VALIDATED_AT = 10


class Signature(NamedTuple):
    """Claims made under the same conditions. The first condition is their category."""

    id: str
    conditions: tuple[str, ...]
    expected_outcome: str
    total: int
    confirmed: int
    accuracy: float
    status: str


class Strategy(NamedTuple):
    id: str
    condition: str
    action: str
    success_rate: float
    sample_size: int
    status: str
    lesson: str = ""  # its id, if it is a lesson already


class Guardrail(NamedTuple):
    id: str
    title: str
    fired: int
    committed_anyway: int
    helped: int
    disputed: int
    categories: tuple[str, ...]


class SelfModel(NamedTuple):
    strong: list[str]
    weak: list[str]
    bias: str
    biased_agents: dict[str, str]
    main_weakness: str | None


def level(episodes: int, patterns: int) -> int:
    if episodes < EPISODES_FOR_PATTERNS:
        return 0
    return 1 if patterns < PATTERNS_FOR_SELF_MODEL else 2


def status(total: int, accuracy: float) -> str:
    if total < _VALIDATED_AT:
        return "active"
    return "contradicted" if accuracy < FAILING else "validated"


def groups(episodes: Iterable[Episode]) -> dict[tuple[str, ...], list[Episode]]:
    """By category, and by category with one condition, where that narrows it."""
    found: dict[tuple[str, ...], list[Episode]] = defaultdict(list)
    for episode in episodes:
        found[episode.category,].append(episode)
        for condition in {_normal(each) for each in episode.hypothesis.conditions}:
            found[episode.category, condition].append(episode)
    return dict(sorted(found.items()))


def signatures(episodes: Sequence[Episode]) -> list[Signature]:
    by_conditions = groups(episode for episode in episodes if episode.scored)
    # Conditions that always come together describe one pattern.
    merged: dict[tuple[str, ...], list[str]] = defaultdict(list)
    members: dict[tuple[str, ...], tuple[tuple[str, ...], list[Episode]]] = {}
    for conditions, group in by_conditions.items():
        key = tuple(episode.hypothesis.id for episode in group)
        merged[key] += [each for each in conditions if each not in merged[key]]
        members.setdefault(key, (conditions, group))
    found = []
    for key, (first, group) in members.items():
        total, confirmed = len(group), sum(episode.right for episode in group)
        if total >= _CREATED_AT:
            id_, accuracy = _id("signature", *first), confirmed / total
            said = (id_, tuple(merged[key]), "confirmed", total, confirmed, accuracy)
            found.append(Signature(*said, status(total, accuracy)))
    return sorted(found, key=lambda each: (-each.total, each.conditions))


def strategies(episodes: Iterable[Episode]) -> list[Strategy]:
    tried = defaultdict(list)
    for episode in episodes:
        if episode.scored and episode.hypothesis.strategy:
            tried[episode.category, _normal(episode.hypothesis.strategy)].append(episode)
    found = []
    for (category, action), group in sorted(tried.items()):
        shared = set.intersection(*(set(map(_normal, e.hypothesis.conditions)) for e in group))
        found.append(
            strategy(
                _id("strategy", category, action),
                ", ".join((category, *sorted(shared))),
                group[0].hypothesis.strategy,
                sum(episode.right for episode in group),
                len(group),
            )
        )
    return [each for each in found if each.sample_size >= _CREATED_AT]


def strategy(id_: str, condition: str, action: str, successes: int, total: int) -> Strategy:
    rate = successes / total
    return Strategy(id_, condition, action, rate, total, status(total, rate))


def self_model(episodes: Sequence[Episode], weakest: str = "") -> SelfModel:
    scores = calibration.scores_by(episodes, lambda episode: episode.category)
    known = {name: s.accuracy or 0 for name, s in scores.items() if s.n >= EPISODES_FOR_PATTERNS}
    weak = sorted((name for name in known if known[name] < _WEAK), key=known.__getitem__)
    return SelfModel(
        strong=[name for name in known if known[name] > SOUND],
        weak=weak,
        bias=calibration.bias(episodes),
        biased_agents=calibration.biased_agents(episodes),
        main_weakness=weakest or next(iter(weak), None),
    )


def _normal(text: str) -> str:
    return " ".join(text.lower().split()).rstrip(".")


def _id(*parts: str) -> str:
    return ids.id_of_text("\0".join(parts))
