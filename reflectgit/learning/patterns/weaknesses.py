"""Where several signs point at one category.

A forecaster who says 0.6 and is right 60% of the time has a signature under 0.7, and three misses
in any twenty. So misses are a sign only where they exceed what the stated confidences allow for.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from reflectgit.base import ids
from reflectgit.base.text import plural
from reflectgit.learning.model import Episode
from reflectgit.learning.patterns import signatures
from reflectgit.learning.patterns.signatures import Guardrail
from reflectgit.learning.predictions import calibration

REVERT_DAYS = 90
_SIGNALS = 2
_RECENT = 20
_RECENT_MISSES = 3
_RECENT_MISSES_ALIKE = 2
_FIRINGS = 3

Sign = Literal["signature", "recent", "guardrail", "reverts"]
WeaknessType = Literal["regression", "dead-end", "stagnation", "systematic-bias"]


class Weakness(NamedTuple):
    id: str
    category: str
    type: WeaknessType
    severity: Literal["high", "medium"]
    signals: dict[Sign, str]  # each kind of sign, with what was seen
    seen: int = 1


def weaknesses(
    episodes: Sequence[Episode], guardrails: Iterable[Guardrail], reverts: Mapping[str, int]
) -> list[Weakness]:
    """List them, worst first, given episodes oldest first and the recent reverts by category."""
    counted = calibration.at_risk(episodes)
    signs: dict[Sign, dict[str, str]] = {
        "signature": _poor_signatures(counted),
        "recent": _recent_misses(counted[-_RECENT:]),
        "guardrail": {
            category: f"the guardrail {guardrail.id} fired {guardrail.fired} times"
            for guardrail in guardrails
            if guardrail.fired >= _FIRINGS
            for category in guardrail.categories
        },
        "reverts": {
            name: f"{plural(n, 'revert')} in {REVERT_DAYS} days" for name, n in reverts.items()
        },
    }
    weak = []
    for category, count in Counter(name for seen in signs.values() for name in seen).items():
        if count >= _SIGNALS:
            signals = {kind: seen[category] for kind, seen in signs.items() if category in seen}
            kind = _type_of(signals, [e for e in episodes if e.scored and e.category == category])
            id_ = ids.id_of_text(f"weakness {category}")
            high = kind in ("regression", "dead-end")
            weak.append(Weakness(id_, category, kind, "high" if high else "medium", signals))
    return sorted(weak, key=lambda w: (w.severity != "high", -len(w.signals), w.category))


def _poor_signatures(episodes: Sequence[Episode]) -> dict[str, str]:
    by_category: dict[str, str] = {}
    groups = signatures.groups(episodes)
    for conditions, group in groups.items():
        looks = len(groups) if conditions[1:] else 1
        right, total = sum(e.right for e in group), sum(e.scored for e in group)
        poor = total >= signatures.EPISODES_FOR_PATTERNS and right < signatures.SOUND * total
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
        enough = len(some) >= signatures.EPISODES_FOR_PATTERNS
        return sum(episode.right for episode in some) / len(some) if enough else None

    overall, earlier = accuracy(results), accuracy(results[: len(results) // 2])
    if "reverts" in signals or ("recent" in signals and (earlier or 0) > signatures.SOUND):
        return "regression"
    if overall is not None and overall < signatures.FAILING:
        return "dead-end"
    return "stagnation" if "guardrail" in signals else "systematic-bias"
