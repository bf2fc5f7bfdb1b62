import time

import pytest

from tests.learning.past import DAY, Year, ago, commit, event, plant_lesson, plant_result, stamp


def proposed(repo, *args):
    return {each["id"]: list(each["reasons"]) for each in repo.json("curate", *args)["proposals"]}


def start_counting(repo, days):
    (repo.private / "usage").write_text(f"- 0 {time.time() - days * DAY:.0f}\n")


def test_feedback_decides_a_lessons_confidence(repo):
    id_ = repo.add("Webhooks repeat")
    repo.reflect("commit")
    said = [
        ("confirm", "--agent", "codex"),
        ("confirm", "--agent", "codex", "--session", "other"),
        ("confirm",),
        ("dispute",),
    ]
    levels = [repo.json(verb, id_, *rest)["confidence"] for verb, *rest in said]
    assert levels == ["single-incident", "verified", "user-confirmed", "verified"]
    assert repo.json("recall", "webhooks")["hits"][0]["confidence"] == "verified"
    assert all(line.startswith("?? .reflect/events/") for line in repo.status())


def test_each_reason_and_each_protection(repo, unhooked):
    sure = "confidence: verified"
    plant_lesson(repo, "week", "Queues drain nightly", 9)
    plant_lesson(repo, "young", "Images are resized on upload", 6)
    plant_lesson(repo, "lost", "The ledger rounds down", 1, "anchors: [ledger.py]")
    plant_lesson(repo, "half", "Prices are cents", 1, "anchors: [price.py, base.txt]")
    plant_lesson(repo, "old", "Builds use make", 1)
    plant_lesson(repo, "new", "Bazel drives everything", 1, "supersedes: [old]")
    plant_lesson(repo, "yes", "Retry payment calls on timeout", 2, sure)
    plant_lesson(repo, "nope", "Never retry payment calls on timeout", 1, sure)
    plant_lesson(repo, "noise", "Colours come from the theme", 1, sure)
    plant_lesson(repo, "decided", "We chose Postgres", 400, "type: decision\nanchors: [gone.py]")
    plant_lesson(repo, "guard", "No bare prints", 400, "forbid: [print(]")
    plant_lesson(repo, "blessed", "Staging resets daily", 400, "confidence: user-confirmed")
    for n in range(5):
        repo.write(f".reflect/events/{n}.json", event("dispute", "noise", 1 + n))
    assert proposed(repo) == {
        "old": ["superseded"],
        "lost": ["gone"],
        "yes": ["contradiction"],
        "noise": ["low-utility"],
        "week": ["expired"],
    }
    assert [each["id"] for each in repo.json("curate")["attention"]] == ["decided"]
    assert (
        "nothing is proposed" in repo.reflect("curate", "apply", "week", "decided", status=1).stderr
    )
    repo.reflect("commit")
    repo.reflect("curate", "apply", "--all", "--dry-run")
    assert repo.status() == []
    repo.reflect("curate", "apply", "--all")
    assert proposed(repo) == {"yes": ["contradiction"]}
    repo.reflect("curate", "apply", "nope")
    retired = [
        each["id"] for each in repo.json("list", "--all")["lessons"] if each["status"] == "retired"
    ]
    assert sorted(retired) == ["lost", "noise", "nope", "old", "week"]
    assert "reason: every anchor is gone" in (repo / ".reflect/lessons/lost.md").read_text()


def test_disuse_is_known_only_where_use_is_counted(repo):
    for id_, title in (("idle", "Queues drain nightly"), ("used", "Images are resized")):
        plant_lesson(repo, id_, title, 100, "confidence: verified")
    assert proposed(repo) == {}
    start_counting(repo, 17)
    assert proposed(repo) == {}
    start_counting(repo, 19)
    for _ in range(6):  # nobody gives feedback here, so these say nothing of its utility
        repo.recall("images")
    assert proposed(repo) == {"idle": ["decay"]}
    assert repo.json("cycle", "--unattended", "--dry-run")["proposals"] == []


@pytest.mark.parametrize(
    "touch",
    [
        "echo More >> .reflect/lessons/a.md",
        "echo More >> .reflect/lessons/a.md; git commit -qam Edit",
        "git reflect confirm a --agent x",
    ],
)
def test_an_edit_or_a_confirmation_resets_the_clock(repo, unhooked, touch):
    plant_lesson(repo, "a", "Queues drain nightly", 30)
    repo.reflect("commit")
    assert proposed(repo) == {"a": ["expired"]}
    repo.sh(touch)
    assert proposed(repo) == {}


def test_merging_duplicates_loses_nothing(repo):
    title = "Stripe delivers a webhook more than once"
    plant_lesson(repo, "a", title, 1, "tags: [billing]\nanchors: [base.txt]", "Dedupe on the id.")
    plant_lesson(
        repo,
        "b",
        title,
        2,
        "tags: [stripe]\nconfidence: verified\nowner: payments",
        "Seen in March.",
    )
    plant_lesson(repo, "c", title.lower(), 3, "", "Seen in March.\n\nAlso after a timeout.")
    repo.reflect("curate", "apply", "--kind", "duplicate")
    (hit,) = repo.json("recall", "webhook")["hits"]
    assert (hit["id"], hit["tags"], hit["anchors"][0]["path"]) == (
        "b",
        ["stripe", "billing"],
        "base.txt",
    )
    assert hit["body"] == "Seen in March.\n\nDedupe on the id.\n\nAlso after a timeout."
    assert "owner: payments" in (repo / hit["path"]).read_text()
    repo.reflect("check")


