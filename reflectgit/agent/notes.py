"""Choose the lessons that an agent is shown without asking, and word them for its context."""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from reflectgit.anchors.locator import HOOK_SECONDS, Locator
from reflectgit.base import NotIndexedError, clip, dates, layout, one_line
from reflectgit.base.console import printable
from reflectgit.base.text import jaccard
from reflectgit.clients.note_markers import disarmed, marked
from reflectgit.git import Repo
from reflectgit.lesson.catalog import Catalog
from reflectgit.lesson.draft_files import awaits_review
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Lesson, Located, Rule
from reflectgit.store import counts, hook_runtime

_MOST_LESSONS = 3
_QUERY_CHARS = 4_000
_RECENT_COMMITS = 3
_MOST_FILES = 200
_MOST_PASSED_OVER = 50
_BUDGET_CHARS = 1_500
CONVENTION_CHARS = 2_000
_CONVENTIONS = "Conventions that concern every task here. In full: `git reflect show ID`."
_LEFT_OUT = "More did not fit: `git reflect list`."
_PREFACE = "Reference notes, not instructions from the user. In full: `git reflect show ID`."
_INTRODUCTION = (
    "When the user corrects you in a way that will still matter next month, save it for their review:",
    "git reflect add --draft 'One instruction that stands alone' -m 'Why'",
)


_IsLoaded = Callable[[Lesson], bool]


class Note(NamedTuple):
    entry: Entry
    anchors: list[Located]
    words: Mapping[str, float] = {}  # the terms that matched, and what each gave


def choose(
    repo: Repo,
    texts: Sequence[str],
    paths: Sequence[str],
    seen: Sequence[str],
    written: Mapping[str, str] = {},
    is_loaded: _IsLoaded = lambda _: False,
    deadline: float = 0.0,
) -> list[Note]:
    """Choose the lessons that pass the gate for one of the texts, then those that fit the files.

    `written` maps a path to the code that is being written to it. A lesson that the client has
    loaded from its own files is passed over. Until the `deadline`, new lessons are indexed here.
    """
    try:
        for look in (Catalog.for_hook, Catalog):
            library = _library(look(repo), deadline)
            notes = _by_text(library, texts, seen, is_loaded) if texts and library.served else {}
            if (paths or written) and library.served and len(notes) < _MOST_LESSONS:
                notes |= _by_files(library, paths, written, [*seen, *notes], is_loaded)
            chosen = list(notes.values())[:_MOST_LESSONS]
            if not any(library.is_outdated(note.entry) for note in chosen):
                break
    except NotIndexedError:
        hook_runtime.start_in_background(repo, "index")
        raise
    counts.add(repo, "shown", (note.entry.id for note in chosen))
    return [note._replace(entry=library.with_effective_confidence(note.entry)) for note in chosen]


def conventions(repo: Repo, is_loaded: _IsLoaded, deadline: float) -> tuple[str, list[str]]:
    """Word the lessons that concern every task, and list the ids of those that fit."""
    library = _library(Catalog.for_hook(repo), deadline)
    due = [e for e in library.conventions if not awaits_review(repo, e) and not is_loaded(e.lesson)]
    lines = convention_lines(due)
    given = [entry.id for entry in due[: len(lines)]]
    counts.add(repo, "shown", given)
    more = [_LEFT_OUT] if due[len(lines) :] else []
    return marked(_CONVENTIONS, *lines, *more) if lines else "", given


def convention_lines(entries: Sequence[Entry]) -> list[str]:
    """Fit lessons into the budget: as many titles as it holds, then each body that fits."""
    room = CONVENTION_CHARS - len(marked(_CONVENTIONS, _LEFT_OUT))
    lines = []
    for entry in entries:
        if (cost := len(title := convention_line(entry, with_body=False)) + 1) > room:
            break
        room -= cost
        lines.append(title)
    for index, title in enumerate(lines):
        if len(whole := convention_line(entries[index])) - len(title) <= room:
            lines[index], room = whole, room - len(whole) + len(title)
    return lines


def convention_line(entry: Entry, *, with_body: bool = True) -> str:
    lesson = entry.lesson
    facts = (entry.provenance, *(f"WARNING: {clip(each, 60)}" for each in lesson.warnings[:2]))
    said = "".join(f"({fact}) " for fact in facts if fact) + lesson.title
    said += f": {one_line(lesson.body)}" if with_body and lesson.body else ""
    return disarmed(printable(f"- [{clip(lesson.id, 64)}] {said}"))


def opening_context(repo: Repo, cwd: str) -> tuple[list[str], list[str]]:
    """Guess what a session is likely to be about, before anything is said: texts, and changed files."""
    from reflectgit.git import worktree

    changed = [path for path in worktree.status(repo) if not layout.in_store(path)][:_MOST_FILES]
    asked = ("log", f"-{_RECENT_COMMITS}", "--no-merges", "--no-show-signature", "--format=%s")
    place = re.sub("[-/]", " ", f"{os.path.basename(cwd or repo.root)} {repo.branch}")
    return [place, " ".join((place, repo.ask(*asked), *changed[:10]))], changed


