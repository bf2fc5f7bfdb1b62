"""How long recall and the hooks take, as multiples of `python -c pass` in the same run."""

import argparse
import json
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import count, islice
from pathlib import Path

from benchmarks import peers
from benchmarks.stores import make_repo, run, scratch, texts
from benchmarks.timing import (
    Timing,
    in_turns,
    machine,
    peak_megabytes,
    row,
    table,
    timed,
)
from reflectgit.store.files import locked

ROUNDS = 31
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


def report(label: str, timings: Sequence[Timing], note: str = "") -> None:
    """Print a row. A second timing is the other installation's."""
    ours, *others = timings
    beside = (f"{ours.against(other):.2f}" for other in others)
    times = f"{ours.seconds * 1000:,.0f} / {ours.baseline * 1000:,.0f}"
    row(label, f"{ours.ratio:,.1f}", times, *beside, note)


class Store:
    """A repository with hooks and lessons. Each method makes one timed run."""

    def __init__(
        self,
        folder: Path,
        data: Path | None,
        size: int,
        sources: int = SOURCES,
        kept: Path | None = None,
        program: str = "git-reflect",
    ) -> None:
        """The repository is made at `kept`, if that is given, or is the one that is there."""
        self.program = program
        self.lessons = list(islice(texts(data), size))
        self.repo = kept or folder / f"repo{next(_serial)}"
        if not self.repo.exists():
            make_repo(self.repo, self.lessons, sources, program)
        self.label = f"{size:,} lessons" + f", {sources:,} source files" * (sources != SOURCES)
        self.prompt = prompt_of(data)
        self.command = (program, "recall", "--", self.prompt)

    def recall(self) -> float:
        return timed(self.repo, *self.command)

    def agent_hook(self, event: Mapping[str, object]) -> float:
        """In a new session each time, since a repeated event is ignored."""
        payload = {"session_id": f"s{time.time_ns()}", "cwd": str(self.repo), **event}
        return timed(self.repo, self.program, "hook", "claude", stdin=json.dumps(payload))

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


def measure(
    stores: list[Store], label: str, work: Callable[[Store], float], rounds: int, warm_up: int = 2
) -> None:
    report(label, in_turns([partial(work, store) for store in stores], rounds, warm_up))


def searches(stores: list[Store]) -> None:
    ours, built = stores[0], " against ".join(f"{store.recall():.0f} s" for store in stores)
    note = f"{peak_megabytes(ours.repo, *ours.command):.0f} MB; first build {built}"
    report(f"recall, {ours.label}", in_turns([store.recall for store in stores], ROUNDS), note)
    measure(stores, f"agent hook on a prompt, {ours.label}", Store.prompt_hook, ROUNDS)


def everyday(stores: list[Store]) -> None:
    searches(stores)
    measure(stores, f"both git hooks on one commit, {stores[0].label}", Store.git_hooks, ROUNDS)


def cold_hook(stores: list[Store]) -> None:
    """With the background build that it starts kept from running, by holding that one's lock."""

    def work(store: Store) -> float:
        time.sleep(0.5)  # for the last one's child to leave
        return store.prompt_hook()

    with ExitStack() as stack:
        for private in (store.repo / ".git" / "reflect" for store in stores):
            for folder in ("index", "terms"):  # fd4f533 keeps every cache in the first
                shutil.rmtree(private / folder, ignore_errors=True)
            (private / "cache.db").unlink(missing_ok=True)
            stack.enter_context(locked(str(private / "locks" / "background"), 0))
        measure(stores, f"agent hook before any index exists, {stores[0].label}", work, 11, 0)
        time.sleep(2)


def add_rules(store: Store) -> None:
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


def guarded_calls(stores: list[Store]) -> None:
    """Calls that break none of 200 rules, of all five kinds."""
    for store in stores:
        add_rules(store)
    edit = {"file_path": "src/part0/file1.py", "old_string": "return", "new_string": "yield"}
    calls = {
        "a command": ("Bash", {"command": "git status --short && pytest -q 2>&1 | tail -5"}),
        "a command that writes a file": ("Bash", {"command": "git diff > changes.txt"}),
        "an edit": ("Edit", edit),
    }
    for label, (name, given) in calls.items():
        event = {"hook_event_name": "PreToolUse", "tool_name": name, "tool_input": given}
        label = f"{label}, under 200 rules among {stores[0].label}"
        measure(stores, label, partial(Store.agent_hook, event=event), 2 * ROUNDS)


def rebase(store: Store) -> Timing:
    """Time it against the same rebase with no hooks."""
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
    return sorted(pairs, key=lambda timing: timing.ratio)[3]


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
    add(
        "--beside", type=Path, help="another installation's git-reflect, to time in turns with ours"
    )
    args = parser.parse_args()
    data, prefix, kept = (path and path.resolve() for path in (args.data, args.peers, args.kept))
    programs = ["git-reflect", *([str(args.beside.absolute())] if args.beside else [])]
    print(machine())
    with scratch() as folder:

        def stores(size: int, sources: int = SOURCES, kept: Path | None = None) -> list[Store]:
            places = (kept, kept and kept.with_name(f"{kept.name}-beside"))
            pairs = zip(places, programs, strict=False)
            return [Store(folder, data, size, sources, *pair) for pair in pairs]

        beside = ["Times the other"] if args.beside else []
        table("Work", "Times the baseline", "ms / baseline ms", *beside, "Notes")
        if args.large:
            everyday(stores(1_000, sources=50_000))
            everyday(stores(100_000))
            return
        small = stores(1_000)
        everyday(small)
        idle = partial(Store.agent_hook, event=IDLE)
        measure(small, "agent hook with nothing to do", idle, 2 * ROUNDS)
        note = "against the same rebase with no hooks"
        report("a 50-commit rebase", list(map(rebase, small)), note)
        large = stores(10_000)
        cold_hook(large)
        everyday(large)
        label = f"first recall in a new worktree, {large[0].label}"
        measure(large, label, Store.new_worktree, 5, 0)
        guarded_calls(large)
        searches(stores(100_000, kept=kept))
        beside_peers(small[0], prefix)


if __name__ == "__main__":
    main()