def test_old_mechanical_records_are_pruned_and_self_reports_stay(repo):
    repo.sh("stage a.py; git reflect assess --confidence 0.8; git commit -qm A")
    for file in repo.root.glob(".reflect/reflections/*/*"):
        file.write_text(file.read_text().replace(stamp(0)[:10], stamp(200)[:10]))
    repo.reflect("curate", "apply", "records")
    (left,) = repo.root.glob(".reflect/reflections/*/*")
    assert '"confidence": 0.8' in left.read_text()


@pytest.mark.parametrize("hooks", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_lint_and_cross_references(repo, hooks):
    plant_lesson(repo, "a", "`RetryPolicy` doubles its wait", 3, body="line\n" * 81)
    plant_lesson(repo, "b", "Tests replace `RetryPolicy` with a stub", 3)
    for n in range(9):
        repo.write(f".reflect/lessons/f{n}/l{n}.md", f"# Topic{'abcdefghi'[n] * 3}")
    for n in range(11):
        repo.write(f".reflect/events/{n}.json", event("confirm", "b", 2))
    year = Year(seed=0)
    for n in range(5):  # sessions, as the hooks see them or as a teammate's records tell of them
        if hooks:
            repo.sh(f"stage s{n}.py")
            repo.stop(f"session{n}")
            repo.git("commit", "-qm", "Work")
        else:
            year.change(0.5, "codex", "ui", 0.9, True)
    if not hooks:
        year.write(repo)
    found = repo.json("curate")["lint"]
    assert sorted((each["kind"], each["id"]) for each in found) == [
        ("crowded", ""),
        ("long", "a"),
        ("overworked", "b"),
        ("unlinked", "a"),
    ]
    repo.reflect("curate", "link")
    assert "unlinked" not in [each["kind"] for each in repo.json("curate")["lint"]]
    assert "a relates_to b" in repo.reflect("show", "b").stdout


def test_replay_puts_violations_first_and_lets_them_rest(repo):
    for _ in range(10):
        plant_result(repo, 0.9, True)
    lucky, mild, shock = (
        plant_result(repo, 0.1, True),
        plant_result(repo, 0.4, False),
        plant_result(repo, 0.9, False),
    )
    repo.write(".reflect/events/old.json", event("replay", "results", 8, ids=[shock]))
    items = [each["id"] for each in repo.json("replay", "--mark")["items"]]
    assert items[:3] == ([shock, mild, lucky])
    assert len(items) == (10)
    assert len(repo.json("replay")["items"]) == (3)


def test_a_goal_opens_once_and_gets_advice(repo):
    for _ in range(4):
        plant_result(repo, 0.9, False, "auth", 40)
    (goal,) = repo.json("goals", "open")["opened"]
    (opening,) = repo.root.glob(".reflect/events/*/*")
    opening.unlink()
    repo.write(".reflect/events/opened.json", event("goal", goal["id"], 20))
    assert repo.json("goals")["goals"][0]["suggestion"] == "skip"
    for _ in range(3):
        plant_result(repo, 0.9, True, "auth", 5)
    assert repo.json("goals")["goals"][0]["suggestion"] == "complete"
    repo.reflect("goals", "narrow", goal["id"], "-m", "Investigate: token refresh")
    assert [(g["title"], g["suggestion"]) for g in repo.json("goals")["goals"]] == [
        ("Investigate: token refresh", "")
    ]
    repo.reflect("goals", "complete", goal["id"], "-m", "Clock skew")
    assert repo.json("cycle")["goals"] == ([])
    assert repo.json("goals")["goals"] == ([])


def test_guardrail_statistics_count_each_change_once(repo):
    plant_lesson(repo, "g", "No bare prints", 1, "forbid: [print(]")
    repo.reflect("commit")
    commit(repo, 0, "auth.py", "print(1)", "One", hooks=True)
    repo.configure('[risk]\ngate = "block"')
    for line in ("print(2)", "print(2)", "print(3)"):
        assert "No bare prints" in repo.sh(f"save auth.py '{line}'", status=1, env=ago(0)).text
    (found,) = repo.json("patterns")["guardrails"]
    assert (found["fired"], found["committed_anyway"], found["categories"]) == (3, 1, ["auth"])


@pytest.mark.parametrize(
    ("title", "one", "other", "kind"),
    [
        ("Use {} for installs", "pnpm instead of npm", "npm instead of pnpm", "contradiction"),
        ("The request timeout for the payments gateway is {} seconds", "30", "60", "contradiction"),
        (
            "Deploys to {} need a manual approval step in the release pipeline",
            "staging",
            "production",
            "similar",
        ),
    ],
)
def test_look_alikes_are_never_merged_wholesale(repo, title, one, other, kind):
    plant_lesson(repo, "a", title.format(one))
    plant_lesson(repo, "b", title.format(other))
    assert list(proposed(repo).values()) == [[kind]]
    assert repo.json("curate", "apply", "--all")["applied"] == []
    assert repo.json("cycle", "--unattended")["applied"] == []


def test_an_imported_lessons_week_starts_when_it_is_added(repo, unhooked):
    plant_lesson(repo, "a", "Queues drain nightly", 300, "source: commit 0123456789ab")
    repo.reflect("commit")
    assert proposed(repo) == {}


def test_another_reason_does_not_get_a_look_alike_merged(repo):
    title = "Deploys to {} need a manual approval step in the release pipeline"
    plant_lesson(repo, "a", title.format("staging"), 40)
    plant_lesson(repo, "b", title.format("production"), 30, "anchors: [gone.py]")
    assert proposed(repo) == {"b": ["gone", "similar", "expired"]}
    assert repo.json("curate", "apply", "--all")["applied"] == []
    assert repo.json("cycle", "--unattended")["applied"] == []
    assert len(repo.json("curate", "apply", "--kind", "similar")["applied"]) == 1
