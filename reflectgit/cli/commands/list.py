"""List the lessons, newest first."""

import time

from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, flag, json_flag
from reflectgit.lesson import view


@flag("-a", "--all", help="retired and superseded ones too")
@options.filters
@options.branch_option
@json_flag
def run(args: Args, console: Output) -> None:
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
