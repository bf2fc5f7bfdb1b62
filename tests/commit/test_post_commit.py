from functools import partial

import pytest

from tests.sandbox import TOKEN

slow = partial(pytest.param, marks=pytest.mark.slow)

TAUGHT = "save a.py x 'Fix\n\nLesson: Retries repeat\nthe event id\n\nCo-Authored-By: Tester'"
TITLE = "Retries repeat the event id"


def test_no_verify_is_recorded_late_and_logged_beside_its_commit(repo):
    done = repo.sh("stage auth.py; git commit -qnm Skipped")
    assert "1 record waiting" in done.stderr
    assert repo.json("status")["outbox"][0]["kind"] == "record"
    for carry in ("true", "save b"):
        repo.sh(carry)
        log = {c["subject"]: c["records"] for c in repo.json("log")["commits"]}
        assert [record["files_changed"] for record in log["Skipped"]] == [["auth.py"]]
    assert repo.named() == [["auth.py"], ["b"]]
    assert repo.queued() == []
    assert repo.status() == []


def test_a_lesson_line_is_recalled_at_once_on_its_branch_only(repo):
    repo.sh(f"git switch -qc topic; {TAUGHT}")
    assert repo.recall("--file", "a.py") == [TITLE]
    assert repo.status() == []
    assert repo.recall("retries", "--branch", "topic") == []
    repo.sh("git switch -q main; save b")
    assert repo.recall("retries") == repo.tracked("lessons") == []


@pytest.mark.parametrize(
    "then",
    [
        slow("true"),
        slow("git commit -q --amend --no-edit"),
        slow("git commit -q --amend -m Reworded"),
        "stage c; git commit -q --amend --no-edit",
        "git branch -m renamed",
        slow("git rebase -q --force-rebase HEAD~"),
    ],
)
def test_a_lesson_line_lands_once(repo, then):
    repo.sh(f"{TAUGHT}; {then}; save b; save d")
    assert len(repo.tracked("lessons")) == 1
    assert repo.json("status")["outbox"] == []


def test_an_amend_that_mends_a_lesson_line_replaces_it(repo):
    repo.sh("save a x 'Lesson: Retrys'; git commit -q --amend -m 'Lesson: Retries'")
    assert repo.recall() == ["Retries"]


@pytest.mark.parametrize(
    "script",
    [
        "GIT_SEQUENCE_EDITOR='sed -i s/^pick/reword/' GIT_EDITOR='echo Lesson: Typed >' git rebase -i main",
        slow(
            "git switch -q main; git merge --no-ff --no-commit t; git commit -m M -m '* Lesson: Typed'"
        ),
        "save c x 'Lesson: Typed'; git switch -q main; REFLECTGIT_DISABLE=1 save m;"
        "git rebase -q main t; git switch -q main; git merge -q t; git branch -qd t",
    ],
    ids=["reword", "merge", "rebased and deleted"],
)
def test_lesson_lines_around_replays(repo, script):
    repo.sh(f"git switch -qc t; REFLECTGIT_DISABLE=1 save a; {script}; save z")
    assert repo.recall("--branch", "HEAD") == ["Typed"]


def test_with_the_reflog_off(repo):
    repo.sh(f"git config core.logAllRefUpdates false; rm -r .git/logs; {TAUGHT}; save b")
    assert len(repo.tracked("lessons")) == 1


@pytest.mark.slow
def test_it_outlives_its_worktree(repo):
    repo.sh(f"git worktree add -q ../t; (cd ../t; {TAUGHT}); git worktree remove ../t")
    repo.sh("git merge -q t; save b")
    assert len(repo.tracked("lessons")) == 1


def test_a_squash_brings_its_branchs_lessons(repo):
    repo.sh(f"git switch -qc t; {TAUGHT}; git switch -q main; git merge -q --squash t")
    repo.sh("git commit -q --no-edit; git branch -qD t; save b")
    assert repo.recall("retries", "--branch", "HEAD") == [TITLE]


def test_a_lesson_that_a_reviewer_deleted_stays_deleted(repo):
    repo.sh(f"{TAUGHT}; save b; git rm -qr .reflect/lessons; git commit -qm Wrong")
    repo.sh(f"{TAUGHT.replace('a.py', 'c.py')}; save d")
    assert repo.recall("retries") == []


def test_a_reverted_lesson_returns_as_a_draft(repo):
    id_ = repo.add("Still true", "--confidence", "verified")
    repo.sh("save a; git revert --no-edit HEAD")
    (hit,) = repo.json("recall", "true")["hits"]
    assert (hit["id"], hit["origin"], hit["confidence"]) == (id_, "draft", "verified")
    assert [record["files_changed"] for record in repo.queued()] == [["a"]]


def test_self_report_lines_count_once_through_amends(repo):
    message = "'A\n\nConfidence: 40%\nMost-Likely-Wrong: the retry\nNot-In-Diff: a flag'"
    repo.sh(f"save a x {message}; git commit -q --amend --no-edit")
    (record,) = repo.queued()
    assert (record["confidence"], record["known_not_in_diff"]) == (0.4, "a flag")
    assert record["most_likely_wrong"] == {"surface": "none", "description": "the retry"}
    repo.sh("stage b; git commit -q --amend --no-edit")
    assert [r["confidence"] for r in repo.records() + repo.queued()].count(0.4) == 1


def test_an_unreadable_confidence_is_said_and_the_rest_is_kept(repo):
    done = repo.sh("save a x 'A\n\nConfidence: high\nNot-In-Diff: a flag'")
    assert "confidence is `high`" in done.stderr
    assert repo.queued()[0]["known_not_in_diff"] == "a flag"


def test_lines_are_redacted(repo):
    repo.sh(f"save a x 'A\n\nLesson: Rotate {TOKEN} at 10.4.2.19\nNot-In-Diff: {TOKEN}'; save b")
    assert repo.recall("rotate") == ["Rotate [redacted] at [redacted]"]
    assert repo.at(".reflect").files_holding(TOKEN) == []


def test_reflect_commit_holds_only_the_store(repo):
    old = repo.add("Old")
    repo.sh(f"{TAUGHT}; stage staged; put base.txt dirty")
    repo.reflect("retire", old)
    planned = repo.json("commit", "--dry-run")["paths"]
    assert repo.json("commit")["paths"] == planned
    assert repo.git("show", "--name-only", "--format=").split() == planned
    assert len(planned) == 2
    assert repo.status() == [" M base.txt", "A  staged"]
    assert repo.json("commit") == {"commit": None, "paths": []}


def test_a_failed_reflect_commit_loses_nothing(repo):
    repo.sh(TAUGHT)
    repo.add("Second")
    before = repo.status()
    repo.script(".git/hooks/commit-msg", "echo 'bad subject' >&2; exit 1")
    assert "bad subject" in repo.reflect("commit", status=1).stderr
    assert repo.status() == before
    assert len(repo.recall()) == 2
