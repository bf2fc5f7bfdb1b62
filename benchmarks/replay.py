"""What a team would see: a repository's latest commits, made again with the hooks on.

The lessons are all that `import` finds at the start, approved unread. If the repository keeps mulch
records, it also asks whether a commit's code finds the lessons that the same commit recorded.
"""

import argparse
import json
import re
import subprocess
from collections import Counter
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from benchmarks.stores import run, scratch
from benchmarks.timing import row, table

RECORDS = ".mulch/expertise"
MOST_OWN_LESSONS = 4  # a commit with more is a reorganisation of the records
CODE = ("*.ts", "*.py", "*.go")
SAME_WORDS = 0.95


class Replayed(NamedTuple):
    subject: str
    printed: str
    comment: str


def git(repo: Path, *args: str) -> str:
    return run(repo, "git", *args)


def clone(source: Path, repo: Path, start: str, *commands: str) -> Path:
    """Clone at `start`, with the source's tip tagged `tip`, and run our commands there."""
    git(repo.parent, "clone", "-q", str(source), str(repo))
    git(repo, "tag", "-f", "tip")
    git(repo, "checkout", "-qB", "replay", start)
    git(repo, "remote", "remove", "origin")
    for command in commands:
        git(repo, "reflect", *command.split())
    return repo


def stage(repo: Path, commit: str, *paths: str) -> bool:
    """Stage a commit's diff. False if it is empty or does not apply."""
    asked = ("git", "diff", "--binary", f"{commit}^", commit, "--", *paths)
    patch = subprocess.check_output(asked, cwd=repo)
    applied = subprocess.run(
        ("git", "apply", "--index"), cwd=repo, input=patch, capture_output=True
    )
    return not applied.returncode


def replay(repo: Path) -> list[Replayed]:
    replayed = []
    for commit in git(repo, "rev-list", "--first-parent", "--reverse", "HEAD..tip").split():
        if stage(repo, commit):
            subject = git(repo, "log", "-1", "--format=%s", commit).strip()
            asked = ("git", "commit", "-qm", subject)
            done = subprocess.run(asked, cwd=repo, capture_output=True, text=True, check=True)
            comment = git(repo, "reflect", "review", "HEAD~1..HEAD", "--format", "markdown")
            replayed.append(Replayed(subject, done.stderr, comment))
    return replayed


def report_noise(repo: Path, replayed: list[Replayed]) -> None:
    known = {
        lesson["id"] for lesson in json.loads(git(repo, "reflect", "list", "--json"))["lessons"]
    }
    shown = [known.intersection(each.printed.split()) for each in replayed]
    showings = Counter(id_ for ids in shown for id_ in ids)
    lines = [len(re.findall(r"(?m)^.*\S", each.comment)) for each in replayed]
    row("Lessons, commits", f"{len(known)}, {len(replayed)}")
    row("Lessons shown for each commit", f"{mean(map(len, shown)):.2f}")
    row("Most showings of one lesson", str(max(showings.values(), default=0)))
    row("Commits that print anything", str(sum(bool(each.printed) for each in replayed)))
    row("Commits with a review comment", str(sum(map(bool, lines))))
    row("Median comment, in lines", f"{median(filter(None, lines)) if any(lines) else 0:g}")


def vocabulary(text: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]{3,}", text.lower()))


def own_lessons(repo: Path, commit: str, lessons: dict[str, set[str]]) -> set[str]:
    """Find the lessons that were imported from the records that a commit added."""
    patch = git(repo, "diff", f"{commit}^", commit, "--", RECORDS)
    before, after = (
        {record.get("id"): record for record in map(json.loads, re.findall(lines, patch))}
        for lines in (r"(?m)^-(\{.*\})$", r"(?m)^\+(\{.*\})$")
    )
    own = set()
    for id_ in after.keys() - before.keys():
        fields = ("content", "description", "rationale", "resolution")
        if said := vocabulary(" ".join(str(after[id_].get(field, "")) for field in fields)):
            own |= {key for key, has in lessons.items() if len(said & has) > SAME_WORDS * len(said)}
    return own


def report_finding(repo: Path) -> None:
    def hits(*flags: str) -> dict[str, str]:
        answer = json.loads(git(repo, "reflect", "recall", "--json", *flags))
        return {hit["id"]: f"{hit['title']} {hit['body']}" for hit in answer["hits"]}

    lessons = {id_: vocabulary(text) for id_, text in hits("-n", "100000").items()}
    found = []
    recording = ("rev-list", "--first-parent", "--min-parents=1", "tip", "--", RECORDS)
    for commit in git(repo, *recording).split():
        own = own_lessons(repo, commit, lessons)
        has_code = git(repo, "diff", "--name-only", f"{commit}^", commit, "--", *CODE)
        if has_code and 0 < len(own) <= MOST_OWN_LESSONS:
            git(repo, "checkout", "-qf", f"{commit}^")
            stage(repo, commit, ".", ":!.mulch")
            found.append(not own.isdisjoint(hits("--staged", "--strict", "-n", "3")))
            git(repo, "reset", "-q", "--hard")
    row("Commits that find their own lesson", f"{sum(found)} of {len(found)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--commits", type=int, default=60)
    parser.add_argument("--log", type=Path, help="write what was printed, and each comment, here")
    args = parser.parse_args()
    source, approve = args.repository.resolve(), "drafts approve --all"
    with scratch() as folder:
        table("Figure", source.name)
        start = ("init", "import", "import --from history", approve, "commit")
        repo = clone(source, folder / "noise", f"HEAD~{args.commits}", *start)
        report_noise(repo, replayed := replay(repo))
        if args.log:
            args.log.write_text("".join("===== {}\n{}{}".format(*each) for each in replayed))
        if git(repo, "ls-tree", "tip", RECORDS):
            start_all = ("init --hooks none", "import --from mulch", approve)
            report_finding(clone(source, folder / "finding", "HEAD", *start_all))


if __name__ == "__main__":
    main()
