"""List the lessons, newest first."""

import time
from argparse import ArgumentParser, Namespace

from reflectgit.base.console import Console
from reflectgit.cli import options
from reflectgit.lesson import view


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("-a", "--all", action="store_true", help="retired and superseded ones too")
    options.filters(parser)
    options.branch_option(parser)
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> None:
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
