"""Ask the lessons that recall serves for their rules, and for the clues that spare most checks."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from reflectgit.base import globs
from reflectgit.base.errors import MalformedError
from reflectgit.base.layout import LESSONS
from reflectgit.base.text import clip
from reflectgit.git import objects
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import DefaultBranch
from reflectgit.lesson import command_pattern, draft_files, rule_syntax, text_pattern
from reflectgit.lesson.catalog import Catalog
from reflectgit.lesson.entry import Entry, Parser
from reflectgit.lesson.library import Library, rescued
from reflectgit.lesson.model import EXISTING, MODIFIER_KEYS, MOMENTS, field_name
from reflectgit.rules import branches
from reflectgit.rules.model import Guard
from reflectgit.rules.shell import programs
from reflectgit.store import cache
from reflectgit.store.state import State

# All that a text must hold to break a rule: one of the lower-case texts of each choice.
Clues = tuple[tuple[str, ...], ...]

_REASON_CHARS = 1_000
_MOST_VERSIONS = 20  # of a lesson that cannot be read, to look back through


def in_work_tree(
    catalog: Catalog, default: DefaultBranch, fork: str, earlier: list[Guard]
) -> tuple[list[Guard], list[int]]:
    """List the rules of HEAD, the work tree and other branches, and say which are uncommitted.

    A rule holds until its removal is committed. Of the `earlier` uncommitted ones, those hold on
    that would otherwise be lost to damage.
    """
    repo, parser = catalog.repo, Parser(catalog.repo)
    by_path = {entry.path: entry for entry in catalog.read(parser)}
    if rescued(repo, by_path):
        catalog = Catalog(repo)
        by_path = {entry.path: entry for entry in catalog.read(parser)}
    present = _served(repo, catalog.with_rules)
    of_commit = _of_commits(parser, fork, *default.tips)
    committed = {guard.blob for guard in of_commit[repo.head]}
    unread = {problem.path for problem in catalog.problems}
    kept = (guard for guard in earlier if _is_lost_to_damage(repo, guard, by_path, unread))
    here = list({(g.store, g.blob): g for g in (*of_commit[repo.head], *present, *kept)}.values())
    here = _not_widened(here)

    theirs = [g._replace(store=name) for tip, name in default.tips.items() for g in of_commit[tip]]
    team = [guard for guard in here if guard.origin == "repo"]
    lent = branches.lent_by_default(repo, theirs, of_commit[fork], team, fork)
    approved = _served(repo, list(branches.approved_elsewhere(parser, by_path, default.tips)))
    lent += (g for g in approved if all(g.lesson.id != each.lesson.id for each in (*team, *theirs)))
    merged = [*theirs, *of_commit[fork]]
    for index, guard in enumerate(here):
        if default.remote and guard.origin == "repo" and guard.lesson.require_command:
            here[index] = branches.without_fetched_commands(parser, guard, merged, default.tips)
    guards = [*here, *branches.as_warnings(lent, catalog.with_rules)]
    parser.save()
    return guards, [index for index, guard in enumerate(here) if guard.blob not in committed]


def in_commit(repo: Repo, commit: str, parser: Parser | None = None) -> list[Guard]:
    """List a commit's rules. A lesson that cannot be read has those of its last whole version."""
    parser = parser or Parser(repo)
    _, entries, _ = parser.of_blobs(objects.files_in(repo, commit, LESSONS) if commit else {})
    damaged = [e for e in entries if e.summary.may_have_lost_rule and not e.summary.retired]
    whole = [version for e in damaged for version in _last_whole(parser, commit, e.path)]
    guards = _not_widened(_served(repo, [*entries, *whole]))
    parser.save()
    return guards


def guard_of(entry: Entry) -> Guard:
    """Make a guard of a lesson's valid rules and modifiers. `check` names the others."""
    lesson = entry.lesson._replace(body=clip(entry.lesson.body, _REASON_CHARS))
    for key, pattern in rule_syntax.patterns(lesson) if entry.summary.faults else ():
        try:
            rule_syntax.validate((key, pattern))
        except MalformedError:
            valid: Any = tuple(each for each in lesson.stated([key])[key] if each != pattern)
            lesson = lesson._replace(**{field_name(key): valid})
    faults = [message for _, message in entry.summary.faults]
    unread = tuple(key for key in MODIFIER_KEYS if any(each.startswith(key) for each in faults))
    return Guard(lesson, entry.origin, entry.store, entry.path, entry.blob, unread=unread)


