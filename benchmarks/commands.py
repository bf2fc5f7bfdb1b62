"""How often the command patterns stop a real command wrongly, or miss one. None is ever run."""

import argparse
import json
from pathlib import Path

from benchmarks.stores import make_repo, read_lines, run, scratch
from benchmarks.timing import row, table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with commands.jsonl and patterns.json")
    data = parser.parse_args().data.resolve()
    samples = read_lines(data / "commands.jsonl")
    with scratch() as folder:
        repo = make_repo(folder / "repo", [], 1)
        for pattern in json.loads((data / "patterns.json").read_text()):
            run(repo, "git-reflect", "add", pattern, "-m", "", "--forbid-command", pattern)
        transcript = folder / "commands.jsonl"
        with transcript.open("w") as file:
            for index, each in enumerate(samples):
                id_, given = f"call{index}", {"command": each["command"]}
                call = {"type": "tool_use", "id": id_, "name": "Bash", "input": given}
                done = {"type": "tool_result", "tool_use_id": id_, "content": ""}
                for role, block in (("assistant", call), ("user", done)):
                    print(json.dumps({"type": role, "message": {"content": [block]}}), file=file)
        result = run(repo, "git-reflect", "backtest", "--transcript", transcript, "--json")
    stopped = {(match["command"], match["rule"]) for match in json.loads(result)["matches"]}
    wanted = {(each["command"], pattern) for each in samples for pattern in each["matches"]}
    table("Commands", "Matches", "Wrong stops", "Misses")
    row(*map(str, map(len, (samples, wanted, stopped - wanted, wanted - stopped))))
    for label, pairs in (("wrong stop", stopped - wanted), ("miss", wanted - stopped)):
        for command, pattern in sorted(pairs):
            print(f"{label} of {pattern}: {command!r}")


if __name__ == "__main__":
    main()
