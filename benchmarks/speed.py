"""How long recall and the hooks take, as multiples of `python -c pass` in the same run."""

import argparse
import json
import shutil
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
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

ROUNDS = 31
SOURCES = 200
NO_HOOKS = ("-c", "core.hooksPath=/dev/null")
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
        self, repo: Path, data: Path | None, size: int, sources: int, program: Path
    ) -> None:
        """The repository is made, unless it is there from an earlier run."""
        self.repo, self.program = repo, program
        self.lessons = list(islice(texts(data), size))
        if not repo.exists():
            make_repo(repo, self.lessons, sources, str(program))
        run(repo, program, "init", "--hooks", "plain", "--agent", "claude")
        run(repo, "git", "add", "-A")
        run(repo, "git", *NO_HOOKS, "commit", "--allow-empty", "-qm", "Set up")
        self.hooks = json.loads((repo / ".claude/settings.json").read_text())["hooks"]
        self.label = f"{size:,} lessons" + f", {sources:,} source files" * (sources != SOURCES)
        self.prompt = prompt_of(data)
        self.command = (program, "recall", "--", self.prompt)

    def recall(self) -> float:
        return timed(self.repo, *self.command)

    def first_recall(self) -> float:
        self.forget()
        return self.recall()

    def forget(self) -> None:
        """Delete the index and the caches, which a new clone does not have."""
        private = self.repo / ".git" / "reflect"
        for folder in ("index", "terms"):  # fd4f533 keeps every cache in the first
            shutil.rmtree(private / folder, ignore_errors=True)
        (private / "cache.db").unlink(missing_ok=True)

    def agent_hook(self, event: Mapping[str, object]) -> float:
        """Run the line that `init` wrote, in a new session, since a repeated event is ignored."""
        payload = {"session_id": f"s{time.time_ns()}", "cwd": str(self.repo), **event}
        line = self.hooks[event["hook_event_name"]][0]["hooks"][0]["command"]
        line = f'PATH="{self.program.parent}:$PATH"; {line}'
        return timed(self.repo, "sh", "-c", line, stdin=json.dumps(payload))

    def prompt_hook(self) -> float:
        return self.agent_hook({"hook_event_name": "UserPromptSubmit", "prompt": self.prompt})

    def new_worktree(self) -> float:
        tree = Path.home() / f"tree{next(_serial)}"
        run(self.repo, "git", "worktree", "prune")
        run(self.repo, "git", "worktree", "add", "-q", "--detach", tree)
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


def recalls(stores: list[Store]) -> None:
    ours, timings = stores[0], in_turns([store.recall for store in stores], ROUNDS)
    report(f"recall, {ours.label}", timings, f"{peak_megabytes(ours.repo, *ours.command):.0f} MB")


def prompts(stores: list[Store]) -> None:
    for store in stores:  # so that the hook finds an index
        store.recall()
    measure(stores, f"agent hook on a prompt, {stores[0].label}", Store.prompt_hook, ROUNDS)


def commits(stores: list[Store]) -> None:
    for store in stores:
        store.recall()
    measure(stores, f"both git hooks on one commit, {stores[0].label}", Store.git_hooks, ROUNDS)


def first_index(stores: list[Store]) -> None:
    measure(stores, f"first recall, {stores[0].label}", Store.first_recall, 3, 0)


def first_prompt(stores: list[Store]) -> None:
    def work(store: Store) -> float:
        store.forget()
        return store.prompt_hook()

    measure(stores[:1], f"first prompt in a new clone, {stores[0].label}", work, 3, 0)


