"""Choose the lessons that an agent is shown without asking."""

import os
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reflectgit.anchors.by_path import anchored_to
from reflectgit.anchors.locator import HOOK_SECONDS, Locator
from reflectgit.base.errors import NotIndexedError
from reflectgit.base.layout import in_store
from reflectgit.git import worktree
from reflectgit.git.repo import Repo
from reflectgit.lesson import usage
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Located
from reflectgit.store import background

MOST_LESSONS = 3
_QUERY_CHARS = 4_000
_RECENT_COMMITS = 3
_MOST_FILES = 200


class Note(NamedTuple):
    entry: Entry
    anchors: list[Located]


def choose(
    repo: Repo,
    texts: Sequence[str],
    paths: Sequence[str],
    seen: Sequence[str],
    written: Mapping[str, str] = {},
) -> list[Note]:
    """Choose the lessons that pass the gate for one of the texts, then those anchored to the paths.

    `written` maps a path to the code that is being written to it.
    """
    try:
        library = Library.of_work_tree(repo, wait_for_index=False)
        notes = _by_text(library, texts, seen) if texts and library.served else {}
    except NotIndexedError:
        background.start(repo, "hook", "index")
        raise
    with Locator(library, budget=HOOK_SECONDS) as locator:
        for entry, *_ in anchored_to(library.served, [*paths, *written], locator):
            if len(notes) < MOST_LESSONS and entry.id not in seen:
                notes.setdefault(entry, locator.of(entry))
    chosen = list(notes.items())[:MOST_LESSONS]
    usage.record(repo, (entry.id for entry, _ in chosen), time.time())
    return [Note(library.with_effective_confidence(entry), anchors) for entry, anchors in chosen]


def opening_context(repo: Repo, cwd: str) -> tuple[list[str], list[str]]:
    """Guess what a session is likely to be about, before anything is said: texts, and changed files."""
    changed = [path for path in worktree.status(repo) if not in_store(path)][:_MOST_FILES]
    asked = ("log", f"-{_RECENT_COMMITS}", "--no-merges", "--no-show-signature", "--format=%s")
    place = f"{os.path.basename(cwd or repo.root)} {repo.branch}".replace("-", " ").replace(
        "/", " "
    )
    return [place, " ".join((place, repo.ask(*asked), *changed[:10]))], changed


def _by_text(
    library: Library, texts: Sequence[str], seen: Sequence[str]
) -> dict[Entry, list[Located]]:
    from reflectgit.search import semantic
    from reflectgit.search.recall import Question, recall

    meaning = semantic.meaning(library, for_hook=True)
    notes: dict[Entry, list[Located]] = {}
    for text in dict.fromkeys(texts):
        # The end of a long message is as likely to hold the request as its start is.
        half = _QUERY_CHARS // 2
        text = text if len(text) <= _QUERY_CHARS else f"{text[:half]} {text[-half:]}"
        question = Question(text, limit=MOST_LESSONS, strict=True, skip=seen)
        notes |= {hit.entry: hit.anchors for hit in recall(library, question, meaning=meaning).hits}
    return notes
