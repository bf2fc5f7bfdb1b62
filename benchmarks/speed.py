"""How long recall and the hooks take, as multiples of `python -c pass` in the same run."""

import argparse
import json
import shutil
import time
from collections.abc import Mapping
from functools import partial
from itertools import count, islice
from pathlib import Path

from benchmarks import peers
from benchmarks.stores import make_repo, run, scratch, texts
from benchmarks.timing import (
    Timing,
    against_python,
    in_turns,
    machine,
    peak_megabytes,
    row,
    table,
    timed,
)
from reflectgit.store.locks import locked

ROUNDS = 21
SOURCES = 200
NO_HOOKS = ("-c", "core.hooksPath=/dev/null")
IDLE = {
    "hook_event_name": "PostToolUse",
    "tool_name": "Bash",
    "tool_input": {"command": "ls"},
    "tool_response": {"stdout": "src"},
}
_serial = count()


def prompt_of(data: Path | None) -> str:
    """Sixty words that are in the store, but not from one lesson."""
    words = [word for _, body in islice(texts(data), 300, 400) for word in body.split()[:12]]
    return " ".join(words[:60])


def report(label: str, timing: Timing, note: str = "") -> None:
    times = f"{timing.seconds * 1000:,.0f} / {timing.baseline * 1000:,.0f}"
    row(label, f"{timing.ratio:,.1f}", times, note)


class Store:
    """A repository with hooks and lessons. Each method makes one timed run."""

    def __init__(
        self,
        folder: Path,
        data: Path | None,
        size: int,
        sources: int = SOURCES,
        kept: Path | None = None,
    ) -> None:
        """The repository is made at `kept`, if that is given, or is the one that is there."""
        self.lessons = list(islice(texts(data), size))
        self.repo = kept or folder / f"repo{next(_serial)}"
        if not self.repo.exists():
            make_repo(self.repo, self.lessons, sources)
        self.label = f"{size:,} lessons" + f", {sources:,} source files" * (sources != SOURCES)
        self.prompt = prompt_of(data)
        self.command = ("git-reflect", "recall", "--", self.prompt)

    def recall(self) -> float:
        return timed(self.repo, *self.command)

    def agent_hook(self, event: Mapping[str, object]) -> float:
        """In a new session each time, since a repeated event is ignored."""
        payload = {"session_id": f"s{time.time_ns()}", "cwd": str(self.repo), **event}
        return timed(self.repo, "git-reflect", "hook", "claude", stdin=json.dumps(payload))

    def prompt_hook(self) -> float:
        return self.agent_hook({"hook_event_name": "UserPromptSubmit", "prompt": self.prompt})

    def new_worktree(self) -> float:
        tree = self.repo.parent / f"tree{next(_serial)}"
        run(self.repo, "git", "worktree", "add", "-q", tree)
        return timed(tree, *self.command)

    def commit(self, *options: str, path: str = "src/part0/file0.py") -> float:
        (self.repo / path).write_text(f"def work():\n    return {time.time_ns()}\n")
        run(self.repo, "git", "add", path)
        return timed(self.repo, "git", *options, "commit", "-qm", "Change")

    def git_hooks(self) -> float:
        return self.commit() - self.commit(*NO_HOOKS)


def searches(store: Store) -> None:
    built = store.recall()
    recall, prompt_hook = in_turns([store.recall, store.prompt_hook], ROUNDS)
    note = f"{peak_megabytes(store.repo, *store.command):.0f} MB; first build {built:.0f} s"
    report(f"recall, {store.label}", recall, note)
    report(f"agent hook on a prompt, {store.label}", prompt_hook)


def everyday(store: Store) -> None:
    searches(store)
    report(f"both git hooks on one commit, {store.label}", against_python(store.git_hooks, ROUNDS))


def cold_hook(store: Store) -> None:
    """With the background build that it starts kept from running, by holding that one's lock."""
    private = store.repo / ".git" / "reflect"

    def work() -> float:
        time.sleep(0.5)  # for the last one's child to leave
        return store.prompt_hook()

    for folder in ("index", "terms"):  # fd4f533 keeps every cache in the first
        shutil.rmtree(private / folder, ignore_errors=True)
    for file in private.glob("cache.db*"):
        file.unlink()
    with locked(str(private / "locks" / "background"), 0):
        timing = against_python(work, 5, 0)
        time.sleep(2)
    report(f"agent hook before any index exists, {store.label}", timing)


