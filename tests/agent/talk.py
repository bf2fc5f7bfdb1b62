"""Small payloads and transcripts in each client's form."""

import json
import time
import zlib
from itertools import count
from pathlib import Path

CLIENTS = ("claude", "codex", "copilot", "gemini")
EVENTS = {
    "start": ("SessionStart", "SessionStart", "sessionStart", "SessionStart"),
    "prompt": ("UserPromptSubmit", "UserPromptSubmit", "userPromptSubmitted", "BeforeAgent"),
    "before": ("PreToolUse", "PreToolUse", "preToolUse", "BeforeTool"),
    "tool": ("PostToolUse", "PostToolUse", "postToolUse", "AfterTool"),
    "stop": ("Stop", "Stop", "agentStop", "AfterAgent"),
    "compact": ("PreCompact", "PreCompact", "preCompact", "PreCompress"),
    "end": ("SessionEnd", "SessionEnd", "sessionEnd", "SessionEnd"),
}
serial = count()


class Agent:
    def __init__(self, repo, client="claude", session="session-1"):
        self.repo, self.client, self.session = repo, client, session

    def ask(self, kind, event=None, env=None, **fields):
        """The hook's whole answer."""
        name = event or EVENTS[kind][CLIENTS.index(self.client)]
        payload = {"cwd": str(self.repo.root), **fields}
        if self.client == "copilot":
            payload = {"sessionId": self.session, "timestamp": next(serial), **payload}
        else:
            ids = {"session_id": self.session, "turn_id": f"t{next(serial)}"}
            payload = {"hook_event_name": name, **ids, **payload}
        words = [self.client, name] if self.client == "copilot" else [self.client]
        done = self.repo.at("..").reflect("hook", *words, stdin=json.dumps(payload), env=env)
        assert done.stderr == ""
        return json.loads(done.stdout or "{}")

    def send(self, kind, event=None, env=None, **fields):
        """What the model is told. What the person is told is kept in `notice`."""
        name = event or EVENTS[kind][CLIENTS.index(self.client)]
        answer = self.ask(kind, event, env, **fields)
        self.notice = answer.pop("systemMessage", "")
        if "decision" in answer or not answer:
            return answer.get("reason", "")
        if self.client == "copilot":
            assert list(answer) == ["additionalContext"]
            return answer["additionalContext"]
        assert env or list(answer) == ["hookSpecificOutput"]
        assert answer["hookSpecificOutput"]["hookEventName"] == name
        return answer["hookSpecificOutput"]["additionalContext"]

    def say(self, prompt, **fields):
        return self.send("prompt", prompt=prompt, **fields)

    def tries(self, command=None, path=None, text="", old=None, **fields):
        """Ask before a call. Returns the refusal, or nothing, after checking its shape."""
        answer = self.ask("before", **self._call(command, path, text, old), **fields)
        if self.client in ("claude", "codex") and answer:
            assert list(answer) == ["hookSpecificOutput"]
            answer = answer["hookSpecificOutput"]
            assert answer.pop("hookEventName") == "PreToolUse"
        keys = ["decision", "reason"]
        keys = (
            keys if self.client == "gemini" else ["permissionDecision", "permissionDecisionReason"]
        )
        assert list(answer) in ([], keys)
        self.decision = answer.get(keys[0])
        assert self.decision in (None, "deny", "ask")
        return answer.get(keys[1], "")

    def did(self, command=None, path=None, text=""):
        """Report a call that went well, and make its edit."""
        if path:
            self.repo.write(path, text)
        self.send("tool", **self._call(command, path, text, None))

    def _call(self, command, path, text, old):
        file = str(self.repo / (path or ""))
        if command is not None:
            names, given = ("Bash", "Bash", "bash", "run_shell_command"), {"command": command}
        elif self.client == "codex":
            lines = [f"-{line}" for line in (old or "").splitlines()]
            lines += [f"+{line}" for line in text.splitlines()]
            head = f"*** Add File: {path}" if old is None else f"*** Update File: {path}\n@@"
            patch = "\n".join(["*** Begin Patch", head, *lines, "*** End Patch"])
            names, given = ["apply_patch"] * 4, {"command": patch}
        elif self.client == "copilot":
            edit = {"file_text": text} if old is None else {"old_str": old, "new_str": text}
            names, given = ["create" if old is None else "edit"] * 4, {"path": file, **edit}
        elif old is None:
            names, given = ("Write", "", "", "write_file"), {"file_path": file, "content": text}
        else:
            names = ("Edit", "", "", "replace")
            given = {"file_path": file, "old_string": old, "new_string": text}
        keys = ("toolName", "toolArgs") if self.client == "copilot" else ("tool_name", "tool_input")
        return dict(zip(keys, (names[CLIENTS.index(self.client)], given), strict=True))

    def fail(self, command, output):
        shell = {"tool_name": "Bash", "tool_input": {"command": command}}
        if self.client == "claude":
            return self.send("tool", "PostToolUseFailure", **shell, error=f"Exit code 1\n{output}")
        if self.client == "codex":
            file = transcript(self.repo, "codex", [("run", command, 1, output)])
            ids = {"tool_use_id": "c0", "transcript_path": str(file)}
            return self.send("tool", **shell, **ids, tool_response=output)
        if self.client == "copilot":
            result = {"textResultForLlm": f"{output}\n<shellId: 0 completed with exit code 1>"}
            return self.send(
                "tool", toolName="bash", toolArgs={"command": command}, toolResult=result
            )
        return self.send(
            "tool", **shell, tool_response={"llmContent": f"Output: {output}\nExit Code: 1"}
        )

    def read(self, path):
        if self.client == "copilot":
            return self.send("tool", toolName="view", toolArgs={"path": str(self.repo / path)})
        given = (
            {"command": f"sed -n 1,9p {path}"} if self.client == "codex" else {"file_path": path}
        )
        return self.send("tool", tool_name="Read", tool_input=given, tool_response="")


