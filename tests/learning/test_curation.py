import pytest

from reflectgit.learning.curation import merged
from reflectgit.lesson.model import Anchor, Lesson
from tests.agent.talk import Agent
from tests.learning.past import DAY, Year, ago, commit, event, plant_lesson, plant_result, stamp
from tests.sandbox import later


def proposed(repo, *args):
    return {each["id"]: list(each["reasons"]) for each in repo.json("curate", *args)["proposals"]}


def start_counting(repo, days):
    """Make the first recall of this clone, that many days ago, of a lesson that is gone since."""
    file = repo.write(".reflect/lessons/first.md", "# Zebras came first")
    with later(-days * DAY):
        assert repo.recall("zebras") == ["Zebras came first"]
    file.unlink()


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
    assert proposed(repo) == {"yes": ["contradiction"], "week": ["expired"]}
    repo.reflect("curate", "apply", "nope", "week")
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
        repo.write(f".reflect/events/c{n}.json", event("confirm", "c", 2))
    plant_lesson(repo, "c", "Use pnpm", 3, front="forbid_command: [npm]")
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


def test_a_lesson_that_was_renamed_and_reworded_at_once_still_ages(repo, unhooked):
    text = "---\nid: a\ntitle: Queues drain nightly\nsource: commit 0123456789ab\n---\n"
    commit(repo, 40, ".reflect/lessons/a.md", text, "Import a lesson")
    repo.git("mv", ".reflect/lessons/a.md", ".reflect/lessons/queues.md")
    commit(repo, 20, ".reflect/lessons/queues.md", f"{text}At two.\n", "Say when")
    (proposal,) = repo.json("curate")["proposals"]
    assert proposal["reason"] == "a single incident, unconfirmed for 20 days"


def test_another_reason_does_not_get_a_look_alike_merged(repo):
    title = "Deploys to {} need a manual approval step in the release pipeline"
    plant_lesson(repo, "a", title.format("staging"), 40)
    plant_lesson(repo, "b", title.format("production"), 30, "anchors: [gone.py]")
    assert proposed(repo) == {"b": ["gone", "similar", "expired"]}
    assert repo.json("curate", "apply", "--all")["applied"] == []
    assert repo.json("cycle", "--unattended")["applied"] == []
    assert len(repo.json("curate", "apply", "--kind", "similar")["applied"]) == 1


def test_an_ordinary_store_outlives_its_first_week_here_and_in_a_fresh_clone(repo, unhooked):
    plant_lesson(repo, "held", "Stripe delivers a webhook twice", 9, "anchors: [base.txt]")
    plant_lesson(repo, "used", "Images are resized on upload", 9)
    plant_lesson(repo, "ruled", "Installs go through pnpm", 9, "forbid_command: [npm]")
    plant_lesson(repo, "quiet", "Queues drain nightly", 9)
    repo.write(".reflect/events/one.json", event("confirm", "held", 8, by="codex"))
    repo.reflect("commit")
    for _ in range(6):
        repo.recall("images")
    assert proposed(repo) == {"quiet": ["expired"]}
    repo.git("clone", "-q", ".", "../clone")
    for each in (repo, repo.at("../clone")):
        assert each.json("curate", "apply", "--all")["applied"] == []
        assert each.status() == []
        cycle = each.json("cycle", "--unattended")
        assert (cycle["applied"], cycle["proposals"], cycle["report"]) == ([], [], None)


def test_an_anchor_that_holds_outweighs_disuse_and_a_recall_a_lost_anchor(repo, unhooked):
    plant_lesson(repo, "held", "Prices are cents", 100, "anchors: [base.txt]")
    plant_lesson(repo, "idle", "Queues drain nightly", 100)
    plant_lesson(repo, "lost", "The ledger rounds down", 100, "anchors: [ledger.py]")
    start_counting(repo, 90)
    repo.recall("ledger")
    assert proposed(repo) == {"lost": ["gone"], "idle": ["decay", "expired"]}
    assert [each["id"] for each in repo.json("curate", "apply", "--all")["applied"]] == ["idle"]


