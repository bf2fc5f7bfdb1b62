"""A command that ends a rule, or changes where it holds, says so. Curation does neither."""

import pytest

from tests.agent.talk import Agent
from tests.learning.past import plant_lesson

RULE = "no edit may add the text `print(` (in base.txt) [block]"


@pytest.fixture
def ruled(repo):
    plant_lesson(repo, "old", "No bare prints here", 1, "forbid: [print(]\nanchors: [base.txt]")
    return repo


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (("retire", "old"), f"ends a rule of old: {RULE}"),
        (("add", "Log instead", "--supersedes", "old"), f"ends a rule of old: {RULE}"),
        (("edit", "old", "--forbid", "puts"), f"ends a rule of old: {RULE}"),
        (("edit", "old", "--file", "*.py"), f"Before: {RULE}. Now: no edit"),
        (("confirm", "old", "--file", "*.py"), "Now: no edit may add the text `print(` (in *.py)"),
        (("add", "T", "--supersedes", "old", "--forbid", "print("), "`print(` [block]"),
        (("edit", "old", "--title", "Reworded"), ""),
        (("add", "T", "--supersedes", "old", "--forbid", "print(", "--file", "base.txt"), ""),
        (("confirm", "old"), ""),
    ],
)
def test_a_command_says_what_becomes_of_a_rule(ruled, command, said):
    told = ruled.reflect(*command).stderr
    assert (said in told, "a rule of" in told) == (True, bool(said))


def test_so_does_an_edit_in_the_editor_and_a_drafts_approval(ruled):
    editor = ruled.script("../editor", "sed -i 's/^id:.*/&\\nsupersedes: [old]/' \"$1\"")
    other = ruled.add("Other")
    assert RULE in ruled.reflect("edit", other, env={"GIT_EDITOR": str(editor)}).stderr
    assert "`print(`" in ruled.reflect("edit", other, "--unlink", "old").stdout
    assert "does not supersede `old`" in ruled.refusal("edit", other, "--unlink", "old")
    draft = ruled.add("Log instead", "--draft", "--supersedes", "old")
    assert RULE in ruled.reflect("drafts", "approve", draft).stdout
    assert "`print(`" in ruled.reflect("restore", "old").stdout


def test_a_cycle_neither_widens_a_rule_nor_retires_one_that_cannot_be_read(ruled, unhooked):
    ruled.write("other.py", "x")
    plant_lesson(ruled, "twin", "No bare prints here", 0, "anchors: [other.py]")
    plant_lesson(ruled, "hurt", "Use pnpm", 1, "forbid_command: [npm]\nanchors: [gone.py]")
    ruled.reflect("commit")
    plant_lesson(ruled, "hurt", "Use pnpm", 1, "forbid_command:\n  a: [b]\nanchors: [gone.py]")
    before = ruled.json("guard")
    assert ruled.json("cycle", "--unattended")["applied"] == []
    assert ruled.json("curate", "apply", "--all")["applied"] == []
    assert (ruled.json("guard"), len(before["rules"])) == (before, 2)


def test_twins_whose_examples_disagree_are_not_offered_for_a_merge(repo):
    plant_lesson(repo, "a", "Installs go through pnpm", 2, "forbid_command: npm\nallows: [yarn]")
    plant_lesson(repo, "b", "Installs go through pnpm", 1, "forbid_command: yarn")
    assert repo.json("curate")["attention"] == []


def test_an_expired_lesson_absorbs_no_twin(repo):
    plant_lesson(repo, "a", "Deploys are frozen", 2, "forbid_command: deploy\nexpires: 2020-01-01")
    plant_lesson(repo, "b", "Deploys are frozen", 1)
    applied = repo.json("curate", "apply", "--all")["applied"]
    assert [(each["id"], each["action"]) for each in applied] == [("a", "retire")]


def test_a_new_id_does_not_bring_a_superseded_copy_back(ruled):
    ruled.sh("cp .reflect/lessons/old.md .reflect/lessons/copy.md")
    plant_lesson(ruled, "new", "Log instead", 0, "supersedes: [old]")
    ruled.reflect("edit", ".reflect/lessons/copy.md", "--new-id")
    assert (ruled.json("check")["ok"], ruled.json("guard")["rules"]) == (True, [])


@pytest.mark.parametrize("rule", ["--forbid-tool=WebFetch", "--require-command=make test"])
def test_no_example_is_asked_of_a_rule_that_is_no_ban_of_a_line(repo, rule):
    said = repo.reflect("add", "A rule", rule).stdout
    assert ("unproven" in said, "example" in said, "--stops" in said) == (True, False, False)


def test_a_glob_that_matches_nothing_has_not_gone(repo):
    repo.add("Migrations need a rollback step", "--file", "db/*.sql")
    assert "(unmatched)" in repo.reflect("recall", "migrations rollback").stdout
    assert "db/*.sql matches no file" in repo.reflect("check").stdout
    assert "gone" not in repo.reflect("curate").stdout
    assert "anchor unmatched" in Agent(repo).say("Add a rollback step to the migrations")