def transcript(repo, client, steps, name="talk"):
    lines = (f"{json.dumps(each)}\n" for each in records_of(client, steps))
    return repo.write(f"../{name}.jsonl", "".join(lines))


def held(repo, steps, name="talk", day="2026-01-05"):
    """Put a conversation where Claude Code keeps those of this folder."""
    about = {"sessionId": name, "cwd": str(repo.root)}
    about["timestamp"] = f"{day}T10:00:00.{zlib.crc32(name.encode()) % 10**6:06}Z"
    slug = "".join(char if char.isalnum() else "-" for char in str(repo.root))
    file = Path(repo.env["HOME"], ".claude", "projects", slug, f"{name}.jsonl")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(f"{json.dumps(r | about)}\n" for r in records_of("claude", steps)))
    return file


def records_of(client, steps):
    """Steps are ("user", text), ("agent", text) and ("run", command, exit code, output)."""
    form = {"claude": _claude, "codex": _codex, "copilot": _copilot, "gemini": _gemini}[client]
    return [record for number, step in enumerate(steps) for record in form(f"c{number}", *step)]


def _claude(id_, kind, text, code=0, output=""):
    if kind != "run":
        return [{"type": kind.replace("agent", "assistant"), "message": {"content": text}}]
    use = {"type": "tool_use", "id": id_, "name": "Bash", "input": {"command": text}}
    result = {"type": "tool_result", "tool_use_id": id_, "is_error": bool(code), "content": output}
    return _claude(id_, "agent", [use]) + _claude(id_, "user", [result])


def _codex(id_, kind, text, code=0, output=""):
    item = {"type": f"{kind.title()}Message", "id": id_, "content": [{"text": text}]}
    if kind == "run":
        item = {"type": "CommandExecution", "id": id_, "command": ["sh", "-c", text]}
        item |= {"exit_code": code, "aggregated_output": output}
    echo = {"type": "response_item", "payload": {"role": "user", "content": "Never mind me"}}
    return [echo, {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}]


def _copilot(id_, kind, text, code=0, output=""):
    if kind != "run":
        return [
            {"type": f"{kind.replace('agent', 'assistant')}.message", "data": {"content": text}}
        ]
    start = {"toolCallId": id_, "toolName": "bash", "arguments": {"command": text}}
    end = {"toolCallId": id_, "shellExecution": {"exitCode": code}, "result": {"content": output}}
    return [
        {"type": "tool.execution_start", "data": start},
        {"type": "tool.execution_complete", "data": end},
    ]


def _gemini(id_, kind, text, code=0, output=""):
    if kind != "run":
        return [
            {"id": id_, "type": kind.replace("agent", "gemini"), "content": [{"text": text}]}
        ] * 2
    result = [{"functionResponse": {"response": {"output": f"{output}\nExit Code: {code}"}}}]
    call = {
        "id": id_,
        "name": "sh",
        "args": {"command": text},
        "status": "success",
        "result": result,
    }
    return [{"id": id_, "type": "gemini", "content": "", "toolCalls": [call]}] * 2


def eventually(holds):
    """For what a background process does."""
    for _ in range(2400):
        if holds():
            return True
        time.sleep(0.05)
    return False
