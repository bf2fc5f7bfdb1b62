"""Say that a lesson helped and still holds. Anchors that moved or changed are pinned afresh.

A person's word makes it user-confirmed. An agent's makes it verified, if it comes from another
session, branch or author than the lesson did.
"""

from argparse import ArgumentParser, Namespace

from reflectgit.authoring import edit, feedback
from reflectgit.authoring.edit import reanchor
from reflectgit.base.console import Console
from reflectgit.cli import lesson_options, options


def configure(parser: ArgumentParser) -> None:
    lesson_options.feedback_options(parser)
    parser.add_argument("--file", action="append", metavar="ANCHOR", help="anchor it here instead")
    parser.add_argument(
        "--drop-gone",
        action="store_true",
        help="widen each anchor whose code is gone to its file, or drop it if that is gone too",
    )
    parser.add_argument(
        "--accept-warnings",
        action="store_true",
        help="it is meant as it stands, so `browse` no longer asks about its safety warnings",
    )


def run(args: Namespace, console: Console) -> None:
    library = options.open_library(args, warn_of_problems=False)
    entry = library.find(args.id)
    anchors = edit.typed_anchors(library.repo, args.file or ())
    event = lesson_options.feedback_event(library, entry, args, helped=True)
    if args.accept_warnings:
        event = feedback.accepting_warnings(event, entry)
    done = reanchor(library, entry, anchors, dry_run=args.dry_run, drop_gone=args.drop_gone)
    given = lesson_options.give_feedback(library, entry, args, event)
    options.warn(
        f"{lost.anchor} cannot be found. Name its new place with --file, or pass --drop-gone"
        for lost in done.lost
    )
    if entry.has_rules and done.dropped and len(done.dropped) == len(entry.anchors):
        options.warn(["with no anchor left, its rules hold for every file. Narrow it with --file"])
    if args.json:
        rewritten, dropped = list(map(str, done.rewritten)), list(map(str, done.dropped))
        console.json({**given._asdict(), "reanchored": rewritten, "dropped": dropped})
        return
    console.show([given.line("Would confirm" if args.dry_run else "Confirmed")])
    console.show(f"  anchored to {anchor}" for anchor in done.rewritten)
    console.show(f"  no longer anchored to {anchor}" for anchor in done.dropped)
