"""A damaged payload or transcript gets an answer or none, and no error is logged."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflectgit.clients import protocol
from tests.agent.talk import CLIENTS, EVENTS, Agent, transcript
from tests.fuzz.inputs import damaged, examples

STEPS = [
    ("user", "No, never use npm here. Use pnpm."),
    ("run", "make test", 1, "Error: no module named yaml"),
    ("run", "pip install pyyaml", 0, "ok"),
    ("run", "make test", 0, "ok"),
    ("agent", "Done."),
]
RULES = "forbid: eval(\nforbid_command: git push\nprotect: gen/\nrequire_command: make test"


@pytest.mark.parametrize("client", protocol.names())
def test_hook_payloads(repo, client):
    like = client if client in CLIENTS else "claude"  # the others take its names too
    repo.write(".reflect/lessons/a.md", f"---\n{RULES}\n---\nPush through CI")
    file, agent = str(transcript(repo, like, STEPS)), Agent(repo, like)
    calls = [("make test", None, "", None), (None, "a.py", "eval(", None), (None, "a.py", "b", "a")]
    results = {"tool_response": {"llmContent": "Exit Code: 1"}, "error": "Exit code 1"}
    results |= {"toolResult": {"textResultForLlm": "ok"}, "tool_use_id": "c1"}
    common = {"cwd": str(repo.root), "session_id": "s", "sessionId": "s", "transcript_path": file}
    if client == "cursor":
        common |= {"conversation_id": "s", "workspace_roots": [common.pop("cwd")]}
        results |= {"tool_output": '{"exitCode": 1}', "error_message": "Failed"}
    payloads = [
        *((kind, agent._call(*call)) for kind in ("before", "tool") for call in calls),
        ("tool", agent._call(*calls[0]) | results),
        ("prompt", {"prompt": "Never push to main"}),
        ("start", {"source": "startup"}),
        ("stop", {"stop_hook_active": False, "last_assistant_message": "Done"}),
    ]

    @examples(3)
    @given(st.sampled_from(payloads), st.data())
    def send(chosen, data):
        name = EVENTS[chosen[0]][CLIENTS.index(like)]
        part = data.draw(st.sampled_from([common, chosen[1], chosen[1]]))
        wrong = data.draw(damaged(part))
        rest = {"hook_event_name": name, **(chosen[1] if part is common else common)}
        payload = rest | wrong if isinstance(wrong, dict) else wrong
        done = repo.reflect("hook", client, name, stdin=json.dumps(payload))
        assert isinstance(json.loads(done.stdout or "{}"), dict)
        assert done.stderr == ""
        assert repo.logged_errors() == ""

    send()


@pytest.mark.parametrize("client", [*CLIENTS, "cursor"])
def test_transcripts(repo, client):
    file = transcript(repo, client.replace("cursor", "claude"), STEPS)
    records = [json.loads(line) for line in file.read_text().splitlines()]
    if client == "cursor":
        records = [{"role": each["type"], "message": each["message"]} for each in records]

    @examples(3)
    @given(st.integers(0, len(records) - 1), st.data())
    def scan(at, data):
        lines = [*records[:at], data.draw(damaged(records[at])), *records[at + 1 :]]
        file.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
        assert isinstance(repo.json("scan", "--dry-run", file), dict)
        assert repo.logged_errors() == ""

    scan()
