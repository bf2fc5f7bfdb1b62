"""In a very large store a hook looks at the folders and at its own hits, and not at every file."""

from itertools import count

import pytest

from tests.agent.talk import Agent, eventually
from tests.sandbox import LARGE_STORE, PrivateFolder, builtin_calls, later, settle

pytestmark = pytest.mark.slow
TITLE, OTHER = "Stripe delivers a webhook more than once", "A Stripe webhook can charge twice"
sessions = count()


def shown(repo):
    agent = Agent(repo, session=f"session-{next(sessions)}")
    return agent.say("Why does the Stripe webhook charge twice?")


@pytest.fixture
def large(repo):
    repo.fill(LARGE_STORE)
    repo.write(".reflect/lessons/hit.md", f"# {TITLE}\n")
    repo.write(".reflect/lessons/deep/other.md", "# The queue is FIFO\n")
    settle()
    assert repo.recall("stripe") == [TITLE]
    return repo


def test_a_prompt_looks_at_few_files(large):
    with builtin_calls() as calls:
        assert TITLE in shown(large)
    assert 0 < calls["stat"] + calls["lstat"] + calls["open"] < LARGE_STORE / 4


def test_a_hit_that_was_retired_in_place_is_not_shown(large):
    assert TITLE in shown(large)
    large.write(".reflect/lessons/hit.md", f"---\nstatus: retired\n---\n# {TITLE}\n")
    assert TITLE not in shown(large)


def test_a_new_file_shows_at_once(large):
    large.write(".reflect/lessons/deep/new.md", f"# {OTHER}\n")
    assert OTHER in shown(large)


def test_another_edit_in_place_shows_after_the_background_look(large):
    large.write(".reflect/lessons/deep/other.md", f"# {OTHER}\n")
    with later(120):
        assert eventually(lambda: OTHER in shown(large))


def test_large_caches_are_not_trusted_after_a_write(large):
    for file in PrivateFolder(large).caches():
        file.write_bytes(file.read_bytes().replace(b"Stripe", b"Strike"))
    assert large.recall("stripe") == [TITLE]
