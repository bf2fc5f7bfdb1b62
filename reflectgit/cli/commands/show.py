"""Show one lesson whole, with the state of its anchors and the lessons related to it."""

import time
from argparse import ArgumentParser, Namespace

from reflectgit.base.console import Console
from reflectgit.cli import options
from reflectgit.search import view


def configure(parser: ArgumentParser) -> None:
    options.id_argument(parser)
    options.branch_option(parser)
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> None:
    library = options.open_library(args, warn_of_problems=False)
    entry = library.with_effective_confidence(library.find(args.id))
    options.warn(entry.problems)
    if args.json:
        console.json(view.details_json(library, entry))
    else:
        console.show(view.details_lines(library, entry, time.time()))
