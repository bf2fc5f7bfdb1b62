"""Check the patterns of a lesson's rules, and say in words what a rule does."""

import re
from collections.abc import Callable, Iterator, Sequence

from reflectgit.base import MalformedError, globs, values
from reflectgit.base.text import code_span
from reflectgit.lesson import command_pattern, text_pattern
from reflectgit.lesson.model import EXISTING, MOMENTS, RULE_KINDS, UNSCOPED_KINDS, Lesson, Rule

# The kinds of rule that each of these keys acts on.
NARROWS: dict[str, set[str]] = {
    "unless": {"forbid_command"},
    "except": set[str](RULE_KINDS) - {"forbid_message", "require_message", "forbid_tool"},
    "branch": set(RULE_KINDS),
}
_MOMENTS = {"commit": "a commit or a push", "push": "a push", "stop": "the agent stops"}
_TEXTS = {"literal": "the text", "word": "the word", "re": "a match of", "ast": "code like"}

_Quote = Callable[[str], str]


def patterns(lesson: Lesson) -> list[tuple[str, str]]:
    """List the patterns of a lesson's rules and of their modifiers, each with its key."""
    return [(key, each) for key, listed in lesson.stated(_VALIDATORS).items() for each in listed]


def faults(lesson: Lesson) -> Iterator[tuple[str, str, MalformedError]]:
    for key, pattern in patterns(lesson):
        try:
            validate((key, pattern))
        except MalformedError as error:
            yield key, pattern, error


def validate(stated: tuple[str, str]) -> None:
    """Raise `MalformedError` for a key's pattern that could never do what it was meant to."""
    key, pattern = stated
    try:
        if re.search(r"[\0-\x08\x0b-\x1f]", pattern):
            hint = "Between double quotes `\\b` is one, so use single quotes"
            raise MalformedError("holds a control character", hint)
        _VALIDATORS[key](pattern)
    except MalformedError as error:
        message = f"{key} has {values.shown(pattern)}, which {error.message}"
        raise MalformedError(message, error.hint) from None


def in_words(rule: Rule, lesson: Lesson, quote: _Quote = code_span) -> str:
    """Say a whole rule: what it asks, and where and when its lesson has it hold."""
    said = _demand(rule, lesson, quote)
    if lesson.anchors and rule.kind not in UNSCOPED_KINDS:
        said += f" (in {', '.join(map(str, lesson.anchors))})"
    if lesson.branch:
        is_push = rule.kind == "forbid_command" and rule.pattern.split()[:2] == ["git", "push"]
        where = " if it would change" if is_push else ", on"
        said += f"{where} the branch {any_of(lesson.branch, quote)}"
    if lesson.unless and rule.kind in NARROWS["unless"]:
        said += f", unless as {any_of(lesson.unless, quote)}"
    if lesson.except_ and rule.kind in NARROWS["except"]:
        where = "for" if rule.kind in ("protect", "forbid_read") else "in"
        said += f", except {where} {any_of(lesson.except_, quote)}"
    return f"{said}, up to and including {lesson.expires}" if lesson.expires else said


def changes(old: Lesson, new: Lesson | None = None) -> Iterator[str]:
    """Say what a lesson's rules lose or gain in reach, if `new` or nothing takes its place."""
    for rule in old.rules:
        was = f"{in_words(rule, old)} [{old.enforce or 'block'}]"
        if not new or rule not in new.rules:
            yield f"this ends a rule of {old.id}: {was}"
        elif was != (now := f"{in_words(rule, new)} [{new.enforce or 'block'}]"):
            yield f"this changes a rule of {old.id}. Before: {was}. Now: {now}"


def any_of(choices: Sequence[str], quote: _Quote = code_span) -> str:
    return " or ".join(map(quote, choices))


def _demand(rule: Rule, lesson: Lesson, quote: _Quote) -> str:
    form, text = text_pattern.parse(rule.pattern)
    wording, pattern = f"{_TEXTS[form]} {quote(text)}", quote(rule.pattern)
    if rule.kind == "protect" and rule.pattern.startswith(EXISTING):
        path = quote(rule.pattern.removeprefix(EXISTING))
        return f"what is committed in {path} may not be written by hand"
    if rule.kind == "require_command":
        commands = any_of(command_pattern.alternatives(rule.pattern), quote)
        moments = (_MOMENTS.get(each) or quote(each) for each in lesson.before or ["commit"])
        return f"after a change, {commands} has to pass before {' or '.join(moments)}"
    return {
        "forbid": f"no edit may add {wording}",
        "forbid_command": f"{pattern} may not be run",
        "protect": f"{pattern} may not be written by hand",
        "require_change": f"a change has to come with one to {pattern}",
        "forbid_message": f"no commit message or pull request may have {wording}",
        "require_message": f"a commit message or a pull request has to have {wording}",
        "forbid_tool": f"the tool {pattern} may not be called",
        "forbid_read": f"{pattern} may not be read",
    }[rule.kind]


def _validate_before(pattern: str) -> None:
    # A slip such as `comit` would be a program that never runs, so the rule would never be due.
    first, *rest = pattern.lower().split()
    is_prose = first.startswith(MOMENTS) or first in ("a", "any", "each", "every", "the")
    if pattern not in MOMENTS and (is_prose or not (rest or "/" in first)):
        hint = "Use commit, push, stop, or a command such as `gh pr create` or `./deploy`"
        raise MalformedError("is neither a moment nor a command", hint)
    command_pattern.parse(pattern)


def _validate_message(pattern: str) -> None:
    if text_pattern.parse(pattern).form == "ast":
        raise MalformedError("is for code, and a message is none", "Use text, word: or re:")
    text_pattern.validate(pattern)


def _validate_branch(pattern: str) -> None:
    if re.search(r"^[!/-]|[\s~^:\\]|\.\.|/$", pattern) or pattern == "HEAD":
        raise MalformedError("is not a branch's name", "Write it like main or release/*")


def _validate_path(pattern: str) -> None:
    parts = pattern.split("/")
    if ".." in parts or parts[0] == "~" or parts[0].endswith(":") or not pattern.strip("/"):
        raise MalformedError("is not inside the repository", "Write it from the root, like gen/")
    if len(pattern) > globs.LONGEST:
        raise MalformedError(f"is over {globs.LONGEST} characters", "Make it a list of several")
    if "\n" in pattern:
        raise MalformedError("has several lines", "Start each of a list with `- `")
    if pattern.startswith(("re:", "regex:")):
        raise MalformedError("has a prefix that only `forbid` takes", "Write a glob, like *.lock")
    if pattern.startswith("!"):
        raise MalformedError("is an exception", "Give it under `except`, without the `!`")
    if pattern.count("{") != pattern.count("}"):
        raise MalformedError("has a brace that is not closed", "Write a choice like *.{js,ts}")


_VALIDATORS: dict[str, Callable[[str], object]] = {
    "forbid": text_pattern.validate,
    "forbid_command": command_pattern.parse,
    "protect": lambda pattern: _validate_path(pattern.removeprefix(EXISTING)),
    "require_command": command_pattern.parse_required,
    "require_change": _validate_path,
    "forbid_message": _validate_message,
    "require_message": _validate_message,
    "forbid_tool": command_pattern.parse_tool,
    "forbid_read": lambda pattern: _validate_path(pattern.removeprefix("~/")),
    "unless": command_pattern.parse_excuse,
    "except": _validate_path,
    "branch": _validate_branch,
    "before": _validate_before,
}
