"""A library from the snapshot is the one that reading the files would give."""

import os
import shutil
import time

import pytest

from reflectgit.git.repo import Repo
from reflectgit.lesson import listing
from reflectgit.lesson.library import Library
from reflectgit.lesson.parse_cache import ParseCache
from reflectgit.search.recall import Question, recall
from reflectgit.search.segments import Segments
from reflectgit.store import cache

FOLDER = ".reflect/lessons"


def settle():
    """Wait until the files' stamps can be trusted."""
    time.sleep(0.06)


def described(**options):
    library = Library.of_work_tree(Repo(), **options)
    hits = recall(library, Question("gasket valve", limit=10)).hits
    return {
        "hits": [(hit.entry.id, hit.score, hit.match) for hit in hits],
        "entries": [(e.path, e.blob, e.lesson, library.status(e)) for e in library.entries],
        "served": [entry.id for entry in library.served],
        "by_id": {key: entry.path for key, entry in library.by_id.items()},
        "broken": [entry.path for entry in library.broken],
        "problems": library.problems,
    }


@pytest.fixture
def store(in_process):
    for name, text in {
        "one": "# Gasket one\n\nIt leaks.",
        "deep/two": "# Gasket two\n\nA valve sticks.",
        "old": "---\nstatus: retired\n---\n# Gasket old\n",
        "twin": "---\nid: one\n---\n# Valve twin\n",
        "broken": "\0",
    }.items():
        in_process.write(f"{FOLDER}/{name}.md", text)
    settle()
    described()
    return in_process


def in_place(store, name, text):
    """Write without a new file, and put the old time back."""
    file = store.root / FOLDER / f"{name}.md"
    before = file.stat()
    file.write_text(text)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_an_unchanged_store_needs_neither_the_parsed_lessons_nor_the_manifest(store, monkeypatch):
    monkeypatch.setattr(ParseCache, "__init__", lambda *_: pytest.fail("the catalog was read"))
    monkeypatch.setattr(Segments, "listed", lambda _: pytest.fail("the manifest was read"))
    assert sorted(described()["served"]) == ["one", "one", "two"]


CHANGES = {
    "same size": lambda store: in_place(store, "one", "# Gasket one\n\nIt valve."),
    "retired": lambda store: in_place(store, "one", "---\nstatus: retired\n---\n# Gasket\n"),
    "superseded": lambda store: in_place(store, "twin", "---\nsupersedes: two\n---\n# Valve\n"),
    "deleted": lambda store: (store.root / FOLDER / "deep/two.md").unlink(),
    "moved": lambda store: (store.root / FOLDER / "deep").rename(store.root / FOLDER / "far"),
    "draft": lambda store: store.write(".git/reflect/drafts/new.md", "# Valve draft\n"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_shows_at_once_and_in_the_next_snapshot(store, change):
    before = described()
    CHANGES[change](store)
    at_once = described()
    settle()
    assert before != at_once == described() == described()
    shutil.rmtree(store.private / "index")
    assert described() == at_once


@pytest.fixture
def large(store, monkeypatch):
    monkeypatch.setattr(listing, "MANY_LESSONS", 2)
    described()
    return store


def test_without_a_sweep_an_edited_lesson_is_known_to_be_outdated(large):
    in_place(large, "deep/two", "# Gasket two\n\nA valve STICKS.")
    library = Library.of_work_tree(Repo(), sweep=False)
    assert not library.is_swept
    assert [entry.id for entry in library.served if library.is_outdated(entry)] == ["two"]
    swept = described()
    assert described(sweep=False) == swept


def test_without_a_sweep_a_new_file_shows_at_once(large):
    large.write(f"{FOLDER}/deep/three.md", "# Gasket three\n")
    assert "three" in described(sweep=False)["served"]


def test_a_write_breaks_a_large_cache_s_seal(tmp_path):
    file = tmp_path / "cache"
    cache.save(str(file), "a" * 300_000)
    assert cache.is_sealed(file.stat())
    assert cache.load(str(file)) == "a" * 300_000
    file.write_bytes(file.read_bytes()[:-1] + b"b")
    assert cache.load(str(file)) is None
