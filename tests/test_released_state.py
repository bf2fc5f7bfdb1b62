"""Each kind of private state that a release wrote still has its effect. See released/README.md."""

import pytest

from reflectgit.agent import queue
from reflectgit.git.repo import Repo
from tests.agent.talk import Agent
from tests.exchange.review_samples import github
from tests.exchange.test_forges import StandIn
from tests.released import stores
from tests.sandbox import PrivateFolder, later

COMMIT = "git commit -am done"
since_fd4f533 = pytest.mark.parametrize("release", ["fd4f533"])


@pytest.fixture(params=stores.RELEASES)
def release(request):
    return request.param


@pytest.fixture
def shop(fresh, release):
    stores.rebuild(fresh, release)
    yield fresh
    assert [error["where"] for error in fresh.json("errors")["errors"]] in ([], ["capture"])


def by_title(repo, *command):
    return {lesson["title"]: lesson for lesson in repo.json(*command)["lessons"]}


def go_to(shop, place):
    if place == "side":
        shop.sh("git rm -q --cached auth/main.rb; git reset -q --hard; git switch -q side")
        shop.sh("git add auth/side.rb; git reflect risk --ack")
    return shop.at("../tree") if place == "tree" else shop


@pytest.mark.parametrize("place", ["main", "tree", "side"])
def test_a_commit_carries_the_outbox_of_its_own_branch_and_worktree(shop, place):
    tree = go_to(shop, place)
    tree.git("commit", "-qm", "Again")
    lessons = {title for title in by_title(tree, "list", "--branch", "HEAD") if " of " in title}
    assert lessons == {f"{kind} of {place}" for kind in ("Line", "Note", "Afterthought")}
    (claim,) = tree.tracked("hypotheses")
    assert f"claim-of-{place}" in claim
    assert [(record["files_changed"], record["confidence"]) for record in tree.records()] == [
        ([f"auth/{place}.rb"], 0.3),
        ([f"{place}.txt"], 0.4),
    ]
    status = tree.json("status")
    assert (status["outbox"], status["stranded"]) == ([], 0)
    assert status["elsewhere"] >= 10
    assert tree.json("check")["ok"]


@pytest.mark.parametrize("place", ["main", "tree"])
def test_an_acknowledgement_holds_for_its_own_change_only(shop, place):
    tree = go_to(shop, place)
    assert tree.json("risk")["acknowledged"]
    assert "risk --ack" in tree.sh(f"save auth/{place}.rb other", status=1).stderr


@pytest.mark.parametrize("place", ["main", "tree"])
def test_what_an_aborted_commit_staged_is_taken_back(shop, place):
    tree = go_to(shop, place)
    assert [line for line in tree.status() if line.startswith("A  .reflect/reflections")]
    tree.reflect("doctor", "--fix", status=None)
    assert tree.git("diff", "--cached", "--name-only") == f"auth/{place}.rb"
    assert f"Line of {place}" in tree.recall("line")


def test_a_reset_after_the_aborted_commit_loses_no_lesson(shop):
    shop.git("reset", "-q", "--hard")
    lessons = by_title(shop, "list")
    assert [lessons[title]["origin"] for title in ("Line of main", "Note of main")] == ["repo"] * 2


def test_drafts_and_rejections(shop):
    assert "Drafted advice on refunds" in by_title(shop, "drafts")
    assert shop.json("import", shop.write("../a.md", stores.REJECTED))["drafts"] == []
    other = stores.REJECTED.replace("d8jv", "e9kw")
    assert len(shop.json("import", shop.write("../a.md", other))["drafts"]) == 1


def test_a_self_report_that_has_counted_does_not_count_again(shop):
    shop.sh("git reset -q --hard; git clean -fdq; put spent.txt")
    for session in ("reporter", "another"):
        shop.stop(session, stores.REPORT)
        reported = [r["session_id"] for r in shop.json("log")["pending"] if r["confidence"] == 0.9]
        assert "reporter" not in reported
    assert reported == ["another"]


def test_a_conversation_is_not_told_a_lesson_twice(shop):
    assert stores.STRIPE not in Agent(shop, session="told").say(f"{stores.QUESTION} Again?")
    assert stores.STRIPE in Agent(shop, session="new").say(stores.QUESTION)


def test_the_queue_is_drained_in_its_turn_and_from_its_bookmark(shop):
    assert shop.json("status")["queue"] == 1
    assert "10 minutes" in shop.json("drain")["held_back"]
    (queued,) = queue.waiting(Repo(str(shop.root)))
    unread = shop.json("scan", "--resume", "--dry-run", queued.transcript)["prompts"]
    assert [prompt["text"] for prompt in unread] == ["Never mock the database"]
    with later(601):
        assert shop.json("drain")["read"] == 1


