"""Check an agent's tool call against the rules, and keep track of what it did.

Most calls break nothing, and the rule book's clues show that without loading any of the checks.
"""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from reflectgit.base import ids
from reflectgit.git.repo import Repo
from reflectgit.guardrails.activity import Activity
from reflectgit.guardrails.effects import Effects
from reflectgit.guardrails.rule_book import RuleBook

if TYPE_CHECKING:
    from reflectgit.guardrails.model import Violation


def violations(
    repo: Repo, book: RuleBook, effects: Effects, activity: Activity, *, is_past: bool = False
) -> "list[Violation]":
    """Find the rules that a call breaks. For a past call, today's files say nothing."""
    found = list(_forbidden_commands(book, effects))
    if book.has("protect", "forbid") and effects.writes:
        from reflectgit.guardrails import writes

        found += writes.violations(repo, book, effects, is_past=is_past)
    is_git = "git" in effects.words and ("commit" in effects.words or "push" in effects.words)
    if is_git and book.has("require_command", "require_change"):
        from reflectgit.guardrails.required import at_git_runs
        from reflectgit.guardrails.scope import Scope

        guards = [*book.guards("require_command"), *book.guards("require_change")]
        found += at_git_runs(None if is_past else repo, Scope(repo), guards, effects, activity)
    if not found:
        return []
    from reflectgit.guardrails.model import distinct

    return distinct(found)


def owed_at_stop(
    repo: Repo, book: RuleBook, activity: Activity, *, is_past: bool = False
) -> "list[Violation]":
    """Find the commands that have to pass before the agent stops."""
    guards = [guard for guard in book.guards("require_command") if "stop" in guard.lesson.before]
    if not guards:
        return []
    from reflectgit.git import worktree
    from reflectgit.guardrails import required
    from reflectgit.guardrails.model import distinct
    from reflectgit.guardrails.scope import Scope

    changed = (
        activity.latest("wrote")
        if is_past
        else required.changed_files(repo, activity, worktree.status(repo))
    )
    return distinct(
        required.owed_commands(Scope(repo), guards, "stop", changed, activity.latest("passed"))
    )


def note_start(book: RuleBook, effects: Effects, activity: Activity) -> None:
    if effects.call.command and book.has("require_command"):
        activity.note("began", ids.digest(effects.call.command))


def note_result(book: RuleBook, effects: Effects, activity: Activity) -> None:
    """Note what a finished call changed, and which required commands it passed."""
    call = effects.call
    if not call.command and not call.failed:  # a rule for these may be made later on
        _note_writes(activity, [write.path for write in effects.writes])
    if not call.command or not book.has("require_command", "require_change"):
        return
    passed = {}
    if (
        not call.failed
        and not call.is_background
        and (guards := book.suspects("require_command", effects.words))
    ):
        from reflectgit.guardrails.required import passed_patterns

        passed = passed_patterns(guards, effects, effects.script.proven)
    _note_writes(activity, [write.path for write in effects.writes])
    activity.note("ended", ids.digest(call.command))
    for pattern, index in passed.items():
        activity.note("passed", pattern)
        later = (target.path for target in effects.script.targets if target.runs_before > index)
        _note_writes(activity, [effects.spellings(path)[0] for path in later])


def _note_writes(activity: Activity, paths: list[str]) -> None:
    for path in dict.fromkeys(paths):
        if not os.path.isabs(path):
            activity.note("wrote", path)


def _forbidden_commands(book: RuleBook, effects: Effects) -> "Iterator[Violation]":
    guards = book.suspects("forbid_command", effects.words) if effects.words else []
    if not guards:
        return
    from reflectgit.guardrails.model import Violation
    from reflectgit.guardrails.shell.runs import matches
    from reflectgit.lesson import command_pattern

    for guard in guards:
        for rule in guard.rules("forbid_command"):
            pattern = command_pattern.parse(rule.pattern)
            if run := next((run for run in effects.script.runs if matches(pattern, run)), None):
                yield Violation(guard, rule, str(run))
