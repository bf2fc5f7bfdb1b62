"""Check an agent's tool call against the rules, and keep track of what it did.

Most calls break nothing, and the rule book's clues show that without loading any of the checks.
"""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from reflectgit.clients.protocol import Write
from reflectgit.git.repo import Repo
from reflectgit.rules.effects import Activity, Effects, in_repository
from reflectgit.rules.rule_book import RuleBook
from reflectgit.store import files

if TYPE_CHECKING:
    from reflectgit.lesson.model import RuleKind
    from reflectgit.rules.model import Violation

_FILE_BYTES = 4 * 1024 * 1024
_NEED_ACTIVITY: "tuple[RuleKind, ...]" = ("require_command", "require_change", "forbid")
_MOST_ASKED = 200  # paths on one command line


def violations(
    repo: Repo, book: RuleBook, effects: Effects, activity: Activity, *, is_past: bool = False
) -> "list[Violation]":
    """Find the rules that a call breaks. For a past call, today's files say nothing."""
    found = list(_forbidden_commands(book, effects))
    if book.has("protect") and effects.writes:
        found += _protected_paths(repo, book, effects, is_past)
    if book.has("forbid"):
        found += _forbidden_text(repo, book, effects, is_past)
    is_git = "git" in effects.words and ("commit" in effects.words or "push" in effects.words)
    if is_git and book.has(*_NEED_ACTIVITY) and (is_past or effects.root == repo.root):
        from reflectgit.rules import required

        found += required.at_git_runs(repo, book, effects, activity, is_past=is_past)
    if not found:
        return []
    from reflectgit.rules.model import distinct

    return distinct(found)


def note_start(book: RuleBook, effects: Effects, activity: Activity) -> None:
    if effects.call.command and book.has("require_command", "forbid"):
        activity.note_call("began", effects.call.command)


def note_result(repo: Repo | None, book: RuleBook, effects: Effects, activity: Activity) -> None:
    """Note what a finished call changed, and which required commands it passed."""
    call = effects.call
    if not call.command and not call.failed:  # a rule for these may be made later on
        activity.note_writes(write.path for write in effects.writes)
    if not call.command or not book.has(*_NEED_ACTIVITY):
        return
    if guards := book.suspects("require_command", effects.words):
        from reflectgit.rules.required import note_run

        note_run(repo, guards, effects, activity)
    elif not call.started:
        activity.note_writes(write.path for write in effects.writes)
    if not call.started:
        activity.note_call("ended", call.command)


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
            runs = (run for run in effects.script.runs if matches(pattern, run))
            if run := next(filter(effects.is_here, runs), None):
                yield Violation(guard, rule, str(run))


def _protected_paths(
    repo: Repo, book: RuleBook, effects: Effects, is_past: bool
) -> "Iterator[Violation]":
    paths = in_repository(write.path for write in effects.writes)
    if folders := in_repository(effects.removed_folders):
        paths += _listed(repo, effects, "ls-files", "-z", "--", *folders)
    if not (guards := book.suspects("protect", "\n".join(paths))):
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
                committed = ("ls-tree", "-z", "--name-only", "HEAD", "--", *hits[:_MOST_ASKED])
                hits = [] if is_past else _listed(repo, effects, *committed)
            if hits:
                yield Violation(guard, rule, path=hits[0])


def _listed(repo: Repo, effects: Effects, *args: str) -> list[str]:
    """Ask git for paths of the work tree that is acted on, which may be an unrelated one."""
    return repo.ask("-C", effects.root, "--literal-pathspecs", *args).split("\0")[:-1]


def _forbidden_text(
    repo: Repo, book: RuleBook, effects: Effects, is_past: bool
) -> "Iterator[Violation]":
    by_path: dict[str, list[Write]] = {}
    for write in effects.writes:
        by_path.setdefault(write.path, []).append(write)
    for path in in_repository(by_path):
        if not any(write.new_text or write.old_text for write in by_path[path]):
            continue
        file = "" if is_past else os.path.join(effects.root, path)
        before, after = _before_and_after(file, by_path[path])
        if guards := book.suspects_of_edit(before, after):
            from reflectgit.rules.forbidden_text import added_by_edit

            yield from added_by_edit(repo, guards, path, before, after)


def _before_and_after(file: str, writes: list[Write]) -> tuple[str, str]:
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
