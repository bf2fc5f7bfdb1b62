"""Only a known exit status of 0 meets a rule, on payloads as the real clients send them."""

import json

import pytest

from tests.agent.talk import Agent, transcript

pytestmark = pytest.mark.usefixtures("unhooked")
COMMIT = "git add -A && git commit -m x"
TEST = {"command": "make test"}


def claude(response):
    return "claude", {"tool_name": "Bash", "tool_input": TEST, "tool_response": response}


def copilot(text, tool="bash", given=TEST):
    result = {"resultType": "success", "textResultForLlm": text}
    return "copilot", {"toolName": tool, "toolArgs": given, "toolResult": result}


def gemini(text, tool="run_shell_command", given=TEST):
    response = {"llmContent": f"<untrusted_context>\n{text}\n</untrusted_context>"}
    return "gemini", {"tool_name": tool, "tool_input": given, "tool_response": response}


def owing(repo, client):
    repo.add("Test first", "--require-command", "make test")
    repo.sh("git add -A; git commit -qm Rule")
    agent = Agent(repo, client)
    agent.did(path="app.py", text="x")
    assert agent.tries(COMMIT)
    return agent


@pytest.mark.parametrize(
    ("client", "fields", "passes"),
    [
        (*claude({"stdout": "ok"}), True),
        (*claude({"returnCodeInterpretation": "Files differ"}), False),
        (*claude({"backgroundTaskId": "b1", "timedOutAfterMs": 9}), False),
        (*claude({"interrupted": True}), False),
        (*copilot("ok\n<shellId: 7 completed with exit code 0>"), True),
        (*copilot("Exit code: 0\n<command with shellId: 7 is still running after 30 s>"), False),
        (*copilot("output that was cut off"), False),
        (*gemini("Output: Command was fine\nProcess Group PGID: 9"), True),
        (*gemini("Output: (empty)\nSignal: 9\nProcess Group PGID: 9"), False),
        (*gemini("Command was cancelled by user before it could complete."), False),
        (*gemini("Command moved to background (PID: 9). Output hidden."), False),
        ("codex", {"tool_name": "Bash", "tool_input": TEST, "tool_response": "ok"}, False),
    ],
)
def test_a_command_counts_only_if_it_is_known_to_have_passed(repo, client, fields, passes):
    agent = owing(repo, client)
    agent.send("tool", **fields)
    assert bool(agent.tries(COMMIT)) != passes


def test_codexs_status_is_found_behind_a_long_output(repo):
    agent, output = owing(repo, "codex"), "error: only a test's own\n" * 40_000
    file = transcript(repo, "codex", [("run", "make test", 0, output)])
    ids = {"tool_use_id": "c0", "transcript_path": str(file)}
    agent.send("tool", tool_name="Bash", tool_input=TEST, tool_response="Exit code: 1", **ids)
    assert not agent.tries(COMMIT)


def claude_notifies(agent, status):
    how = f"failed with exit code {status}" if status else "completed (exit code 0)"
    agent.say(
        "<task-notification>\n<task-id>b1</task-id>\n"
        f"<status>{how.split()[0]}</status>\n"
        f'<summary>Background command "make test" {how}</summary>\n</task-notification>'
    )


def copilot_reads(agent, status):
    text = f"<shellId: 7 completed with exit code {status}>"
    agent.send("tool", **copilot(text, "read_bash", {"shellId": "7"})[1])


def copilot_notifies(agent, status):
    how = f"has exited with exit code {status}" if status else "has completed successfully"
    message = f'Shell command "completed successfully" (shellId: 7) {how}.'
    assert agent.ask("tool", "notification", hook_event_name="Notification", message=message) == {}


def gemini_lists(agent, status):
    text = f"- [PID 8] RUNNING: `serve`\n- [PID 9] EXITED: `make test` (Exit Code: {status})"
    agent.send("tool", **gemini(text, "list_background_processes", {})[1])


@pytest.mark.parametrize(
    ("client", "start", "report"),
    [
        (*claude({"backgroundTaskId": "b1"}), claude_notifies),
        (*copilot("<command started in background with shellId: 7>"), copilot_reads),
        (
            *copilot("<command with shellId: 7 is still running after 30 seconds.>"),
            copilot_notifies,
        ),
        (*gemini("Command is running in background. PID: 9. Initial output:"), gemini_lists),
    ],
)
def test_a_background_command_counts_once_it_passes_for_what_came_before(
    repo, client, start, report
):
    agent = owing(repo, client)
    agent.send("tool", **start)
    report(agent, 3)
    report(agent, 0)  # of a command that is not known
    assert agent.tries(COMMIT)

    agent.send("tool", **start)
    agent.did(path="app.py", text="written while it ran")
    report(agent, 0)
    assert agent.tries(COMMIT)

    agent.send("tool", **start)
    assert agent.tries(COMMIT)
    report(agent, 0)
    assert not agent.tries(COMMIT)


def test_a_shell_that_is_used_again_forgets_its_earlier_command(repo):
    agent = owing(repo, "copilot")
    agent.send("tool", **copilot("<command started in background with shellId: 7>")[1])
    other = copilot("<shellId: 7 completed with exit code 0>", given={"command": "ls"})
    agent.send("tool", **other[1])
    copilot_reads(agent, 0)
    assert agent.tries(COMMIT)


def test_a_slow_failure_recalls_its_lesson(repo):
    repo.add("OperationalError: database ledger is locked", "-m", "Stop the exporter first.")
    text = "OperationalError: database ledger is locked\n<shellId: 7 completed with exit code 3>"
    told = Agent(repo, "copilot").send("tool", **copilot(text, "read_bash", {"shellId": "7"})[1])
    assert "Stop the exporter" in told


def test_a_prompt_that_an_agent_wrote_is_not_the_persons(repo):
    agent, words = Agent(repo), [f"Never run `{name}`." for name in ("aa", "bb", "cc", "dd", "ee")]
    agent.send("stop", session_crons=[{"prompt": words[0]}])
    agent.send("tool", tool_name="ScheduleWakeup", tool_input={"prompt": words[1]})
    agent.say(words[0])
    agent.say(words[1])
    agent.say(words[2], source="loop_wakeup")
    Agent(repo, "copilot", "a1").say(words[3], agentId="a1", parentAgentId="s1")
    agent.say(words[4])
    assert [draft["rules"][0]["pattern"] for draft in repo.json("drafts")["lessons"]] == ["ee"]


@pytest.mark.parametrize("route", ["copilot", "claude"])
def test_vs_code_is_refused_in_the_shape_that_it_reads(repo, route):
    repo.add("No marker files", "--forbid-command", "touch")
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", "timestamp": "2026-12-01"}
    payload |= {"tool_name": "run_in_terminal", "tool_input": {"command": "touch marker"}}
    answer = json.loads(repo.reflect("hook", route, stdin=json.dumps(payload)).stdout)
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"
