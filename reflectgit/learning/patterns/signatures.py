"""What recurs: signatures and strategies (level 1), and the self-model over them (level 2)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from reflectgit.base import ids
from reflectgit.base.text import one_line
from reflectgit.learning import draft_text
from reflectgit.learning.model import Episode
from reflectgit.learning.predictions import calibration
from reflectgit.lesson.model import Lesson

EPISODES_FOR_PATTERNS = 3
PATTERNS_FOR_SELF_MODEL = 5
FAILING = 0.3
SOUND = 0.7
_WEAK = 0.4
_CREATED_AT = 2
_VALIDATED_AT = 10

Status = Literal["active", "validated", "contradicted"]


class Signature(NamedTuple):
    """Claims made under the same conditions. The first condition is their category."""

    id: str
    conditions: tuple[str, ...]
    total: int
    confirmed: int
    accuracy: float
    status: Status
    expected_outcome: Literal["confirmed"] = "confirmed"  # only for the JSON


class Strategy(NamedTuple):
    id: str
    condition: str
    action: str
    success_rate: float
    sample_size: int
    status: Status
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
    bias: calibration.Bias
    biased_agents: dict[str, calibration.Bias]
    main_weakness: str | None


def level(episodes: int, patterns: int) -> int:
    if episodes < EPISODES_FOR_PATTERNS:
        return 0
    return 1 if patterns < PATTERNS_FOR_SELF_MODEL else 2


def status(total: int, accuracy: float) -> Status:
    if total < _VALIDATED_AT:
        return "active"
    return "contradicted" if accuracy < FAILING else "validated"


def groups(episodes: Iterable[Episode]) -> dict[tuple[str, ...], list[Episode]]:
    """Group by category, and by category with one condition."""
    grouped: dict[tuple[str, ...], list[Episode]] = defaultdict(list)
    for episode in episodes:
        grouped[episode.category,].append(episode)
        for condition in set(map(_normal, episode.hypothesis.conditions)):
            grouped[episode.category, condition].append(episode)
    return dict(sorted(grouped.items()))


def signatures(episodes: Sequence[Episode]) -> list[Signature]:
    by_claims: dict[tuple[str, ...], Signature] = {}
    for conditions, group in groups(episode for episode in episodes if episode.scored).items():
        claims = tuple(episode.hypothesis.id for episode in group)
        total, confirmed = len(group), sum(episode.right for episode in group)
        if same := by_claims.get(claims):  # conditions that always come together are one pattern
            together = tuple(dict.fromkeys((*same.conditions, *conditions)))
            by_claims[claims] = same._replace(conditions=together)
        elif total >= _CREATED_AT:
            id_, rate = _id("signature", *conditions), confirmed / total
            by_claims[claims] = Signature(
                id_, conditions, total, confirmed, rate, status(total, rate)
            )
    return sorted(by_claims.values(), key=lambda s: (-s.total, s.conditions))


def strategies(episodes: Iterable[Episode]) -> Iterator[Strategy]:
    tried = defaultdict(list)
    for episode in episodes:
        if episode.scored and episode.hypothesis.strategy:
            tried[episode.category, _normal(episode.hypothesis.strategy)].append(episode)
    for (category, action), group in sorted(tried.items()):
        if (total := len(group)) >= _CREATED_AT:
            shared = set.intersection(*(set(map(_normal, e.hypothesis.conditions)) for e in group))
            id_, where = _id("strategy", category, action), ", ".join((category, *sorted(shared)))
            wording, rate = group[0].hypothesis.strategy, sum(e.right for e in group) / total
            yield Strategy(id_, where, wording, rate, total, status(total, rate))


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


def workflow_drafts(signatures: list[Signature], strategies: list[Strategy]) -> Iterator[Lesson]:
    """Word a lesson for each validated pattern that is not one already."""
    yield from (_signature_draft(s) for s in signatures if s.status == "validated")
    yield from (_strategy_draft(s) for s in strategies if s.status == "validated" and not s.lesson)


def _normal(text: str) -> str:
    return one_line(text.lower()).rstrip(".")


def _id(*parts: str) -> str:
    return ids.id_of_text("\0".join(parts))


def _signature_draft(signature: Signature) -> Lesson:
    where = ", ".join(signature.conditions)
    record = f"{signature.confirmed} of {signature.total} claims held"
    if signature.accuracy > SOUND:
        title = f"The usual checks are enough for {where}"
        steps = ("Recall the lessons for the files at hand.", "Make the change and run its tests.")
    else:
        title = f"Claims about {where} need checking first"
        steps = (
            f"Read what went wrong before: `git reflect replay --category {signature.conditions[0]}`.",
            "Test the claim before you rely on it.",
        )
    last = f"State a confidence near {signature.accuracy:.1f}, unless you know more this time."
    return draft_text.workflow(signature.id, title, where, record, *steps, last)


def _strategy_draft(strategy: Strategy) -> Lesson:
    record = f"it worked {strategy.success_rate:.0%} of {strategy.sample_size} times"
    title = f"For {strategy.condition}: {strategy.action}"
    steps = (strategy.action, "Check that it worked.")
    return draft_text.workflow(strategy.id, title, strategy.condition, record, *steps)
