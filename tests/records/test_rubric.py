import json

import pytest

from tests.sandbox import valid

SCOPE = ("--pass", "adherence=only the retry helper was touched")
RIGHT = ("--pass", "correctness=test_retry covers the empty queue")
WRONG = ("--fail", "correctness=an empty queue still raises")


def test_the_scale_comes_from_the_diff(repo):
    for script, scale, count in (
        ("put a", "small", 2),
        ("seq 60 >a", "medium", 5),
        ("seq 400 >a", "large", 5),
    ):
        repo.sh(script)
        asked = repo.json("assess", "--rubric")
        assert asked["scale"] == scale
        assert len(asked["dimensions"]) == count
    assert repo.json("assess", "--rubric", "--scale", "small")["scale"] == "small"


def test_evidence(repo, unhooked):
    decision = repo.add("Queues are FIFO", "--type", "decision", "--file", "src/")
    repo.add("Elsewhere", "--type", "decision", "--file", "web/")
    guardrail = repo.add("No sleep", "--forbid", "sleep")
    repo.sh(
        "save DECISIONS.md; put src/a.py 'see src/a.py, docs/gone.md and https://e.test/a/b.md'"
    )
    evidence = repo.json("assess", "--rubric")["evidence"]
    assert [lesson["id"] for lesson in evidence["decisions"] + evidence["guardrails"]] == [
        decision,
        guardrail,
    ]
    assert (evidence["decision_files"], evidence["missing_paths"]) == (
        ["DECISIONS.md"],
        ["docs/gone.md"],
    )
    assert "Queues are FIFO" in repo.reflect("assess", "--rubric").stdout


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (RIGHT, "leaves out adherence"),
        ((*SCOPE, "--pass", "correctness=All pass, looks good"), "too generic"),
        ((*SCOPE, *RIGHT, "--pass", "speed=it is quick enough"), "Use one of"),
    ],
)
def test_what_is_refused(repo, args, cause):
    repo.sh("put a")
    assert cause in repo.reflect("assess", *args, status=1).stderr
    assert repo.queued() == []


def test_a_revision_answers_only_what_failed(repo):
    repo.sh("put a")
    assert "assess it again: correctness" in repo.reflect("assess", *SCOPE, *WRONG).stdout
    assert list(repo.json("assess", "--rubric")["dimensions"]) == ["correctness"]
    assert "adherence passed already" in repo.refusal("assess", *SCOPE, *RIGHT)
    block = repo.reflect("assess", *RIGHT, "--revision", "guarded the empty queue").stdout
    assert block.splitlines() == [
        "## Self-reflection",
        "- adherence: pass. only the retry helper was touched",
        "- correctness: pass. test_retry covers the empty queue",
        "- Revisions made: guarded the empty queue",
    ]


def test_what_fails_in_the_last_round_is_an_open_risk_in_the_record_and_the_review(repo):
    repo.sh("git switch -qc topic; put a")
    assert valid(repo.json("assess", *SCOPE, *WRONG))["rubric"]["open_risks"] == []
    result = repo.json("assess", *WRONG, "--handoff")["state"]["reflection_result"]
    assert result["open_risks"] == ["correctness: an empty queue still raises"]
    repo.sh("save a")
    assert repo.records()[0]["rubric"] == result
    assert "open risk: correctness: an empty" in repo.reflect("review").stdout


def test_adversarial_questions_are_asked_and_counted(repo):
    repo.sh("put a 'with file_lock:'")
    assert repo.json("assess", "--rubric")["questions"] == []
    repo.sh("put b 'a block of clocks'")
    assert repo.json("assess", "--rubric")["triggers"] == ["lock"]
    assert "adversarial" in repo.reflect("assess", *SCOPE, *RIGHT, status=1).stderr
    given = {"answers": [f"two writers race on step {n}" for n in range(4)], "caught": [2]}
    repo.reflect("assess", *SCOPE, *RIGHT, "--input", "-", stdin=json.dumps(given))
    repo.sh("git add -A; git commit -qm Lock")
    assert repo.json("assess", "--rubric")["adversarial"] == {"fired": 1, "caught": 1}
