"""Say how many of a repository's latest commits need review, and draw reasons to be labelled.

With `--against`, it also lists the commits that only that other `git-reflect` flags.
"""

import argparse
import json
import random
from pathlib import Path
from statistics import median

from benchmarks.stores import Row, run, scratch

COMMITS = 200
DRAWN = 100


def cut_off(source: Path, clone: Path) -> str:
    """Clone the latest `COMMITS` commits that are not merges, and return their range."""
    run(clone.parent, "git", "clone", "-q", "--shared", "--no-checkout", source, clone)
    taken, parents, left = set(), set(), COMMITS
    for line in run(clone, "git", "rev-list", "--date-order", "--parents", "HEAD").splitlines():
        commit, *own = line.split()
        if left:
            taken.add(commit)
            parents.update(own)
            left -= len(own) < 2
    edge = sorted(parents - taken)
    # Without the older history, `risk` does not spend its time counting earlier fixes.
    (clone / ".git" / "shallow").write_text("".join(f"{commit}\n" for commit in edge))
    joined = (f"-p{commit}" for commit in edge)
    return run(clone, "git", "commit-tree", "-mBase", *joined, "HEAD^{tree}").strip() + "..HEAD"


def flagged(clone: Path, program: str | Path, commits: str) -> dict[str, Row]:
    printed = run(clone, program, "risk", "--each", "--json", commits)
    rows = map(json.loads, printed.splitlines())
    return {row["commit"]: row for row in rows if row["needs_review"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--against", type=Path, metavar="PROGRAM")
    args = parser.parse_args()
    shares, reasons, dropped, earlier = [], [], [], 0
    with scratch() as folder:
        for number, source in enumerate(args.repositories):
            clone = folder / str(number)
            commits = cut_off(source.resolve(), clone)
            ours = flagged(clone, "git-reflect", commits)
            theirs = flagged(clone, args.against, commits) if args.against else {}
            shares.append(len(ours) / COMMITS)
            earlier += len(theirs)
            reasons += [f"{source} {id_[:10]} {row['reason']}" for id_, row in ours.items()]
            dropped += [
                f"{source} {c[:10]} {r['reason']}" for c, r in theirs.items() if c not in ours
            ]
            other = f", against {len(theirs) / COMMITS:.1%}" if args.against else ""
            print(f"{source}: {shares[-1]:.1%} flagged{other}", flush=True)
    print(f"Median: {median(shares):.1%}\n\nDrawn from {len(reasons)} reasons:")
    print(*random.Random(1).sample(reasons, min(DRAWN, len(reasons))), sep="\n")
    if args.against:
        print(f"\nNo longer flagged, of {earlier}:", *dropped, sep="\n")


if __name__ == "__main__":
    main()
