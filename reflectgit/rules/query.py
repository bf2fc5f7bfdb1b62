"""Ask the lessons that recall serves for their rules, and for the clues that spare most checks."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from reflectgit.base import globs
from reflectgit.base.errors import MalformedError
from reflectgit.base.layout import LESSONS
from reflectgit.base.text import clip
from reflectgit.git import objects
from reflectgit.git.repo import Repo
from reflectgit.lesson import command_pattern, draft_files, rule_syntax, text_pattern
from reflectgit.lesson.catalog import Catalog
from reflectgit.lesson.entry import Entry, Parser
from reflectgit.lesson.library import Library, rescued
from reflectgit.lesson.model import EXISTING, RULE_KINDS, Rule
from reflectgit.rules.model import Guard
from reflectgit.store import cache
from reflectgit.store.state import State

# All that a text must hold to break a rule: one of the lower-case texts of each choice.
Clues = tuple[tuple[str, ...], ...]

_REASON_CHARS = 1_000
_MOST_VERSIONS = 20  # of a lesson that cannot be read, to look back through


def in_work_tree(catalog: Catalog, tree: str, earlier: list[Guard]) -> tuple[list[Guard], int]:
    """List the rules of HEAD, whose lessons are `tree`, and then the others. Also count HEAD's.

    A rule holds until its removal is committed. Of the `earlier` uncommitted ones, those hold on
    that would otherwise be lost to damage.
    """
    repo, parser = catalog.repo, Parser(catalog.repo)
    by_path = {entry.path: entry for entry in catalog.read(parser)}
    if rescued(repo, by_path):
        catalog = Catalog(repo)
        by_path = {entry.path: entry for entry in catalog.read(parser)}
    present = _served(repo, catalog.with_rules)
    parser.save()

    known_tree, packed = cache.load(repo, "committed rules") or (None, [])
    if known_tree != tree:
        packed = [guard.packed() for guard in in_commit(repo, repo.head, parser)]
        cache.save(repo, "committed rules", (tree, packed))
    committed = list(map(Guard.unpacked, packed))
    unread = {problem.path for problem in catalog.problems}
    kept = (guard for guard in earlier if _is_lost_to_damage(repo, guard, by_path, unread))
    guards = {(guard.store, guard.blob): guard for guard in (*committed, *present, *kept)}
    return list(guards.values()), len({guard.blob for guard in committed})


def in_commit(repo: Repo, commit: str, parser: Parser | None = None) -> list[Guard]:
    """List a commit's rules. A lesson that cannot be read has those of its last whole version."""
    parser = parser or Parser(repo)
    _, entries, _ = parser.of_blobs(objects.files_in(repo, commit, LESSONS) if commit else {})
    damaged = [e for e in entries if e.summary.may_have_lost_rule and not e.summary.retired]
    whole = [version for e in damaged for version in _last_whole(parser, commit, e.path)]
    guards = _served(repo, [*entries, *whole])
    parser.save()
    return guards


def guard_of(entry: Entry) -> Guard:
    """Make a guard of a lesson's valid rules. `check` names the others."""
    lesson = entry.lesson
    no_rules: dict[str, Any] = dict.fromkeys(RULE_KINDS, ())
    bare = lesson._replace(body=clip(lesson.body, _REASON_CHARS), **no_rules)
    rules = filter(_is_valid, lesson.rules) if entry.summary.faults else lesson.rules
    return Guard(bare.with_rules(rules), entry.origin, entry.store, entry.path, entry.blob)


def clues_of(guards: Iterable[Guard]) -> dict[str, list[tuple[int, Clues]]]:
    """List each kind's rules as their guard's index and their clues."""
    clues: dict[str, list[tuple[int, Clues]]] = {}
    for index, guard in enumerate(guards):
        for rule in guard.lesson.rules:
            clues.setdefault(rule.kind, []).append((index, _clues(rule)))
    return clues


def _served(repo: Repo, entries: list[Entry]) -> list[Guard]:
    guards = []
    for entry in sorted(Library(repo, "", entries).served, key=lambda entry: entry.path):
        guard = guard_of(entry)
        # A stranger's text may forbid things, but may not have an agent run a command.
        if guard.lesson.require_command and not _may_require(repo, entry):
            guard = guard._replace(lesson=guard.lesson._replace(require_command=()))
        if guard.lesson.rules:
            guards.append(guard)
    return guards


def _may_require(repo: Repo, entry: Entry) -> bool:
    return draft_files.is_own(repo, entry.id) if entry.origin == "draft" else entry.is_editable


def _last_whole(parser: Parser, commit: str, path: str) -> Iterator[Entry]:
    repo = parser.repo
    asked = ("--literal-pathspecs", "rev-list", f"--max-count={_MOST_VERSIONS}", commit, "--", path)
    commits = repo.ask(*asked).split()
    for blob in objects.ids_of(repo, [f"{each}:{path}" for each in commits]).values():
        if not (version := Entry(parser, path, blob, "repo", "repo")).summary.may_have_lost_rule:
            yield version
            return


def _is_lost_to_damage(
    repo: Repo, guard: Guard, by_path: Mapping[str, Entry], unread: set[str]
) -> bool:
    """Whether its file cannot be read now, or it may have rested on a `state.db` that could not."""
    entry = by_path.get(guard.path)
    if guard.path in unread or (entry and entry.summary.may_have_lost_rule):
        return not (entry and entry.summary.retired)
    # The outbox had the whole lesson, and a mark let a draft require a command.
    rested_on_it = entry.blob == guard.blob if entry else guard.origin == "repo"
    return rested_on_it and os.path.exists(State.of(repo).damaged_file)


def _is_valid(rule: Rule) -> bool:
    try:
        rule_syntax.validate(rule)
    except MalformedError:
        return False
    return True


def _clues(rule: Rule) -> Clues:
    if rule.kind in ("forbid_message", "require_message", "forbid_tool") or "||" in rule.pattern:
        return ()
    if rule.kind == "forbid":
        return (text_pattern.clues(rule.pattern),)
    if rule.kind in ("protect", "require_change", "forbid_read"):
        paths = globs.alternatives(rule.pattern.removeprefix(EXISTING))
        pieces = (re.split(r"\[.*\]|[*?/]", each.lower()) for each in paths)
        return (tuple(max(each, key=len).strip(".") for each in pieces),)
    pattern = command_pattern.parse(rule.pattern)
    choices = (pattern.programs, *pattern.arguments, *pattern.options)
    return tuple(tuple(map(_word_clue, choice)) for choice in choices)


def _word_clue(word: str) -> str:
    """Give the part of a word that any spelling has: options may be joined, and values set apart."""
    if word.startswith("-") and not word.startswith("--"):
        return "-"
    return max(re.split(r"[*=$~\\'\"]|^/.*", word.lower()), key=len)
