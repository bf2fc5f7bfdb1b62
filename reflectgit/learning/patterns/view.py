"""Patterns, weaknesses and goals."""

from collections.abc import Iterator

from reflectgit.base.console import BOLD, DIM, RED, YELLOW, Line, Styled
from reflectgit.base.text import clip, plural
from reflectgit.learning.patterns import signatures
from reflectgit.learning.patterns.gather import Patterns
from reflectgit.learning.patterns.goals import AdvisedGoal
from reflectgit.learning.patterns.signatures import Guardrail, SelfModel, Signature, Strategy
from reflectgit.learning.patterns.weaknesses import Weakness
from reflectgit.learning.view import NO_RESULTS, biased, section

_SHOWN = 15


def pattern_lines(patterns: Patterns) -> Iterator[Line]:
    count = len(patterns.signatures) + len(patterns.strategies)
    if not patterns.episodes:
        yield from NO_RESULTS
        yield "Meanwhile `git reflect calibration` shows what the history says by itself."
    else:
        counts = f"{plural(patterns.episodes, 'episode')}, {plural(count, 'pattern')}"
        yield [Styled(f"Level {patterns.level}: {counts}", BOLD)]
    if 0 < patterns.episodes < signatures.EPISODES_FOR_PATTERNS:
        yield f"Patterns take {signatures.EPISODES_FOR_PATTERNS} results."
    elif patterns.level and count < signatures.PATTERNS_FOR_SELF_MODEL:
        yield f"The self-model takes {signatures.PATTERNS_FOR_SELF_MODEL} patterns."
    yield from section("Weaknesses", map(weakness_row, patterns.weaknesses))
    if patterns.self_model:
        yield from section("Self-model", _self_model(patterns.self_model))
    yield from section("Signatures", map(_signature_row, patterns.signatures), _SHOWN)
    yield from section("Strategies", map(_strategy_row, patterns.strategies), _SHOWN)
    fired = (guardrail for guardrail in patterns.guardrails if guardrail.fired)
    yield from section("Guardrails", map(_guardrail_row, fired), _SHOWN)
    if patterns.adversarial["fired"]:
        asked = "put {fired} times, and caught something {caught} times"
        yield from section("Adversarial questions", [asked.format_map(patterns.adversarial)])
    causes = (f"{count:>3}  {cause}" for cause, count in patterns.causes.items())
    yield from section("Misses by cause", causes)


def weakness_row(weakness: Weakness) -> Line:
    again = f" (seen {weakness.seen} times)" if weakness.seen > 1 else ""
    name, signs = weakness.type.replace("-", " "), "; ".join(weakness.signals.values())
    severity = Styled(weakness.severity, RED if weakness.severity == "high" else YELLOW)
    return severity, f"  {name} in {weakness.category}: {signs}{again}"


def goal_lines(advised: AdvisedGoal) -> Iterator[Line]:
    goal = advised.goal
    state = f"  ({goal.status}: {goal.reason})" if goal.reason else f"  ({goal.status})"
    yield Styled(goal.id, YELLOW), f"  {goal.title}", Styled(state, DIM)
    if advised.evidence:
        yield [Styled(f"  opened {advised.opened[:10]}: {advised.evidence}", DIM)]
    if advised.suggestion:
        yield f"  stalled, and {advised.because}: `git reflect goals {advised.suggestion} {goal.id}`?"


def _signature_row(signature: Signature) -> Line:
    held = f"{signature.confirmed:>3} of {signature.total:<3} held"
    return f"{held}  {', '.join(signature.conditions)}", Styled(f"  {signature.status}", DIM)


def _strategy_row(strategy: Strategy) -> Line:
    worked = f"{strategy.success_rate:4.0%} of {strategy.sample_size:<3}"
    return f"{worked} {strategy.condition}: {strategy.action}", Styled(f"  {strategy.status}", DIM)


def _guardrail_row(guardrail: Guardrail) -> Line:
    counts = f"fired {guardrail.fired}, committed anyway {guardrail.committed_anyway}"
    return Styled(guardrail.id, YELLOW), f"  {counts}  {clip(guardrail.title, 70)}"


def _self_model(model: SelfModel) -> Iterator[Line]:
    agents = (biased(agent, bias) for agent, bias in model.biased_agents.items())
    traits = {
        "strong in": ", ".join(model.strong),
        "weak in": ", ".join(model.weak),
        "bias": "; ".join((model.bias, *agents)),
        "main weakness": model.main_weakness,
    }
    return (f"{label}: {text}" for label, text in traits.items() if text)
