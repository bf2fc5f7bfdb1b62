"""Word rules and their violations: for an agent that is stopped, for the person, and as JSON."""

import time
from collections.abc import Iterator, Mapping, Sequence

from reflectgit.base import Json, clip, dates, one_line, plural
from reflectgit.base.console import DIM, RED, YELLOW, Line, Styled, printable
from reflectgit.clients.note_markers import CLOSE, OPEN, disarmed
from reflectgit.lesson.command_pattern import alternatives
from reflectgit.lesson.model import Lesson, Rule, RuleKind
from reflectgit.lesson.rule_syntax import any_of, in_words
from reflectgit.rules.model import Guard, Violation
from reflectgit.safety.credentials import without_credentials

_SHOWN_LESSONS = 3
_REASON_CHARS = 500
_INSTEAD: dict[RuleKind, str] = {
    "forbid": "Write it the way that the lesson says, without that.",
    "forbid_command": "Do it the way that the lesson says, or go on without that command.",
    "protect": "Leave it as it is. If it is generated, change its source and run the generator.",
    "require_command": (
        "Run {pattern} and mend what it finds. It counts when it passes by itself or before `&&`,"
        " not before `;` or `|`, which hide its exit status."
    ),
    "require_change": "Update {pattern} to match, and commit both together.",
    "forbid_message": "Make the same call with a message that leaves that out.",
    "require_message": "Make the same call with a message that has it.",
    "forbid_tool": "Do it the way that the lesson says, or go on without that tool.",
    "forbid_read": "Go on without what it holds, or ask the person for what you need.",
}
_WHOSE = {"repo": "", "draft": ", an unreviewed draft", "user": ", the person's own"}
NO_RULES = 'No rules are in force. Add one: git reflect add "Use pnpm" --forbid-command npm'


def call_refusal(violations: Sequence[Violation]) -> str:
    if any(violation.guard.enforce == "block" for violation in violations):
        return _marked("This call was stopped by a rule, and did not run.", violations)
    once = "This stops you only once: if the lesson does not apply here, make the same call again."
    return _marked("Some advice before this call, which did not run.", violations, once)


def stop_refusal(violations: Sequence[Violation]) -> str:
    return _marked("A rule asks for one more step before you stop.", violations)


def lifting_refusal(guards: Sequence[Guard]) -> str:
    """Word it for the agent and for the person alike, since a client may show it to either."""
    shown = (guard.lesson for guard in guards[:_SHOWN_LESSONS])
    named = "; ".join(f"{lesson.id} ({clip(lesson.title, 100)})" for lesson in shown)
    more = f", and {len(guards) - _SHOWN_LESSONS} more" if guards[_SHOWN_LESSONS:] else ""
    return safe(
        f"reflectgit: this call would lift or change a rule that blocks: {named}{more}. An agent "
        "may not decide that: ask the person, who can allow it or do it themselves, such as with "
        f"`git reflect guard --pause {guards[0].lesson.id}`."
    )


def confirming_refusal(guard: Guard) -> str:
    return safe(
        f"reflectgit: this call would let the fetched lesson {guard.lesson.id} ask agents to run "
        f"`{clip(guard.waiting[0], 200)}`. An agent may not decide that: ask the person."
    )


def making_refusal(what: str) -> str:
    """Word it for the agent and for the person alike, since a client may show it to either."""
    return safe(
        f"reflectgit: this call would {what}. An agent may not decide that: ask the person, who can "
        "allow it or do it themselves. Saving with --draft needs nobody's leave, and "
        "`git reflect backtest` shows what a rule would have stopped."
    )


def what_matched(violation: Violation) -> str:
    text = clip(one_line(without_credentials(violation.text[:4_000])), 200)
    return {
        "forbid": f"{violation.path}:{violation.line}: {text}",
        "forbid_command": f"`{text}`",
        "protect": f"a write to {violation.path}",
        "require_command": f"{violation.path} changed, and the command has not passed since",
        "require_change": f"{violation.path} changed, and `{violation.rule.pattern}` did not",
        "forbid_message": f"the message `{text}`",
        "require_message": f"the message `{text}`",
        "forbid_tool": f"`{text}`",
        "forbid_read": f"a read of {violation.path}",
    }[violation.rule.kind]


def _rule_json(guard: Guard, rule: Rule) -> Json:
    named = {"id": guard.lesson.id, "title": guard.lesson.title}
    return named | {"rule": rule.pattern, "enforce": guard.enforce, "kind": rule.kind}


