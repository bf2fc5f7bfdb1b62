"""What an agent's shell call costs in hooks, through the command lines that `init` writes.

The commands are only ever payloads. None is run.
"""

import argparse
import json
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from itertools import count, repeat
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from benchmarks.stores import make_repo, read_lines, run, scratch
from benchmarks.timing import machine, row, table

BANS = (
    *("git push --force", "git commit --no-verify", "git reset --hard", "git stash"),
    *("git rebase", "gh pr merge", "gh repo delete", "npm install", "yarn add", "pip install"),
    *("poetry add", "conda install", "brew install", "cargo publish", "go get", "docker system"),
    *("terraform apply", "kubectl delete", "helm uninstall", "make deploy"),
)
MORE_RULES = (
    ("--protect", "src/part0/"),
    ("--forbid-read", ".env"),
    ("--require-command", "make check"),
)
IDLE, STOPPED = "ls -la src", "git push --force origin main"
OUTPUT = 'ok  \tshop/cmd/api\t0.412s\n--- PASS: "TestCheckout" (0.01s)\n' * 16  # about 1 KB
ROUNDS = 41
CALLS_A_PROMPT = 25
_serial = count()


class Cost(NamedTuple):
    wall: float
    cpu: float


def spend(folder: Path, command: Sequence[str], stdin: str = "") -> tuple[Cost, bool]:
    """Run a program. Gives its cost, and whether it refused a call."""

    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    used, started = cpu(), time.perf_counter()
    done = subprocess.run(command, cwd=folder, input=stdin.encode(), capture_output=True)
    cost = Cost(time.perf_counter() - started, cpu() - used)
    return cost, done.returncode == 2 or b'"deny"' in done.stdout


class Guard:
    """A guard's command line for each of Claude Code's events that it takes."""

    def __init__(self, name: str, repo: Path, lines: dict[str, str]) -> None:
        self.name, self.repo, self.lines = name, repo, lines
        self.stops = 0

    def send(self, event: str, **fields: object) -> tuple[Cost, bool]:
        if event not in self.lines:
            return Cost(0, 0), False
        session = "b4a6a1af-1608-4de9-af80-e59081813429"
        payload = {
            "session_id": session,
            "transcript_path": f"{Path.home()}/.claude/projects/-shop/{session}.jsonl",
            "cwd": str(self.repo),
            "prompt_id": "654f2e3f-3615-45c9-bec8-b46da4ad346f",
            "permission_mode": "acceptEdits",
            "hook_event_name": event,
            **fields,
        }
        stdin = json.dumps(payload, ensure_ascii=False, separators=(",", ":"))
        return spend(self.repo, ("sh", "-c", self.lines[event]), stdin)

    def call(self, command: str) -> Cost:
        """Both hooks, or the first alone if it stops the call."""
        call = {"tool_name": "Bash", "tool_input": {"command": command, "description": "Look"}}
        call["tool_use_id"] = f"toolu_{next(_serial)}"
        before, is_stopped = self.send("PreToolUse", **call)
        self.stops += is_stopped
        if is_stopped:
            return before
        response = {"stdout": OUTPUT, "stderr": "", "interrupted": False, "isImage": False}
        after, _ = self.send("PostToolUse", **call, tool_response=response)
        return Cost(before.wall + after.wall, before.cpu + after.cpu)


def ours(folder: Path, name: str, program: str, more: Sequence[tuple[str, str]] = ()) -> Guard:
    repo = make_repo(folder / f"repo{next(_serial)}", [], 3, program)
    run(repo, program, "init", "--agent", "claude")
    for rule in (*(("--forbid-command", ban) for ban in BANS), *more):
        title = " ".join(rule).lstrip("-")
        run(repo, program, "add", title, *rule, "--enforce", "block", "-m", "No")
    run(repo, "git", "add", "-A")
    run(repo, "git", "commit", "-qm", "Rules")
    hooks = json.loads((repo / ".claude/settings.json").read_text())["hooks"]
    path = f'PATH="{Path(program).parent}:$PATH"; ' if "/" in program else ""
    lines = {event: path + groups[0]["hooks"][0]["command"] for event, groups in hooks.items()}
    return Guard(name, repo, lines)