def clues_of(guards: Iterable[Guard]) -> dict[str, list[tuple[int, Clues]]]:
    """List each kind's rules, and the commands of `before`, as their guard's index and their clues."""
    clues: dict[str, list[tuple[int, Clues]]] = {}
    for index, guard in enumerate(guards):
        before = [("before", each) for each in guard.lesson.before if each not in MOMENTS]
        for key, pattern in (*guard.lesson.rules, *before):
            clues.setdefault(key, []).extend((index, each) for each in _clues(key, pattern))
    return clues


def _not_widened(guards: list[Guard]) -> list[Guard]:
    """Where a modifier cannot be read, leave the rules to the lesson's last whole version."""
    whole = {(g.path, rule) for g in guards if not g.unread for rule in g.lesson.rules}
    narrowed = (
        g.with_only(r for r in g.lesson.rules if (g.path, r) not in whole) if g.unread else g
        for g in guards
    )
    return [guard for guard in narrowed if guard.lesson.rules]


def _of_commits(parser: Parser, *others: str) -> dict[str, list[Guard]]:
    """List the rules of HEAD and other commits, cached by their lessons' tree. Only HEAD's fetch."""
    repo, offline = parser.repo, Parser(parser.repo.offline())
    commits = (repo.head, *others)
    found = objects.ids_of(offline.repo, [f"{commit}:{LESSONS}" for commit in commits if commit])
    trees = {commit: found.get(f"{commit}:{LESSONS}", "") for commit in commits}
    keys = {commit: (tree, tree == trees[repo.head]) for commit, tree in trees.items()}
    known = cache.load(repo, "committed rules") or {}
    packed: dict[object, list[bytes]] = {key: known[key] for key in keys.values() if key in known}
    for commit, key in keys.items():
        if key not in packed:
            reader = parser if commit == repo.head else offline
            guards = in_commit(reader.repo, trees[commit] and commit, reader)
            packed[key] = [guard.packed() for guard in guards]
    if packed != known:
        cache.save(repo, "committed rules", packed)
    return {commit: list(map(Guard.unpacked, packed[key])) for commit, key in keys.items()}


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


def _clues(key: str, pattern: str) -> list[Clues]:
    """List the clues of each way to break a rule."""
    if key == "forbid":
        return [(text_pattern.clues(pattern),)]
    if key in ("forbid_message", "require_message"):
        commands = [tuple((word,) for word in each.split()) for each in programs.MESSAGES]
        return [*commands, (("pull_request", "merge_request"),)]
    if key in ("protect", "require_change", "forbid_read"):
        paths = globs.alternatives(pattern.removeprefix(EXISTING))
        pieces = (re.split(r"\[.*\]|[*?/]", each.lower()) for each in paths)
        return [(tuple(max(each, key=len).strip(".") for each in pieces),)]
    if key == "forbid_tool":  # not every client names the server
        names = (each.lower().strip("*/") for each in command_pattern.parse_tool(pattern).names)
        return [(tuple(max(re.split(r"[*_.-]", n.rpartition("/")[2]), key=len) for n in names),)]
    return list(map(_command_clues, command_pattern.parse_required(pattern)))


def _command_clues(pattern: command_pattern.CommandPattern) -> Clues:
    choices = [pattern.programs, *pattern.arguments]
    if {"npm", *programs.OWN_COMMANDS}.intersection(pattern.programs):
        choices = [choice for choice in choices if programs.RUN_SCRIPT.isdisjoint(choice)]
    commands = {*pattern.programs, *(f"git {word}" for word in chain(*pattern.arguments[:1]))}
    same = [group.split("|") for key in commands for group in programs.SAME_OPTIONS.get(key, ())]
    if "git push" in commands:
        same += [[name, *implying] for name, implying in programs.PUSH_IMPLIES.items()]
    options = (
        tuple(clue for word in option for clue in _option_clues(word, same))
        for option in pattern.options
    )
    return (*(tuple(map(_word_clue, choice)) for choice in choices), *options)


def _option_clues(word: str, same: list[list[str]]) -> Iterator[str]:
    """Yield a clue for each spelling of an option, given the groups of those that mean the same."""
    name = word.partition("=")[0] if word.startswith("--") else word[:2]
    spellings = {name}
    for group in same:  # in order, so `-f` leads to `--force`, and that to `--mirror`
        spellings |= set(group) if spellings.intersection(group) else set()
    is_known = any(name in group for group in same)
    for spelling in spellings if is_known else [word]:
        yield _word_clue(spelling[: programs.SHORTEST_OPTION] if is_known else spelling)


def _word_clue(word: str) -> str:
    """Give the part of a word that any spelling has: values may be set apart."""
    if word.startswith("-") and not word.startswith("--"):
        return f" {word[:2].lower()}" if word[1:2].isalnum() else "-"  # see `Effects.words`
    return max(re.split(r"[*=$~\\'\"]|^/.*", word.lower()), key=len)
