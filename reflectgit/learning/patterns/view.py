"""Patterns and weaknesses."""

from collections.abc import Iterator

from reflectgit.base.console import BOLD, DIM, RED, YELLOW, Line, Styled
from reflectgit.base.text import clip, plural
from reflectgit.learning.patterns.gather import Patterns
from reflectgit.learning.patterns.signatures import (
    EPISODES_FOR_PATTERNS,
    PATTERNS_FOR_SELF_MODEL,
    SelfModel,
)
from reflectgit.learning.patterns.weaknesses import Weakness
from reflectgit.learning.view import NO_RESULTS, biased, section

_SHOWN = 15


def lines(found: Patterns) -> Iterator[Line]:
    count = len(found.signatures) + len(found.strategies)
    if not found.episodes:
        yield from NO_RESULTS
    else:
        yield [
            Styled(
                f"Level {found.level}: {plural(found.episodes, 'episode')}, {plural(count, 'pattern')}",
                BOLD,
            )
        ]
    if found.episodes < EPISODES_FOR_PATTERNS:
        yield f"Patterns take {EPISODES_FOR_PATTERNS} results."
    elif found.level and count < PATTERNS_FOR_SELF_MODEL:
        yield f"The self-model takes {PATTERNS_FOR_SELF_MODEL} patterns."
    yield from section("Weaknesses", map(weakness, found.weaknesses))
    yield from section("Self-model", _self_model(found.self_model) if found.self_model else ())
    signatures = (
        (
            f"{s.confirmed:>3} of {s.total:<3} held  {', '.join(s.conditions)}",
            Styled(f"  {s.status}", DIM),
        )
        for s in found.signatures
    )
    yield from section("Signatures", signatures, _SHOWN)
    strategies = (
        (
            f"{s.success_rate:4.0%} of {s.sample_size:<3} {s.condition}: {s.action}",
            Styled(f"  {s.status}", DIM),
        )
        for s in found.strategies
    )
    yield from section("Strategies", strategies, _SHOWN)
    guardrails = (
        (
            Styled(g.id, YELLOW),
            f"  fired {g.fired}, committed anyway {g.committed_anyway}  {clip(g.title, 70)}",
        )
        for g in found.guardrails
    )
    yield from section("Guardrails", guardrails, _SHOWN)
    asked = "put {fired} times, and caught something {caught} times".format_map(found.adversarial)
    yield from section("Adversarial questions", [asked] if found.adversarial["fired"] else ())
    yield from section("Misses by cause", (f"{n:>3}  {cause}" for cause, n in found.causes.items()))


def weakness(found: Weakness) -> Line:
    again = f" (seen {found.seen} times)" if found.seen > 1 else ""
    return (
        Styled(found.severity, RED if found.severity == "high" else YELLOW),
        f"  {found.type.replace('-', ' ')} in {found.category}: {'; '.join(found.signals.values())}{again}",
    )


def _self_model(model: SelfModel) -> Iterator[Line]:
    said = {
        "strong in": ", ".join(model.strong),
        "weak in": ", ".join(model.weak),
        "bias": "; ".join(
            (model.bias, *(biased(who, how) for who, how in model.biased_agents.items()))
        ),
        "main weakness": model.main_weakness,
    }
    return (f"{label}: {text}" for label, text in said.items() if text)
