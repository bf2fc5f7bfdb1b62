"""What other branches mean for the rules in force."""

import pytest

from tests.agent.talk import Agent

pytestmark = pytest.mark.usefixtures("unhooked")
SAVE = "git add -A; git commit -qm Lessons"


def rules(repo):
    return {rule["rule"]: rule["enforce"] for rule in repo.json("guard")["rules"]}


@pytest.fixture
def clone(repo):
    repo.git("clone", "-q", ".", "../clone")
    return repo.at("../clone")


def test_a_rule_of_the_default_branch_warns_from_the_fetch_on(repo, clone):
    clone.git("switch", "-qc", "topic")
    assert rules(clone) == {}
    id_ = repo.add("Use pnpm", "--forbid-command", "npm")
    repo.sh(SAVE)
    clone.git("fetch", "-q")
    assert "[warn, origin/main]" in clone.reflect("guard").stdout
    agent = Agent(clone)
    assert "Use pnpm" in agent.tries("npm ci")
    assert agent.tries("npm ci") == ""
    clone.git("merge", "-q", "origin/main")
    repo.reflect("edit", id_, "--forbid-command", "npm", "--forbid-command", "yarn")
    repo.sh(SAVE)
    clone.git("fetch", "-q")
    assert rules(clone) == {"npm": "block", "yarn": "warn"}


@pytest.mark.parametrize("ending", ["git reflect retire $ID", "git rm -qr .reflect/lessons"])
def test_a_branch_that_ends_a_rule_is_not_lent_it(repo, ending):
    repo.git("branch", "old")
    id_ = repo.add("Use pnpm", "--forbid-command", "npm")
    repo.sh(f"{SAVE}; git switch -qc topic; ID={id_}; {ending}; {SAVE}")
    assert rules(repo) == {}
    repo.git("switch", "-q", "old")
    assert rules(repo) == {"npm": "warn"}


def test_a_branch_from_before_init_is_lent_the_rules(repo):
    repo.add("Use pnpm", "--forbid-command", "npm")
    repo.sh(f"{SAVE}; git switch -q --orphan old; save a.txt")
    assert "Use pnpm" in Agent(repo).tries("npm ci")


def test_an_approved_draft_holds_for_its_author_until_it_is_removed(repo):
    id_ = repo.add("Use pnpm", "--draft", "--forbid-command", "npm")
    repo.sh("git worktree add -q ../beside; git switch -qc topic")
    beside = repo.at("../beside")
    assert rules(beside) == {"npm": "warn"}
    repo.reflect("drafts", "approve", id_)
    assert (rules(repo), rules(beside)) == ({"npm": "block"}, {"npm": "warn"})
    repo.sh(f"{SAVE}; git switch -q main")
    assert rules(repo) == {"npm": "warn"}
    repo.sh(f"git merge -q --squash topic; {SAVE}; git rm -qr .reflect/lessons; {SAVE}")
    assert rules(repo) == rules(beside) == {}


@pytest.mark.parametrize(
    "arrival",
    [
        "git fetch -q; git switch -q topic",
        "git fetch -q origin topic; git switch -qc pr FETCH_HEAD; save a.txt",
        "git fetch -q; git checkout -q origin/topic -- .reflect",
        "git fetch -q; git switch -qc mine; save a.txt; git cherry-pick origin/topic",
    ],
)
def test_a_fetched_command_waits_for_the_person(repo, clone, arrival):
    repo.git("switch", "-qc", "topic")
    id_ = repo.add("Checks", "--require-command", "make gift", "--forbid-command", "npm")
    repo.sh(SAVE)
    clone.sh(arrival)
    assert rules(clone) == {"npm": "block"}
    assert f"git reflect confirm {id_}" in clone.reflect("guard").stdout
    assert "ask the person" in Agent(clone).tries(f"git reflect confirm {id_}")
    clone.reflect("confirm", id_, "--agent", "claude")
    assert "make gift" not in rules(clone)
    clone.reflect("confirm", id_)
    assert "make gift" in rules(clone)


def test_a_command_holds_once_merged_or_if_written_here(repo, clone):
    repo.git("switch", "-qc", "topic")
    repo.add("Checks", "--require-command", "make theirs")
    repo.sh(f"{SAVE}; git switch -q main")
    clone.sh("git fetch -q; git switch -q topic")
    clone.write(".reflect/lessons/a.md", "---\ntitle: A\nrequire_command: make pushed\n---\n")
    clone.sh(f"{SAVE}; git push -q origin topic:mine")
    clone.write(".reflect/lessons/b.md", "---\ntitle: B\nrequire_command: make typed\n---\n")
    assert set(rules(clone)) == {"make pushed", "make typed"}
    repo.git("merge", "-q", "topic")
    clone.sh(f"{SAVE}; git fetch -q; git reflog expire --expire=now --all")
    assert set(rules(clone)) == {"make pushed", "make typed", "make theirs"}


def test_review_says_what_a_branch_does_to_the_rules(repo):
    edits = {
        "npm": ("--enforce", "warn"),
        "yarn": ("--unless", "yarn why"),
        "bun": ("--branch", "main"),
        "deno": ("--title", "Only reworded"),
    }
    ids = {name: repo.add(f"No {name}", "--forbid-command", name) for name in (*edits, "a", "b")}
    repo.sh(f"{SAVE}; git switch -qc topic")
    for name, flags in edits.items():
        repo.reflect("edit", ids[name], *flags)
    repo.reflect("retire", ids["a"])
    repo.add("Newer", "--supersedes", ids["b"], "--forbid-command", "c")
    repo.sh(SAVE)
    review = repo.json("review")
    changes = [each for one in review["added"] + review["edited"] for each in one["rule_changes"]]
    assert {each["pattern"]: each["change"] for each in changes} == {
        **dict.fromkeys(("npm", "yarn", "bun"), "weakens"),
        **dict.fromkeys("ab", "removes"),
        "c": "adds",
    }
    assert "removes a block rule: `a` may not be run" in repo.reflect("review").stdout
