"""Say that a lesson helped and still holds. Anchors that moved or changed are pinned afresh.

A person's word makes it user-confirmed. An agent's makes it verified, if it comes from another
session, branch or author than the lesson did.
"""

from argparse import ArgumentParser, Namespace

from reflectgit.authoring import edit as lessons
from reflectgit.authoring.reanchor import reanchor
from reflectgit.base.console import YELLOW, Console, Styled
from reflectgit.cli import feedback_options, options


def configure(parser: ArgumentParser) -> None:
    feedback_options.configure(parser)
    parser.add_argument("--file", action="append", metavar="ANCHOR", help="anchor it here instead")


def run(args: Namespace, console: Console) -> None:
    library = options.open_library(args, warn_of_problems=False)
    entry = library.find(args.id)
    anchors = lessons.typed_anchors(library.repo, args.file or ())
    done = reanchor(library, entry, anchors, dry_run=args.dry_run)
    given = feedback_options.give(library, entry, args, helped=True)
    options.warn(
        f"{lost.anchor} cannot be found. Name its new place with --file" for lost in done.lost
    )
    if args.json:
        console.json({**given, "reanchored": list(map(str, done.rewritten))})
        return
    console.say(
        "Would confirm " if args.dry_run else "Confirmed ",
        Styled(entry.id, YELLOW),
        f", now {given['confidence']}",
    )
    console.show(f"  anchored to {found}" for found in done.rewritten)