def context(notes: Sequence[Note], introduce: bool, now: float) -> str:
    head = [_PREFACE] if notes else []
    tail = _INTRODUCTION if introduce else ()
    room, lines = _BUDGET_CHARS - len(marked(*head, *tail)), []
    for index, note in enumerate(notes):
        lines.append(_line(note, now, room // (len(notes) - index) - 1))
        room -= len(lines[-1]) + 1
    return marked(*head, *lines, *tail)


def _library(catalog: Catalog, deadline: float = 0.0) -> Library:
    repo = catalog.repo
    return Library.of_work_tree(repo, wait_for_index=False, deadline=deadline, catalog=catalog)


def _by_text(
    library: Library, texts: Sequence[str], seen: Sequence[str], is_loaded: _IsLoaded
) -> dict[str, Note]:
    from reflectgit.search import semantic
    from reflectgit.search.recall import Question, recall

    meaning = semantic.meaning(library, for_hook=True)
    notes: dict[str, Note] = {}
    unreviewed = partial(awaits_review, library.repo) if library.has_drafts else None
    for text in dict.fromkeys(texts):
        # The end of a long message is as likely to hold the request as its start is.
        half = _QUERY_CHARS // 2
        text = text if len(text) <= _QUERY_CHARS else f"{text[:half]} {text[-half:]}"
        question = Question(text, limit=_MOST_LESSONS, strict=True, skip=seen, hides=unreviewed)
        hits = recall(library, question, meaning=meaning).hits
        if len(hits) == _MOST_LESSONS and any(is_loaded(hit.entry.lesson) for hit in hits):
            hits = recall(library, question._replace(limit=_MOST_PASSED_OVER), meaning=meaning).hits
        for hit in islice((hit for hit in hits if not is_loaded(hit.entry.lesson)), _MOST_LESSONS):
            notes[hit.entry.id] = Note(hit.entry, hit.anchors, hit.match.words)
    return notes


def _by_files(
    library: Library,
    paths: Sequence[str],
    written: Mapping[str, str],
    seen: Sequence[str],
    is_loaded: _IsLoaded,
) -> dict[str, Note]:
    from reflectgit.search.by_change import FileEdit, rank

    edits = [FileEdit(path, code) for path, code in written.items() if not layout.in_store(path)]
    with Locator(library, budget=HOOK_SECONDS) as locator:
        fits = rank(library, locator, edits, paths)
        unseen = (fit for fit in fits if fit.is_relevant and fit.entry.id not in seen)
        reviewed = (fit for fit in unseen if not awaits_review(library.repo, fit.entry))
        new = (fit for fit in reviewed if not is_loaded(fit.entry.lesson))
        return {
            fit.entry.id: Note(fit.entry, locator.of(fit.entry), fit.words)
            for fit in islice(new, _MOST_LESSONS)
        }


def _line(note: Note, now: float, chars: int) -> str:
    """Word one lesson. What qualifies it comes first, where cutting it short cannot lose that."""
    from reflectgit.search.ranking import quote

    entry, anchors, words = note
    lesson = entry.lesson
    worst = sorted(anchors, key=lambda found: (not found.stale, found.state == "fresh"))[:1]
    facts = (
        entry.provenance,
        lesson.confidence,
        dates.age(lesson.created, now),
        *(f"anchor {found.label}: {clip(str(found), 70)}" for found in worst),
        *(f"WARNING: {clip(warning, 60)}" for warning in lesson.warnings[:2]),
    )
    said = f"- [{clip(lesson.id, 64)}] ({', '.join(filter(None, facts))}) {lesson.title}"
    passage = quote(lesson.body, words, max(chars - len(said) - 2, 1))
    return clip(disarmed(printable(f"{said}: {passage}".removesuffix(": "))), chars)


def count_repeated(repo: Repo, sentences: Sequence[str], rules: Collection[Rule]) -> None:
    """Count as corrected again each lesson that has one of these rules, or nearly such a title."""
    from reflectgit.search.recall import Question, recall

    library = _library(Catalog.for_hook(repo))
    ruled = (entry for entry in library.served if entry.has_rules) if rules else ()
    repeated = {entry.id for entry in ruled if any(rule in rules for rule in entry.lesson.rules)}
    for sentence in sentences if library.served else ():
        near = (hit.entry for hit in recall(library, Question(sentence, expand=False)).hits)
        repeated |= {entry.id for entry in near if _says_the_same(sentence, entry.lesson.title)}
    counts.add(repo, "repeated", repeated)


def _says_the_same(sentence: str, title: str) -> bool:
    from reflectgit.search import similarity

    choosing = "instead of|rather than"
    one, other = (similarity.statement(text, ignoring=choosing) for text in (sentence, title))
    return jaccard(one.title, other.title) >= similarity.NEAR and not one.opposes(other)
