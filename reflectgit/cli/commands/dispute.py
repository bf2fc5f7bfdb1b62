"""Say that a lesson was wrong or did not help. It is still served, with less confidence."""

from argparse import ArgumentParser, Namespace

from reflectgit.base.console import Console
from reflectgit.cli import lesson_options, options


def configure(parser: ArgumentParser) -> None:
    lesson_options.feedback_options(parser)


def run(args: Namespace, console: Console) -> None:
    library = options.open_library(args, warn_of_problems=False)
    entry = library.find(args.id)
    event = lesson_options.feedback_event(library, entry, args, helped=False)
    given = lesson_options.give_feedback(library, entry, args, event)
    if args.json:
        console.json(given._asdict())
    else:
        console.show([given.line("Would dispute" if args.dry_run else "Disputed")])
