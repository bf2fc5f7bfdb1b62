"""The commands that print lessons."""

import time

from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, flag, json_flag
from reflectgit.lesson import view
from reflectgit.search.view import details_json, details_lines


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
        console.json(view.list_json(library, entries))
    elif entries:
        width, now = console.width if console.is_terminal else 0, time.time()
        console.show(view.row(library, entry, now, width) for entry in entries)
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
        console.json(details_json(library, entry))
    else:
        console.show(details_lines(library, entry, time.time()))
