"""How well recall ranks, and how well `--strict` abstains.

DATA holds corpus.jsonl (id, title, text), queries.jsonl (text, relevant) and offtopic.jsonl (text).
"""

import argparse
import os
import random
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from functools import partial
from math import log2
from pathlib import Path
from statistics import mean
from time import perf_counter

from benchmarks import peers
from benchmarks.stores import Row, read_lines, run, scratch, write_lesson
from benchmarks.timing import against_python, row, table, timed
from reflectgit.git.repo import Repo
from reflectgit.lesson.library import Library, Served
from reflectgit.search import semantic
from reflectgit.search.recall import Question, recall
from reflectgit.search.semantic import Meaning

Search = Callable[[str], list[str]]
Scores = list[tuple[Row, float]]  # each query or prompt, with what it scored

SMALL_STORES = (1, 30)
DRAWS = 5  # of a small store, for each off-topic prompt
SHORT_CHARS = 100


def ours(
    library: Library,
    meaning: Meaning | None,
    limit: int = 10,
    strict: bool = False,
    expand: bool = True,
) -> Search:
    def search(text: str) -> list[str]:
        question = Question(text, limit=limit, strict=strict, expand=expand)
        return [hit.entry.id for hit in recall(library, question, meaning=meaning).hits]

    return search


def by_length(scores: Scores, form: str) -> str:
    """The mean, and then those of the short texts and of the long ones."""
    short = [score for item, score in scores if len(item["text"]) < SHORT_CHARS]
    long = [score for item, score in scores if len(item["text"]) >= SHORT_CHARS]
    means = (format(mean(group), form) if group else "-" for group in (short + long, short, long))
    return "{} ({}, {})".format(*means)


def ranking(name: str, queries: list[Row], answers: Iterable[list[str]]) -> None:
    """Each query has one right answer."""
    gains: Scores = []
    near_top: Scores = []
    for query, ids in zip(queries, answers, strict=True):
        ranks = [rank for rank, id_ in enumerate(ids[:10], 1) if id_ in query["relevant"]]
        gains.append((query, 1 / log2(ranks[0] + 1) if ranks else 0.0))
        near_top.append((query, float(bool(ranks) and ranks[0] <= 3)))
    row(name, by_length(gains, ".3f"), by_length(near_top, ".0%"))


def abstention(
    library: Library, size: int, queries: list[Row], prompts: list[Row], meaning: Meaning | None
) -> tuple[Scores, Scores]:
    """A smaller store is drawn afresh for each text: at random, with the right answer if it has one."""
    chance = random.Random(size)
    lessons = sorted(library.served, key=lambda entry: entry.id)

    def top_three(needed: list[str]) -> Callable[..., Search]:
        smaller = copy(library)
        others = [entry for entry in chance.sample(lessons, size) if entry.id not in needed]
        drawn = ([library.by_id[id_.lower()] for id_ in needed] + others)[:size]
        smaller.served = Served(range(len(drawn)), drawn.__getitem__)
        return partial(ours, smaller, meaning, 3)

    kept: Scores = []
    for query in queries:
        search, right = top_three(query["relevant"]), query["relevant"][0]
        if right in search()(query["text"]):
            kept.append((query, float(right in search(strict=True)(query["text"]))))
    answered = [
        (prompt, float(bool(top_three([])(strict=True)(prompt["text"]))))
        for prompt in prompts * (DRAWS if size < len(lessons) else 1)
    ]
    return kept, answered


def set_up_model(library: Library, outside: dict[str, str]) -> tuple[Meaning | None, float]:
    """Download the model into the scratch HOME. Also returns the seconds to embed the lessons."""
    confined = dict(os.environ)
    os.environ.update({k: v for k, v in outside.items() if not k.startswith("XDG_")} | confined)
    semantic.set_up(semantic.DEFAULT_MODEL, hooks=False)
    os.environ.clear()
    os.environ.update(confined)
    meaning, started = semantic.meaning(library), perf_counter()
    ours(library, meaning)("warm")
    return meaning, perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", type=Path, help="the npm prefix that holds qmd and mulch")
    parser.add_argument("--semantic", action="store_true", help="also with the embedding model")
    args = parser.parse_args()
    corpus, queries, prompts = (
        read_lines(args.data / f"{n}.jsonl") for n in ("corpus", "queries", "offtopic")
    )
    asked = [query["text"] for query in queries]
    documents = {item["id"]: (item["title"], item["text"]) for item in corpus}
    prefix, outside = args.peers and args.peers.resolve(), dict(os.environ)
    with scratch() as folder:
        run(folder, "git", "init", "-q", "repo")
        for id_, text in documents.items():
            write_lesson(folder / "repo", id_, text)
        library = Library.of_work_tree(Repo(folder / "repo"))
        ours(library, None)("warm")
        meanings: dict[str, Meaning | None] = {"words": None}
        if args.semantic:
            meanings["words and meaning"], seconds = set_up_model(library, outside)
            work = partial(timed, folder / "repo", "git-reflect", "recall", "--", asked[0])
            print(
                f"\nWith the model, embedding {len(corpus):,} lessons took {seconds:.0f} s, and a "
                f"recall then took {against_python(work, 7).ratio:.0f} times Python's start."
            )

        table("Method", "nDCG@10 (short, long)", "In the top 3 (short, long)")
        for label, meaning in meanings.items():
            ranking(f"reflectgit, {label}", queries, map(ours(library, meaning), asked))
        ranking("reflectgit, no graph", queries, map(ours(library, None, expand=False), asked))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for peer in peers.set_up(folder, documents, prefix):
                ranking(peer.name, queries, pool.map(peer.search, asked))

        table(
            "Gate",
            "Lessons",
            "Right answers kept (short, long)",
            "Off-topic answered (short, long)",
        )
        for label, meaning in meanings.items():
            for size in (
                *(size for size in SMALL_STORES if 2 * size < len(corpus)),
                len(library.served),
            ):
                kept, answered = abstention(library, size, queries, prompts, meaning)
                row(label, f"{size:,}", by_length(kept, ".0%"), by_length(answered, ".1%"))


if __name__ == "__main__":
    main()
