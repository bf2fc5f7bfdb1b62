"""What an agent is told when a rule stops it, and the person when one is made."""

from collections.abc import Sequence

from reflectgit.base.console import printable
from reflectgit.base.text import clip, one_line
from reflectgit.clients.note_markers import CLOSE, OPEN, disarmed
from reflectgit.guardrails.model import Guard, Violation
from reflectgit.lesson.model import UNSCOPED_KINDS, Lesson, Rule, RuleKind
from reflectgit.lesson.rule_syntax import in_words
from reflectgit.safety.credentials import without_credentials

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
