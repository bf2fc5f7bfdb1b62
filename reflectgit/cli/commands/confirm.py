"""Say that a lesson helped and still holds. Anchors that moved or changed are pinned afresh.

A person's word makes it user-confirmed. An agent's makes it verified, if it comes from another
session, branch or author than the lesson did.
"""

from argparse import ArgumentParser, Namespace

from reflectgit.authoring import edit
from reflectgit.authoring.reanchor import reanchor
from reflectgit.base.console import Console
from reflectgit.cli import feedback_options, options


def configure(parser: ArgumentParser) -> None:
    feedback_options.configure(parser)
    parser.add_argument("--file", action="append", metavar="ANCHOR", help="anchor it here instead")


def run(args: Namespace, console: Console) -> None:
    library = options.open_library(args, warn_of_problems=False)
    entry = library.find(args.id)
    anchors = edit.typed_anchors(library.repo, args.file or ())
    done = reanchor(library, entry, anchors, dry_run=args.dry_run)
    given = feedback_options.give(library, entry, args, helped=True)
    options.warn(
        f"{lost.anchor} cannot be found. Name its new place with --file" for lost in done.lost
    )
    if args.json:
        console.json({**given._asdict(), "reanchored": list(map(str, done.rewritten))})
        return
    console.show([given.line("Would confirm" if args.dry_run else "Confirmed")])
    console.show(f"  anchored to {anchor}" for anchor in done.rewritten)
