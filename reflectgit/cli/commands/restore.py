"""Serve a retired lesson again. A superseded one is unlinked from the lesson that replaced it."""

from reflectgit.authoring import edit
from reflectgit.base.console import YELLOW, Styled
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, json_flag


@options.id_argument
@json_flag
def run(args: Args, console: Output) -> None:
    library = options.open_library(args, warn_of_problems=False)
    entry = library.find(args.id)
    unlinked = edit.restore(library, entry)
    console.result({"id": entry.id, "path": entry.path, "status": "active", "unlinked": unlinked})
    verb = "Already active: " if library.status(entry) == "active" else "Restored "
    console.say(verb, Styled(entry.id, YELLOW), f"  {entry.lesson.title}")
    console.show(f"{newer} no longer supersedes it." for newer in unlinked)
