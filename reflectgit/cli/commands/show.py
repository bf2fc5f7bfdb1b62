"""Show one lesson whole, with the state of its anchors and the lessons related to it."""

import time

from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, json_flag
from reflectgit.search import view


@options.id_argument
@options.branch_option
@json_flag
def run(args: Args, console: Output) -> None:
    library = options.open_library(args, warn_of_problems=False)
    entry = library.with_effective_confidence(library.find(args.id))
    options.warn(entry.problems)
    if args.json:
        console.json(view.details_json(library, entry))
    else:
        console.show(view.details_lines(library, entry, time.time()))
