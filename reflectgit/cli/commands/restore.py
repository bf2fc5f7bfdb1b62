"""Serve a retired lesson again. A superseded one is unlinked from the lesson that replaced it."""

from argparse import ArgumentParser, Namespace

from reflectgit.authoring import edit
from reflectgit.base.console import YELLOW, Console, Styled
from reflectgit.cli import options


def configure(parser: ArgumentParser) -> None:
    options.id_argument(parser)
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> None:
    library = options.open_library(args, warn_of_problems=False)
    entry = library.find(args.id)
    unlinked = edit.restore(library, entry)
    if args.json:
        console.json({"id": entry.id, "path": entry.path, "status": "active", "unlinked": unlinked})
        return
    verb = "Already active: " if library.status(entry) == "active" else "Restored "
    console.say(verb, Styled(entry.id, YELLOW), f"  {entry.lesson.title}")
    console.show(f"{newer} no longer supersedes it." for newer in unlinked)
