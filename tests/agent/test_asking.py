"""The note on a prompt, and the look-back at a stop."""

import re

import pytest

from reflectgit.agent.corrections import deserves_note
from tests.agent.talk import CLIENTS, Agent, held, transcript
from tests.sandbox import TOKEN

SAVE, CARD = "git reflect add --draft '", "--forbid-command"
LOOSE = "no, thats generated, dont touch it"


def work(agent, *prompts, commit="git commit -am Done"):
    """Type some prompts, commit and stop. Returns why the agent is sent back."""
    for prompt in prompts:
        agent.say(prompt)
    agent.did(commit)
    return agent.send("stop")


@pytest.mark.parametrize("client", CLIENTS)
def test_a_note_names_the_last_call_and_has_the_card_once_in_a_context(repo, client):
    agent = Agent(repo, client)
    assert agent.say("Add a port to the client") == ""
    agent.did(path="gen/client.py", text="port = 1")
    note = agent.say(LOOSE)
    assert all(words in note for words in (SAVE, CARD, " gen/client.py"))
    again = agent.say("why did you use tabs?")
    assert (SAVE in again, CARD in again) == (True, False)
    agent.send("compact", trigger="manual")
    assert agent.say("Add a host too") == ""
    assert CARD in agent.say("nope, wrong file")
    assert repo.json("drafts")["lessons"] == []


@pytest.mark.parametrize(
    ("text", "opening", "later"),
    [
        ("yarn, not npm", False, True),
        ("old migrations are frozen", False, True),
        ("we use tabs", True, True),
        (f"No, not like that.\n\n{'npm ERR! code ERESOLVE ' * 30}", True, True),
        (f"{'Add a page. ' * 40} From now on, sign your commits.", True, True),
        (f"Add a page, {'but just a simple one that is not too long, ' * 9}", False, False),
        ("Add a page for invoices", False, False),
        ("yes, go on", False, False),
        ("Where is the parser?", False, False),
    ],
)
def test_which_prompts_get_a_note(text, opening, later):
    assert [deserves_note(text, is_opening=each) for each in (True, False)] == [opening, later]


def test_what_was_drafted_as_typed_is_not_asked_for_again(repo):
    agent = Agent(repo)
    assert agent.say("No, use pnpm, not npm") == ""
    note = agent.say("Remember that fixtures are built by make")
    (draft,) = (each for each in repo.json("drafts")["lessons"] if not each["rules"])
    assert f"--supersedes {draft['id']}" in note


@pytest.mark.parametrize("client", CLIENTS)
def test_a_look_back_hands_over_the_prompts_the_failure_and_the_nearest_lesson(repo, client):
    repo.add("Every change needs a changelog entry")
    agent = Agent(repo, client)
    agent.say("Add the invoice page")
    agent.fail(f"uv run pytest --token {TOKEN}", f"error: lock is stale for {TOKEN}")
    said = work(agent, f"No, the tests need --frozen. Mine is {TOKEN}", "update the changelog")
    assert "> Add the invoice page\n> No, the tests need --frozen" in said
    assert all(words in said for words in (SAVE, "lock is stale", "needs a changelog entry"))
    assert TOKEN not in said
    assert repo.files_holding(TOKEN[4:]) == []
    assert agent.say(said) == agent.send("stop", stop_hook_active=True) == ""
    assert repo.json("drafts")["lessons"] == []


def test_it_counts_what_earlier_conversations_had_too(repo):
    failure = [("run", "pytest -q", 127, "pytest: command not found"), ("run", "uv run pytest -q")]
    for name in ("one", "two", "now"):
        steps = [("user", f"Update the changelog entry, {name}"), *failure]
        file = transcript(repo, "claude", steps, name)
        agent = Agent(repo, session=name)
        agent.send("end", transcript_path=str(file))
    said = work(agent, "and the changelog entry?")
    assert re.search("in 3 conversations: .*changelog entry", said)
    assert "in 3 conversations: `pytest -q` gave pytest: command not found; then `uv run" in said


def test_it_leaves_out_the_repeats_that_a_lesson_answers(repo):
    repo.add("Update the changelog entry with each change")
    repo.add("Test with `uv run pytest -q`")
    failure = [("run", "pytest -q", 127, "pytest: command not found"), ("run", "uv run pytest -q")]
    for name in ("one", "two", "now"):
        held(repo, [("user", f"Update the changelog entry, {name}"), *failure], name)
    said = work(Agent(repo, session="now"), "and the changelog entry?")
    assert "> and the changelog entry?" in said
    assert "in 3 conversations" not in said


def test_a_clone_has_one_look_back_in_ten_prompts(repo):
    stops = [work(Agent(repo, session=f"s{n}"), f"Add page {n}") for n in range(11)]
    assert [n for n, said in enumerate(stops) if said] == [0, 10]
    assert CARD in stops[10]


def test_a_long_exchange_with_a_correction_needs_no_commit(repo):
    agent, stops = Agent(repo), []
    for prompt in ("Add a page", LOOSE, "Add a test", "Run it", "Fix it"):
        agent.say(prompt)
        stops.append(agent.send("stop"))
    assert [bool(said) for said in stops] == [False, False, False, False, True]


@pytest.mark.parametrize(
    "command",
    [
        "grep 'git commit' README.md",
        "git commit --dry-run",
        "git commit-graph write",
        "git reflect add --draft 'Tabs' && git commit -am Done",
    ],
)
def test_there_is_none_without_a_commit_or_after_a_save(repo, command):
    assert work(Agent(repo), "Add a page", commit=command) == ""


def test_there_is_none_in_a_subagent_after_a_hook_or_when_switched_off(repo):
    agent = Agent(repo)
    agent.say("Add a page")
    agent.did("cd web && git -C .. commit -m Done")
    assert agent.send("stop", agent_id="a") == agent.send("stop", stop_hook_active=True) == ""
    repo.configure("[capture]\nlook_back = false")
    assert agent.send("stop") == ""
    repo.configure("")
    assert SAVE in agent.send("stop")


@pytest.mark.parametrize("step", ["put auth.py", "save auth.py"])
def test_the_look_back_asks_for_a_self_report_that_is_missing(repo, step):
    repo.sh(f"git add -A; git commit -qm Start --allow-empty; {step}")
    assert "git reflect assess" in work(Agent(repo), "Add a login")


def test_but_not_for_one_that_was_filed(repo):
    repo.sh("save auth.py")
    repo.reflect("assess", "--confidence", "0.8")
    said = work(Agent(repo), "Add a login")
    assert (SAVE in said, "git reflect assess" in said) == (True, False)
