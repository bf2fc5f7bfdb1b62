"""Find what recurs: signatures and strategies (level 1), the self-model (2), and weaknesses."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from reflectgit.base import dates, ids
from reflectgit.base.console import BOLD, DIM, RED, YELLOW, Line, Styled
from reflectgit.base.text import clip, one_line, plural
from reflectgit.learning import calibration, writer
from reflectgit.learning.display import NO_RESULTS, biased, section
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.model import Episode, category_of
from reflectgit.lesson.model import Lesson
from reflectgit.records.rubric import adversarial_counts
from reflectgit.store.counts import Counts

Status = Literal["active", "validated", "contradicted"]
Sign = Literal["signature", "recent", "guardrail", "reverts"]
WeaknessType = Literal["regression", "dead-end", "stagnation", "systematic-bias"]

EPISODES_FOR_PATTERNS = 3
_PATTERNS_FOR_SELF_MODEL = 5
_FAILING = 0.3  # under this accuracy a pattern is contradicted, and a weakness a dead end
SOUND = 0.7  # over this a category is strong, and under it a signature is a sign of weakness
_WEAK = 0.4  # under this a category is weak
_CREATED_AT = 2  # results, from which a signature or a strategy exists
_VALIDATED_AT = 10  # results, from which it is validated or contradicted

_REVERT_DAYS = 90
# A weakness takes this many kinds of sign in one category.
_SIGNS = 2
_RECENT = 20  # claims, among which misses are a sign
_RECENT_MISSES = 3  # if there are this many in all
_RECENT_MISSES_ALIKE = 2  # and this many in the category
_FIRINGS = 3  # of one rule, which are a sign

_SHOWN = 15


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


class RuleStats(NamedTuple):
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


class Weakness(NamedTuple):
    id: str
    category: str
    type: WeaknessType
    severity: Literal["high", "medium"]
    signals: dict[Sign, str]  # each kind of sign, with what was seen
    seen: int = 1


class Patterns(NamedTuple):
    level: int
    episodes: int
    signatures: list[Signature]
    strategies: list[Strategy]
    guardrails: list[RuleStats]
    adversarial: dict[str, int]
    causes: dict[str, int]
    self_model: SelfModel | None
    weaknesses: list[Weakness]


def find_patterns(evidence: Evidence, highest_level: int = 2) -> Patterns:
    episodes = evidence.episodes
    rules = sorted(_rule_stats(evidence), key=lambda rule: (-rule.fired, rule.id))
    results = sum(episode.scored for episode in episodes)
    recurring, strategies = [], list(_strategy_lessons(evidence))
    if highest_level and results >= EPISODES_FOR_PATTERNS:
        recurring = find_signatures(episodes)
        strategies = [*find_strategies(episodes), *strategies]
    level = min(highest_level, _level(results, len(recurring) + len(strategies)))
    cycles = evidence.events_of("cycle")
    days = {(id_, cycle.timestamp[:10]) for cycle in cycles for id_ in cycle.texts("weaknesses")}
    reported = Counter(id_ for id_, day in days if day < dates.day(evidence.now))
    weak = [
        weakness._replace(seen=reported[weakness.id] + 1)
        for weakness in find_weaknesses(episodes, rules, _reverts(evidence))
    ]
    weakest = weak[0].category if weak else ""
    fired, caught = adversarial_counts(evidence.records.values())
    causes = Counter(e.resolution.cause or "unstated" for e in episodes if e.wrong)
    return Patterns(
        level=level,
        episodes=results,
        signatures=recurring,
        strategies=strategies,
        guardrails=rules,
        adversarial={"fired": fired, "caught": caught},
        causes=dict(causes.most_common()),
        self_model=_model_of(episodes, weakest) if level == 2 else None,
        weaknesses=weak,
    )


def _rule_stats(evidence: Evidence) -> Iterator[RuleStats]:
    """Count how often each lesson's rules fired, from the records and from this clone's log."""
    entries = [e for e in evidence.library.served if e.has_rules or e.lesson.type == "guardrail"]
    committed = {
        (str(record.provenance.get("change")), record.risk.surface, id_)
        for record in evidence.records.values()
        if isinstance(ids := record.provenance.get("guardrails"), list)
        for id_ in map(str, ids)
    }
    surfaces = defaultdict(list)
    for _, surface, id_ in committed | Counts(evidence.repo, "violated").violations():
        surfaces[id_].append(category_of(surface))
    for entry in entries:
        feedback, fired = evidence.library.feedback(entry), surfaces[entry.id]
        usual = [surface for surface, _ in Counter(sorted(fired)).most_common(1)]
        yield RuleStats(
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
            status = _status(total, rate)
            yield Strategy(entry.id, condition, lesson.title, rate, total, status, lesson=entry.id)


def _status(total: int, accuracy: float) -> Status:
    if total < _VALIDATED_AT:
        return "active"
    return "contradicted" if accuracy < _FAILING else "validated"


def _level(episodes: int, patterns: int) -> int:
    if episodes < EPISODES_FOR_PATTERNS:
        return 0
    return 1 if patterns < _PATTERNS_FOR_SELF_MODEL else 2


def _reverts(evidence: Evidence) -> Counter[str]:
    since = evidence.now - _REVERT_DAYS * dates.DAY
    recent = {
        (category_of(change.risk.surface), outcome.by.id)
        for change in evidence.results
        for outcome in change.outcomes
        if outcome.kind == "revert"
        and outcome.by.time >= since
        and change.resolution.outcome == "corrected"
    }
    return Counter(surface for surface, _ in recent)


def _model_of(episodes: Sequence[Episode], weakest: str) -> SelfModel:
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


def find_signatures(episodes: Sequence[Episode]) -> list[Signature]:
    by_claims: dict[tuple[str, ...], Signature] = {}
    for conditions, group in _groups(episode for episode in episodes if episode.scored).items():
        claims = tuple(episode.prediction.id for episode in group)
        total, confirmed = len(group), sum(episode.right for episode in group)
        if same := by_claims.get(claims):  # conditions that always come together are one pattern
            together = tuple(dict.fromkeys((*same.conditions, *conditions)))
            by_claims[claims] = same._replace(conditions=together)
        elif total >= _CREATED_AT:
            id_, rate = ids.id_of_text("\0".join(("signature", *conditions))), confirmed / total
            status = _status(total, rate)
            by_claims[claims] = Signature(id_, conditions, total, confirmed, rate, status)
    return sorted(by_claims.values(), key=lambda s: (-s.total, s.conditions))


def _groups(episodes: Iterable[Episode]) -> dict[tuple[str, ...], list[Episode]]:
    """Group by category, and by category with one condition."""
    grouped: dict[tuple[str, ...], list[Episode]] = defaultdict(list)
    for episode in episodes:
        grouped[episode.category,].append(episode)
        for condition in set(map(_normal, episode.prediction.conditions)):
            grouped[episode.category, condition].append(episode)
    return dict(sorted(grouped.items()))


def _normal(text: str) -> str:
    return one_line(text.lower()).rstrip(".")


def find_strategies(episodes: Iterable[Episode]) -> Iterator[Strategy]:
    tried = defaultdict(list)
    for episode in episodes:
        if episode.scored and episode.prediction.strategy:
            tried[episode.category, _normal(episode.prediction.strategy)].append(episode)
    for (category, action), group in sorted(tried.items()):
        if (total := len(group)) >= _CREATED_AT:
            shared = set.intersection(*(set(map(_normal, e.prediction.conditions)) for e in group))
            id_ = ids.id_of_text(f"strategy\0{category}\0{action}")
            where = ", ".join((category, *sorted(shared)))
            wording, rate = group[0].prediction.strategy, sum(e.right for e in group) / total
            yield Strategy(id_, where, wording, rate, total, _status(total, rate))


def find_weaknesses(
    episodes: Sequence[Episode], rules: Iterable[RuleStats], reverts: Mapping[str, int]
) -> list[Weakness]:
    """List the categories that several signs point at, worst first.

    `episodes` are oldest first, and `reverts` counts the recent ones by category. A forecaster who
    says 0.6 and is right 60% of the time has a signature under 0.7, and three misses in any twenty.
    So misses are a sign only where they exceed what the stated confidences allow for.
    """
    counted = calibration.at_risk(episodes)
    signs: dict[Sign, dict[str, str]] = {
        "signature": _poor_signatures(counted),
        "recent": _recent_misses(counted[-_RECENT:]),
        "guardrail": {
            category: f"the guardrail {rule.id} fired {rule.fired} times"
            for rule in rules
            if rule.fired >= _FIRINGS
            for category in rule.categories
        },
        "reverts": {
            name: f"{plural(n, 'revert')} in {_REVERT_DAYS} days" for name, n in reverts.items()
        },
    }
    weak = []
    for category, count in Counter(name for seen in signs.values() for name in seen).items():
        if count >= _SIGNS:
            signals = {kind: seen[category] for kind, seen in signs.items() if category in seen}
            kind = _type_of(signals, [e for e in episodes if e.scored and e.category == category])
            id_ = ids.id_of_text(f"weakness {category}")
            high = kind in ("regression", "dead-end")
            weak.append(Weakness(id_, category, kind, "high" if high else "medium", signals))
    return sorted(weak, key=lambda w: (w.severity != "high", -len(w.signals), w.category))


def _poor_signatures(episodes: Sequence[Episode]) -> dict[str, str]:
    by_category: dict[str, str] = {}
    groups = _groups(episodes)
    for conditions, group in groups.items():
        looks = len(groups) if conditions[1:] else 1
        right, total = sum(e.right for e in group), sum(e.scored for e in group)
        poor = total >= EPISODES_FOR_PATTERNS and right < SOUND * total
        if poor and calibration.misses_beyond_chance(group, looks):
            held = f"{right} of {total} claims held ({', '.join(conditions)})"
            by_category.setdefault(conditions[0], held)
    return by_category


def _recent_misses(recent: Sequence[Episode]) -> dict[str, str]:
    misses = Counter(episode.category for episode in recent if episode.wrong)
    return {
        category: f"{count} of the {misses.total()} misses among the last {len(recent)} claims"
        for category, count in misses.items()
        if misses.total() >= _RECENT_MISSES
        and count >= _RECENT_MISSES_ALIKE
        and calibration.misses_beyond_chance(e for e in recent if e.category == category)
    }


def _type_of(signals: Mapping[Sign, str], results: Sequence[Episode]) -> WeaknessType:
    def accuracy(some: Sequence[Episode]) -> float | None:
        enough = len(some) >= EPISODES_FOR_PATTERNS
        return sum(episode.right for episode in some) / len(some) if enough else None

    overall, earlier = accuracy(results), accuracy(results[: len(results) // 2])
    if "reverts" in signals or ("recent" in signals and (earlier or 0) > SOUND):
        return "regression"
    if overall is not None and overall < _FAILING:
        return "dead-end"
    return "stagnation" if "guardrail" in signals else "systematic-bias"


def workflow_drafts(signatures: list[Signature], strategies: list[Strategy]) -> Iterator[Lesson]:
    """Word a lesson for each validated pattern that is not one already."""
    yield from (_signature_draft(s) for s in signatures if s.status == "validated")
    for strategy in strategies:
        if strategy.status == "validated" and not strategy.lesson:
            so_far = f"it worked {strategy.success_rate:.0%} of {strategy.sample_size} times"
            title = f"For {strategy.condition}: {strategy.action}"
            steps = (strategy.action, "Check that it worked.")
            yield writer.workflow_draft(strategy.id, title, strategy.condition, so_far, *steps)


def _signature_draft(signature: Signature) -> Lesson:
    where = ", ".join(signature.conditions)
    so_far = f"{signature.confirmed} of {signature.total} claims held"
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
    return writer.workflow_draft(signature.id, title, where, so_far, *steps, last)


def pattern_lines(patterns: Patterns) -> Iterator[Line]:
    count = len(patterns.signatures) + len(patterns.strategies)
    if not patterns.episodes:
        yield from NO_RESULTS
        yield "Meanwhile `git reflect calibration` shows what the history says by itself."
    else:
        counts = f"{plural(patterns.episodes, 'episode')}, {plural(count, 'pattern')}"
        yield [Styled(f"Level {patterns.level}: {counts}", BOLD)]
    if 0 < patterns.episodes < EPISODES_FOR_PATTERNS:
        yield f"Patterns take {EPISODES_FOR_PATTERNS} results."
    elif patterns.level and count < _PATTERNS_FOR_SELF_MODEL:
        yield f"The self-model takes {_PATTERNS_FOR_SELF_MODEL} patterns."
    yield from section("Weaknesses", map(weakness_row, patterns.weaknesses))
    if patterns.self_model:
        yield from section("Self-model", _self_model_lines(patterns.self_model))
    yield from section("Signatures", map(_signature_row, patterns.signatures), _SHOWN)
    yield from section("Strategies", map(_strategy_row, patterns.strategies), _SHOWN)
    fired = (rule for rule in patterns.guardrails if rule.fired)
    yield from section("Guardrails", map(_rule_row, fired), _SHOWN)
    if patterns.adversarial["fired"]:
        asked = "put {fired} times, and caught something {caught} times"
        yield from section("Adversarial questions", [asked.format_map(patterns.adversarial)])
    causes = (f"{count:>3}  {cause}" for cause, count in patterns.causes.items())
    yield from section("Misses by cause", causes)


def _self_model_lines(model: SelfModel) -> Iterator[Line]:
    agents = (biased(agent, bias) for agent, bias in model.biased_agents.items())
    traits = {
        "strong in": ", ".join(model.strong),
        "weak in": ", ".join(model.weak),
        "bias": "; ".join((model.bias, *agents)),
        "main weakness": model.main_weakness,
    }
    return (f"{label}: {text}" for label, text in traits.items() if text)


def _signature_row(signature: Signature) -> Line:
    held = f"{signature.confirmed:>3} of {signature.total:<3} held"
    return f"{held}  {', '.join(signature.conditions)}", Styled(f"  {signature.status}", DIM)


def _strategy_row(strategy: Strategy) -> Line:
    worked = f"{strategy.success_rate:4.0%} of {strategy.sample_size:<3}"
    return f"{worked} {strategy.condition}: {strategy.action}", Styled(f"  {strategy.status}", DIM)


def _rule_row(rule: RuleStats) -> Line:
    counts = f"fired {rule.fired}, committed anyway {rule.committed_anyway}"
    return Styled(rule.id, YELLOW), f"  {counts}  {clip(rule.title, 70)}"


def weakness_row(weakness: Weakness) -> Line:
    again = f" (seen {weakness.seen} times)" if weakness.seen > 1 else ""
    name, signs = weakness.type.replace("-", " "), "; ".join(weakness.signals.values())
    severity = Styled(weakness.severity, RED if weakness.severity == "high" else YELLOW)
    return severity, f"  {name} in {weakness.category}: {signs}{again}"
