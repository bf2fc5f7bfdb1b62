"""Say that a lesson was wrong or did not help. It is still served, with less confidence."""

from reflectgit.base.console import YELLOW, Styled
from reflectgit.cli import lesson_options, options
from reflectgit.cli.command import Args, Output


@lesson_options.feedback_options
def run(args: Args, console: Output) -> None:
    library = options.open_library(args, warn_of_problems=False)
    entry = library.find(args.id)
    event = lesson_options.feedback_event(entry, args, helped=False)
    given = lesson_options.give_feedback(library, entry, args, event)
    console.result(given)
    verb = "Would dispute " if args.dry_run else "Disputed "
    console.say(verb, Styled(entry.id, YELLOW), f", now {given['confidence']}")
