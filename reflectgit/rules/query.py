"""Work out the rules from the lessons of this branch and others, and the clues that spare most checks."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any

from reflectgit.base import clip, globs, ids
from reflectgit.base.layout import LESSONS
from reflectgit.git import Repo, history, objects, revisions
from reflectgit.lesson import command_pattern, draft_files, rule_syntax, text_pattern
from reflectgit.lesson.catalog import Catalog
from reflectgit.lesson.entry import Entry, Parser
from reflectgit.lesson.library import Library, rescued
from reflectgit.lesson.model import EXISTING, MODIFIER_KEYS, MOMENTS, Lesson, LessonRef, field_name
from reflectgit.rules.model import Guard
from reflectgit.rules.shell import programs
from reflectgit.store import cache, outbox, state

# All that a text must hold to break a rule: one of the lower-case texts of each choice.
Clues = tuple[tuple[str, ...], ...]

APPROVED_HERE = "approved here"  # the store of a lesson that only another branch or worktree has
_REASON_CHARS = 1_000
_MOST_VERSIONS = 20  # of a lesson that cannot be read, to look back through


def in_work_tree(
    catalog: Catalog, default: revisions.DefaultBranch, fork: str, earlier: list[Guard]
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
    lent = _lent_by_default(repo, theirs, of_commit[fork], team, fork)
    approved = _served(repo, list(_approved_elsewhere(parser, by_path, default.tips)))
    lent += (g for g in approved if all(g.lesson.id != each.lesson.id for each in (*team, *theirs)))
    merged = [*theirs, *of_commit[fork]]
    for index, guard in enumerate(here):
        if default.remote and guard.origin == "repo" and guard.lesson.require_command:
            here[index] = _without_fetched_commands(parser, guard, merged, default.tips)
    guards = [*here, *_as_warnings(lent, catalog.with_rules)]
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
    for key, pattern, _ in rule_syntax.faults(lesson) if entry.summary.faults else ():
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
        is_foreign_draft = entry.origin == "draft" and not draft_files.is_own(repo, entry.id)
        if is_foreign_draft or not entry.is_editable:
            guard = guard._replace(lesson=guard.lesson._replace(require_command=()))
        if guard.lesson.rules:
            guards.append(guard)
    return guards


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
    return rested_on_it and os.path.exists(state.State.of(repo).damaged_file)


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
        names = (each.lower().strip("*/") for each in command_pattern.parse_tool(pattern)[0])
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
    options = (tuple(chain(*(_option_clues(w, same) for w in each))) for each in pattern.options)
    return (*(tuple(map(_word_clue, choice)) for choice in choices), *options)


def _option_clues(word: str, same: list[list[str]]) -> list[str]:
    """List a clue for each spelling of an option, given the groups of those that mean the same."""
    spellings = {word.partition("=")[0] if word.startswith("--") else word[:2]}
    if spellings.isdisjoint(chain(*same)):
        return [_word_clue(word)]
    for group in same:  # in order, so `-f` leads to `--force`, and that to `--mirror`
        spellings |= set(group) if spellings.intersection(group) else set()
    return [_word_clue(spelling[: programs.SHORTEST_OPTION]) for spelling in spellings]


def _word_clue(word: str) -> str:
    """Give the part of a word that any spelling has: values may be set apart."""
    if word.startswith("-") and not word.startswith("--"):
        return f" {word[:2].lower()}" if word[1:2].isalnum() else "-"  # see `Effects.words`
    return max(re.split(r"[*=$~\\'\"]|^/.*", word.lower()), key=len)


def _lent_by_default(
    repo: Repo, theirs: list[Guard], at_fork: list[Guard], here: list[Guard], fork: str
) -> list[Guard]:
    """List the rules that the default branch gained since the fork, and that this one never had."""
    had = {(guard.lesson.id, rule) for guard in (*at_fork, *here) for rule in guard.lesson.rules}
    forked = {guard.lesson.id for guard in at_fork}
    removed = forked - {guard.lesson.id for guard in here}
    gained = [
        guard.with_only(rules)
        for guard in theirs
        if guard.lesson.id not in removed
        if (rules := [rule for rule in guard.lesson.rules if (guard.lesson.id, rule) not in had])
    ]
    if not (gained and fork):
        return gained
    # After a squash, both have added the lesson since the fork, and this one's version stands.
    own = (repo.head, f"^{fork}", "--full-history", "--", LESSONS)
    touched = {path for _, paths in history.touched(repo, *own) for path in paths}
    return [guard for guard in gained if guard.lesson.id in forked or guard.path not in touched]


def _approved_elsewhere(
    parser: Parser, present: Mapping[str, Entry], tips: Collection[str]
) -> Iterator[Entry]:
    """Yield the drafts approved in this clone that neither HEAD nor the default branch has had."""
    repo = parser.repo
    asked = "SELECT target FROM outbox WHERE kind = 'copy' AND state = 'kept'"
    absent = (path for (path,) in state.State.of(repo).rows(asked) if path not in present)
    for item in filter(None, (outbox.find(repo, "copy", path) for path in absent)):
        entry = Entry(parser, item.target, item.blob, "repo", APPROVED_HERE)
        if parser.bears_on_rules(item.blob, item.data) and draft_files.decision_on(repo, entry.id):
            since = filter(None, (repo.head, *tips, item.commit and f"^{item.commit}"))
            search = ("rev-list", "-1", "--full-history", "--ignore-missing", *since)
            if not repo.ask(*search, "--", f":(literal){item.target}"):
                yield entry


def _as_warnings(lent: list[Guard], present: list[Entry]) -> Iterator[Guard]:
    """Make lent rules warn, leaving out the lessons that this branch has retired or superseded."""
    team = [entry for entry in present if entry.is_shared]
    ended = {LessonRef.parse(link).key for entry in team for link in entry.summary.supersedes}
    ended |= {entry.key for entry in team if entry.summary.retired}
    holding = (guard for guard in lent if guard.lesson.id.lower() not in ended)
    return (guard._replace(lesson=guard.lesson._replace(enforce="warn")) for guard in holding)


def _without_fetched_commands(
    parser: Parser, guard: Guard, merged: list[Guard], tips: Collection[str]
) -> Guard:
    """Set aside as `waiting` each required command that nobody merged, wrote or confirmed here."""
    lesson = guard.lesson
    known = {p for g in merged if g.lesson.id == lesson.id for p in g.lesson.require_command}
    unknown = (each for each in lesson.require_command if each not in known)
    waiting = [each for each in unknown if not _is_trusted(parser, guard, each, tips)]
    holding = tuple(pattern for pattern in lesson.require_command if pattern not in waiting)
    return guard._replace(lesson=lesson._replace(require_command=holding), waiting=tuple(waiting))


def trust(repo: Repo, lesson: Lesson) -> None:
    """Let a lesson require its present commands in this clone, wherever they came from."""
    for pattern in lesson.require_command:
        state.put(repo, "trusted", trust_key(lesson.id, pattern), True)


def trust_key(id_: str, pattern: str) -> str:
    return ids.digest(f"{id_.lower()}\0{pattern}")


def _is_trusted(parser: Parser, guard: Guard, pattern: str, tips: Collection[str]) -> bool:
    """Whether a command was confirmed, or committed first, in this clone, or no commit has it yet."""
    repo = parser.repo
    if state.get(repo, "trusted", trust_key(guard.lesson.id, pattern)):
        return True

    def has_it(blob: str) -> bool:
        version = Entry(parser, guard.path, blob, "repo", "repo")
        return bool(blob.strip("0")) and pattern in version.lesson.require_command

    unmerged = ("--ignore-missing", "--all", "--reflog", "FETCH_HEAD", *(f"^{tip}" for tip in tips))
    only_it = ("--full-history", "--", f":(literal){guard.path}")
    adding = {
        commit.id
        for commit, changes in history.changes(repo, *unmerged, *only_it, lines=False)
        if any(has_it(change.blob) and not has_it(change.old_blob) for change in changes)
    }
    if adding:
        is_own = not adding.isdisjoint(history.made_here(repo))
    else:
        held = objects.ids_of(repo, [f"{name}:{guard.path}" for name in ("HEAD", "MERGE_HEAD")])
        is_own = not any(map(has_it, held.values()))
    if is_own:
        with suppress(OSError):  # to outlast the reflog
            trust(repo, guard.lesson._replace(require_command=(pattern,)))
    return is_own
