"""Precision and recall of `scan` on labelled messages. DATA holds messages.jsonl (text, correction)."""

import argparse
import json
from pathlib import Path

from benchmarks.stores import read_lines, run, scratch
from benchmarks.timing import peak_megabytes, timed

LARGE_BYTES = 200 << 20


def record(kind: str, content: object) -> str:
    return json.dumps({"type": kind, "message": {"content": content}}) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    rows = read_lines(parser.parse_args().data / "messages.jsonl")
    with scratch() as folder:
        talk = "".join(record("assistant", "Done.") + record("user", row["text"]) for row in rows)
        (folder / "talk.jsonl").write_text(talk)
        prompts = json.loads(run(folder, "git-reflect", "scan", "talk.jsonl", "--json"))["prompts"]
        flagged = [row for row, prompt in zip(rows, prompts, strict=True) if prompt["correction"]]
        right, labelled = (sum(row["correction"] for row in group) for group in (flagged, rows))
        print(f"precision {right}/{len(flagged)}, recall {right}/{labelled}")

        chunk = (
            talk + record("user", [{"type": "tool_result", "content": "output\n" * 1000}]) * 1000
        )
        with (folder / "large.jsonl").open("w") as file:
            file.writelines([chunk] * (LARGE_BYTES // len(chunk) + 1))
        small, large = (
            peak_megabytes(folder, "git-reflect", "scan", f) for f in ("talk.jsonl", "large.jsonl")
        )
        seconds = timed(folder, "git-reflect", "scan", "large.jsonl")
        print(
            f"200 MB: {large / small:.2f}x the memory of a small one ({large:.0f} MB), {seconds:.1f} s"
        )


if __name__ == "__main__":
    main()
