"""What an agent is told when a rule stops it, and the person when one is made."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from reflectgit.base import dates
from reflectgit.base.console import DIM, RED, YELLOW, Line, Styled, printable
from reflectgit.base.json_text import Json
from reflectgit.base.text import clip, one_line, plural
from reflectgit.clients.note_markers import CLOSE, OPEN, disarmed
from reflectgit.lesson.model import UNSCOPED_KINDS, Lesson, Rule, RuleKind
from reflectgit.lesson.rule_syntax import in_words
from reflectgit.rules.model import Guard, Violation
from reflectgit.safety.credentials import without_credentials

if TYPE_CHECKING:
    from reflectgit.rules.backtest import Backtest, Match

_SHOWN_LESSONS = 3
_REASON_CHARS = 500
_INSTEAD: dict[RuleKind, str] = {
    "forbid": "Write it the way that the lesson says, without that.",
    "forbid_command": "Do it the way that the lesson says, or go on without that command.",
    "protect": "Leave it as it is. If it is generated, change its source and run the generator.",
    "require_command": (
        "Run `{pattern}` and mend what it finds. It counts when it passes by itself or before `&&`,"
        " not before `;` or `|`, which hide its exit status."
    ),
    "require_change": "Update `{pattern}` to match, and commit both together.",
}
_NO_WORKAROUND = "Do not work around a rule. If one seems wrong here, ask the person."
_ONLY_ONCE = (
    "This stops you only once: if the lesson does not apply here, make the same call again."
)


def call_refusal(violations: Sequence[Violation]) -> str:
    is_final = any(violation.guard.enforce == "block" for violation in violations)
    endings = [_NO_WORKAROUND] if is_final else [_ONLY_ONCE, _NO_WORKAROUND]
    return _marked(
        "This call was stopped by a rule, and did not run.", *_explained(violations), *endings
    )


def stop_refusal(violations: Sequence[Violation]) -> str:
    return _marked(
        "A rule asks for one more step before you stop.", *_explained(violations), _NO_WORKAROUND
    )


def lifting_refusal(guards: Sequence[Guard]) -> str:
    """Word it for the agent and for the person alike, since a client may show it to either."""
    named = "; ".join(
        f"{each.lesson.id} ({clip(each.lesson.title, 100)})" for each in guards[:_SHOWN_LESSONS]
    )
    more = f", and {len(guards) - _SHOWN_LESSONS} more" if guards[_SHOWN_LESSONS:] else ""
    return _safe(
        f"reflectgit: this call would lift or change a rule that blocks: {named}{more}. An agent "
        "may not decide that: ask the person, who can allow it or do it themselves, such as with "
        f"`git reflect guard --pause {guards[0].lesson.id}`."
    )


def new_rules_notice(drafts: Sequence[Lesson]) -> str:
    """Tell the person, in one line, which rules their words made and how to drop them."""
    ruled = [lesson for lesson in drafts if lesson.rules]
    if not ruled:
        return ""
    rules = "; ".join(
        f"{in_words(rule, lesson.before)} {scope_note(lesson, rule)}".rstrip()
        for lesson in ruled
        for rule in lesson.rules
    )
    ids = " ".join(lesson.id for lesson in ruled)
    return _safe(
        f"reflectgit made a draft rule: {clip(rules, 300)}. To drop it: git reflect drafts reject {ids}"
    )


def scope_note(lesson: Lesson, rule: Rule) -> str:
    """Say which files a rule is about. It is empty for one that holds everywhere."""
    if not lesson.anchors or rule.kind in UNSCOPED_KINDS:
        return ""
    return f"(in {', '.join(map(str, lesson.anchors[:3]))})"


def what_matched(violation: Violation) -> str:
    text = clip(one_line(without_credentials(violation.text[:4_000])), 200)
    return {
        "forbid": f"{violation.path}:{violation.line}: {text}",
        "forbid_command": f"`{text}`",
        "protect": f"a write to {violation.path}",
        "require_command": f"{violation.path} changed, and the command has not passed since",
        "require_change": f"{violation.path} changed, and `{violation.rule.pattern}` did not",
    }[violation.rule.kind]


def _explained(violations: Sequence[Violation]) -> list[str]:
    by_lesson: dict[str, list[Violation]] = {}
    for violation in violations:
        by_lesson.setdefault(violation.id, []).append(violation)
    lines = []
    for broken in list(by_lesson.values())[:_SHOWN_LESSONS]:
        guard, lesson = broken[0].guard, broken[0].guard.lesson
        whose = {"repo": "", "draft": ", an unreviewed draft", "user": ", the person's own"}
        lines.append(
            f"Lesson {lesson.id}{whose.get(guard.origin, f', from {guard.store}')}: {clip(lesson.title, 200)}"
        )
        if lesson.body:
            lines.append(f"Why: {clip(one_line(lesson.body), _REASON_CHARS)}")
        for rule, violation in list({each.rule: each for each in reversed(broken)}.items())[::-1][
            :_SHOWN_LESSONS
        ]:
            lines.append(
                f"Rule: {clip(in_words(rule, lesson.before), 200)}. Matched: {what_matched(violation)}"
            )
            lines.append(f"Instead: {_INSTEAD[rule.kind].format(pattern=clip(rule.pattern, 200))}")
    if others := list(by_lesson)[_SHOWN_LESSONS:]:
        lines.append(f"Also broken: {', '.join(others[:10])}. See `git reflect show ID`.")
    return lines


def _marked(*lines: str) -> str:
    return "\n".join((OPEN, *map(_safe, lines), CLOSE))


def _safe(line: str) -> str:
    return disarmed(printable(line))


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
