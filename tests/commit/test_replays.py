"""Replaying commits adds no records and makes no conflicts."""

import shutil
from functools import partial

import pytest

from tests.sandbox import Sandbox, make_env

slow = partial(pytest.param, marks=pytest.mark.slow)

CONFLICT = "git switch -q main; REFLECTGIT_DISABLE=1 save a theirs; git switch -q topic"
RESOLVE = "stage a resolved"


@pytest.fixture(scope="module")
def initialised(initialised, tmp_path_factory, scratch_path):
    """Here `repo` starts on `topic`, which has two commits, while `main` has one of its own."""
    folder = tmp_path_factory.mktemp("forked")
    shutil.copytree(initialised, folder / "shop")
    shop = Sandbox(folder / "shop", make_env(folder / "home", scratch_path))
    shop.sh("git switch -qc topic; save a; save b; git switch -q main; save m; git switch -q topic")
    return shop.root


@pytest.fixture
def forked(repo):
    repo.env["GIT_EDITOR"] = "true"
    return repo


def todo(edit):
    return f"GIT_SEQUENCE_EDITOR=\"sed -i '{edit}'\" git rebase -qi main"


@pytest.mark.parametrize(
    ("script", "records"),
    [
        ("git rebase -q main", 4),
        slow("git rebase -q --apply main", 4),
        slow(todo("2s/pick/squash/"), 4),
        slow(todo("s/^pick/reword/"), 4),
        (todo("1s/pick/edit/") + "; git commit -q --amend -m New; git rebase --continue", 4),
        slow(todo("1s/pick/drop/"), 3),
        slow(todo("1{h;d};2G"), 4),
        slow("stage a fix; git commit -q --fixup HEAD~; git rebase -qi --autosquash main", 5),
        slow(f"{CONFLICT}; git rebase main || {RESOLVE}; git rebase --continue", 4),
        (f"{CONFLICT}; git rebase main || {RESOLVE}; git commit -qm A; git rebase --continue", 4),
        slow("git pull -q --rebase . main", 4),
        ("git switch -q main; git cherry-pick topic~; git merge -q topic", 4),
        (f"{CONFLICT}; git switch -q main; git cherry-pick topic~ || {RESOLVE}; git commit", 3),
        slow("git merge -q main", 4),
        (f"{CONFLICT}; git merge main || {RESOLVE}; git commit", 4),
        slow("git switch -q main; git merge -q --squash topic; git commit", 4),
        (f"{CONFLICT}; git switch -q main; git merge --squash topic || {RESOLVE}; git commit", 4),
        slow("git switch -q main; save a; git merge -q topic", 5),
        slow("stage s; git stash -q; git stash pop -q; git rm -qf s", 3),
    ],
)
def test_replays(forked, script, records):
    forked.sh(script)
    assert len(forked.tracked("reflections")) == records
    assert forked.status() == []
    assert forked.queued() == []
    assert forked.git("branch", "--show-current")


def test_a_new_lesson_neither_blocks_a_rebase_nor_joins_it(forked):
    forked.add("Patient")
    forked.sh(todo("1s/pick/edit/") + "; stage a more; git commit --amend; git rebase --continue")
    assert forked.tracked("lessons") == []
    forked.sh("save c")
    assert len(forked.tracked("lessons")) == 1


def test_python_does_not_start_for_replayed_commits(forked):
    spy = forked.script("../spy", "echo >> ../starts")
    forked.sh(f"sed -i 's|^python=.*|python={spy}|' .git/hooks/post-commit; git rebase -q main")
    assert not (forked / "../starts").exists()
    forked.sh("stage c; git commit -qnm Unseen")
    assert (forked / "../starts").exists()


def test_two_branches_lessons_merge_in_a_bare_clone(repo):
    line = "'Change\n\nLesson: Said on both branches'"
    for branch in ("one", "two"):
        repo.git("switch", "-qc", branch, "main")
        repo.add("Same")
        repo.sh(f"save {branch} x {line}")
        repo.reflect("commit")
    repo.sh("git clone -q --bare . ../bare; git -C ../bare merge-tree --write-tree one two")
    repo.sh("git merge -q one -m Merge")
    assert len(repo.tracked("lessons")) == 3
