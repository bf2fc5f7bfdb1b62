"""What `audit` finds in labelled conversations, and what a gigabyte of transcripts costs it."""

import argparse
import gzip
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.stores import Row, make_repo, run, scratch
from benchmarks.timing import peak_megabytes, row, table, timed

_KINDS = {"repeated": "text", "failures": "command"}
_SHOWN_FILE = "a line of some file that the agent was shown\n" * 1_400


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with sessions.jsonl.gz")
    parser.add_argument("--large", action="store_true", help="measure the cost instead")
    args = parser.parse_args()
    projects: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    with gzip.open(args.data / "sessions.jsonl.gz", "rt") as lines:
        for event in map(json.loads, lines):
            projects[event["project"]][event["session"]].append(event)
    with scratch() as folder:
        if args.large:
            everything = {id_: each for held in projects.values() for id_, each in held.items()}
            _cost(make_repo(folder / "repo", [], 1), everything)
            return
        table("Project", "List", "Repeats found", "Listed ones that are labelled")
        for name, held in projects.items():
            _score(name, make_repo(folder / name, [], 1), held)


def _cost(repo: Path, held: dict[str, list[Row]]) -> None:
    """The data has no results of calls, so each is padded to make a gigabyte in all."""
    files = _write(repo, held, _SHOWN_FILE)
    audit = ("git-reflect", "audit")
    table("Run", "Figure")
    row("MB of transcripts", f"{sum(file.stat().st_size for file in files) / 1e6:.0f}")
    row("first run, seconds", f"{timed(repo, *audit):.1f}")
    row("second run, seconds", f"{timed(repo, *audit):.1f}")
    for name in ("state.db", "cache.db"):
        (repo / ".git/reflect" / name).unlink()
    row("first run, peak MB", f"{peak_megabytes(repo, *audit):.0f}")


def _score(name: str, repo: Path, held: dict[str, list[Row]]) -> None:
    _write(repo, held)
    found = json.loads(run(repo, "git-reflect", "audit", "--json"))
    for kind, field in _KINDS.items():
        labels = list(_labels(held, "prompt" if kind == "repeated" else "result"))
        sessions = Counter(topic for topic, _ in {label[:2] for label in labels})
        starts = (_start(item[field]) for item in found[kind][:10])
        listed = [{topic for topic, _, text in labels if text == start} for start in starts]
        covered = sum(sessions[topic] - 1 for topic in set().union(*listed))
        repeats, labelled = sessions.total() - len(sessions), sum(map(bool, listed))
        row(name, kind, f"{covered} of {repeats}", f"{labelled} of {len(listed)}")


def _labels(held: dict[str, list[Row]], kind: str) -> Iterator[tuple[str, str, str]]:
    for session, events in held.items():
        commands = {e["seq"]: e.get("command", "") for e in events if e["kind"] == "call"}
        for event in events:
            if event["kind"] == kind and (topic := event.get("label", {}).get("topic")):
                yield topic, session, _start(event.get("text") or commands[event["seq"]])


def _start(text: str) -> str:
    return " ".join(text.split())[:60]


def _write(repo: Path, held: dict[str, list[Row]], padding: str = "") -> list[Path]:
    """Write the conversations where Claude Code would have."""
    folder = Path.home() / ".claude/projects" / re.sub(r"\W|_", "-", str(repo))
    folder.mkdir(parents=True)
    for session, events in held.items():
        with (folder / f"{session}.jsonl").open("w") as file:
            for event in events:
                role = "assistant" if event["kind"] == "call" else "user"
                record = {"type": role, "sessionId": session, "cwd": str(repo)}
                record |= {"timestamp": event["time"], "message": _message(event, padding)}
                print(json.dumps(record), file=file)
    return list(folder.iterdir())


def _message(event: Row, padding: str) -> Row:
    if event["kind"] == "call":
        given = {"command": event.get("command"), "file_path": event.get("path")}
        block = {"type": "tool_use", "id": event["seq"], "name": event["tool"], "input": given}
    elif event["kind"] == "result":
        output = event.get("error") or event.get("masked") or padding
        block = {"type": "tool_result", "tool_use_id": event["seq"], "content": output}
        block["is_error"] = event["status"] != "ok"
    else:
        block = {"type": "text", "text": event.get("text", "[Request interrupted by user]")}
    return {"content": [block]}


if __name__ == "__main__":
    main()
