"""Rank labelled commits by `risk --each`, and time it against `git log --numstat`.

DATA holds commits.jsonl: each commit's subject, and its paths with their added and deleted lines.
Each project is rebuilt as a git repository of made-up lines in those amounts.
"""

import argparse
import json
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, cycle, islice
from math import log1p
from pathlib import Path
from statistics import median

from benchmarks.stores import Row, read_lines, run, scratch
from benchmarks.timing import timed
from reflectgit.learning.calibration import auc

TIMED_COMMITS = 5_000


def rebuild(repo: Path, rows: list[Row]) -> Path:
    repo.mkdir()
    run(repo, "git", "init", "-q")
    stream = "".join(_commits(rows)).encode()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo, input=stream, check=True)
    return repo


def _commits(rows: list[Row]) -> Iterator[str]:
    def data(text: str) -> str:
        return f"data {len(text.encode())}\n{text}\n"

    contents: dict[str, list[str]] = defaultdict(list)
    numbers = count()
    for row in rows:
        yield f"commit refs/heads/main\ncommitter Bench <bench@example.com> {row['time']} +0000\n"
        yield data(row["subject"])
        for file in row["files"]:
            lines = contents[file["path"]]
            del lines[: file["deleted"] or 0]
            lines += [f"line {number}\n" for number in islice(numbers, file["added"] or 0)]
            yield f"M 644 inline {json.dumps(file['path'], ensure_ascii=False)}\n"
            yield data("".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    rows = read_lines(parser.parse_args().data / "commits.jsonl")
    with scratch() as folder:
        projects = sorted({row["project"] for row in rows})
        for project in projects:
            own = [row for row in rows if row["project"] == project]
            printed = run(rebuild(folder / project, own), "git-reflect", "risk", "--each", "--json")
            for row, line in zip(own, reversed(printed.splitlines()), strict=True):
                row |= json.loads(line)
        print(f"{'':<12}{'likelihood':>12}{'lines added':>13}{'floor':>8}{'flagged':>9}")
        for project in (*projects, "all"):
            own = [row for row in rows if project in (row["project"], "all")]
            scores = (
                lambda row: row["likelihood"],
                lambda row: log1p(sum(file["added"] or 0 for file in row["files"])),
                lambda row: row["score"],
            )
            labelled = [row for row in own if row["buggy"] is not None]
            areas = [auc([(score(row), row["buggy"]) for row in labelled]) for score in scores]
            flagged = sum(row["needs_review"] for row in own) / len(own)
            likely, added, floor = ("-" if area is None else f"{area:.3f}" for area in areas)
            print(f"{project:<12}{likely:>12}{added:>13}{floor:>8}{flagged:9.1%}")

        repo = rebuild(folder / "long", list(islice(cycle(rows), TIMED_COMMITS)))
        pairs = [
            (
                timed(repo, "git-reflect", "risk", "--each", "--json"),
                timed(repo, "git", "log", "--numstat"),
            )
            for _ in range(5)
        ]
        ours, gits = map(median, zip(*pairs, strict=True))
        print(
            f"{TIMED_COMMITS:,} commits: {ours / gits:.2f}x git log --numstat ({ours:.1f} s / {gits:.1f} s)"
        )


if __name__ == "__main__":
    main()
