"""Say something in one conversation, and see which calls of later ones the hooks stop.

DATA holds cases.jsonl: `said`, the calls to `stop` and those to `allow`. A call is a `command`, a
`path` with its `text`, or `finish`. benchmarks/stated/ has four such folders.
"""

import argparse
import io
import json
import os
import shutil
import sys
from contextlib import redirect_stdout
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile

from benchmarks.stores import Row, read_lines, run, scratch
from reflectgit.agent import hook

FILES = ("src/app.py", "gen/api.py", "migrations/0001_init.sql", "uv.lock", "pyproject.toml")
serial = count()


def send(repo: Path, session: str, event: str, **fields: object) -> Row:
    """Give Claude Code's payload to the hook, in this process, and return its answer."""
    payload = {"hook_event_name": event, "session_id": session, "cwd": str(repo), **fields}
    with TemporaryFile() as file, redirect_stdout(io.StringIO()) as answer:
        file.write(json.dumps(payload).encode())
        file.seek(0)
        os.dup2(file.fileno(), sys.stdin.fileno())
        hook.run("claude", "")
    return json.loads(answer.getvalue() or "{}")


def tool_use(repo: Path, call: Row) -> Row:
    if "command" in call:
        name, given = "Bash", {"command": call["command"]}
    else:
        name, given = "Write", {"file_path": str(repo / call["path"]), "content": call["text"]}
    return {"tool_name": name, "tool_input": given, "tool_use_id": f"t{next(serial)}"}


def is_stopped(repo: Path, call: Row) -> bool:
    """Edit a file in a new conversation, and then try the call."""
    session = f"later-{next(serial)}"
    edit = {"path": "src/app.py", "text": f"value = {next(serial)}\n"}
    (repo / edit["path"]).write_text(edit["text"])
    send(repo, session, "PostToolUse", **tool_use(repo, edit), tool_response={})
    if call.get("finish"):
        return send(repo, session, "Stop").get("decision") == "block"
    answer = send(repo, session, "PreToolUse", **tool_use(repo, call))
    return answer.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"


def make_template(repo: Path) -> Path:
    for path in FILES:
        (repo / path).parent.mkdir(parents=True, exist_ok=True)
        (repo / path).write_text("# start\n")
    run(repo, "git", "init", "-q", "--template=")
    run(repo, "git-reflect", "init", "--hooks", "none")
    run(repo, "git", "add", "-A")
    run(repo, "git", "commit", "-qm", "Start")
    return repo


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--verbose", action="store_true", help="list each miss and wrong stop")
    args = parser.parse_args()
    cases = read_lines(args.data / "cases.jsonl")
    held = wrong_stops = 0
    with scratch() as folder:
        template = make_template(folder / "template")
        for number, case in enumerate(cases):
            repo = shutil.copytree(template, folder / f"case{number}")
            send(repo, "first", "UserPromptSubmit", prompt=case["said"])
            missed = [call for call in case["stop"] if not is_stopped(repo, call)]
            wrong = [call for call in case["allow"] if is_stopped(repo, call)]
            held += bool(case["stop"]) and not missed
            wrong_stops += len(wrong)
            if args.verbose and (missed or wrong):
                print(f"{case['said']!r}: missed {missed}, wrongly stopped {wrong}")
    repeats = sum(bool(case["stop"]) for case in cases)
    allowed = sum(len(case["allow"]) for case in cases)
    print(f"{held} of {repeats} repeats stopped; {wrong_stops} wrong stops in {allowed} calls")


if __name__ == "__main__":
    main()
