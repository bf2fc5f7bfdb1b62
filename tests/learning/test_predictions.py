import json

import jsonschema
import pytest

from tests.learning.past import NO_HOOKS, event, plant_result, stamp
from tests.sandbox import PROJECT, TOKEN

COMMANDS = [
    "predict",
    "outcomes",
    "calibration",
    "patterns",
    "goals",
    "curate",
    "replay",
    "cycle",
    "experiments",
]


def predict(repo, claim, confidence, *options):
    return repo.json("predict", claim, "--confidence", confidence, *options)["id"]


def test_from_claim_to_guardrail(repo):
    made = repo.json(
        "predict", "Retries: safe", "-c", "85%", "--category", "Billing", "-m", "It is a GET"
    )
    assert (made["confidence"], made["category"], made["due"]) == (0.85, "billing", stamp(-7)[:10])
    done = repo.json(
        "resolve", made["id"][:5], "--outcome", "corrected", "--actual", "Charged twice"
    )
    assert (done["surprise"], done["process"], done["depth"]["name"]) == (9, "unlucky", "deep")
    assert [each["id"] for each in repo.json("cycle", "--dry-run")["unreflected"]] == [made["id"]]

    repo.reflect(
        "resolve",
        made["id"],
        "--cause",
        "Flawed model",
        "-m",
        "It posts",
        "--lesson",
        "Charging is not idempotent",
    )
    repo.reflect("resolve", made["id"], "--forbid", "retry(charge")
    (draft,) = repo.json("drafts")["lessons"]
    assert (draft["title"], draft["type"]) == ("Charging is not idempotent", "guardrail")
    assert all(
        said in draft["body"]
        for said in ("Retries: safe", "Charged twice", "flawed model", "It posts")
    )
    assert repo.json("patterns")["causes"] == {"flawed-model": 1}
    assert repo.json("calibration")["n"] == 1
    assert repo.json("cycle")["unreflected"] == []

    repo.reflect("drafts", "approve", draft["id"])
    assert "guardrail" in repo.sh("save pay.py 'retry(charge)'").text
    assert repo.status() == ([])
    assert repo.tracked("hypotheses") == ([made["path"]])
    assert repo.reflect("check").stderr == ""
    schema = json.loads((PROJECT / "templates/schemas/event.v1.json").read_text())
    for path in repo.tracked("events"):
        jsonschema.validate(json.loads((repo / path).read_text()), schema)


def test_a_changed_outcome_counts_once_and_takes_its_draft_back(repo):
    id_ = predict(repo, "It holds", "0.9")
    for outcome in ("corrected", "confirmed", "confirmed"):
        repo.reflect("resolve", id_, "--outcome", outcome)
    found = repo.json("calibration")
    assert found["n"] == (1)
    assert found["brier"] == (0.01)
    assert repo.json("drafts")["lessons"] == ([])
    assert len(list(repo.root.glob(".reflect/events/*/*"))) == 2


def test_expired_and_unresolvable_claims_are_not_scored(repo):
    repo.write(
        ".reflect/hypotheses/old.md",
        f"\ufeff---\r\nClaim: Old: one\r\nConfidence: 70%\r\ncreated: {stamp(9)[:10]}\r\n---\r\n",
    )
    repo.reflect(
        "resolve", predict(repo, "Moot", "0.5", "--horizon", "long"), "--outcome", "unresolvable"
    )
    found = repo.json("calibration")
    assert [found[key] for key in ("n", "brier", "expired", "unresolvable")] == [0, None, 1, 1]
    repo.reflect("resolve", "old", "--outcome", "confirmed")
    assert repo.json("calibration")["brier"] == 0.09


def test_two_branches_merge_cleanly_and_open_one_goal(repo, unhooked):
    for _ in range(3):
        plant_result(repo, 0.9, False, "auth")
    shared = predict(repo, "Shared", "0.7")
    repo.reflect("commit")
    repo.git("branch", "other")
    for branch in ("other", "main"):
        repo.git("switch", "-q", branch)
        repo.reflect("resolve", shared, "--outcome", "confirmed")
        predict(repo, "Same words", "0.6")
        repo.reflect("cycle")
        repo.reflect("commit")
    repo.git("merge", "-q", "--no-edit", "other")
    assert repo.json("calibration")["n"] == 4
    assert [goal["title"] for goal in repo.json("goals")["goals"]] == [
        "Investigate: repeated misses in auth"
    ]
    (weakness,) = repo.json("patterns")["weaknesses"]
    assert weakness["seen"] == 1
    repo.write(".reflect/events/last.json", event("cycle", "store", 7, weaknesses=[weakness["id"]]))
    assert [each["seen"] for each in repo.json("patterns")["weaknesses"]] == [2]


def test_micro_predictions_wait_for_their_batch(repo):
    for claim in ("The cache is warm", "The port is free"):
        repo.reflect(
            "resolve", predict(repo, claim, "0.9", "--horizon", "micro"), "--outcome", "corrected"
        )
    assert repo.json("drafts")["lessons"] == []
    batch = repo.json("resolve", "--batch")
    assert [len(batch[key]) for key in ("overconfident", "drafts", "goals")] == [2, 2, 1]
    assert repo.json("resolve", "--batch")["episodes"] == []


def test_the_same_mistake_twice_opens_one_goal(repo):
    assert repo.json("debrief", "Renamed a file")["triggers"] == []
    assert repo.status() == []
    said = [
        "Forgot to run the migrations",
        "Left a debug flag on",
        "forgot running migrations",
        "Forgot the migration run",
    ]
    done = [repo.json("debrief", "Deploy", "--mistake", mistake) for mistake in said]
    assert [len(each["goals"]) for each in done] == [0, 0, 1, 0]
    assert done[2]["triggers"] == ["mistake", "recurrence"]


