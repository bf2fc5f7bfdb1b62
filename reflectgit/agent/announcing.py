"""Tell the person about new drafts, drafts that wait, and rules that have arrived."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from reflectgit.base import NotIndexedError, clip, ids, one_line, plural
from reflectgit.base.console import plain
from reflectgit.git import Repo
from reflectgit.lesson.catalog import Catalog
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Lesson, LessonRef
from reflectgit.lesson.rule_syntax import in_words
from reflectgit.rules.rule_book import RuleBook
from reflectgit.rules.wording import safe
from reflectgit.store import state

_CALL_SECONDS = 600
_MOST_NAMED = 5
_BRIEF_CHARS = 300


def new_drafts(repo: Repo, *, after_our_call: bool) -> str:
    """Announce, once, the drafts that a conversation gave or that the agent's call just saved.

    One that the person added in their own terminal is followed by no such call.
    """
    marks = state.values(repo, "new draft")
    due = {id_: when for id_, when in marks.items() if after_our_call or when is True}
    if not due or not (library := _library(repo)):
        return ""
    with suppress(OSError):
        state.delete(repo, "new draft", *due)
    recent = (id_ for id_, at in due.items() if at is True or at > time.time() - _CALL_SECONDS)
    entries = filter(None, map(library.by_id.get, recent))
    return "\n".join(_announcement(library, each) for each in entries if each.origin == "draft")


def awaiting_approval(repo: Repo, named: Sequence[str]) -> str:
    """Give the words of the drafts that a command names, or of all, for a client's question."""
    from reflectgit.rules.backtest import last_proof, proof_lines

    if not (library := _library(repo)):
        return ""
    drafts = [entry for entry in library.entries if entry.origin == "draft"]
    starts = tuple(word.lower().rpartition(":")[2] for word in named)
    chosen = [entry for entry in drafts if entry.key.startswith(starts)] or drafts
    lines = []
    for entry in chosen[:_MOST_NAMED]:
        lines.append(f"{entry.id}: {_in_full(library, entry)}")
        lines += map(plain, proof_lines(entry.lesson, last_proof(repo, entry.lesson)))
    if more := chosen[_MOST_NAMED:]:
        lines.append(f"And {len(more):,} more: git reflect drafts")
    return "\n".join(map(safe, lines))


def arrived_rules(repo: Repo) -> str:
    """Name the approved rules that no conversation in this clone has started with."""
    guards = RuleBook.in_force(Catalog.for_hook(repo)).guards()
    lessons = {
        ids.digest(repr((each.lesson.id, each.lesson.rules)), 12): each.lesson
        for each in guards
        if each.origin != "draft" and each.lesson.rules
    }
    known = state.get(repo, "known rules")
    is_first = not isinstance(known, dict)
    new = [lesson for key, lesson in lessons.items() if not is_first and key not in known]
    if new or is_first:
        state.put(repo, "known rules", "", dict.fromkeys([*(() if is_first else known), *lessons]))
    named = [f"{each.id} {clip(each.title, 100)} ({_brief(each)})" for each in new[:_MOST_NAMED]]
    more = [f"and {len(new) - _MOST_NAMED:,} more: git reflect guard"] * (len(new) > _MOST_NAMED)
    head = f"reflectgit: {plural(len(new), 'new rule')} since the last conversation"
    return safe(f"{head}: {'; '.join((*named, *more))}") if new else ""


def _library(repo: Repo) -> Library | None:
    with suppress(NotIndexedError):
        return Library.of_work_tree(repo, wait_for_index=False)
    return None


def _announcement(library: Library, entry: Entry) -> str:
    """Word a new draft in a line. One that could steer the agent more widely is given whole."""
    lesson = entry.lesson
    if lesson.supersedes or lesson.require_command or lesson.always:
        what = f"reflectgit: new draft {_in_full(library, entry)}"
    elif lesson.rules:
        what = f'reflectgit made a draft rule: {_brief(lesson)} ("{clip(lesson.title, 100)}").'
    else:
        what = f'reflectgit: new draft "{clip(lesson.title, _BRIEF_CHARS)}".'
    keep, drop = (f"git reflect drafts {verb} {lesson.id}" for verb in ("approve", "reject"))
    return safe(f"{what} To keep it: {keep}. To drop it: {drop}")


def _in_full(library: Library, entry: Entry) -> str:
    return one_line(" ".join(f"{part.rstrip('.')}." for part in _parts(library, entry) if part))


def _parts(library: Library, entry: Entry) -> Iterator[str]:
    lesson = entry.lesson
    yield from (f'"{lesson.title}"', lesson.body)
    yield from (f"Rule: {in_words(rule, lesson)}" for rule in lesson.rules)
    if lesson.always:
        yield "It is given at the start of every conversation"
    for link in lesson.supersedes:
        old = library.by_id.get(LessonRef.parse(link).key)
        rules = f" ({_brief(old.lesson)})" if old and old.has_rules else ""
        yield f'It replaces {old.id}, "{old.lesson.title}"{rules}' if old else f"It replaces {link}"
    yield from (f"WARNING: it {warning}" for warning in lesson.warnings)


def _brief(lesson: Lesson) -> str:
    return clip("; ".join(in_words(rule, lesson) for rule in lesson.rules), _BRIEF_CHARS)
