"""Find what recurs: signatures and strategies (level 1), the self-model (2), and weaknesses."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from reflectgit.base import clip, dates, ids, one_line, plural
from reflectgit.base.console import BOLD, DIM, RED, YELLOW, Line, Styled
from reflectgit.learning import calibration, writer
from reflectgit.learning.display import NO_RESULTS, biased, section
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.model import Episode, category_of, grouped, mean
from reflectgit.lesson.model import Lesson
from reflectgit.records.rubric import adversarial_counts
from reflectgit.store.counts import Counts

Status = Literal["active", "validated", "contradicted"]
Sign = Literal["signature", "recent", "guardrail", "reverts"]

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

    def row(self) -> Line:
        held = f"{self.confirmed:>3} of {self.total:<3} held"
        return f"{held}  {', '.join(self.conditions)}", Styled(f"  {self.status}", DIM)

    def draft(self) -> Lesson:
        where = ", ".join(self.conditions)
        so_far = f"{self.confirmed} of {self.total} claims held"
        if self.accuracy > SOUND:
            title = f"The usual checks are enough for {where}"
            first = "Recall the lessons for the files at hand."
            then = "Make the change and run its tests."
        else:
            title = f"Claims about {where} need checking first"
            first = f"Read what went wrong before: `git reflect replay --category {self.conditions[0]}`."
            then = "Test the claim before you rely on it."
        last = f"State a confidence near {self.accuracy:.1f}, unless you know more this time."
        return writer.workflow_draft(self.id, title, where, so_far, first, then, last)


class Strategy(NamedTuple):
    id: str
    condition: str
    action: str
    success_rate: float
    sample_size: int
    status: Status
    lesson: str = ""  # its id, if it is a lesson already

    def row(self) -> Line:
        worked = f"{self.success_rate:4.0%} of {self.sample_size:<3}"
        return f"{worked} {self.condition}: {self.action}", Styled(f"  {self.status}", DIM)

    def draft(self) -> Lesson:
        so_far = f"it worked {self.success_rate:.0%} of {self.sample_size} times"
        title = f"For {self.condition}: {self.action}"
        steps = (self.action, "Check that it worked.")
        return writer.workflow_draft(self.id, title, self.condition, so_far, *steps)


class RuleStats(NamedTuple):
    id: str
    title: str
    fired: int
    committed_anyway: int
    helped: int
    disputed: int
    categories: tuple[str, ...]

    def row(self) -> Line:
        counts = f"fired {self.fired}, committed anyway {self.committed_anyway}"
        return Styled(self.id, YELLOW), f"  {counts}  {clip(self.title, 70)}"


class Weakness:
    """A category with each kind of sign that points at it, and what was seen."""

    def __init__(self, category: str, signals: dict[Sign, str], episodes: Sequence[Episode]):
        self.id = ids.id_of_text(f"weakness {category}")
        self.category = category
        held = [e.right for e in episodes if e.scored and e.category == category]
        overall = mean(held, EPISODES_FOR_PATTERNS)
        earlier = mean(held[: len(held) // 2], EPISODES_FOR_PATTERNS)
        if "reverts" in signals or ("recent" in signals and (earlier or 0) > SOUND):
            self.type, self.severity = "regression", "high"
        elif overall is not None and overall < _FAILING:
            self.type, self.severity = "dead-end", "high"
        else:
            self.type = "stagnation" if "guardrail" in signals else "systematic-bias"
            self.severity = "medium"
        self.signals = signals
        self.seen = 1  # on how many days

    def row(self) -> Line:
        again = f" (seen {self.seen} times)" if self.seen > 1 else ""
        name, signs = self.type.replace("-", " "), "; ".join(self.signals.values())
        severity = Styled(self.severity, RED if self.severity == "high" else YELLOW)
        return severity, f"  {name} in {self.category}: {signs}{again}"


class SelfModel:
    def __init__(self, episodes: Sequence[Episode], weaknesses: Sequence[Weakness]) -> None:
        scores = calibration.scores_by(episodes, "category").items()
        known = {name: s.accuracy or 0 for name, s in scores if s.n >= EPISODES_FOR_PATTERNS}
        self.strong = [name for name in known if known[name] > SOUND]
        self.weak = sorted((name for name in known if known[name] < _WEAK), key=known.__getitem__)
        self.bias = calibration.Score(episodes).bias
        self.biased_agents = calibration.biased_agents(episodes)
        self.main_weakness = weaknesses[0].category if weaknesses else next(iter(self.weak), None)

    def lines(self) -> Iterator[Line]:
        agents = (biased(agent, bias) for agent, bias in self.biased_agents.items())
        traits = {
            "strong in": ", ".join(self.strong),
            "weak in": ", ".join(self.weak),
            "bias": "; ".join((self.bias, *agents)),
            "main weakness": self.main_weakness,
        }
        return (f"{label}: {text}" for label, text in traits.items() if text)


class Patterns:
    """What recurs in the evidence, up to a level. Each attribute is a key of its JSON."""

    def __init__(self, evidence: Evidence, highest_level: int = 2) -> None:
        episodes = evidence.episodes
        results = [episode for episode in episodes if episode.scored]
        used = results if highest_level and len(results) >= EPISODES_FOR_PATTERNS else []
        signatures = find_signatures(used)
        strategies = [*find_strategies(used), *_strategy_lessons(evidence)]
        self.level = min(highest_level, _level(len(results), len(signatures) + len(strategies)))
        self.episodes = len(results)
        self.signatures, self.strategies = signatures, strategies
        self.guardrails = sorted(_rule_stats(evidence), key=lambda rule: (-rule.fired, rule.id))
        self.adversarial = adversarial_counts(evidence.records.values())
        causes = Counter(e.resolution.cause or "unstated" for e in results if e.wrong)
        self.causes = dict(causes.most_common())
        weaknesses = find_weaknesses(episodes, self.guardrails, _reverts(evidence))
        self.self_model = SelfModel(episodes, weaknesses) if self.level == 2 else None
        cycles = evidence.events_of("cycle")
        days = {(id_, run.timestamp[:10]) for run in cycles for id_ in run.texts("weaknesses")}
        reported = Counter(id_ for id_, day in days if day < dates.day(evidence.now))
        for weakness in weaknesses:
            weakness.seen += reported[weakness.id]
        self.weaknesses = weaknesses

    def workflow_drafts(self) -> list[Lesson]:
        """Word a lesson for each validated pattern that is not one already."""
        new: list[Signature | Strategy] = [s for s in self.strategies if not s.lesson]
        return [each.draft() for each in (*self.signatures, *new) if each.status == "validated"]


def _rule_stats(evidence: Evidence) -> Iterator[RuleStats]:
    """Count how often each lesson's rules fired, from the records and from this clone's log."""
    entries = [e for e in evidence.library.served if e.has_rules or e.lesson.type == "guardrail"]
    committed = {
        (str(record.provenance.get("change")), record.risk.surface, id_)
        for record in evidence.records.values()
        if isinstance(ids := record.provenance.get("guardrails"), list)
        for id_ in map(str, ids)
    }
    firings = committed | Counts(evidence.repo, "violated").violations()
    surfaces = grouped((id_, category_of(surface)) for _, surface, id_ in firings)
    for entry in entries:
        feedback, fired = evidence.library.feedback(entry), surfaces[entry.id]
        usual = [surface for surface, _ in Counter(sorted(fired)).most_common(1)]
        anyway = sum(id_ == entry.id for _, _, id_ in committed)
        counts = len(fired), anyway, feedback.helped, feedback.disputed
        categories = tuple(dict.fromkeys((*entry.lesson.tags, *usual)))
        yield RuleStats(entry.id, entry.lesson.title, *counts, categories)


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
        if change.failed and outcome.kind == "revert" and outcome.by.time >= since
    }
    return Counter(surface for surface, _ in recent)


def find_signatures(results: Sequence[Episode]) -> list[Signature]:
    by_claims: dict[tuple[str, ...], Signature] = {}
    for conditions, group in _groups(results).items():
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
    groups: dict[tuple[str, ...], list[Episode]] = defaultdict(list)
    for episode in episodes:
        groups[episode.category,].append(episode)
        for condition in set(map(_normal, episode.prediction.conditions)):
            groups[episode.category, condition].append(episode)
    return dict(sorted(groups.items()))


def _normal(text: str) -> str:
    return one_line(text.lower()).rstrip(".")


def find_strategies(results: Iterable[Episode]) -> Iterator[Strategy]:
    planned = (episode for episode in results if episode.prediction.strategy)
    tried = grouped(((e.category, _normal(e.prediction.strategy)), e) for e in planned)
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
        "reverts": {c: f"{plural(n, 'revert')} in {_REVERT_DAYS} days" for c, n in reverts.items()},
    }
    weak = []
    for category in {name for seen in signs.values() for name in seen}:
        signals = {kind: seen[category] for kind, seen in signs.items() if category in seen}
        if len(signals) >= _SIGNS:
            weak.append(Weakness(category, signals, episodes))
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
    yield from section("Weaknesses", map(Weakness.row, patterns.weaknesses))
    if patterns.self_model:
        yield from section("Self-model", patterns.self_model.lines())
    yield from section("Signatures", map(Signature.row, patterns.signatures), _SHOWN)
    yield from section("Strategies", map(Strategy.row, patterns.strategies), _SHOWN)
    yield from section("Guardrails", (r.row() for r in patterns.guardrails if r.fired), _SHOWN)
    if patterns.adversarial["fired"]:
        asked = "put {fired} times, and caught something {caught} times"
        yield from section("Adversarial questions", [asked.format_map(patterns.adversarial)])
    causes = (f"{count:>3}  {cause}" for cause, count in patterns.causes.items())
    yield from section("Misses by cause", causes)