def violation_json(violation: Violation) -> Json:
    return {
        **_rule_json(violation.guard, violation.rule),
        "path": violation.path or None,
        "line": violation.line or None,
        "matched": what_matched(violation),
    }


def violation_lines(violation: Violation) -> Iterator[Line]:
    guard = violation.guard
    label = Styled(f"{guard.enforce}: ", RED if guard.enforce == "block" else YELLOW)
    yield label, what_matched(violation)
    yield "  ", Styled(violation.id, YELLOW), f"  {guard.lesson.title}"
    yield "  ", Styled(in_words(violation.rule, guard.lesson), DIM)
    yield from (("  ", Styled(note, YELLOW)) for note in unread_note(guard))


def rules_json(guards: Sequence[Guard], paused: Mapping[str, float]) -> list[Json]:
    ends = {id_: dates.timestamp(end) for id_, end in paused.items()}
    return [
        {
            **_rule_json(guard, rule),
            "words": in_words(rule, guard.lesson),
            "origin": guard.store,
            "paused_until": ends.get(guard.lesson.id.lower()),
        }
        for guard in guards
        for rule in guard.lesson.rules
    ]


def guard_lines(guard: Guard, *notes: str) -> Iterator[Line]:
    lesson = guard.lesson
    store = "" if guard.store == "repo" else guard.store
    about = ", ".join(filter(None, (guard.enforce, store, *notes)))
    yield Styled(lesson.id, YELLOW), f"  {clip(lesson.title, 160)}", Styled(f"  [{about}]", DIM)
    yield from rule_lines(guard)
    yield from (("  ", Styled(note, YELLOW)) for note in unread_note(guard))
    for pattern in guard.waiting:
        how = f"until it is merged, or you run `git reflect confirm {lesson.id}`"
        yield "  ", Styled(f"waiting: `{pattern}` was fetched, and is not required {how}", DIM)


def rule_lines(guard: Guard) -> Iterator[Line]:
    return (f"  rule: {in_words(rule, guard.lesson)}" for rule in guard.lesson.rules)


def pause_note(end: float | None) -> str:
    return f"paused for {plural(max(round((end - time.time()) / 60), 1), 'minute')}" if end else ""


def _explained(violations: Sequence[Violation]) -> Iterator[str]:
    by_lesson: dict[str, dict[Rule, Violation]] = {}  # the first of each rule
    for violation in violations:
        by_lesson.setdefault(violation.id, {}).setdefault(violation.rule, violation)
    for firsts in list(by_lesson.values())[:_SHOWN_LESSONS]:
        guard = next(iter(firsts.values())).guard
        lesson = guard.lesson
        whose = _WHOSE.get(guard.origin, f", from {guard.store}")
        yield f"Lesson {lesson.id}{whose}: {clip(lesson.title, 200)}"
        if lesson.body:
            yield f"Why: {clip(one_line(lesson.body), _REASON_CHARS)}"
        for rule, violation in list(firsts.items())[:_SHOWN_LESSONS]:
            said = clip(in_words(rule, lesson), _REASON_CHARS)
            yield f"Rule: {said}. Matched: {what_matched(violation)}"
            lead = "Instead" if guard.enforce == "block" else "If it applies"
            yield f"{lead}: {clip(_instead(rule, lesson), _REASON_CHARS)}"
        yield from unread_note(guard)
    if others := list(by_lesson)[_SHOWN_LESSONS:]:
        yield f"Also broken: {', '.join(others[:10])}. See `git reflect show ID`."


def _instead(rule: Rule, lesson: Lesson) -> str:
    if rule.kind == "forbid_command" and lesson.unless:
        return f"Run it as {any_of(lesson.unless)}, or go on without it."
    return _INSTEAD[rule.kind].format(pattern=any_of(alternatives(rule.pattern)))


def unread_note(guard: Guard) -> Iterator[str]:
    if guard.unread:
        yield (
            f"Its {any_of(guard.unread)} cannot be read, so the rule may stop more than was meant. "
            "`git reflect check` says what to mend."
        )


def _marked(opening: str, violations: Sequence[Violation], closing: str = "") -> str:
    closing = closing or (
        "Do not work around a rule. If one seems wrong here, ask the person, who can lift it with "
        f"`git reflect guard --pause {violations[0].id}`."
    )
    return "\n".join((OPEN, *map(safe, (opening, *_explained(violations), closing)), CLOSE))


def safe(line: str) -> str:
    """Make a line that can neither steer a terminal nor pose as one of our marks."""
    return disarmed(printable(line))