@pytest.mark.parametrize(
    ("command", "triggers"), [("cat tests/a.py", ["untested"]), ("cd a && pytest -q", [])]
)
def test_a_transcript_shows_whether_an_edit_was_tested(repo, command, triggers):
    calls = [
        ("Edit", {"file_path": "a.py", "old_string": "a", "new_string": "b"}),
        ("Bash", {"command": command}),
    ]
    lines = []
    for n, (name, given) in enumerate(calls):
        use = {"type": "tool_use", "id": f"t{n}", "name": name, "input": given}
        result = {"type": "tool_result", "tool_use_id": f"t{n}", "content": "ok"}
        for role, block in (("assistant", use), ("user", result)):
            lines.append(
                {
                    "type": role,
                    "sessionId": "s",
                    "uuid": f"{role}{n}",
                    "message": {"role": role, "content": [block]},
                }
            )
    file = repo.write("../talk.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    assert repo.json("debrief", "Edit", "--transcript", file)["triggers"] == triggers


@pytest.mark.parametrize(
    ("args", "status", "cause"),
    [
        (("predict", "X", "-c", "7"), 1, "out of 10 or out of 100"),
        (("predict", "X", "-c", "nan"), 1, "from 0 to 1"),
        (("predict", " ", "-c", "0.5"), 1, "empty"),
        (("predict", "X"), 2, "--confidence"),
        (("predict", "X", "-c", "0.5", "--due", "2999-01-01"), 1, "outside the long horizon"),
        (("predict", "X", "-c", "0.5", "--signal", TOKEN), 1, "credential"),
        (("resolve", "nosuch", "--outcome", "confirmed"), 1, "no prediction or commit"),
        (("goals", "complete", "nosuch"), 1, "no goal"),
        (("curate", "apply"), 2, "--all"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(repo, args, status, cause):
    assert cause in repo.reflect(*args, status=status).stderr
    assert repo.status() == []


def test_a_credential_in_a_resolution_is_redacted(repo):
    said = f"It used {TOKEN}"
    repo.reflect(
        "resolve", predict(repo, "X", "0.9"), "--outcome", "corrected", "--actual", said, "-m", said
    )
    repo.reflect("debrief", said, "--mistake", said)
    assert repo.files_holding(TOKEN) == []


def test_a_broken_hypothesis_is_named_and_the_rest_count(repo):
    plant_result(repo, 0.8, True)
    repo.write(".reflect/hypotheses/bad.md", "---\nclaim: X\nconfidence: very\n---\n")
    done = repo.reflect("calibration", "--json")
    assert json.loads(done.stdout)["n"] == (1)
    assert "bad.md:3" in done.stderr
    assert "bad.md:3" in repo.reflect("check", status=1).text


def test_a_new_user_gets_an_explanation_and_the_same_keys(fresh):
    keys = {name: list(fresh.json(name)) for name in COMMANDS}
    assert all(1 <= len(fresh.reflect(name).stdout.splitlines()) <= 12 for name in COMMANDS)
    assert fresh.status() == []
    fresh.reflect("init")
    fresh.sh("save a.py")
    plant_result(fresh, 0.9, False)
    assert {name: list(fresh.json(name)) for name in COMMANDS} == keys


@pytest.mark.slow
def test_reports_and_dry_runs_write_nothing(repo):
    ids = [plant_result(repo, 0.9, False, front="horizon: micro") for _ in range(3)]
    lesson = repo.add("A lesson")
    repo.reflect("commit")
    for name in set(COMMANDS) - {"cycle"}:
        repo.reflect(name)
    for args in (
        *(
            ("predict", "X", "-c", "1"),
            ("resolve", ids[0], "--outcome", "confirmed", "--lesson", "L"),
            ("resolve", "--batch"),
        ),
        *(
            ("debrief", "X", "--mistake", "Y"),
            ("goals", "open"),
            ("cycle",),
            ("cycle", "--unattended"),
            ("replay", "--mark"),
        ),
        *(("confirm", lesson, "--file", "base.txt"), ("dispute", lesson)),
    ):
        repo.reflect(*args, "--dry-run")
    assert repo.status() == ([])
    assert repo.json("drafts")["lessons"] == ([])


@pytest.mark.parametrize("hooks", ["", "REFLECTGIT_DISABLE=1"])
def test_what_rode_along_with_a_reverted_commit_still_counts(repo, hooks):
    older = predict(repo, "Older", "0.9")
    repo.reflect("commit", env=NO_HOOKS)
    repo.reflect("resolve", older, "--outcome", "corrected")
    newer = predict(repo, "The cache is safe", "0.9")
    repo.sh(f"save cache.py; {hooks} git revert --no-edit HEAD")
    repo.reflect("resolve", newer, "--outcome", "corrected")
    repo.sh("save other.py")
    assert repo.json("calibration")["n"] == (2)
    assert len(repo.tracked("hypotheses")) == (1 if hooks else 2)


def test_damaged_events_and_repeated_ids_are_named(repo):
    plant_result(repo, 0.8, True)
    repo.write(".reflect/hypotheses/twin.md", "---\nid: h0000\nclaim: X\nconfidence: 1\n---\n")
    repo.write(".reflect/events/cut.json", "{")
    repo.write(".reflect/events/odd.json", event("resolution", "h0000", 0, outcome="wrong"))
    assert all(name in repo.reflect("predict").stderr for name in ("twin.md", "cut.json"))
    faults = [each["path"] for each in repo.json("check", status=1)["problems"] if each["fault"]]
    assert [path.rpartition("/")[2] for path in faults] == ["cut.json", "odd.json", "twin.md"]
