"""Stop serving a lesson. Its file stays, with `status: retired`."""

from reflectgit.authoring import edit
from reflectgit.base.console import YELLOW, Styled
from reflectgit.cli import lesson_options, options
from reflectgit.cli.command import Args, Output, json_flag, option


@options.id_argument
@option("-m", "--reason", default="", help="why it no longer holds")
@options.personal_flag
@json_flag
def run(args: Args, console: Output) -> None:
    library = options.open_library(args, warn_of_problems=False)
    entry = library.find(args.id)
    reason = lesson_options.typed_text(args.reason)
    edit.retire(library.repo, entry, reason, allow_personal=args.allow_personal)
    console.result({"id": entry.id, "path": entry.path, "status": "retired"})
    console.say("Retired ", Styled(entry.id, YELLOW), f"  {entry.lesson.title}")