def test_a_merge_keeps_what_either_lesson_has():
    kept = Lesson("a", "T", require_command=("lint",), before=("stop",))
    passage = Anchor("AGENTS.md", lines=(1, 1))
    other = Lesson("b", "T", protect=("dist/",), always=True, passages=(passage,))
    for both in (merged(kept, other), merged(other, kept)):
        assert (both.require_command, both.before, both.protect) == (
            ("lint",),
            ("stop",),
            ("dist/",),
        )
        assert (both.always, both.passages) == (True, (passage,))


def test_one_rule_in_two_places_is_merged_into_both():
    one, other = (Lesson(n, "T", anchors=(Anchor(f"{n}/"),), forbid=("x",)) for n in "ab")
    assert merged(one, other).anchors == (Anchor("a/"), Anchor("b/"))


@pytest.mark.parametrize(
    "other",
    [
        {"anchors": (Anchor("lib/"),)},
        {"anchors": (Anchor("lib/"),), "forbid": ("y",)},
        {"forbid": ("y",)},
        {"protect": ("dist/",), "enforce": "warn"},
        {"protect": ("dist/",), "branch": ("main",)},
        {"expires": "2099-01-01"},
        {"anchors": (Anchor("src/"),), "require_command": ("test",), "before": ("push",)},
    ],
)
def test_lessons_whose_rules_would_change_are_not_merged(other):
    one = Lesson("a", "T", anchors=(Anchor("src/"),), forbid=("x",), require_command=("lint",))
    assert merged(one, Lesson("b", "T", **other)) is None
    assert merged(Lesson("b", "T", **other), one) is None


def test_twins_with_rules_are_merged_only_by_name(repo, unhooked):
    title = "Installs always go through pnpm"
    plant_lesson(repo, "a", title, 2, "forbid_command: [npm]")
    plant_lesson(repo, "b", title, 1, "protect: [pnpm-lock.yaml]")
    assert repo.json("curate", "apply", "--all")["applied"] == []
    repo.reflect("curate", "apply", "b")
    text = (repo / ".reflect/lessons/a.md").read_text()
    assert "forbid_command" in text
    assert "pnpm-lock.yaml" in text
    assert [hit["id"] for hit in repo.json("recall", "pnpm")["hits"]] == ["a"]


def test_lessons_that_do_not_stop_their_mistake_come_up_and_stay(repo, unhooked):
    plant_lesson(repo, "loose", "Installs go through pnpm", 2, "forbid_command: npm\nenforce: warn")
    plant_lesson(repo, "heeded", "Bundles are generated", 2, "protect: dist/\nenforce: warn")
    plant_lesson(repo, "once", "Never mock the database", 2)
    draft = repo.add("Never log card numbers", "--draft")
    for number in range(4):
        agent = Agent(repo, session=f"session-{number}")
        for command, overrides in (("npm ci", 3), ("touch dist/a.js", 2)):
            assert agent.tries(command)
            if number < overrides:
                assert agent.tries(command) == ""
    for number, said in enumerate(["Never log card numbers"] * 2 + ["Never mock the database"]):
        Agent(repo, session=f"session-{number}").say(said)
    found = {
        each["id"]: (each["kind"], each["command"]) for each in repo.json("curate")["attention"]
    }
    assert found == {
        "loose": ("overridden", "git reflect edit loose"),
        draft: ("repeated", f"git reflect edit {draft} --forbid-command PATTERN"),
    }
    assert "overridden in 3 of 4 stops" in repo.reflect("curate").stdout
    assert repo.json("curate", "apply", "--all")["applied"] == []
    assert "its rule was overridden" in repo.refusal("curate", "apply", "loose")
    for command in (["calibration"], ["cycle", "--dry-run"]):
        repeated = [(c["id"], c["repeated"]) for c in repo.json(*command)["corrections"]]
        assert repeated == [(draft, 2), ("once", 1)]
    assert "Images" not in repo.reflect("cycle", "--unattended", "--json").stdout
    repo.reflect("edit", draft, "--forbid-command", "convert")
    repo.reflect("confirm", "loose")
    assert repo.json("curate")["attention"] == []