def test_uses_are_counted(shop, release):
    shown = by_title(shop, "impact")[stores.STRIPE]["shown"]
    assert shown == {"f13d1cd": 2, "fd4f533": 4}[release]
    shop.recall("stripe")
    assert by_title(shop, "impact")[stores.STRIPE]["shown"] == shown + 1


def test_a_violation_in_a_commit_that_was_given_up_is_counted(shop):
    rules = {rule["title"]: rule for rule in shop.json("patterns")["guardrails"]}
    rule = rules["Log with the logger"]
    assert (rule["fired"], rule["committed_anyway"]) == (1, 0)


def test_errors_are_listed_until_they_are_acknowledged(shop):
    (error,) = shop.json("errors")["errors"]
    assert (error["where"], error["times"], error["versions"]) == ("capture", 2, "")
    assert "report.json" in error["message"]
    assert shop.json("errors", "--ack") == {"errors": [], "acknowledged": 1}


def test_a_source_is_served_offline(shop):
    assert [hit["origin"] for hit in shop.json("recall", "cache keys")["hits"]] == ["platform"]


def test_text_from_the_editor_is_kept(shop):
    shop.reflect("doctor", "--fix", status=None)
    (file,) = shop.at(PrivateFolder(shop).path).files_holding("Half a thought")
    assert file.read_text() == "---\ntype: [\n---\nHalf a thought\n"


def test_an_agents_settings_are_given_back_byte_for_byte(shop):
    shop.reflect("uninstall")
    assert (shop / ".claude/settings.json").read_text() == stores.OWN_SETTINGS


@since_fd4f533
def test_what_the_rules_did_is_counted(shop):
    rows = by_title(shop, "impact")
    counts = ("stopped", "overridden", "repeated")
    assert [rows["Use pnpm"][count] for count in counts] == [2, 0, 1]
    assert [rows["Avoid wget"][count] for count in counts] == [1, 1, 0]


@since_fd4f533
def test_a_pause_lasts_until_its_end(shop):
    assert Agent(shop).tries("yarn add x") == ""
    assert "Use pnpm" in Agent(shop).tries("npm ci")
    with later(3601):
        assert "No yarn" in Agent(shop).tries("yarn add x")


@since_fd4f533
def test_a_conversation_keeps_what_it_owes_and_what_it_was_warned_of(shop):
    assert "make test" in Agent(shop, session="owing").tries(COMMIT)
    assert Agent(shop, session="tested").tries(COMMIT) == ""
    assert Agent(shop, session="warned").tries("wget x") == ""
    assert "Avoid wget" in Agent(shop, session="tested").tries("wget x")


@since_fd4f533
def test_only_the_users_own_draft_asks_for_a_command(shop):
    agent = Agent(shop)
    agent.did(path="docs/guide.txt", text="changed")
    refusal = agent.tries(COMMIT)
    assert ("make lint" in refusal, "make gift" in refusal) == (True, False)


@since_fd4f533
def test_vanished_lessons_are_drafts_and_each_is_announced_once(shop):
    said = shop.reflect("list").stderr
    assert [said.count(f'"{title}" vanished') for title in ("Walrus sleeps", "Otter swims")] == [
        1,
        1,
    ]
    assert shop.reflect("list").stderr == ""
    assert by_title(shop, "drafts").keys() >= {"Walrus sleeps", "Otter swims"}


@since_fd4f533
def test_a_rescued_draft_goes_when_its_lesson_returns(shop):
    (draft,) = (file for file in shop.draft_files() if "walrus" in file.name)
    shop.write(f".reflect/lessons/{draft.name}", draft.read_bytes())
    assert [hit["origin"] for hit in shop.json("recall", "walrus")["hits"]] == ["repo"]
    assert not draft.exists()


@since_fd4f533
def test_a_dropped_item_keeps_its_reason(shop):
    dropped = [(item["kind"], item["reason"]) for item in shop.json("status")["dropped"]]
    assert ("record", "its commit is on no branch") in dropped


@since_fd4f533
def test_advice_that_commits_have_shown_is_not_repeated(shop):
    shop.sh("git reset -q --hard; stage pay.rb 7")
    copy = shop.copy()
    assert stores.STRIPE not in shop.reflect("hook", "pre-commit").text
    with later(8 * 24 * 3600):
        assert stores.STRIPE in copy.reflect("hook", "pre-commit").text


@since_fd4f533
def test_reviews_are_read_on_from_where_they_were(shop):
    forge = StandIn(shop, "gh", stores.FORGE)
    forge.answers((200, "", [github(3, "Prefer `logger` over `print`", pull=2)]))
    assert forge.titles() == ["Prefer `logger` over `print`"]  # it recurs from before
    assert "since=2024-01-01T00:00:01Z" in forge.calls[0]
