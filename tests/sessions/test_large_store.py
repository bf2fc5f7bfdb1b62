"""In a very large store a hook looks at the folders and at its own hits, and not at every file."""

import time

import pytest

from reflectgit.git.repo import Repo
from reflectgit.lesson import listing
from reflectgit.search.build import build_index
from reflectgit.sessions.notes import choose
from reflectgit.store import background

TEXT = "# Stripe delivers a webhook more than once\n"


def shown():
    notes = choose(Repo(), ["Why does the Stripe webhook charge twice?"], [], [])
    return [note.entry.lesson.title for note in notes]


@pytest.fixture
def started(in_process, monkeypatch):
    """The background jobs that hooks have asked for."""
    jobs = []
    monkeypatch.setattr(listing, "MANY_LESSONS", 1)
    monkeypatch.setattr(background, "start", lambda _, *words: jobs.append(words))
    in_process.write(".reflect/lessons/hit.md", TEXT)
    in_process.write(".reflect/lessons/other.md", "# The queue is FIFO\n")
    time.sleep(0.06)
    build_index(Repo())
    return jobs


def test_a_hit_that_was_retired_in_place_is_not_shown(in_process, started):
    assert shown() == [TEXT[2:-1]]
    (in_process.root / ".reflect/lessons/hit.md").write_text(f"---\nstatus: retired\n---\n{TEXT}")
    assert shown() == []


def test_another_edit_in_place_shows_after_the_background_sweep(in_process, started):
    edited = "A Stripe webhook can charge twice"
    (in_process.root / ".reflect/lessons/other.md").write_text(f"# {edited}\n")
    assert shown() == shown() == [TEXT[2:-1]]
    assert started == [("hook", "index")]
    build_index(Repo())
    assert edited in shown()