def guarded_calls(store: Store) -> None:
    """Calls that break none of 200 rules, of all five kinds."""
    rules = (
        "forbid_command: tool{0} deploy --force|-f",
        "forbid_command: git push remote{0}",
        "forbid: 're:legacy{0}\\w*\\('",
        "forbid: 'ast:legacy{0}($$$)'",
        "forbid: word:OLD{0}",
        "protect: gen{0}/",
        "require_command: make lint{0}",
        "require_change: docs/api{0}.md",
    )
    for number in range(200):
        front = f"title: Rule {number}\n{rules[number % len(rules)].format(number)}"
        (store.repo / f".reflect/lessons/rule{number}.md").write_text(f"---\n{front}\n---\nWhy.\n")
    run(store.repo, "git", "add", ".reflect")
    run(store.repo, "git", *NO_HOOKS, "commit", "-qm", "Add rules")
    edit = {"file_path": "src/part0/file1.py", "old_string": "return", "new_string": "yield"}
    calls = {
        "a command": ("Bash", {"command": "git status --short && pytest -q 2>&1 | tail -5"}),
        "a command that writes a file": ("Bash", {"command": "git diff > changes.txt"}),
        "an edit": ("Edit", edit),
    }
    for label, (name, given) in calls.items():
        event = {"hook_event_name": "PreToolUse", "tool_name": name, "tool_input": given}
        timing = against_python(partial(store.agent_hook, event), 2 * ROUNDS)
        report(f"{label}, under 200 rules among {store.label}", timing)


def rebase(store: Store) -> None:
    git = partial(run, store.repo, "git")
    git("switch", "-qc", "topic")
    for number in range(50):
        store.commit(path=f"src/part1/new{number}.py")
    git("branch", "start")
    git("switch", "-q", "main")
    store.commit()
    git("switch", "-q", "topic")

    def replay(*options: str) -> float:
        git("reset", "-q", "--hard", "start")
        return timed(store.repo, "git", *options, "rebase", "-q", "main")

    pairs = [Timing(replay(), replay(*NO_HOOKS)) for _ in range(7)]
    middle = sorted(pairs, key=lambda timing: timing.ratio)[3]
    report("a 50-commit rebase", middle, "against the same rebase with no hooks")


def beside_peers(store: Store, prefix: Path | None) -> None:
    documents = {f"l{number}": text for number, text in enumerate(store.lessons)}
    others = list(peers.set_up(store.repo.parent / "peers", documents, prefix))
    works = [partial(timed, peer.folder, *peer.command(store.prompt)) for peer in others]
    timings = in_turns([store.recall, *works], ROUNDS)
    table(f"One search, {store.label}", "Times Python's start", "ms", "Times recall")
    for name, timing in zip(["reflectgit", *(p.name for p in others)], timings, strict=True):
        slower = timing.seconds / timings[0].seconds
        row(name, f"{timing.ratio:.1f}", f"{timing.seconds * 1000:,.0f}", f"{slower:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, help="a folder with corpus.jsonl; else made-up text")
    add("--peers", type=Path, help="the npm prefix that holds qmd and mulch")
    add(
        "--large",
        action="store_true",
        help="only 50,000 source files, and a commit among 100,000 lessons",
    )
    add("--kept", type=Path, help="where to keep the store of 100,000 lessons between runs")
    args = parser.parse_args()
    data, prefix, kept = (path and path.resolve() for path in (args.data, args.peers, args.kept))
    print(machine())
    with scratch() as folder:
        table("Work", "Times the baseline", "ms / baseline ms", "Notes")
        if args.large:
            everyday(Store(folder, data, 1_000, sources=50_000))
            everyday(Store(folder, data, 100_000))
            return
        small = Store(folder, data, 1_000)
        everyday(small)
        idle = against_python(partial(small.agent_hook, IDLE), 2 * ROUNDS)
        report("agent hook with nothing to do", idle)
        rebase(small)
        large = Store(folder, data, 10_000)
        cold_hook(large)
        everyday(large)
        worktree = against_python(large.new_worktree, 5, 0)
        report(f"first recall in a new worktree, {large.label}", worktree)
        guarded_calls(large)
        searches(Store(folder, data, 100_000, kept=kept))
        beside_peers(small, prefix)


if __name__ == "__main__":
    main()
