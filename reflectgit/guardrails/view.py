"""Rules, their violations and their backtests, as lines and as JSON."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from reflectgit.base import dates
from reflectgit.base.console import DIM, RED, YELLOW, Line, Styled
from reflectgit.base.json_text import Json
from reflectgit.base.text import clip, one_line, plural
from reflectgit.guardrails.model import Guard, Violation
from reflectgit.guardrails.wording import scope_note, what_matched
from reflectgit.lesson.rule_syntax import in_words
from reflectgit.safety.credentials import without_credentials

if TYPE_CHECKING:
    from reflectgit.guardrails.backtest import Backtest, Match

NO_RULES = 'No rules are in force. Add one: git reflect add "Use pnpm" --forbid-command npm'
_OFTEN_SHARE = 0.1
_OFTEN_COMMITS = 3


def violation_json(violation: Violation) -> Json:
    return {
        "id": violation.id,
        "title": violation.guard.lesson.title,
        "rule": violation.rule.pattern,
        "enforce": violation.guard.enforce,
        "kind": violation.rule.kind,
        "path": violation.path or None,
        "line": violation.line or None,
        "matched": what_matched(violation),
    }


def violation_lines(violation: Violation) -> Iterator[Line]:
    guard = violation.guard
    yield (
        Styled(f"{guard.enforce}: ", RED if guard.enforce == "block" else YELLOW),
        what_matched(violation),
    )
    yield "  ", Styled(violation.id, YELLOW), f"  {guard.lesson.title}"
    yield "  ", Styled(in_words(violation.rule, guard.lesson.before), DIM)


def rules_json(guards: Sequence[Guard], paused: Mapping[str, float]) -> list[Json]:
    return [
        {
            "id": guard.lesson.id,
            "title": guard.lesson.title,
            "rule": rule.pattern,
            "enforce": guard.enforce,
            "kind": rule.kind,
            "origin": guard.store,
            "paused_until": dates.timestamp(end)
            if (end := paused.get(guard.lesson.id.lower()))
            else None,
        }
        for guard in guards
        for rule in guard.lesson.rules
    ]


def guard_lines(guard: Guard, *notes: str) -> Iterator[Line]:
    lesson = guard.lesson
    about = ", ".join(
        filter(None, (guard.enforce, "" if guard.origin == "repo" else guard.store, *notes))
    )
    yield Styled(lesson.id, YELLOW), f"  {clip(lesson.title, 160)}", Styled(f"  [{about}]", DIM)
    yield from rule_lines(guard)


def rule_lines(guard: Guard) -> Iterator[Line]:
    lesson = guard.lesson
    for rule in lesson.rules:
        scope = scope_note(lesson, rule)
        yield f"  rule: {in_words(rule, lesson.before)}", Styled(scope and f"  {scope}", DIM)


def pause_note(end: float | None) -> str:
    return f"paused for {plural(max(round((end - time.time()) / 60), 1), 'minute')}" if end else ""


def backtest_json(result: "Backtest") -> Json:
    matches = [
        {
            "id": match.violation.id,
            "rule": match.violation.rule.pattern,
            "command": without_credentials(match.command) or None,
            "path": match.violation.path or None,
            "commit": match.commit or None,
            "kind": match.violation.rule.kind,
            "line": (match.commit and match.violation.line) or None,
            "transcript": match.transcript or None,
        }
        for match in result.matches
    ]
    return {"matches": matches, "commits": result.commits, "conversations": result.conversations}


def backtest_lines(result: "Backtest", guard: Guard, shown: int) -> Iterator[Line]:
    """Say what one lesson's rules would have stopped, with some examples."""
    matches = result.of(guard.lesson.id)
    commits = len({match.commit for match in matches if match.commit})
    calls = sum(not match.commit for match in matches)
    counts = []
    if result.commits and (guard.lesson.forbid or guard.lesson.require_change):
        counts.append(f"{commits:,} of {plural(result.commits, 'commit')}")
    if result.conversations:
        counts.append(f"{plural(calls, 'call')} in {plural(result.conversations, 'conversation')}")
    summary = (
        f"would have stopped {' and '.join(counts)}"
        if counts
        else "no past conversation to try it on"
    )
    yield "  ", Styled(summary, YELLOW if matches else DIM)
    yield from (("    ", _example(match)) for match in matches[:shown])
    if more := matches[shown:]:
        yield (
            "    ",
            Styled(f"and {len(more):,} more: `git reflect backtest {guard.lesson.id} --json`", DIM),
        )
    if commits >= _OFTEN_COMMITS and commits > _OFTEN_SHARE * result.commits:
        remedy = f"git reflect edit {guard.lesson.id} --enforce warn"
        yield f"  So it may stop ordinary work. Narrow its anchors, or `{remedy}`."


def _example(match: "Match") -> str:
    if match.commit:
        return clip(f"{match.commit[:10]}  {what_matched(match.violation)}", 160)
    return clip(
        one_line(without_credentials(match.command[:4_000])) or what_matched(match.violation), 160
    )
