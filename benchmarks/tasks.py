"""How well recall serves a project's own lessons for its later tasks.

Each SET holds lessons.jsonl (id, title, body, tags, files), tasks.jsonl (id, text) and qrels.jsonl
(task, lesson, grade). Grade 2 is a lesson that the task needs, 1 is harmless, and the rest are noise.
"""

import argparse
import json
from collections.abc import Iterator
from math import log2
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from benchmarks.ranking import ours
from benchmarks.stores import read_lines, run, scratch
from benchmarks.timing import row, table
from reflectgit.git.repo import Repo
from reflectgit.lesson.library import Library

NEEDED = 2


class Task(NamedTuple):
    """The grades of what a task needs, and of what it was given."""

    ideal: list[int]
    ranked: list[int]
    without_graph: list[int]
    injected: list[int]


def store(repo: Path, data: Path) -> Library:
    """Write a set's lessons, with a file for each anchor so that none is stale."""
    lessons = read_lines(data / "lessons.jsonl")
    (repo / ".reflect/lessons").mkdir(parents=True)
    for name in sorted({name for lesson in lessons for name in lesson["files"]}, reverse=True):
        if not (file := repo / name).exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(name)
    for lesson in lessons:
        front = {"title": lesson["title"], "tags": lesson["tags"], "anchors": lesson["files"]}
        text = f"---\n{json.dumps(front, ensure_ascii=False)}\n---\n{lesson['body']}\n"
        (repo / f".reflect/lessons/{lesson['id']}.md").write_text(text)
    run(repo, "git", "init", "-q")
    return Library.of_work_tree(Repo(repo))


def tasks(library: Library, data: Path) -> Iterator[Task]:
    judged = read_lines(data / "qrels.jsonl")
    searches = ours(library, None), ours(library, None, expand=False), ours(library, None, 3, True)
    for task in read_lines(data / "tasks.jsonl"):
        grades = {pair["lesson"]: pair["grade"] for pair in judged if pair["task"] == task["id"]}
        given = ([grades.get(id_, 0) for id_ in search(task["text"])] for search in searches)
        yield Task(sorted(grades.values(), reverse=True)[:10], *given)


def gain(grades: list[int]) -> float:
    return sum(((1 << grade) - 1) / log2(rank + 1) for rank, grade in enumerate(grades, 1))


def report(name: str, every: list[Task]) -> None:
    needy = [task for task in every if NEEDED in task.ideal]
    figures = (
        mean(gain(task.ranked) / gain(task.ideal) for task in needy),
        mean(gain(task.without_graph) / gain(task.ideal) for task in needy),
        mean(NEEDED in task.injected for task in needy),
        mean(not task.injected for task in every if NEEDED not in task.ideal),
        mean(all(task.injected) for task in every),
    )
    row(name, *(f"{figure:.3f}" for figure in figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+", metavar="SET")
    sets = [data.resolve() for data in parser.parse_args().sets]
    table("Set", "nDCG@10", "With no graph", "Reached", "Silence", "Noise-free")
    pooled: list[Task] = []
    with scratch() as folder:
        for number, data in enumerate(sets):
            own = list(tasks(store(folder / str(number), data), data))
            report(data.name, own)
            pooled += own
    report("All", pooled)


if __name__ == "__main__":
    main()
