"""We prove, and a person approves."""

import pytest

from tests.agent.talk import Agent, held
from tests.sandbox import TOKEN, later

BAN = ("--forbid-command", "npm install")


def past(repo, *commands):
    for number, command in enumerate(commands):
        held(repo, [("user", "Set it up"), *[("run", command)] * 2], f"talk{number}")


def test_a_new_rule_is_backtested_at_once(repo):
    past(repo, f"npm install --token {TOKEN}", "npm install", "ls")
    proof = repo.json("add", "Use pnpm", *BAN)["backtest"]
    assert sorted(proof.pop("samples")) == ["`npm install --token [redacted]`", "`npm install`"]
    assert proof == {
        "calls": 4,
        "conversations": 2,
        "of_conversations": 3,
        "commits": 0,
        "of_commits": 0,
        "routine": False,
        "unproven": False,
    }
    assert "backtest" not in repo.json("add", "It is slow")


def test_a_rule_with_no_match_and_no_example_is_unproven(repo):
    added = repo.reflect("add", "No eval", "--forbid", "eval(").stdout
    assert "unproven: would have stopped 0 of 1 commit, and it has no example" in added
    id_ = repo.add("Use pnpm", *BAN)
    assert not repo.json("edit", id_, "--stops", "npm install x")["backtest"]["unproven"]


def test_a_backtest_says_what_it_lacks_and_names_a_commit_once(repo):
    assert "no conversations to try it on" in repo.reflect("add", "Use pnpm", *BAN).stdout
    commit = repo.sh("git commit -q --allow-empty -m WIP; git rev-parse HEAD").stdout[:10]
    assert repo.reflect("add", "Finish first", "--forbid-message", "WIP").stdout.count(commit) == 1


def test_a_routine_rule_is_approved_only_by_its_id(repo):
    past(repo, *["npm install"] * 3)
    routine, rare = repo.add("Use pnpm", "--draft", *BAN), repo.add("It is slow", "--draft")
    printed = repo.reflect("drafts", "approve", "--all").stdout
    assert printed.index("routine: would have stopped 6 calls in 3 of 3") < printed.index(
        "Approved"
    )
    assert f"Skipped {routine}" in printed
    assert f"Approved {rare}" in printed
    assert "routine: would have stopped 6 calls" in Agent(repo).tries("git reflect drafts review")
    best = repo.json("drafts", "approve", "--best", "5")
    assert (best["lessons"], [each["id"] for each in best["skipped"]]) == ([], [routine])
    assert repo.json("drafts", "approve", routine)["lessons"][0]["backtest"]["routine"]


def test_a_draft_does_not_stop_what_was_just_asked_for(repo):
    repo.add("Use pnpm", "--draft", *BAN)
    repo.add("No force", "--forbid-command", "git push --force")
    agent = Agent(repo)
    agent.say("Please run `npm install`, then git push --force.")
    assert not agent.tries("npm install")
    assert agent.tries("git push --force")
    agent.say("Now add the tests")
    assert agent.tries("npm install")
    for session, prompt in enumerate(
        ["no, why did you run npm install??", "Never run `npm install`"]
    ):
        agent = Agent(repo, session=str(session))
        agent.say(prompt)
        assert agent.tries("npm install")


def test_a_draft_that_three_conversations_override_goes_quiet(repo):
    id_ = repo.add("Use pnpm", "--draft", *BAN)
    for session in "abc":
        agent = Agent(repo, session=session)
        assert [bool(agent.tries("npm install")) for _ in range(3)] == [True, False, False]
    assert not Agent(repo, session="d").tries("npm install")
    assert "stops no more calls" in repo.reflect("drafts", "approve", id_).stderr
    assert Agent(repo, session="e").tries("npm install")


def test_impact_compares_before_with_since_and_an_end_is_no_compliance(repo):
    held(repo, [("run", "npm install"), ("user", "no, use pnpm for packages")], "early")
    held(repo, [("run", "ls")], "other")
    repo.add("Use pnpm for packages", *BAN)
    held(repo, [("run", "npm install", 1, "refused")], "late", day="2099-01-01")
    Agent(repo, session="ends").tries("npm install")
    (agent := Agent(repo)).tries("npm install")
    agent.did("pnpm install")
    agent.did("pnpm test")
    [lesson] = repo.json("impact")["lessons"]
    assert (lesson["stopped"], lesson["complied"]) == (2, 1)
    printed = repo.reflect("impact").stdout
    assert "mistake: 1 of 2 (50%) before, 0 of 1 (0%) since" in printed
    assert "correction: 1 of 2 (50%) before, 0 of 1 (0%) since" in printed


