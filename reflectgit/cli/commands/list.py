"""List the lessons, newest first."""

import time
from argparse import ArgumentParser, Namespace

from reflectgit.base.console import Console
from reflectgit.cli import options
from reflectgit.lesson import view as lessons


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("-a", "--all", action="store_true", help="retired and superseded ones too")
    options.filters(parser)
    options.branch_option(parser)
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> None:
    library = options.open_library(args)
    tags = options.tags_of(args.tag)
    entries = [
        library.with_effective_confidence(entry)
        for entry in (library.entries if args.all else library.served)
        if entry.origin != "draft"
        and args.scope in (None, entry.origin)
        and entry.lesson.fits(tags, args.type)
    ]
    entries.sort(key=lambda entry: entry.path)
    entries.sort(key=lambda entry: entry.lesson.created, reverse=True)
    if args.json:
        rows = [{**lessons.to_json(entry), "status": library.status(entry)} for entry in entries]
        console.json({"lessons": rows})
    elif entries:
        width, now = console.width if console.is_terminal else 0, time.time()
        console.show(lessons.row(entry, library.status(entry), now, width) for entry in entries)
    else:
        console.say('No lessons to list. Save one with `git reflect add "TITLE"`.')
