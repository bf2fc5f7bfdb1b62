"""Today's code opens all that the released version stored. See released/README.md."""

import shutil
import sys

import pytest

from reflectgit.git.repo import Repo
from reflectgit.lesson import draft_files
from tests.sandbox import PROJECT

RELEASED = PROJECT / "tests/released"
DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-03-02T10:00:00Z")
MESSAGES = {
    "first-commit": "Charge cards",
    "second-commit": "Refund cards\n\nLesson: Refunds take five days",
}
HEAD = "309de72accbd78e953eae3ce52e9b2dd3c308903"
DRAFT, REJECTED = "j6gt3p7r", "d8jv4q3t"
OUTBOX = {
    "file": ".reflect/hypotheses/refunds-stay-rare-9fw0q0pq.md",
    "record": ".reflect/reflections/2026-12/bb426d00fac8cd09.json",
    "lesson": ".reflect/lessons/refunds-take-five-days-3prb1cq1.md",
    "note": ".reflect/lessons/receipts-are-sent-by-a-job-zr3gpyrq.md",
    "pending": None,
}


@pytest.fixture
def repo(fresh):
    for folder, message in MESSAGES.items():
        shutil.copytree(RELEASED / folder, fresh.root, dirs_exist_ok=True)
        fresh.git("add", "-A")
        fresh.git("commit", "-qm", message, env=DATES)
    assert fresh.git("rev-parse", "HEAD") == HEAD
    shutil.copytree(RELEASED / "untracked", fresh.root, dirs_exist_ok=True)
    shutil.copytree(RELEASED / "personal", fresh / "../home/.local/share/reflectgit")
    private = RELEASED / "git-folder"
    for file in private.rglob("*"):
        if file.is_file():
            text = file.read_text().replace("@WORKTREE@", str(fresh.root))
            path = f".git/{file.relative_to(private)}"
            shutil.copymode(file, fresh.write(path, text.replace("@PYTHON@", sys.executable)))
    yield fresh
    assert fresh.logged_errors() == ""


def test_every_lesson_is_listed(repo):
    lessons = repo.json("list", "--all")["lessons"]
    assert {lesson["title"]: (lesson["status"], lesson["origin"]) for lesson in lessons} == {
        "Charges need an idempotency key": ("active", "repo"),
        "Deploy on Friday": ("superseded", "repo"),
        "Deploy on Monday": ("active", "repo"),
        "Log with the logger": ("active", "repo"),
        "Prefer short answers": ("active", "user"),
        "Receipts are sent by a job": ("active", "repo"),
        "Refunds take five days": ("active", "repo"),
        "The cache needs warming": ("retired", "repo"),
    }
    assert repo.json("check")["ok"]


def test_anchors_and_events_still_count(repo):
    lesson = repo.json("show", "zf7k0v7j")
    assert [anchor["state"] for anchor in lesson["anchors"]] == ["fresh", "fresh"]
    assert lesson["confidence"] == "user-confirmed"
    assert repo.recall("idempotency") == [lesson["title"]]


def test_records_and_predictions_are_read(repo):
    log = repo.json("log")
    assert [[r["confidence"] for r in c["records"]] for c in log["commits"]] == [[None], [0.7]]
    assert [record["known_not_in_diff"] for record in log["pending"]] == ["a feature flag"]
    assert "The key ends double charges" in repo.reflect("predict", "--all").stdout


def test_a_draft_can_be_approved_and_a_rejected_one_stays_decided(in_process):
    assert [draft["id"] for draft in in_process.json("drafts")["lessons"]] == [DRAFT]
    assert draft_files.decision_on(Repo(), REJECTED)
    in_process.reflect("drafts", "approve", DRAFT)
    assert in_process.json("show", DRAFT)["origin"] == "repo"
    assert in_process.json("drafts") == {"lessons": []}


def test_the_next_commit_carries_the_outbox_through_the_released_shims(repo):
    assert {item["kind"]: item["path"] for item in repo.json("status")["outbox"]} == OUTBOX
    assert "guardrail: receipt.rb:1" in repo.sh("save receipt.rb 'puts total'").stderr
    assert set(repo.added()) >= set(OUTBOX.values()) - {None}
    records = [(record["files_changed"], record["confidence"]) for record in repo.records()]
    assert records == [(["receipt.rb"], 0.4), (["refund.rb"], None)]
    assert repo.json("status")["outbox"] == []
    assert repo.status() == []
    assert repo.json("check")["ok"]


def test_a_new_lesson_of_the_released_version_is_rescued(repo):
    assert repo.json("show", "zr3gpyrq")["origin"] == "repo"
    repo.git("clean", "-fdq")
    assert repo.json("show", "zr3gpyrq")["origin"] == "draft"
