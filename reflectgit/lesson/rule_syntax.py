"""Check a rule's pattern, and say in words what it does."""

import re
from collections.abc import Sequence

from reflectgit.base import globs
from reflectgit.base.errors import MalformedError
from reflectgit.base.values import shown
from reflectgit.lesson import command_pattern, text_pattern
from reflectgit.lesson.model import EXISTING, Moment, Rule

_MOMENTS: dict[Moment, str] = {
    "commit": "a commit or a push",
    "push": "a push",
    "stop": "the agent stops",
}
_TEXTS: dict[text_pattern.Form, str] = {
    "literal": "the text",
    "word": "the word",
    "re": "a match of",
    "ast": "code like",
}


def validate(rule: Rule) -> None:
    """Raise `MalformedError` for a pattern that could never do what it was meant to."""
    try:
        if re.search(r"[\0-\x08\x0b-\x1f]", rule.pattern):
            hint = "Between double quotes `\\b` is one, so use single quotes"
            raise MalformedError("holds a control character", hint)
        if rule.kind == "forbid":
            text_pattern.validate(rule.pattern)
        elif rule.kind in ("forbid_command", "require_command"):
            command_pattern.parse(rule.pattern)
        elif rule.kind == "protect":
            _validate_path(rule.pattern.removeprefix(EXISTING))
        else:
            _validate_path(rule.pattern)
    except MalformedError as error:
        message = f"{rule.kind} has {shown(rule.pattern)}, which {error.message}"
        raise MalformedError(message, error.hint) from None


def in_words(rule: Rule, before: Sequence[Moment] = ()) -> str:
    if rule.kind == "forbid":
        form, text = text_pattern.parse(rule.pattern)
        return f"no edit may add {_TEXTS[form]} `{text}`"
    if rule.kind == "protect" and rule.pattern.startswith(EXISTING):
        path = rule.pattern.removeprefix(EXISTING)
        return f"what is committed in `{path}` may not be written by hand"
    moments = " or ".join(_MOMENTS[moment] for moment in before or ("commit",))
    return {
        "forbid_command": f"`{rule.pattern}` may not be run",
        "protect": f"`{rule.pattern}` may not be written by hand",
        "require_command": f"after a change, `{rule.pattern}` has to pass before {moments}",
        "require_change": f"a change has to come with one to `{rule.pattern}`",
    }[rule.kind]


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
        raise MalformedError("is an exception, and rules have none", "List only what it covers")
    if pattern.count("{") != pattern.count("}"):
        raise MalformedError("has a brace that is not closed", "Write a choice like *.{js,ts}")
