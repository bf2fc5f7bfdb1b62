"""Check what a call writes against the `protect` and `forbid` rules."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from reflectgit.clients.protocol import Write
from reflectgit.git.repo import Repo
from reflectgit.guardrails.effects import Effects
from reflectgit.guardrails.rule_book import RuleBook
from reflectgit.store import files

if TYPE_CHECKING:
    from reflectgit.guardrails.model import Violation

_FILE_BYTES = 4 * 1024 * 1024


def violations(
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
    from reflectgit.guardrails.model import Violation
    from reflectgit.lesson.model import EXISTING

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
    from reflectgit.guardrails.forbidden_text import Version, added_by_edit
    from reflectgit.guardrails.scope import Scope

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