def test_the_person_is_asked_before_an_agent_makes_a_rule(repo):
    agent = Agent(repo)
    assert agent.tries("git reflect add 'Use uv' --forbid-command pip")  # with no rule in force
    plain, draft = repo.add("It is slow"), repo.add("Use uv", "--draft", "-m", "It locks")
    soft = repo.json("add", "Use pnpm", *BAN, "--enforce", "warn")
    asked = [
        f"git reflect drafts approve {draft}",
        "yes a | git reflect drafts review",
        "python -m reflectgit drafts --all approve",
        "git reflect add 'Mine' --scope user --prot=gen/",
        "git reflect add --forbid x -- --draft",
        "git reflect add <<'E'\n---\ntitle: T\nforbid_command: npm\n---\nE",
        "git reflect add < lesson.md",
        f"git reflect edit --forbid x {plain}",
        f"git reflect edit {soft['id']} --enforce block",
        f"EDITOR=./mine git reflect edit {plain}",
        "cp /tmp/lesson.md .reflect/lessons/",
        "printf -- '---\\nprotect: gen/\\n---\\n# T' > ~/.local/share/reflectgit/.reflect/lessons/a.md",
    ]
    free = [
        "git reflect add --draft 'Use uv' --forbid-command pip",
        "git reflect add 'It is slow' -m 'Why'",
        f"git reflect edit {draft} --forbid-command pip",
        f"git reflect edit {plain} -m 'Why'",
        f"git reflect drafts reject {draft}; git reflect drafts",
        "git reflect add --help; cat .reflect/lessons/*",
    ]
    assert [line for line in asked if not agent.tries(line) or agent.decision != "ask"] == []
    assert [line for line in free if agent.tries(line)] == []
    assert '"Use uv". It locks.' in agent.tries(asked[0])
    assert agent.tries(path=".reflect/lessons/new.md", text="---\nforbid: x\n---\n# T\n")
    assert agent.tries(path=soft["path"], old="warn", text="block")
    assert not agent.tries(path=".reflect/lessons/new.md", text="# It is slow\n")
    (codex := Agent(repo, "codex")).tries(asked[0])
    assert codex.decision == "deny"


def test_a_new_draft_is_announced_once_in_a_line(repo):
    agent, id_ = Agent(repo), repo.add("Use pnpm", "--draft", "-m", "It is quick", *BAN)
    agent.did("git reflect add --draft …")
    assert agent.notice == (
        'reflectgit made a draft rule: `npm install` may not be run ("Use pnpm"). To keep it: '
        f"git reflect drafts approve {id_}. To drop it: git reflect drafts reject {id_}"
    )
    agent.did("git reflect drafts")
    assert agent.notice == ""


@pytest.mark.parametrize("flags", [("--require-command", "make test"), ("--supersedes", "old")])
def test_a_draft_that_reaches_further_is_announced_in_full(repo, flags):
    repo.write(".reflect/lessons/old.md", "---\nid: old\nprotect: gen/\n---\n# Leave gen\n")
    repo.add("Test first", "--draft", "-m", f"{'Long. ' * 99}\n\nThe end", *flags)
    (agent := Agent(repo)).did("git reflect add --draft …")
    assert "The end" in agent.notice
    assert "\n" not in agent.notice
    assert "make test" in agent.notice or 'replaces old, "Leave gen" (' in agent.notice


def test_typing_a_correction_again_undoes_its_rejection(repo):
    for session in "ab":
        (agent := Agent(repo, session=session)).say("Never run `npm install`")
        assert "made a draft rule" in agent.notice
        assert len(repo.json("drafts", "reject", "--all")["lessons"]) == 1


def test_waiting_drafts_are_mentioned_once_a_day_at_a_commit(repo):
    repo.add("It is slow", "--draft")
    agent, reminder = Agent(repo), "1 draft awaits your approval"
    assert reminder in repo.sh("save a").text
    agent.did("git commit -m a")  # its output went to the agent alone
    assert reminder in agent.notice
    assert repo.sh("save b").text == ""
    agent.did("git commit -m b")
    assert agent.notice == ""
    with later(86_400):
        agent.did("git commit -m c")
    assert reminder in agent.notice


def test_rules_that_arrived_are_named_once_at_the_next_start(repo):
    repo.add("Leave gen", "--protect", "gen/")
    (agent := Agent(repo, session="a")).send("start")
    assert agent.notice == ""
    repo.add("Use pnpm", *BAN)
    assert "Use pnpm" in (agent := Agent(repo, session="b")).send("start")
    assert agent.notice.startswith("reflectgit: 1 new rule since the last conversation: ")
    (agent := Agent(repo, session="c")).send("start")
    assert agent.notice == ""
