"""Find the lessons for a keyword, a whole sentence, or some files, best first.

With a query and files, lessons anchored to those files rank higher and are listed even if no word
matches. `--staged` also goes by the words of the changed lines. With no query and no files, it
lists the newest lessons; `list` shows them all.
"""

import time
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from reflectgit.anchors.locator import typed_paths
from reflectgit.base.console import Console
from reflectgit.base.errors import UsageError
from reflectgit.cli import options
from reflectgit.git.repo import Repo
from reflectgit.search import view
from reflectgit.search.recall import DEFAULT_LIMIT, Question, look_up

if TYPE_CHECKING:
    from reflectgit.git.change import FileChange
    from reflectgit.search.by_change import Change


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("query", nargs="*", metavar="QUERY", help="any text; there is no query syntax")
    add("--file", action="append", default=[], metavar="PATH", help="a file or folder at hand")
    add("--staged", action="store_true", help="rank by the staged change")
    add(
        "-n", "--limit", type=options.positive, default=DEFAULT_LIMIT, metavar="N", help="most hits"
    )
    add("--strict", action="store_true", help="only what a hook would show")
    add("--explain", action="store_true", help="say why each hit ranks where it does")
    add("--no-graph", action="store_true", help="leave out lessons that are only related to a hit")
    add("--no-semantic", action="store_true", help="rank by words alone, even if a model is set up")
    add("--sessions", action="store_true", help="search past conversations, not the lessons")
    options.branch_option(parser)
    options.filters(parser)
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> None:
    if args.sessions:
        _sessions(args, console)
        return
    library = options.open_library(args)
    repo = library.repo
    staged = _staged(repo) if args.staged else []
    paths = [path for change in staged for path in change.paths] + typed_paths(repo, args.file)
    question = Question(
        text=" ".join(args.query) if args.query else None,
        paths=paths if args.file or args.staged else None,
        tags=options.tags_of(args.tag),
        types=args.type,
        limit=args.limit,
        strict=args.strict,
        origins=options.origins_of(args.scope),
        expand=not args.no_graph,
        change=_change(repo, staged),
    )
    answer = look_up(library, question, options.progress, by_meaning=not args.no_semantic)
    if args.json:
        console.json(view.to_json(library, answer, args.explain))
    else:
        width = console.width if console.is_terminal else 0
        console.show(view.lines(library, answer, time.time(), width, args.explain))


def _staged(repo: Repo) -> "list[FileChange]":
    from reflectgit.git import diff

    return diff.staged(repo)


def _change(repo: Repo, staged: "list[FileChange]") -> "Change | None":
    if not staged:
        return None
    from reflectgit.search.by_change import of_diff

    return of_diff(repo, staged)


def _sessions(args: Namespace, console: Console) -> None:
    from reflectgit.agent.search import passage_lines, passages_json, search

    if not (query := " ".join(args.query)):
        raise UsageError("--sessions needs a query")
    hits = search(Repo(), query, args.limit)
    if args.json:
        console.json(passages_json(hits))
    else:
        console.show(passage_lines(hits, query))
