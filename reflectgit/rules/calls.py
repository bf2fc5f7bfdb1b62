"""Check an agent's tool call against the rules, and keep track of what it did.

Most calls break nothing, and the rule book's clues show that without loading any of the checks.
"""

import os
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from reflectgit.base import ids
from reflectgit.clients.protocol import Write
from reflectgit.git.repo import Repo
from reflectgit.rules.effects import Activity, Effects
from reflectgit.rules.rule_book import RuleBook
from reflectgit.store import files

if TYPE_CHECKING:
    from reflectgit.rules.model import Violation


def violations(
    repo: Repo, book: RuleBook, effects: Effects, activity: Activity, *, is_past: bool = False
) -> "list[Violation]":
    """Find the rules that a call breaks. For a past call, today's files say nothing."""
    found = list(_forbidden_commands(book, effects))
    if book.has("protect", "forbid") and effects.writes:
        found += _broken_by_writes(repo, book, effects, is_past=is_past)
    is_git = "git" in effects.words and ("commit" in effects.words or "push" in effects.words)
    if is_git and book.has("require_command", "require_change"):
        from reflectgit.rules.required import at_git_runs
        from reflectgit.rules.scope import Scope

        guards = [*book.guards("require_command"), *book.guards("require_change")]
        found += at_git_runs(None if is_past else repo, Scope(repo), guards, effects, activity)
    if not found:
        return []
    from reflectgit.rules.model import distinct

    return distinct(found)


def owed_at_stop(
    repo: Repo, book: RuleBook, activity: Activity, *, is_past: bool = False
) -> "list[Violation]":
    """Find the commands that have to pass before the agent stops."""
    guards = [guard for guard in book.guards("require_command") if "stop" in guard.lesson.before]
    if not guards:
        return []
    from reflectgit.git import worktree
    from reflectgit.rules import required
    from reflectgit.rules.model import distinct
    from reflectgit.rules.scope import Scope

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
        from reflectgit.rules.required import passed_patterns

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
    from reflectgit.lesson import command_pattern
    from reflectgit.rules.model import Violation
    from reflectgit.rules.shell.runs import matches

    for guard in guards:
        for rule in guard.rules("forbid_command"):
            pattern = command_pattern.parse(rule.pattern)
            if run := next((run for run in effects.script.runs if matches(pattern, run)), None):
                yield Violation(guard, rule, str(run))


_FILE_BYTES = 4 * 1024 * 1024


def _broken_by_writes(
    repo: Repo, book: RuleBook, effects: Effects, *, is_past: bool
) -> "Iterator[Violation]":
    by_path: dict[str, list[Write]] = {}
    for write in effects.writes:
        if not os.path.isabs(write.path):
            by_path.setdefault(write.path, []).append(write)
    paths = [*by_path, *_files_under(repo, book, effects.removed_folders)]
    yield from _protected(repo, book, paths, is_past=is_past)
    for path, writes in by_path.items():
        if book.has("forbid") and any(write.new_text or write.old_text for write in writes):
            before, after = _versions("" if is_past else repo.path(path), writes)
            yield from _forbidden(repo, book, path, before, after)


def _files_under(repo: Repo, book: RuleBook, folders: list[str]) -> list[str]:
    inside = [folder for folder in folders if not os.path.isabs(folder)]
    if not inside or not book.has("protect"):
        return []
    return repo.fields("--literal-pathspecs", "ls-files", "-z", "--", *inside)


def _protected(
    repo: Repo, book: RuleBook, paths: list[str], *, is_past: bool
) -> "Iterator[Violation]":
    guards = book.suspects("protect", "\n".join(paths))
    if not guards:
        return
    from reflectgit.base.globs import matches_anywhere
    from reflectgit.lesson.model import EXISTING
    from reflectgit.rules.model import Violation

    # Where case is ignored, a new `.ENV` is the `.env` that programs will read.
    fold = str.lower if repo.ignores_case else str
    for guard in guards:
        for rule in guard.rules("protect"):
            pattern = rule.pattern.removeprefix(EXISTING)
            hits = [path for path in paths if matches_anywhere(fold(pattern), fold(path))]
            if hits and pattern != rule.pattern:
                hits = [] if is_past else _committed(repo, hits)
            if hits:
                yield Violation(guard, rule, path=hits[0])


def _committed(repo: Repo, paths: list[str]) -> list[str]:
    from reflectgit.git import objects

    blobs = objects.blob_sizes(repo, [f"HEAD:{path}" for path in paths])
    return [path for path in paths if f"HEAD:{path}" in blobs]


def _forbidden(repo: Repo, book: RuleBook, path: str, before: str, after: str) -> "list[Violation]":
    added = Counter(after.split("\n")) - Counter(before.split("\n"))
    guards = book.suspects("forbid", "\n".join(added))
    if not guards:
        return []
    from reflectgit.rules.forbidden_text import Version, added_by_edit
    from reflectgit.rules.scope import Scope

    scope = Scope(repo)
    guards = [guard for guard in guards if scope.covers(guard, path)]
    return added_by_edit(repo, scope, Version(path, before, guards), Version(path, after, guards))


def _versions(file: str, writes: list[Write]) -> tuple[str, str]:
    """Work out a file's text before and after. An edit that cannot be placed stands alone."""
    before = after = files.text_if_readable(file, _FILE_BYTES)
    for write in writes:
        old, new = (text.replace("\r\n", "\n") for text in (write.old_text, write.new_text))
        if write.is_whole_file:
            after = new
        elif old and old in after:
            after = after.replace(old, new, -1 if write.replaces_all else 1)
        else:
            before, after = f"{before}\n{old}", f"{after}\n{new}"
    return before, after
