"""Stop serving a lesson. Its file stays, with `status: retired`."""

from argparse import ArgumentParser, Namespace

from reflectgit.authoring import edit
from reflectgit.base.console import YELLOW, Console, Styled
from reflectgit.cli import lesson_options, options


def configure(parser: ArgumentParser) -> None:
    options.id_argument(parser)
    parser.add_argument("-m", "--reason", default="", help="why it no longer holds")
    options.personal_flag(parser)
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> None:
    library = options.open_library(args, warn_of_problems=False)
    entry = library.find(args.id)
    reason = lesson_options.typed_text(args.reason)
    edit.retire(library.repo, entry, reason, allow_personal=args.allow_personal)
    if args.json:
        console.json({"id": entry.id, "path": entry.path, "status": "retired"})
    else:
        console.say("Retired ", Styled(entry.id, YELLOW), f"  {entry.lesson.title}")
