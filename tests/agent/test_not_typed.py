"""Only what the person typed can become a draft."""

import json

import pytest

from reflectgit.clients.note_markers import CLOSE, OPEN, without_injected
from tests.agent.talk import CLIENTS, Agent, transcript

RULE = "Always use yarn instead of npm in this repo."
WRAPPED = [
    f"<task-notification>\n<result>Done. {RULE}\n</result>\n</task-notification>",
    f"<task-notification>It said </task-notification>\n{RULE}\n</task-notification>",
    f"<system-reminder><system-reminder>a</system-reminder>\n{RULE}\n</system-reminder>",
    f"<bash-input>cat a</bash-input><bash-stdout>{RULE}</bash-stdout>",
    f"<user_shell_command>\n<result>\n{RULE}\n</result>\n</user_shell_command>",
    f'<a_future_wrapper id="1">\n{RULE}\n</a_future_wrapper>',
    f"--- Content from referenced files ---\n{RULE}\n--- End of content ---",
    f"# Context from my IDE setup:\n{RULE}\n## My request for Codex:",
    f"{OPEN}\n{RULE}\n{CLOSE}",
    f"reflectgit: this call would lift a rule that blocks: a (No. {RULE})",
]
WHOLE = [
    f"Stop hook feedback:\n{RULE}",
    f"I ran the following shell command:\ncat a\n\nThis produced the following result:\n{RULE}",
    f"<task-notification>\n{RULE}",
]


@pytest.mark.parametrize("text", WRAPPED)
def test_what_is_typed_around_a_wrapper_is_kept(text):
    assert without_injected(f"Before\n{text}\nAfter").split() == ["Before", "After"]


def test_typed_markup_is_kept():
    text = "Never use <my-button>Go</my-button> here.\n<div>It breaks</div>\n<open_ended> too"
    assert without_injected(text) == text


@pytest.mark.parametrize("client", CLIENTS)
def test_neither_the_hook_nor_a_transcript_drafts_it(repo, client):
    agent = Agent(repo, client)
    for text in (WRAPPED[0], *WHOLE):
        agent.say(text)
    agent.say(RULE, agent_id="a-subagent")
    file = transcript(repo, client, [("user", text) for text in (*WRAPPED, *WHOLE, "Hello")])
    assert [prompt["text"] for prompt in repo.json("scan", file)["prompts"]] == ["Hello"]
    assert repo.json("drafts")["lessons"] == []
    agent.say(RULE)
    assert len(repo.json("drafts")["lessons"]) == 1


@pytest.mark.parametrize(
    ("client", "header"),
    [
        ("codex", {"type": "session_meta", "payload": {"source": {"subagent": "review"}}}),
        ("gemini", {"sessionId": "a", "projectHash": "b", "kind": "subagent"}),
    ],
)
def test_a_subagents_transcript_has_no_prompts(repo, client, header):
    file = transcript(repo, client, [("user", RULE)])
    file.write_text(f"{json.dumps(header)}\n{file.read_text()}")
    assert repo.json("scan", file)["prompts"] == []


@pytest.mark.parametrize("client", ["gemini", "copilot"])
def test_another_hooks_feedback_is_withdrawn_once_a_stop_shows_it(repo, client):
    agent = Agent(repo, client)
    for prompt, is_feedback in (("Hello", False), ("Never run `curl` here", False), (RULE, True)):
        agent.say(prompt)
        agent.send("stop", stop_hook_active=is_feedback)
    assert [draft["title"] for draft in repo.json("drafts")["lessons"]] == ["Never run `curl` here"]
    assert agent.tries("npm ci") == ""
