"""Gather the patterns, the guardrails' statistics and the weaknesses."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from reflectgit.base import dates
from reflectgit.guardrails import violation_log
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.model import category_of
from reflectgit.learning.patterns import signatures, weaknesses
from reflectgit.learning.patterns.signatures import Guardrail, SelfModel, Signature, Strategy
from reflectgit.learning.patterns.weaknesses import Weakness
from reflectgit.records.rubric_evidence import adversarial_counts


class Patterns(NamedTuple):
    level: int
    episodes: int
    signatures: list[Signature]
    strategies: list[Strategy]
    guardrails: list[Guardrail]
    adversarial: dict[str, int]
    causes: dict[str, int]
    self_model: SelfModel | None
    weaknesses: list[Weakness]


def gather(evidence: Evidence, highest_level: int = 2) -> Patterns:
    episodes = evidence.episodes
    guardrails = sorted(_guardrails(evidence), key=lambda g: (-g.fired, g.id))
    results = sum(episode.scored for episode in episodes)
    recurring, strategies = [], list(_strategy_lessons(evidence))
    if highest_level and results >= signatures.EPISODES_FOR_PATTERNS:
        recurring = signatures.signatures(episodes)
        strategies = [*signatures.strategies(episodes), *strategies]
    level = min(highest_level, signatures.level(results, len(recurring) + len(strategies)))
    cycles = evidence.events_of("cycle")
    days = {(id_, cycle.timestamp[:10]) for cycle in cycles for id_ in cycle.texts("weaknesses")}
    reported = Counter(id_ for id_, day in days if day < dates.day(evidence.now))
    weak = [
        weakness._replace(seen=reported[weakness.id] + 1)
        for weakness in weaknesses.weaknesses(episodes, guardrails, _reverts(evidence))
    ]
    weakest = weak[0].category if weak else ""
    fired, caught = adversarial_counts(evidence.records.values())
    causes = Counter(e.resolution.cause or "unstated" for e in episodes if e.wrong)
    return Patterns(
        level=level,
        episodes=results,
        signatures=recurring,
        strategies=strategies,
        guardrails=guardrails,
        adversarial={"fired": fired, "caught": caught},
        causes=dict(causes.most_common()),
        self_model=signatures.self_model(episodes, weakest) if level == 2 else None,
        weaknesses=weak,
    )


def _guardrails(evidence: Evidence) -> Iterator[Guardrail]:
    """Count each guardrail's firings: the committed ones from records, the rest from this clone."""
    entries = [e for e in evidence.library.served if e.has_rules or e.lesson.type == "guardrail"]
    committed = {
        (str(record.provenance.get("change")), record.risk.surface, id_)
        for record in evidence.records.values()
        if isinstance(ids := record.provenance.get("guardrails"), list)
        for id_ in map(str, ids)
    }
    surfaces = defaultdict(list)
    for _, surface, id_ in committed | violation_log.load(evidence.repo):
        surfaces[id_].append(category_of(surface))
    for entry in entries:
        feedback, fired = evidence.library.feedback(entry), surfaces[entry.id]
        usual = [surface for surface, _ in Counter(sorted(fired)).most_common(1)]
        yield Guardrail(
            id=entry.id,
            title=entry.lesson.title,
            fired=len(fired),
            committed_anyway=sum(id_ == entry.id for _, _, id_ in committed),
            helped=feedback.helped,
            disputed=feedback.disputed,
            categories=tuple(dict.fromkeys((*entry.lesson.tags, *usual))),
        )


def _strategy_lessons(evidence: Evidence) -> Iterator[Strategy]:
    for entry in evidence.library.served:
        feedback, lesson = evidence.library.feedback(entry), entry.lesson
        if lesson.type == "strategy" and (total := feedback.helped + feedback.disputed):
            condition = ", ".join((*lesson.tags, *map(str, lesson.anchors))) or "any"
            rate = feedback.helped / total
            status = signatures.status(total, rate)
            yield Strategy(entry.id, condition, lesson.title, rate, total, status, lesson=entry.id)


def _reverts(evidence: Evidence) -> Counter[str]:
    since = evidence.now - weaknesses.REVERT_DAYS * dates.DAY
    recent = {
        (category_of(change.risk.surface), outcome.by.id)
        for change in evidence.results
        for outcome in change.outcomes
        if outcome.kind == "revert"
        and outcome.by.time >= since
        and change.resolution.outcome == "corrected"
    }
    return Counter(surface for surface, _ in recent)