def callusguard(repo: Path, peers: Path) -> Guard:
    """Its wheel has no hook script, so this is the two lines that one needs."""
    patterns = (r"\b" + r"\b.*".join(map(re.escape, ban.split())) + r"\b" for ban in BANS)
    rules = [
        {"id": f"ban{n}", "tool": "Bash", "any": [pattern], "action": "block", "message": "No"}
        for n, pattern in enumerate(patterns)
    ]
    (file := repo.parent / "callusguard.json").write_text(json.dumps({"rules": rules}))
    script = repo.parent / "callusguard_hook.py"
    script.write_text(f"from callusguard.guard.runner import run\nrun({str(file)!r})\n")
    line = f"{peers}/callusguard/bin/python {script}"
    return Guard("callusguard", repo, {"PreToolUse": line})


def safety_net(repo: Path, peers: Path) -> Guard:
    """Its own rules cannot be switched off, so it stops more."""
    rules = []
    for n, (program, *words) in enumerate(map(str.split, BANS)):
        match = {"command_path": [word for word in words if word[0] != "-"]}
        match |= {"any_args": words[-1:]} if words[-1][0] == "-" else {}
        rules.append({"name": f"ban{n}", "command": program, "match": match, "reason": "No"})
    book = {"rulebook_version": 2, "name": "bans", "version": "1", "rules": rules}
    book["allowed_commands"] = sorted({ban.split()[0] for ban in BANS})
    (folder := Path.home() / ".cc-safety-net/rules/bans").mkdir(parents=True)
    (folder / "rulebook.json").write_text(json.dumps(book))
    (folder.parent / "rule.json").write_text(json.dumps({"version": 1, "rules": ["bans"]}))
    line = f"{peers}/node_modules/.bin/cc-safety-net hook --coding-cli"
    return Guard("cc-safety-net", repo, {"PreToolUse": line})


def measure(
    guards: list[Guard], commands: Sequence[str], average: Callable[[list[float]], float]
) -> list[str]:
    """Give each guard's cost in Python's starts, by the clock and in CPU time.

    A prompt comes now and then. It is not counted, but what it costs more for the calls before is.
    """
    costs: list[list[Cost]] = [[] for _ in guards]
    baseline = []
    for number, command in enumerate(commands, 1):
        baseline.append(spend(Path.home(), (sys.executable, "-c", "pass"))[0])
        for guard, own in zip(guards, costs, strict=True):
            own.append(guard.call(command))
            if number % CALLS_A_PROMPT == 0:
                late, plain = (guard.send("UserPromptSubmit", prompt=p)[0] for p in ("Go", "On"))
                own[-1] = Cost(*(a + b - c for a, b, c in zip(own[-1], late, plain, strict=True)))

    def ratio(own: list[Cost], at: int) -> float:
        return average([each[at] for each in own]) / average([each[at] for each in baseline])

    return [f"{ratio(own, 0):.2f} ({ratio(own, 1):.2f})" for own in costs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="a folder with commands.jsonl")
    parser.add_argument("--peers", type=Path, help="where `make bench` installs the peers")
    parser.add_argument("--against", type=Path, help="another installation's git-reflect")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth command")
    given = parser.parse_args()
    samples = read_lines(given.data / "commands.jsonl")[:: given.every] if given.data else []
    peers, other = (path and path.absolute() for path in (given.peers, given.against))
    print(machine())
    with scratch() as folder:
        guards = [
            ours(folder, "reflectgit", "git-reflect"),
            ours(folder, "with three more rules", "git-reflect", MORE_RULES),
            *([ours(folder, "the other installation", str(other))] if other else ()),
        ]
        guards += [each(guards[0].repo, peers) for each in (callusguard, safety_net) if peers]
        for guard in guards:
            guard.send("SessionStart", source="startup")
            for command in BANS:
                guard.call(command)
            if guard.stops != len(BANS):
                raise SystemExit(f"{guard.name} stopped {guard.stops} calls, not {len(BANS)}")
        table("In `python -c pass`, by the clock (and CPU time)", *(g.name for g in guards))
        row("A call that no rule could concern", *measure(guards, [*repeat(IDLE, ROUNDS)], median))
        row("A call that is stopped", *measure(guards, [*repeat(STOPPED, ROUNDS)], median))
        if commands := [each["command"] for each in samples]:
            before = [guard.stops for guard in guards]
            row(f"The mean of {len(commands):,} real commands", *measure(guards, commands, fmean))
            stops = (guard.stops - n for guard, n in zip(guards, before, strict=True))
            row("Of those, stopped", *map(str, stops))


if __name__ == "__main__":
    main()
