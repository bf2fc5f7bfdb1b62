"""Every lesson that `list` shows has its rule in force, and a change counts on the next call."""

import pytest

from tests.agent.talk import Agent, eventually
from tests.sandbox import LARGE_STORE, later, settle

RULE = "---\ntitle: No yarn\nforbid_command: yarn\n---\n"
ABORT = "stage a; git commit -m '' && exit 1"
FILE = ".reflect/lessons/team/a.md"


def stops(repo, command="yarn add x"):
    return bool(Agent(repo).tries(command))


@pytest.mark.parametrize(
    "loss",
    ["git reset -q --hard", "git stash -q; git stash drop -q", "git rm -qrf .reflect/lessons"],
)
def test_a_lesson_that_waits_in_the_outbox_keeps_its_rule(repo, loss):
    repo.add("No yarn", "--forbid-command", "yarn")
    assert stops(repo)
    repo.sh(f"{ABORT}; {loss}")
    assert stops(repo)
    assert [lesson["title"] for lesson in repo.json("list")["lessons"]] == ["No yarn"]
    assert [rule["title"] for rule in repo.json("guard")["rules"]] == ["No yarn"]


def test_a_waiting_lessons_rule_stays_on_its_branch(repo):
    repo.sh("git switch -qc topic")
    repo.add("No yarn", "--forbid-command", "yarn")
    repo.sh(f"{ABORT}; git reset -q --hard; git switch -q main")
    assert not stops(repo)
    repo.sh("git switch -q topic")
    assert stops(repo)


def test_a_waiting_lessons_rule_is_checked_at_a_commit(repo):
    repo.add("Use the logger", "--forbid", "puts")
    repo.sh(f"{ABORT}; git reset -q --hard")
    assert "Use the logger" in repo.sh("save a.rb 'puts 1'").stderr


def test_a_lesson_that_comes_back_as_a_draft_keeps_its_rule(repo):
    repo.add("No yarn", "--forbid-command", "yarn")
    repo.sh("git clean -fdq")
    assert stops(repo)


def warm_store(repo, size):
    """Committed lessons, of which one has a rule, after a call that found nothing new."""
    repo.fill(size - 2)
    repo.write(FILE, "# No yarn\n")
    repo.write(".reflect/lessons/team/pip.md", "---\ntitle: No pip\nforbid_command: pip\n---\n")
    repo.sh("git add -A; REFLECTGIT_DISABLE=1 git commit -qm Lessons")
    settle()
    assert repo.recall("yarn") == ["No yarn"]
    assert (stops(repo, "pip list"), stops(repo), stops(repo)) == (True, False, False)
    return repo


@pytest.fixture(params=[400, pytest.param(LARGE_STORE, marks=pytest.mark.slow)])
def store(repo, request):
    return warm_store(repo, request.param)


@pytest.mark.parametrize("folder", [".", "team", "new/folder"])
def test_a_new_file_and_its_removal_count_at_once(store, folder):
    file = store.write(f".reflect/lessons/{folder}/new.md", RULE)
    assert stops(store)
    file.unlink()
    assert not stops(store)


def test_a_checkout_counts_at_once(store):
    store.sh("git switch -qc topic")
    store.write(FILE, RULE)
    store.sh("REFLECTGIT_DISABLE=1 git commit -qam Rule; git switch -q main")
    assert not stops(store)
    store.sh("git switch -q topic")
    assert stops(store)
    store.sh("git switch -q main")
    assert not stops(store)
    store.sh(f"git checkout -q topic -- {FILE}")
    assert stops(store)


def test_an_edit_to_a_lesson_that_has_a_rule_counts_at_once(store):
    store.write(".reflect/lessons/team/pip.md", "---\ntitle: No pip\nforbid_command: gem\n---\n")
    assert stops(store, "gem list")


def test_a_removed_rule_holds_until_the_removal_is_committed(store):
    store.git("rm", "-q", ".reflect/lessons/team/pip.md")
    assert stops(store, "pip list")
    store.sh("REFLECTGIT_DISABLE=1 git commit -qm Remove")
    assert not stops(store, "pip list")


@pytest.mark.parametrize("size", [400, pytest.param(1_000, marks=pytest.mark.slow)])
def test_a_first_rule_counts_at_once_up_to_a_thousand_lessons(repo, size):
    warm_store(repo, size).write(FILE, RULE)
    assert stops(repo)


@pytest.mark.slow
@pytest.mark.parametrize("step", ["git reflect list", "git reflect recall x", "save a"])
def test_above_that_it_counts_after_a_command_or_a_commit(repo, step):
    warm_store(repo, LARGE_STORE).write(FILE, RULE)
    repo.sh(step)
    assert stops(repo)


@pytest.mark.slow
def test_or_after_the_background_look(repo):
    warm_store(repo, LARGE_STORE).write(FILE, RULE)
    with later(120):
        assert eventually(lambda: stops(repo))
