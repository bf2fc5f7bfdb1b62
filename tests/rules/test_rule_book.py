"""In a large store a tool call does not look at every lesson, yet a first rule comes to count."""

import pytest

from tests.agent.talk import Agent, eventually
from tests.sandbox import LARGE_STORE, builtin_calls, later, settle

pytestmark = pytest.mark.slow


@pytest.fixture
def agent(repo):
    repo.fill(LARGE_STORE)
    repo.write(".reflect/lessons/team/a.md", "# Use pnpm\n")
    settle()
    assert repo.recall("pnpm") == ["Use pnpm"]
    agent = Agent(repo)
    assert agent.tries("npm ci") == agent.tries("npm ci") == ""
    return agent


def test_the_lessons_are_not_read_again_while_none_has_changed(agent):
    with later(120), builtin_calls() as calls:
        assert agent.tries("npm ci") == ""
    assert 0 < calls["open"] < LARGE_STORE / 10


def test_a_first_rule_typed_in_place_counts_after_the_next_look(repo, agent):
    repo.write(".reflect/lessons/team/a.md", "---\nforbid_command: npm\n---\n# Use pnpm\n")
    settle()
    with later(120):
        assert eventually(lambda: "Use pnpm" in agent.tries("npm ci"))
