"""Cursor, on payloads as its documentation describes them. Cursor itself is not run."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from tests.agent.talk import Agent

pytestmark = pytest.mark.usefixtures("unhooked")
each_route = pytest.mark.parametrize("route", ["cursor", "claude"])
EMAIL = "someone@example.org"
NPM = {"tool_name": "Shell", "tool_input": {"command": "npm ci"}}
LS = {"tool_name": "Shell", "tool_input": {"command": "ls"}, "tool_output": '{"exitCode":0}'}
serial = count()


def payload(repo, event, **fields):
    common = {
        "hook_event_name": event,
        "conversation_id": "conversation-1",
        "generation_id": f"g{next(serial)}",
        "tool_use_id": f"t{next(serial)}",
        "cursor_version": "3.0.0",
        "workspace_roots": [str(repo.root.parent), str(repo.root)],
        "user_email": EMAIL,
        "transcript_path": None,
    }
    return "\ufeff" + json.dumps(common | fields)  # the mark is what it sends on Windows


def send(repo, route, event, **fields):
    printed = repo.at("..").reflect("hook", route, stdin=payload(repo, event, **fields)).stdout
    return json.loads(printed) if printed else None


@each_route
def test_a_prompt_and_a_failure_are_answered_at_once(repo, route):
    repo.add("Stripe delivers a webhook more than once")
    repo.add("No module named yaml means the venv is stale")
    repo.add("Error: the ledger database is locked by the exporter")
    prompt = "Why does the Stripe webhook charge twice?"
    assert "Stripe" in send(repo, route, "beforeSubmitPrompt", prompt=prompt)["additional_context"]
    failure = {"error_message": "No module named yaml", "failure_type": "error"}
    told = send(repo, route, "postToolUseFailure", **NPM, **failure)["additional_context"]
    assert "venv" in told
    assert send(repo, route, "postToolUse", **LS) is None
    failed = json.dumps({"exitCode": 1, "stdout": "Error: ledger database is locked"})
    assert "exporter" in str(send(repo, route, "postToolUse", **NPM, tool_output=failed))


@each_route
def test_a_refusal_reaches_the_model_and_nothing_is_allowed(repo, route):
    repo.add("Use pnpm", "--forbid-command", "npm")
    repo.add("Generated", "--protect", "gen/")
    refusal = send(repo, route, "preToolUse", **NPM)
    assert (refusal["permission"], "Use pnpm" in refusal["agent_message"]) == ("deny", True)
    assert ("hookSpecificOutput" in refusal) == (route == "claude")
    file = {"file_path": str(repo / "gen/a.py")}
    for tool, given in (("Write", file | {"content": "x"}), ("Write", file), ("Delete", file)):
        answer = send(repo, route, "preToolUse", tool_name=tool, tool_input=given)
        assert "Generated" in answer["agent_message"]
    assert send(repo, route, "preToolUse", **LS) == {}
    assert send(repo, route, "preToolUse", tool_name="Read", tool_input=file) == {}


def test_an_event_by_both_routes_counts_once_and_as_cursors(repo):
    routes = ("claude", "cursor")
    assert [bool(send(repo, route, "sessionStart")) for route in routes] == [True, False]
    told = [
        send(repo, route, "beforeSubmitPrompt", prompt="No, use pnpm, not npm") for route in routes
    ]
    assert str(told).count("Tell the person") == 1
    (draft,) = repo.json("drafts")["lessons"]
    assert draft["source"].startswith("cursor session")

    given = payload(repo, "preToolUse", **NPM)
    with ThreadPoolExecutor() as pool:
        answers = pool.map(lambda route: repo.spawn("hook", route, stdin=given).stdout, routes)
    assert [json.loads(answer)["permission"] for answer in answers] == ["deny", "deny"]
    assert [send(repo, route, "preToolUse", **NPM) for route in routes] == [{}, {}]
    (row,) = repo.json("impact")["lessons"]
    assert (row["stopped"], row["overridden"], row["repeated"]) == (1, 1, 0)
    assert "Use pnpm" in Agent(repo, "codex").tries("npm ci")

    repo.sh("put auth.py")
    for route in routes:
        send(repo, route, "stop", status="completed", loop_count=0)
    assert [(r["agent"], r["session_id"]) for r in repo.queued()] == [("cursor", "conversation-1")]
    assert repo.files_holding(EMAIL) == []


@each_route
def test_it_is_sent_back_unless_it_was_already_or_was_stopped(repo, route):
    repo.add("Always test your work", "--require-command", "pytest", "--before", "stop")
    given = {"file_path": str(repo.write("a.py", "x")), "content": "x"}
    send(repo, route, "postToolUse", tool_name="Write", tool_input=given)
    assert send(repo, route, "stop", status="aborted", loop_count=0) is None
    assert send(repo, route, "stop", status="completed", loop_count=1) is None
    message = send(repo, route, "stop", status="completed", loop_count=0)["followup_message"]
    assert "Run `pytest`" in message
    send(repo, route, "beforeSubmitPrompt", prompt=message)
    assert repo.json("drafts")["lessons"] == []


def test_its_transcripts_are_read(repo):
    typed = (
        "<rules>Never use tabs</rules><user_query>\nNever edit the zebra exporter\n</user_query>"
    )
    call = {"type": "tool_use", "name": "Shell", "input": {"command": "npm ci"}}
    records = (
        {"role": "user", "message": {"content": [{"type": "text", "text": typed}]}},
        {"role": "assistant", "message": {"content": [call]}},
    )
    slug = "-".join(str(repo.root).replace("_", "/").split("/")[1:])
    path = f"../home/.cursor/projects/{slug}/agent-transcripts/a/a.jsonl"
    file = repo.write(path, "".join(f"{json.dumps(record)}\n" for record in records))
    scanned = repo.json("scan", file)
    assert scanned["client"] == "cursor"
    assert [prompt["text"] for prompt in scanned["prompts"]] == ["Never edit the zebra exporter"]
    assert "zebra" in repo.reflect("recall", "--sessions", "zebra exporter").stdout
    repo.add("Use pnpm", "--forbid-command", "npm")
    assert len(repo.json("backtest", "--transcript", file)["matches"]) == 1


def test_a_rule_on_a_whole_server_holds_at_the_event_that_names_it(repo):
    repo.add("Use gh", "--forbid-tool", "github/*", "--enforce", "warn")
    repo.add("People merge", "--forbid-tool", "github/merge", "--enforce", "warn")

    def refusal(server, tool):
        call = {"tool_use_id": f"t{next(serial)}", "tool_input": {"path": "a"}}
        first = send(repo, "cursor", "preToolUse", tool_name=f"MCP:{tool}", **call)
        call |= {"tool_name": tool, "tool_input": '{"path": "a"}', "mcp_server_name": server}
        return (first or send(repo, "cursor", "beforeMCPExecution", **call)).get("user_message")

    assert refusal("linear", "search") is None
    assert "People merge" in refusal("github", "merge")
    assert "Use gh" in refusal("github", "merge")
    assert refusal("github", "merge") is None
    repo.reflect("init", "--agent", "cursor")
    assert "beforeMCPExecution" in json.loads((repo / ".cursor/hooks.json").read_text())["hooks"]
