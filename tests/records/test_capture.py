import json
import subprocess

import pytest

from tests.sandbox import PROJECT, TOKEN, PrivateFolder, valid

REPORT = {
    "confidence": 0.4,
    "most_likely_wrong": {"surface": "auth", "description": "expiry"},
    "known_not_in_diff": "a flag",
}


def stop(repo, session="s1", report=None, **variables):
    """What the Stop script runs, in this process. `repo.stop` goes through the script itself."""
    if report is not None:
        text = report if isinstance(report, str) else json.dumps(report)
        variables["REFLECTION_INPUT"] = str(repo.write("../report.json", text))
    payload = json.dumps({"session_id": session})
    assert repo.reflect("capture", stdin=payload, env=variables).text == ""


def test_it_covers_staged_unstaged_and_untracked_work_and_touches_none(repo):
    repo.sh("stage staged; put base.txt new; put 'new dir/auth.py'")
    before = repo.status()
    repo.stop(report=REPORT, REFLECTION_AGENT="bot", REFLECTION_TASK_REF="T-1")
    (record,) = repo.queued()
    assert record["files_changed"] == ["base.txt", "new dir/auth.py", "staged"]
    assert (
        record.items() >= {**REPORT, "agent": "bot", "task_ref": "T-1", "session_id": "s1"}.items()
    )
    assert (record["provenance"]["mode"], record["provenance"]["degraded"]) == ("solo", False)
    assert record["provenance"]["blobs"]["base.txt"] == repo.git("hash-object", "base.txt")[:12]
    assert repo.status() == before


@pytest.mark.parametrize("report", [None, "", "{broken", "[]", "{}", '{"confidence": 7}'])
def test_without_a_readable_report_it_is_degraded(repo, report, logs_errors):
    repo.sh("put a")
    stop(repo, report=report)
    (record,) = repo.queued()
    assert [record[key] for key in REPORT] == [None] * 3
    assert record["provenance"]["degraded"] is True
    assert repo.json("status")["errors"] == (report is not None)


def test_a_report_cannot_set_mechanical_fields_or_leak(repo):
    repo.sh("put auth.py")
    forged = {"confidence": "100%", "risk": {"score": 0}, "known_not_in_diff": f"key {TOKEN}"}
    stop(repo, report=forged, REFLECTION_TASK_REF=TOKEN)
    (record,) = repo.queued()
    assert (record["confidence"], record["risk"]["score"]) == (1, 1)
    assert repo.files_holding(TOKEN) == []


def test_modes(fresh):
    fresh.sh("put a")
    fresh.stop()
    fresh.stop(REFLECTION_MODE="loud", REFLECTION_DIR=str(fresh / "../out"))
    assert not PrivateFolder(fresh).path.exists()
    assert not (fresh / "../out").exists()
    fresh.stop(REFLECTION_MODE="orchestrated")
    assert fresh.queued()[0]["provenance"]["mode"] == "orchestrated"


def test_the_variable_overrides_the_config(repo):
    repo.sh("put a")
    stop(repo, REFLECTION_MODE="off")
    repo.configure('[capture]\nmode = "off"')
    stop(
        repo,
    )
    assert repo.queued() == []


def test_a_folder_and_a_threshold_of_ones_own(repo):
    repo.sh("put package.json")
    for session in ("../../escape", "../../escape", "s2"):
        stop(repo, session, REFLECTION_DIR="out", REFLECTION_RISK_THRESHOLD="0.3")
    records = [valid(json.loads(file.read_text())) for file in (repo / "out").iterdir()]
    assert [(r["files_changed"], r["risk"]["needs_review"]) for r in records] == [
        (["package.json"], True)
    ] * 2
    assert repo.queued() == []


def test_one_pending_record_is_folded_into_the_commit_that_touches_it(repo):
    for text in "123":
        repo.sh(f"put a {text}; put b")
        stop(repo, report=REPORT, REFLECTION_AGENT="bot")
    assert [record["session_id"] for record in repo.json("log")["pending"]] == ["s1"]
    repo.sh("save unrelated")
    assert repo.records()[0]["confidence"] is None
    assert "most likely wrong: expiry" in repo.sh("save a 4").stderr
    (record,) = repo.records()
    assert (record["agent"], record["session_id"], record["confidence"]) == ("bot", "s1", 0.4)
    assert record["provenance"]["source"] == "pre-commit"
    assert repo.queued() == []

    stop(repo, report=REPORT)  # the report file is still lying there
    repo.sh("save b")
    stop(repo, report=REPORT)
    assert repo.records()[0]["confidence"] is None
    assert repo.queued() == []


def test_a_commit_that_skips_pre_commit_folds_it_late(repo):
    repo.sh("stage a")
    stop(repo, report=REPORT)
    repo.sh("git commit -qnm A")
    (record,) = repo.queued()
    assert (record["provenance"]["source"], record["confidence"]) == ("post-commit", 0.4)


def test_a_report_after_the_agent_has_committed_is_about_that_commit(repo):
    repo.sh("save a")
    for _ in range(2):
        stop(repo, report=REPORT)
        repo.reflect("commit")
    carrier, commit, _ = repo.json("log")["commits"]
    assert [(r["session_id"], r["confidence"]) for r in commit["records"]] == [
        ("unknown", None),
        ("s1", 0.4),
    ]
    assert carrier["records"] == []


def test_two_sessions_on_one_change(repo):
    repo.sh("put a")
    stop(repo, "early", {"confidence": 0.2})
    stop(repo, "late", {"confidence": 0.9})
    repo.sh("save a")
    (record,) = repo.records()
    assert (record["session_id"], record["confidence"]) == ("late", 0.9)
    assert record["provenance"]["other_reports"][0]["confidence"] == 0.2


def test_assess_is_merged_with_itself_and_with_the_session(repo):
    repo.sh("put auth.py")
    repo.reflect("assess", "--confidence", "90%", "--not-in-diff", "a flag")
    valid(repo.json("assess", "--confidence", "0.6", "--most-likely-wrong", "expiry"))
    stop(
        repo,
    )
    repo.sh("save auth.py")
    (record,) = repo.records()
    assert record.items() >= {**REPORT, "confidence": 0.6, "session_id": "s1"}.items()
    assert repo.queued() == []


def test_assess_on_a_clean_tree_is_about_the_last_commit(repo):
    repo.sh("REFLECTGIT_DISABLE=1 save a")
    repo.reflect("assess", "--confidence", "0.2")
    repo.reflect("commit")
    newest, assessed, _ = repo.json("log")["commits"]
    assert (newest["records"], assessed["records"][-1]["confidence"]) == ([], 0.2)
    assert "from 0 to 1" in repo.reflect("assess", "--confidence", "1.5", status=1).stderr


@pytest.mark.parametrize("stdin", ["", "junk", "[1]", '{"session_id": 5, "cwd": "\\u0000"}'])
def test_any_payload_will_do(repo, stdin):
    repo.sh("put a")
    assert repo.reflect("capture", stdin=stdin).text == ""
    assert repo.queued()[0]["session_id"] == "unknown"


def test_an_oversized_payload_is_logged(repo, logs_errors):
    repo.sh("put a; yes | git reflect capture")
    assert "limit of 8 MiB" in repo.reflect("errors").stdout


def test_a_pipe_that_is_never_closed_does_not_hang_it(repo):
    repo.sh("put a")
    script = PROJECT / "hooks/reflect-stop"
    with subprocess.Popen([script], cwd=repo.root, env=repo.env, stdin=subprocess.PIPE) as stop:
        assert stop.wait(timeout=60) == 0
    assert len(repo.queued()) == 1
