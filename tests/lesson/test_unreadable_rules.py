"""A lesson that can no longer be read keeps the rule of its last readable version."""

import pytest

from tests.agent.talk import Agent
from tests.sandbox import PrivateFolder

FILE = ".reflect/lessons/no-todo.md"
SOUND = "---\ntitle: Finish the work\nforbid: re:TO+DO\nenforce: block\n---\n"
CONFLICT = "<<<<<<< HEAD\ntitle: Finish\n=======\ntitle: End\n>>>>>>> topic"
BROKEN = {
    "conflict markers": SOUND.replace("title: Finish the work", CONFLICT),
    "bad YAML": SOUND.replace("enforce", "type: [\nenforce"),
    "invalid rule": SOUND.replace("TO+DO", "TO+(DO"),
}


def stops(repo):
    return bool(Agent(repo).tries(path="a.py", text="# TODO"))


@pytest.fixture
def ruled(repo):
    repo.write(FILE, SOUND)
    repo.reflect("commit")
    assert stops(repo)
    return repo


@pytest.fixture(params=BROKEN)
def broken(request):
    return BROKEN[request.param]


@pytest.mark.parametrize("flags", ["", "--no-verify"])
def test_the_rule_outlives_a_commit_of_the_broken_file(ruled, broken, flags):
    ruled.write(FILE, broken)
    assert stops(ruled)
    ruled.sh(f"git commit {flags} -qam Break")
    assert stops(ruled)
    ruled.sh("save later")
    PrivateFolder(ruled).delete_caches()
    assert stops(ruled)
    assert [rule["rule"] for rule in ruled.json("guard")["rules"]] == ["re:TO+DO"]
    assert "Finish the work" in ruled.sh("save a.py '# TODO'").stderr


def test_the_commit_names_the_broken_file(ruled, broken):
    ruled.write(FILE, broken)
    assert FILE in ruled.sh("git commit -qam Break").stderr


@pytest.mark.parametrize("slip", [SOUND.replace("forbid", "forbids"), SOUND.removeprefix("---\n")])
def test_the_commit_says_when_a_slip_takes_a_rule_away(ruled, slip):
    ruled.write(FILE, slip)
    assert "takes a rule away" in ruled.sh("git commit -qam Slip").stderr


def test_the_rule_outlives_a_pull_and_holds_in_a_new_clone(ruled, broken):
    ruled.sh("git clone -q . ../teammate")
    teammate = ruled.at("../teammate")
    for text in (broken, f"{broken}More.\n"):
        teammate.write(FILE, text)
        teammate.sh("git commit -qam Break")
    ruled.sh("git pull -q ../teammate main; git clone -q . ../new")
    assert stops(ruled)
    assert stops(ruled.at("../new"))


@pytest.mark.parametrize("end", [f"git rm -q {FILE}", f"put {FILE} '# Finish the work'"])
def test_the_rule_ends_when_the_file_is_deleted_or_mended_without_it(ruled, broken, end):
    ruled.write(FILE, broken)
    ruled.sh(f"git commit -qnam Break; {end}")
    assert stops(ruled)
    ruled.sh("git commit -qam End")
    assert not stops(ruled)


@pytest.mark.parametrize("text", ["---\nforbid_command: npm\n---\n", *BROKEN.values()])
def test_a_new_lesson_whose_rule_cannot_hold_is_named_by_guard_and_by_its_commit(repo, text):
    repo.write(FILE, text)
    assert FILE in repo.reflect("guard").stderr
    assert FILE in repo.sh("git add -A; git commit -qm Rule").stderr
