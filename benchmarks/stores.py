"""Scratch repositories filled with lessons."""

import json
import os
import random
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate, islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

Row = dict[str, Any]  # one line of a data set
Text = tuple[str, str]  # a title and a body


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder, with this process's HOME and PATH confined to it."""
    before = dict(os.environ)
    with TemporaryDirectory(prefix="reflectgit-bench-") as name:
        folder = Path(name)
        (folder / "bin").mkdir()
        for program in ("git", "sh", "node", "env", "find", "grep"):
            if found := shutil.which(program):
                (folder / "bin" / program).symlink_to(found)
        (folder / ".gitconfig").write_text(
            "[user]\nname = Bench\nemail = bench@example.com\n[init]\ndefaultBranch = main\n"
            "[gc]\nauto = 0\n[maintenance]\nauto = false\n"
        )
        os.environ.clear()
        path = f"{Path(sys.executable).parent}{os.pathsep}{folder / 'bin'}"
        os.environ.update(HOME=name, PATH=path, LANG="C.UTF-8")
        try:
            yield folder
        finally:
            os.environ.clear()
            os.environ.update(before)


def run(folder: Path, *command: str | Path, stdin: str = "") -> str:
    done = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command[:3]} failed: {done.stderr}{done.stdout}")
    return done.stdout


def read_lines(file: Path) -> list[Row]:
    return [json.loads(line) for line in file.read_text().splitlines()]


def texts(data: Path | None) -> Iterator[Text]:
    """Endless lessons: a corpus over and over, or made-up words with Zipf's frequencies."""
    if data:
        corpus = read_lines(data / "corpus.jsonl")
        while True:
            yield from ((row["title"], row["text"]) for row in corpus)
    syllables = [a + b for a in "bdfgklmnprstvz" for b in "aiou"]
    words = ["".join(parts) for parts in islice(product(syllables, repeat=3), 0, None, 9)]
    weights = list(accumulate(1 / (rank + 10) for rank in range(len(words))))
    chance = random.Random(0)
    while True:
        drawn = chance.choices(words, cum_weights=weights, k=chance.randint(40, 140))
        yield " ".join(drawn[:8]), " ".join(drawn[8:])


def write_lesson(repo: Path, id_: str, text: Text, anchor: str = "") -> None:
    file = repo / ".reflect" / "lessons" / f"{id_}.md"
    file.parent.mkdir(parents=True, exist_ok=True)
    anchors = f"anchors: [{anchor}]\n" if anchor else ""
    title = json.dumps(text[0], ensure_ascii=False)
    # With its id inside, a repeated text is still a blob of its own, and is indexed again.
    front = f"id: {json.dumps(id_)}\ntitle: {title}\ncreated: 2026-01-01\n"
    file.write_text(f"---\n{front}{anchors}---\n{text[1]}\n")


def make_repo(
    repo: Path, lessons: Iterable[Text], sources: int = 200, program: str = "git-reflect"
) -> Path:
    """A committed store. Every other lesson is anchored to one of the source files."""
    repo.mkdir()
    run(repo, "git", "init", "-q")
    paths = [f"src/part{number % 100}/file{number}.py" for number in range(sources)]
    for number, path in enumerate(paths):
        (repo / path).parent.mkdir(parents=True, exist_ok=True)
        (repo / path).write_text(f"def work():\n    return {number}\n")
    for number, text in enumerate(lessons):
        write_lesson(repo, f"l{number}", text, paths[number // 2 % sources] if number % 2 else "")
    run(repo, program, "init", "--hooks", "none")
    run(repo, "git", "add", "-A")
    run(repo, "git", "commit", "-qm", "Store")
    run(repo, program, "init", "--hooks", "plain")
    return repo
