from functools import partial

import pytest

slow = partial(pytest.param, marks=pytest.mark.slow)

REFUSE_ONCE = "test -e ../refused || { touch ../refused; echo not this time; exit 1; }"


def abort(repo, script="stage a"):
    refused = repo.sh(f"{script}; git commit -m ''", status=1)
    assert "empty commit message" in refused.stderr


@pytest.mark.parametrize(
    ("script", "named"),
    [
        slow("git commit -q --amend -m Reworded", [["a", "b"]]),
        ("stage c; git commit -q --amend --no-edit", [["a", "b", "c"]]),
        ("put a new; git commit -qa --amend --no-edit", [["a", "b"]]),
        slow("git rm -q b; git commit -q --amen -m Less", [["a"]]),
        slow("stage c; git commit --amend -m '' || git commit -q --amend -m B", [["a", "b", "c"]]),
        ("git reset -q --soft HEAD~; git commit -qm Again", [["a", "b"]]),
        ("git reset -q HEAD~; git add a b; git commit -qm Again", [["a", "b"]]),
        slow("git reset -q --hard HEAD~; save c", [["c"]]),
    ],
)
def test_amend_and_reset(repo, script, named):
    repo.sh(f"stage a; save b; {script}")
    assert repo.named() == named
    assert repo.commits() == 2
    assert repo.status() == []
    assert repo.queued() == []


def test_a_split_commit_has_a_record_for_each_half_and_one_confidence(repo):
    repo.sh("stage a; stage b")
    repo.reflect("assess", "--confidence", "0.3")
    repo.sh("git commit -qm Both")
    repo.sh("git reset -q HEAD~; save a; save b")
    records = repo.records("HEAD~") + repo.records()
    assert [(r["files_changed"], r["confidence"]) for r in records] == [(["a"], 0.3), (["b"], None)]
    assert repo.status() == []


@pytest.mark.parametrize("flags", [slow(""), "-a"])
def test_a_retry_after_an_abort_has_one_record(repo, flags):
    repo.script(".git/hooks/commit-msg", REFUSE_ONCE)
    repo.sh("stage a one")
    repo.reflect("assess", "--confidence", "0.3")
    assert "not this time" in repo.sh(f"git commit {flags} -m A", status=1).stderr
    repo.sh(f"stage a two; git commit -q {flags} -m A")
    (record,) = repo.records()
    assert record["provenance"]["blobs"]["a"] == repo.git("rev-parse", ":a")[:12]
    assert record["confidence"] == 0.3
    assert repo.status() == []
    assert repo.queued() == []


def test_an_abort_then_discard_makes_no_commit_of_ours(repo):
    abort(repo)
    refused = repo.sh("git rm -qf a; git commit -m Nothing", status=1)
    assert "only an aborted attempt's record was staged" in refused.stderr
    assert repo.commits() == 1
    assert repo.status() == []


@pytest.mark.slow
def test_an_abort_then_other_work(repo):
    abort(repo)
    repo.sh("git rm -qf a; save b")
    assert repo.named() == [["b"]]
    assert repo.status() == []


@pytest.mark.parametrize("retry", [slow("git commit -qnm A"), "git commit -qm A a"])
def test_an_abort_then_a_commit_that_we_cannot_stage_in(repo, retry):
    abort(repo)
    repo.sh(retry)
    assert len(repo.records() + repo.queued()) == 1
    assert repo.status() == []


@pytest.mark.parametrize("queue", ["save x x 'Lesson: Survivor'", "git reflect add Survivor"])
def test_a_lesson_survives_an_abort_and_a_hard_reset(repo, queue):
    abort(repo, f"{queue}; stage a")
    repo.sh("git reset -q --hard")
    assert repo.recall("survivor") == ["Survivor"]
    repo.sh("save b")
    assert len(repo.tracked("lessons")) == 1
    assert repo.status() == []


def test_a_new_lesson_that_was_deleted_stays_deleted(repo):
    (repo / repo.json("add", "Mistake")["path"]).unlink()
    repo.sh("save a")
    assert repo.tracked("lessons") == repo.recall("mistake") == []


def test_what_the_user_put_in_the_store_is_left_alone(repo):
    abort(repo, "put .reflect/lessons/loose.md; stage .reflect/lessons/mine.md; stage a")
    repo.sh("git commit -qm A")
    assert repo.tracked("lessons") == [".reflect/lessons/mine.md"]
    assert repo.status() == ["?? .reflect/lessons/loose.md"]


def test_an_undone_late_record_is_not_carried(repo):
    repo.sh("stage a; git commit -qnm A; git reset -q --hard HEAD~; save b; save c")
    assert repo.named("HEAD~") == [["b"]]
    assert repo.named() == [["c"]]
    assert repo.queued() == []