def new_worktrees(stores: list[Store]) -> None:
    for store in stores:
        store.recall()
    measure(stores, f"first recall in a new worktree, {stores[0].label}", Store.new_worktree, 5, 0)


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
    run(store.repo, "git", *NO_HOOKS, "commit", "--allow-empty", "-qm", "Add rules")
    store.recall()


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
    git("switch", "-qC", "topic")
    for number in range(50):
        store.commit(path=f"src/part1/new{number}.py")
    git("branch", "-f", "start")
    git("switch", "-q", "main")
    store.commit()
    git("switch", "-q", "topic")

    def replay(*options: str) -> float:
        git("reset", "-q", "--hard", "start")
        return timed(store.repo, "git", *options, "rebase", "-q", "main")

    pairs = [Timing(replay(), replay(*NO_HOOKS)) for _ in range(7)]
    git("switch", "-q", "main")
    return sorted(pairs, key=lambda timing: timing.ratio)[3]


def rebases(stores: list[Store]) -> None:
    report("a 50-commit rebase", list(map(rebase, stores)), "against the same with no hooks")


def beside_peers(store: Store, prefix: Path | None) -> None:
    documents = {f"l{number}": text for number, text in enumerate(store.lessons)}
    others = list(peers.set_up(Path.home() / "peers", documents, prefix))
    works = [partial(timed, peer.folder, *peer.command(store.prompt)) for peer in others]
    timings = in_turns([store.recall, *works], ROUNDS)
    table(f"One search, {store.label}", "Times Python's start", "ms", "Times recall")
    for name, timing in zip(["reflectgit", *(p.name for p in others)], timings, strict=True):
        slower = timing.seconds / timings[0].seconds
        row(name, f"{timing.ratio:.1f}", f"{timing.seconds * 1000:,.0f}", f"{slower:.1f}")


# Each part's rows: what is timed, and the store's lessons and source files.
PARTS: dict[str, list[tuple[Callable[[list[Store]], None], int, int]]] = {
    "prompt": [(prompts, 1_000, SOURCES), (prompts, 10_000, SOURCES)],
    "commit": [(commits, 1_000, SOURCES), (commits, 10_000, SOURCES)],
    "recall": [(recalls, 1_000, SOURCES), (recalls, 10_000, SOURCES)],
    "first": [(first_prompt, 2_000, SOURCES), (first_index, 10_000, SOURCES)],
    "git": [(rebases, 1_000, SOURCES), (new_worktrees, 10_000, SOURCES)],
    "rules": [(guarded_calls, 9_800, SOURCES)],
    "large": [
        *((work, 1_000, 50_000) for work in (recalls, commits)),
        *((work, 100_000, SOURCES) for work in (recalls, prompts, commits)),
    ],
    "peers": [],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=PARTS, help="the parts to run; by default, all but `large`")
    add("--data", type=Path, help="a folder with corpus.jsonl; else made-up text")
    add("--peers", type=Path, help="the npm prefix that holds qmd and mulch")
    add("--kept", type=Path, help="a folder to keep the stores in, for runs with the same data")
    add(
        "--beside", type=Path, help="another installation's git-reflect, to time in turns with ours"
    )
    args = parser.parse_args()
    data, prefix, kept = (path and path.resolve() for path in (args.data, args.peers, args.kept))
    parts = args.only or [part for part in PARTS if part != "large"]
    programs = {"ours": Path(sys.executable).with_name("git-reflect")}
    programs |= {"beside": args.beside.absolute()} if args.beside else {}
    print(machine())
    with scratch() as temporary:
        folder = kept or temporary
        folder.mkdir(exist_ok=True)

        @cache
        def stores(size: int, sources: int) -> list[Store]:
            return [
                Store(folder / f"{name}-{size}-{sources}", data, size, sources, program)
                for name, program in programs.items()
            ]

        beside = ["Times the other"] if args.beside else []
        table("Work", "Times the baseline", "ms / baseline ms", *beside, "Notes")
        for work, size, sources in (each for part in parts for each in PARTS[part]):
            work(stores(size, sources))
        if "peers" in parts:
            beside_peers(stores(1_000, SOURCES)[0], prefix)


if __name__ == "__main__":
    main()
