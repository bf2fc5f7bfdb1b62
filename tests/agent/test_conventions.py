"""What a hook gives before it is asked: `always` lessons, and no draft that awaits review."""

import pytest

from tests.agent.talk import CLIENTS, Agent

pytestmark = pytest.mark.usefixtures("unhooked")
TITLE = "Amounts are whole cents"


@pytest.mark.parametrize("client", CLIENTS)
def test_it_is_given_once_in_each_context(repo, client):
    repo.add(TITLE, "-m", "Floats drift.", "--always")
    agent = Agent(repo, client)
    assert agent.send("start", source="startup").count(f"{TITLE}: Floats drift.") == 1
    assert TITLE not in agent.say("Are amounts whole cents here?")
    agent.send("compact", trigger="manual")
    assert TITLE in agent.read("README.md")
    assert TITLE not in agent.say("Go on with the next step")
    assert TITLE in agent.say("Look around the folder", agent_id="a1")


def test_a_subagent_gets_it_though_its_parent_has_loaded_the_words(repo):
    repo.add(TITLE, "--always")
    repo.write("CLAUDE.md", f"- {TITLE}.\n")
    agent = Agent(repo)
    assert TITLE not in agent.send("start", source="startup")
    told = agent.send("start", "SubagentStart", agent_id="a1")
    assert TITLE in told
    assert "reflect add" not in told


def test_what_overflows_is_left_out_and_check_warns(repo):
    repo.add("A0 short", "-m", "Kept whole.", "--always")
    assert repo.json("check")["problems"] == []
    for number in range(1, 13):
        repo.write(f".reflect/lessons/b{number}.md", f"---\nalways: yes\n---\n# {'word ' * 38}")
    told = Agent(repo).send("start", "SubagentStart", agent_id="a1")
    assert len(told) <= 2_000
    assert "Kept whole." in told
    assert "More did not fit" in told
    problems = repo.json("check")["problems"]
    assert sum("`always`" in each["message"] for each in problems) == 13 - told.count("\n- [")


@pytest.mark.parametrize("layout", ["block", "memory"])
def test_it_comes_first_in_an_export(repo, layout):
    repo.add("Never push", "--type", "guardrail", "--forbid-command", "git push")
    repo.add(TITLE, "--always")
    repo.reflect("export", "--format", layout, "OUT.md")
    text = (repo / "OUT.md").read_text()
    assert text.index(TITLE) < text.index("Never push")


def test_an_import_waits_for_review_but_its_rule_warns(repo):
    front = (
        "source: claude session 12345678\nalways: true\nforbid_command: [zebra]\nanchors: [a.py]"
    )
    repo.write(
        "../theirs/.reflect/lessons/z.md", f"---\n{front}\n---\n# Quagga exports run at noon"
    )
    repo.write("../notes.md", "# Stripe delivers a webhook more than once\n\nSo be idempotent.")
    repo.sh("save a.py")
    repo.reflect("import", "../theirs/.reflect/lessons", "../notes.md")
    repo.add("The ledger database is locked by the exporter", "--draft")
    agent = Agent(repo)
    asked = ("When do quagga exports run?", "Does Stripe deliver a webhook more than once?")
    told = agent.send("start") + agent.read("a.py") + "".join(map(agent.say, asked))
    assert "Quagga" not in told
    assert "Stripe" not in told
    assert "ledger" in agent.say("Why is the ledger database locked by the exporter?")
    assert "Quagga exports run at noon" in repo.recall("quagga exports")

    refusal = agent.tries("zebra")
    assert "advice" in refusal
    assert "work around" not in refusal
    repo.reflect("drafts", "approve", "--all")
    assert "Stripe" in Agent(repo, session="next").say(asked[1])
