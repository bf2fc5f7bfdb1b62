"""Gather the patterns, the guardrails' statistics and the weaknesses."""

from collections import Counter, defaultdict
from typing import NamedTuple

from reflectgit.base import dates
from reflectgit.guardrails import violation_log
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.model import category_of
from reflectgit.learning.patterns import signatures as patterns
from reflectgit.learning.patterns import weaknesses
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


def gather(ledger: Evidence, highest_level: int = 2) -> Patterns:
    episodes, guardrails = ledger.episodes, _guardrails(ledger)
    results = sum(episode.scored for episode in episodes)
    permitted = highest_level and patterns.level(results, 0)
    signatures = patterns.signatures(episodes) if permitted else []
    strategies = [*(patterns.strategies(episodes) if permitted else ()), *_strategy_lessons(ledger)]
    level = min(highest_level, patterns.level(results, len(signatures) + len(strategies)))
    days = {
        (id_, e.timestamp[:10]) for e in ledger.events_of("cycle") for id_ in e.texts("weaknesses")
    }
    reported = Counter(id_ for id_, day in days if day < dates.day(ledger.now))
    weak = [
        each._replace(seen=reported[each.id] + 1)
        for each in weaknesses.weaknesses(episodes, guardrails, _reverts(ledger))
    ]
    causes = Counter(e.resolution.cause or "unstated" for e in episodes if e.wrong)
    return Patterns(
        level=level,
        episodes=results,
        signatures=signatures,
        strategies=strategies,
        guardrails=guardrails,
        adversarial=dict(
            zip(("fired", "caught"), adversarial_counts(ledger.records.values()), strict=True)
        ),
        causes=dict(causes.most_common()),
        self_model=patterns.self_model(episodes, weak[0].category if weak else "")
        if level == 2
        else None,
        weaknesses=weak,
    )


def _guardrails(ledger: Evidence) -> list[Guardrail]:
    """Records tell of the firings that were committed anyway. The rest are known only here."""
    entries = [e for e in ledger.library.served if e.has_rules or e.lesson.type == "guardrail"]
    committed = {
        (str(record.provenance.get("change")), record.risk.surface, id_)
        for record in ledger.records.values()
        if isinstance(ids := record.provenance.get("guardrails"), list)
        for id_ in map(str, ids)
    }
    surfaces = defaultdict(list)
    for _, surface, id_ in committed | violation_log.load(ledger.repo):
        surfaces[id_].append(category_of(surface))
    found = []
    for entry in entries:
        standing, fired = ledger.library.feedback(entry), surfaces[entry.id]
        usual = [surface for surface, _ in Counter(sorted(fired)).most_common(1)]
        found.append(
            Guardrail(
                id=entry.id,
                title=entry.lesson.title,
                fired=len(fired),
                committed_anyway=sum(id_ == entry.id for _, _, id_ in committed),
                helped=standing.helped,
                disputed=standing.disputed,
                categories=tuple(dict.fromkeys((*entry.lesson.tags, *usual))),
            )
        )
    return sorted(found, key=lambda each: (-each.fired, each.id))


def _strategy_lessons(ledger: Evidence) -> list[Strategy]:
    found = []
    for entry in ledger.library.served:
        standing, lesson = ledger.library.feedback(entry), entry.lesson
        if lesson.type == "strategy" and (judged := standing.helped + standing.disputed):
            condition = ", ".join((*lesson.tags, *map(str, lesson.anchors))) or "any"
            strategy = patterns.strategy(entry.id, condition, lesson.title, standing.helped, judged)
            found.append(strategy._replace(lesson=entry.id))
    return found


def _reverts(ledger: Evidence) -> Counter[str]:
    since = ledger.now - weaknesses.REVERT_DAYS * dates.DAY
    recent = {
        (category_of(change.risk.surface), outcome.by.id)
        for change in ledger.changes
        for outcome in change.outcomes
        if outcome.kind == "revert"
        and outcome.by.time >= since
        and change.resolution.outcome == "corrected"
    }
    return Counter(surface for surface, _ in recent)
