"""The rule that one file has to change with another."""

from collections.abc import Collection, Iterable, Iterator

from reflectgit.base import globs
from reflectgit.guardrails.model import Guard, Violation
from reflectgit.guardrails.scope import Scope


def missing_changes(
    scope: Scope, guards: Iterable[Guard], paths: Collection[str]
) -> Iterator[Violation]:
    """Find the `require_change` rules that a change to exactly these paths breaks."""
    for guard in guards:
        for rule in guard.rules("require_change"):
            is_met = any(globs.matches_anywhere(rule.pattern, path) for path in paths)
            if not is_met and (
                path := next((p for p in sorted(paths) if scope.covers(guard, p)), "")
            ):
                yield Violation(guard, rule, path=path)
