from functools import partial

import pytest

from tests.sandbox import git_version

slow = partial(pytest.param, marks=pytest.mark.slow)


def assert_works(clone):
    clone.add("Here", "--file", "a.py")
    clone.sh("save a.py x 'A\n\nLesson: Here too'")
    assert clone.named() == [["a.py"]]
    assert clone.status() == []
    clone.reflect("commit")
    assert sorted(clone.recall("--file", "a.py", "--branch", "HEAD")) == ["Here", "Here too"]
    assert clone.json("log")["pending"] == []
    assert clone.logged_errors() == ""


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_repository_formats(outside, option):
    if "reftable" in option and git_version() < (2, 45):
        pytest.skip("needs git 2.45; `make test-wide` has one")
    outside.git("init", "-q", option)
    outside.reflect("init")
    outside.sh("save base")
    assert_works(outside)
    outside.sh("git switch -qc t; save c one; git switch -q main; save c two")
    outside.sh("git cherry-pick t || stage c three; git commit -qm Picked")
    assert len(outside.records()) == 1
    assert outside.queued() == []


@pytest.mark.parametrize("option", ["--depth=1", slow("--filter=blob:none")])
def test_partial_clones(repo, option):
    repo.sh("REFLECTGIT_DISABLE=1 save b; git config uploadpack.allowFilter true")
    repo.git("clone", "-q", option, f"file://{repo.root}", "../c")
    repo.at("../c").reflect("init")
    assert_works(repo.at("../c"))


@pytest.mark.slow
def test_a_submodule_has_its_own_store(repo):
    repo.sh(
        "git init -q ../lib; (cd ../lib; save l); git submodule -q add ../lib; git commit -qm S"
    )
    assert repo.named() == [[".gitmodules", "lib"]]
    repo.at("lib").reflect("init")
    assert_works(repo.at("lib"))
    assert repo.recall("--tag", "none") == repo.recall() == []


def test_a_worktree_sees_its_branch_and_writes_its_own_tree(repo):
    repo.add("Shared")
    repo.sh("save s; git worktree add -q ../tree")
    tree = repo.at("../tree")
    assert tree.recall("shared") == ["Shared"]
    assert_works(tree)
    assert repo.recall() == ["Shared"]
    assert repo.status() == []
    repo.git("worktree", "remove", "../tree")


@pytest.mark.slow
def test_three_worktrees_commit_at_once(repo):
    repo.sh("for n in 1 2 3; do git worktree add -q ../t$n; done")
    work = 'cd ../t$n; for i in 1 2 3; do save f$n$i x "Lesson: Tree$n step$i"; done'
    repo.sh(f"for n in 1 2 3; do ({work}; git reflect commit) & done; wait")
    for n in "123":
        tree = repo.at(f"../t{n}")
        assert sorted(tree.recall("--branch", "HEAD")) == [f"Tree{n} step{i}" for i in "123"]
        assert len(tree.tracked("reflections")) == 4
        assert tree.status() == []


def test_a_new_lesson_follows_a_new_branch_but_not_a_switch_to_an_old_one(repo):
    repo.sh("git switch -qc topic")
    repo.add("Topical")
    repo.sh("git switch -q main; save a")
    assert repo.tracked("lessons") == []
    repo.sh("git switch -q topic; git switch -qc renamed; save b")
    assert len(repo.tracked("lessons")) == 1
