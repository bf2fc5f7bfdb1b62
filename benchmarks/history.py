"""How the cost of a commit, an agent's stop and a review grows with the history behind them."""

import json
import shutil
import time
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path

from benchmarks.stores import make_repo, run, scratch, texts
from benchmarks.timing import in_turns, machine, peak_megabytes, row, table, timed
from reflectgit.base import dates, ids
from reflectgit.base.json_text import json_text
from reflectgit.base.layout import EVENTS, REFLECTIONS
from reflectgit.records.model import UNKNOWN, Record
from reflectgit.records.record_files import hashed_path
from reflectgit.risks.model import Risk
from reflectgit.store.events import Event

SHORT, LONG = 1_000, 10_000
LESSONS = 100
SOURCES = 200
ROUNDS = 15
HOUR = 3_600
NO_HOOKS = ("-c", "core.hooksPath=/dev/null")
_serial = count()


def source(number: int) -> str:
    return f"src/part{number % 100}/file{number % SOURCES}.py"


def past_commits(commits: int) -> Iterator[str]:
    """Yield `git fast-import`'s input: an hourly commit with a record and an event."""
    start = int(time.time()) - commits * HOUR
    for number in range(commits):
        when, path = start + number * HOUR, source(number * 7)
        stamp, code = dates.timestamp(when), f"def work():\n    return -{number}\n"
        record = Record(
            *("repo#main", UNKNOWN, UNKNOWN, stamp, "repo", Risk(False, 0.1, "none", "small")),
            files_changed=(path,),
            report=None,
            provenance={"source": "pre-commit", "blobs": {path: ids.digest(code, 12)}},
        )
        written = {path: code}
        event = Event("confirm", f"l{number % LESSONS}", stamp)
        for folder, data in ((REFLECTIONS, record.to_json()), (EVENTS, event.to_json())):
            text = json_text(data)
            written[hashed_path(folder, stamp, text)] = text
        message = f"{'Change' if number % 4 else 'Fix a bug in'} {path}\n"
        yield f"commit refs/heads/main\ncommitter Bench <bench@example.com> {when} +0000\n"
        yield f"data {len(message)}\n{message}" + "from refs/heads/main^0\n" * (number == 0)
        for name, text in written.items():
            yield f"M 100644 inline {name}\ndata {len(text)}\n{text}"


class History:
    """A repository with a long past and a branch of five commits. Each method is one timed run."""

    def __init__(self, folder: Path, commits: int) -> None:
        self.repo = make_repo(folder / f"repo{commits}", islice(texts(None), LESSONS), SOURCES)
        run(self.repo, "git", "fast-import", "--quiet", stdin="".join(past_commits(commits)))
        run(self.repo, "git", "reset", "-q", "--hard")
        run(self.repo, "git", "gc", "-q")
        run(self.repo, "git-reflect", "recall", "work")
        run(self.repo, "git", "switch", "-qc", "topic")
        for number in range(5):
            self.commit(path=source(number))
        run(self.repo, "git", "switch", "-qc", "work")

    def edit(self, path: str) -> None:
        (self.repo / path).write_text(f"def work():\n    return {time.time_ns()}\n")

    def commit(self, *options: str, path: str = source(0)) -> float:
        self.edit(path)
        run(self.repo, "git", "add", path)
        return timed(self.repo, "git", *options, "commit", "-qm", "Change")

    def git_hooks(self) -> float:
        return self.commit() - self.commit(*NO_HOOKS)

    def stop(self) -> float:
        self.edit(source(0))
        event = {"hook_event_name": "Stop", "session_id": f"s{next(_serial)}"}
        payload = json.dumps({**event, "cwd": str(self.repo)})
        return timed(self.repo, "git-reflect", "hook", "claude", stdin=payload)

    def review(self) -> float:
        return timed(self.repo, "git-reflect", "review", "main..topic")

    def review_in_new_clone(self) -> float:
        clone = self.repo.parent / f"clone{next(_serial)}"
        run(self.repo, "git", "clone", "-q", "--branch", "topic", ".", clone)
        seconds = timed(clone, "git-reflect", "review", "--check", "origin/main..HEAD")
        shutil.rmtree(clone)
        return seconds


def compare(
    label: str, work: Callable[[History], float], short: History, long: History, rounds: int
) -> None:
    few, many = in_turns([lambda: work(short), lambda: work(long)], rounds, warm_up=1)
    times = f"{many.seconds * 1000:,.0f} / {few.seconds * 1000:,.0f}"
    row(label, f"{many.seconds / few.seconds:.2f}", times)


def large_file(folder: Path) -> None:
    repo = make_repo(folder / "large", [])
    run(repo, "git-reflect", "add", "No event log", "--type", "guardrail", "--forbid", "log(event)")
    run(repo, "git-reflect", "commit")
    (repo / "data.csv").write_text("".join(f"{n % 1000},{n % 7}\n" for n in range(3_400_000)))
    run(repo, "git", "add", "data.csv")
    peak = peak_megabytes(repo, "git", "commit", "-qm", "Data")
    print(f"\nA commit of a 20 MB file of short lines, under a rule: {peak:.0f} MB at most")


def main() -> None:
    print(machine())
    with scratch() as folder:
        both = History(folder, SHORT), History(folder, LONG)
        table(f"Behind {LONG:,} commits, records and events", f"Times {SHORT:,}", "ms / ms")
        compare("an agent's stop", History.stop, *both, ROUNDS)
        compare("a commit", History.commit, *both, ROUNDS)
        compare("its hooks alone", History.git_hooks, *both, ROUNDS)
        compare("review of a branch", History.review, *both, ROUNDS)
        compare("review --check in a new clone", History.review_in_new_clone, *both, 5)
        large_file(folder)


if __name__ == "__main__":
    main()
