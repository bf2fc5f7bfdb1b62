"""Where a file of ours stops git, `doctor` names the cause and `--fix` mends it."""

import pytest


def mend(repo, cause):
    assert cause in repo.reflect("doctor", status=1).stdout
    assert "git" in [finding["topic"] for finding in repo.json("doctor", "--fix")["fixed"]]


def test_what_an_aborted_commit_left(repo):
    repo.sh("stage base.txt new; git commit -m '' || git restore -SW base.txt")
    mend(repo, "an aborted commit")
    assert repo.status() == []


@pytest.mark.slow
def test_a_revert_that_stops_at_an_edited_lesson(repo):
    id_ = repo.add("Rides along")
    repo.sh("save a")
    repo.reflect("edit", id_, "-m", "Better")
    repo.reflect("commit")
    repo.sh("git revert --no-edit HEAD~", status=1)
    mend(repo, "only rode along")
    repo.sh("GIT_EDITOR=true git revert --continue")
    assert repo.recall("better", "--branch", "HEAD") == ["Rides along"]
    assert not (repo / "a").exists()


@pytest.fixture
def second(repo):
    repo.git("clone", "-q", ".", "../second")
    repo.at("../second").reflect("init")
    return repo.at("../second")


@pytest.mark.slow
@pytest.mark.parametrize(("how", "then"), [("--no-rebase", "merge"), ("--rebase", "rebase")])
def test_the_same_line_in_two_clones(repo, second, how, then):
    for clone, path in ((repo, "a"), (second, "b")):
        clone.sh(f"save {path} x 'Lesson: Said twice'; save {path}2")
    second.sh(f"git pull {how}", status=1)
    mend(second, "the same lesson")
    second.sh(f"GIT_EDITOR=true git {then} --continue")
    assert second.recall("--file", "a") == second.recall("--file", "b") == ["Said twice"]
    assert second.status() == []


@pytest.mark.slow
def test_an_untracked_twin_of_a_pulled_lesson(repo, second):
    for clone in (repo, second):
        clone.write("../twin.md", "---\nid: twin\n---\n# Twin\n")
        clone.reflect("import", "../twin.md")
        clone.reflect("drafts", "approve", "--all")
    repo.reflect("commit")
    second.sh("git pull --no-rebase", status=1)
    mend(second, "a pull stops at it")
    second.sh("git pull -q --no-rebase")
    assert [hit["origin"] for hit in second.json("recall", "twin")["hits"]] == ["repo"]
