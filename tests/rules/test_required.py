"""What is owed follows the content that an agent wrote."""

import pytest

from tests.agent.talk import Agent
from tests.sandbox import settle

pytestmark = pytest.mark.usefixtures("unhooked")
COMMIT, COMMIT_ALL = "git commit -am done", "git add -A && git commit -m done"


@pytest.fixture
def agent(repo):
    repo.add("Test first", "--require-command", "make test")
    repo.sh("put a.py; put b.py; git add -A; git commit -qm Start")
    return Agent(repo)


def ran(agent, command, effect=":"):
    """Report a shell call, during which `effect` is what really runs."""
    assert agent.tries(command) == ""
    settle()
    agent.repo.sh(effect)
    agent.did(command)


def test_another_conversation_owes_and_can_settle_what_one_wrote(repo, agent):
    other = Agent(repo, "copilot", "other")
    ran(agent, "python gen.py", "put a.py generated")
    assert "a.py changed" in other.tries(COMMIT)
    other.did("make test")
    assert agent.tries(COMMIT) == ""


def test_only_what_would_be_committed_or_pushed_is_owed(repo, agent):
    agent.did(path="a.py", text="one")
    assert agent.tries("git push")
    assert agent.tries("git push -d origin old") == agent.tries("git push origin :old") == ""
    repo.write("b.py", "the person's")
    assert agent.tries("git add b.py && git commit -m b") == ""
    agent.did("make test")
    agent.did(path="notes.tmp")
    assert agent.tries(f"echo 1 > body.md && {COMMIT} && git push") == ""
    assert "notes.tmp changed" in agent.tries(COMMIT_ALL)
    repo.sh(f"{COMMIT_ALL}; git init -q --bare ../hub; git remote add origin ../hub")
    assert agent.tries("git push") and agent.tries("git commit --amend -m again")
    repo.sh("git push -q origin main; put notes.tmp the-persons")
    assert agent.tries(COMMIT) == ""
    repo.git("restore", ".")
    assert agent.tries("git push") == ""


def test_content_that_passed_is_not_due_again(agent):
    agent.did(path="a.py", text="one")
    ran(agent, "make test")
    ran(agent, "git stash && git stash pop", "git stash -q; git stash pop -q")
    agent.did(path="a.py", text="two")
    assert agent.tries(COMMIT)
    agent.did(path="a.py", text="one")
    assert agent.tries(COMMIT) == ""


def test_an_edit_made_while_the_command_ran_is_still_owed(agent):
    agent.tries("make test")
    agent.did(path="a.py", text="meanwhile")
    agent.did("make test")
    assert agent.tries(COMMIT)


def test_two_commands_do_not_make_each_other_due_for_ever(repo, agent):
    repo.add("Format", "--require-command", "make fmt")
    agent.did(path="a.py", text="one")
    ran(agent, "make test > test.log", "put test.log; put coverage.xml")
    ran(agent, "make fmt > fmt.log", "put fmt.log; touch a.py")
    assert agent.tries(COMMIT_ALL) == ""
    agent.did(path="a.py", text="two")
    ran(agent, "make test")
    ran(agent, "make fmt", "put a.py formatted")
    assert "make test" in agent.tries(COMMIT)
    ran(agent, "make test", "put a.py stamped")
    assert agent.tries(COMMIT) == ""


def test_the_other_side_of_a_merge_owes_nothing(repo, agent):
    repo.add("House rules", "--require-change", "NEWS", "--forbid", "print(")
    repo.sh(COMMIT_ALL)
    repo.sh("git switch -qc other; save a.py 'print(1)'; git switch -q main; save c.py")
    ran(agent, "git merge --no-commit other", "git merge -q --no-commit other")
    assert agent.tries("git commit --no-edit") == ""
    agent.did(path="a.py", text="print(1)\nresolved\n")
    refusal = agent.tries("git commit -a --no-edit")
    assert "Test first" in refusal
    assert "House rules" not in refusal


def test_an_amend_is_judged_as_the_whole_commit(repo):
    repo.add("Note it", "--require-change", "NEWS", "--file", "src/")
    repo.sh(f"{COMMIT_ALL}; put src/a.py; put NEWS; {COMMIT_ALL}")
    agent = Agent(repo)
    agent.did(path="src/a.py", text="mended")
    assert agent.tries(COMMIT)
    assert agent.tries("git commit -a --amend --no-edit") == ""


def test_text_that_a_script_wrote_is_found_at_commit_and_at_stop(repo):
    repo.add("No prints", "--forbid", "print(")
    repo.sh(f"put old.py 'print(0)'; put a.py; {COMMIT_ALL}; put mine.py 'print(2)'")
    agent = Agent(repo)
    ran(agent, "python move.py", "cp old.py new.py; rm old.py")
    assert agent.tries(COMMIT_ALL) == agent.send("stop") == ""
    ran(agent, "python gen.py", "put a.py 'print(1)'")
    assert "a.py:1: print(1)" in agent.tries(COMMIT)
    assert "a.py:1: print(1)" in agent.send("stop")
    assert agent.send("stop") == ""
    repo.git("add", "a.py")
    agent.did(path="a.py", text="log(1)")
    assert agent.tries("git commit -m staged")
    assert agent.tries(COMMIT) == ""


def test_a_stop_looks_at_every_worktree_that_was_worked_in(repo):
    repo.add("Test first", "--require-command", "make test", "--before", "stop")
    repo.sh(f"{COMMIT_ALL}; git worktree add -q ../beside")
    agent = Agent(repo)
    agent.did(path="../beside/a.py")
    agent.did("make test")
    repo.at("../beside").sh(COMMIT_ALL)
    assert "make test" in agent.send("stop")
    agent.did(path="../beside/a.py", text="again")
    agent.did("make -C ../beside test")
    agent.did(path="../beside/pr-body.md")
    assert agent.send("stop") == ""


@pytest.mark.parametrize("move", ["mv a.py src/a.py", "git mv a.py src"])
def test_text_that_is_moved_under_a_rule_is_found_at_commit_and_at_stop(repo, move):
    repo.sh("put a.py 'print(1)'; put src/b.py 'if debug and x: print(a, b, c)'")
    repo.add("No prints", "--forbid", "print(", "--file", "src/")
    repo.sh(COMMIT_ALL)
    agent = Agent(repo)
    ran(agent, "mv src/b.py src/c.py", "mv src/b.py src/c.py")
    assert agent.tries(COMMIT_ALL) == agent.send("stop") == ""
    ran(agent, move, move)
    assert "src/a.py:1: print(1)" in agent.tries(COMMIT_ALL)
    assert "src/a.py:1: print(1)" in agent.send("stop")
