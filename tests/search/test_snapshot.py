"""What is served from the caches is what reading the files would give."""

import os

import pytest

from tests.sandbox import PrivateFolder, builtin_calls, settle

FOLDER = ".reflect/lessons"


def described(repo):
    return {
        "hits": repo.json("recall", "gasket valve", "-n", "10")["hits"],
        "lessons": repo.json("list", "--all"),
        "drafts": repo.json("drafts"),
        "problems": repo.json("status")["problems"],
    }


@pytest.fixture
def store(repo):
    for name, text in {
        "one": "# Gasket one\n\nIt leaks.",
        "deep/two": "# Gasket two\n\nA valve sticks.",
        "old": "---\nstatus: retired\n---\n# Gasket old\n",
        "twin": "---\nid: one\n---\n# Valve twin\n",
        "broken": "\0",
    }.items():
        repo.write(f"{FOLDER}/{name}.md", text)
    settle()
    described(repo)
    return repo


def in_place(store, name, text):
    """Write without a new file, and put the old time back."""
    file = store.root / FOLDER / f"{name}.md"
    before = file.stat()
    file.write_text(text)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_an_unchanged_store_is_not_read_again(store):
    store.fill(150)
    settle()
    described(store)
    with builtin_calls() as calls:
        assert sorted(store.recall("valve")) == ["Gasket two", "Valve twin"]
    assert 0 < calls["open"] < 75


CHANGES = {
    "same size": lambda store: in_place(store, "one", "# Gasket one\n\nIt valve."),
    "retired": lambda store: in_place(store, "one", "---\nstatus: retired\n---\n# Gasket\n"),
    "superseded": lambda store: in_place(store, "twin", "---\nsupersedes: two\n---\n# Valve\n"),
    "deleted": lambda store: (store.root / FOLDER / "deep/two.md").unlink(),
    "moved": lambda store: (store.root / FOLDER / "deep").rename(store.root / FOLDER / "far"),
    "draft": lambda store: store.write_draft("new.md", "# Valve draft\n"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_shows_at_once_and_from_the_caches(store, change):
    before = described(store)
    CHANGES[change](store)
    at_once = described(store)
    settle()
    assert before != at_once == described(store) == described(store)
    assert PrivateFolder(store).delete_caches()
    assert described(store) == at_once
