"""The commands that find and print lessons."""

import time

from reflectgit.anchors.locator import typed_paths
from reflectgit.base import UsageError
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, flag, json_flag, option, repeated
from reflectgit.git import Repo
from reflectgit.lesson.model import Origin
from reflectgit.lesson.view import list_json, row
from reflectgit.search import recall, view

_ORIGINS: dict[str, tuple[Origin, ...]] = {"repo": ("repo", "draft"), "user": ("user",)}


@option("query", nargs="*", metavar="QUERY", help="any text; there is no query syntax")
@repeated("--file", metavar="PATH", help="a file or folder at hand")
@flag("--staged", help="rank by the staged change")
@options.limit(default=recall.DEFAULT_LIMIT, help="most hits")
@flag("--strict", help="only what a hook would show")
@flag("--explain", help="say why each hit ranks where it does")
@flag("--no-graph", help="leave out lessons that are only related to a hit")
@flag("--no-semantic", help="rank by words alone, even if a model is set up")
@flag("--sessions", help="search past conversations, not the lessons")
@options.branch_option
@options.filters
@json_flag
def run_recall(args: Args, console: Output) -> None:
    """Find the lessons for a keyword, a whole sentence, or some files, best first.

    With a query and files, lessons anchored to those files rank higher and are listed even if no word
    matches. `--staged` also goes by the words of the changed lines. With no query and no files, it
    lists the newest lessons; `list` shows them all.
    """
    if args.sessions:
        _sessions(args, console)
        return
    library = options.open_library(args)
    staged = []
    if args.staged:
        from reflectgit.git import diff

        staged = diff.staged(library.repo)
    paths = [path for each in staged for path in each.paths] + typed_paths(library.repo, args.file)
    question = recall.Question(
        text=" ".join(args.query) if args.query else None,
        paths=paths if args.file or args.staged else None,
        tags=options.tags_of(args.tag),
        types=args.type,
        limit=args.limit,
        strict=args.strict,
        origins=_ORIGINS.get(args.scope, ()),
        expand=not args.no_graph,
        staged=staged,
    )
    answer = recall.look_up(library, question, by_meaning=not args.no_semantic)
    if args.json:
        console.json(view.to_json(library, answer, args.explain))
    else:
        width = console.width if console.is_terminal else 0
        console.show(view.lines(library, answer, time.time(), width, args.explain))


def _sessions(args: Args, console: Output) -> None:
    from reflectgit.agent.search import passage_lines, passages_json, search

    if not (query := " ".join(args.query)):
        raise UsageError("--sessions needs a query")
    hits = search(Repo(), query, args.limit)
    if args.json:
        console.json(passages_json(hits))
    else:
        console.show(passage_lines(hits, query))


@flag("-a", "--all", help="retired and superseded ones too")
@options.filters
@options.branch_option
@json_flag
def run_list(args: Args, console: Output) -> None:
    """List the lessons, newest first."""
    library = options.open_library(args)
    tags = options.tags_of(args.tag)
    entries = library.newest_first(tags, args.type, args.scope, args.all)
    if args.json:
        console.json(list_json(library, entries))
    elif entries:
        width, now = console.width if console.is_terminal else 0, time.time()
        console.show(row(library, entry, now, width) for entry in entries)
    else:
        console.say('No lessons to list. Save one with `git reflect add "TITLE"`.')


@options.id_argument
@options.branch_option
@json_flag
def run_show(args: Args, console: Output) -> None:
    """Show one lesson whole, with the state of its anchors and the lessons related to it."""
    library = options.open_library(args, warn_of_problems=False)
    entry = library.with_effective_confidence(library.find(args.id))
    options.warn(entry.problems)
    if args.json:
        console.json(view.details_json(library, entry))
    else:
        console.show(view.details_lines(library, entry, time.time()))
