"""Say that a lesson helped and still holds. Anchors that moved or changed are pinned afresh.

A person's word makes it user-confirmed. An agent's makes it verified, if it comes from another
session, branch or author than the lesson did. A person's word also lets a fetched lesson require its
commands in this clone before it is merged.
"""

from reflectgit.authoring import edit, feedback
from reflectgit.authoring.edit import reanchor
from reflectgit.base.console import YELLOW, Styled
from reflectgit.cli import lesson_options, options
from reflectgit.cli.command import Args, Output, flag, repeated
from reflectgit.rules import query


@lesson_options.feedback_options
@repeated("--file", metavar="ANCHOR", help="anchor it here instead")
@flag(
    "--drop-gone",
    help="widen each anchor whose code is gone to its file, or drop it if that is gone too",
)
@flag(
    "--accept-warnings",
    help="it is meant as it stands, so `browse` no longer asks about its safety warnings",
)
def run(args: Args, console: Output) -> None:
    library = options.open_library(args, warn_of_problems=False)
    entry = library.find(args.id)
    anchors = edit.typed_anchors(library.repo, args.file)
    event = lesson_options.feedback_event(entry, args, helped=True)
    if args.accept_warnings:
        event = feedback.accepting_warnings(event, entry)
    done = reanchor(library, entry, anchors, dry_run=args.dry_run, drop_gone=args.drop_gone)
    given = lesson_options.give_feedback(library, entry, args, event)
    if entry.is_shared and event.by == "person" and not args.dry_run:
        query.trust(library.repo, entry.lesson)
    options.warn(
        f"{lost.anchor} cannot be found. Name its new place with --file, or pass --drop-gone"
        for lost in done.lost
    )
    if entry.has_rules and done.dropped and len(done.dropped) == len(entry.anchors):
        options.warn(["with no anchor left, its rules hold for every file. Narrow it with --file"])
    rewritten, dropped = list(map(str, done.rewritten)), list(map(str, done.dropped))
    console.result({**given, "reanchored": rewritten, "dropped": dropped})
    verb = "Would confirm " if args.dry_run else "Confirmed "
    console.say(verb, Styled(entry.id, YELLOW), f", now {given['confidence']}")
    console.show(f"  anchored to {anchor}" for anchor in done.rewritten)
    console.show(f"  no longer anchored to {anchor}" for anchor in done.dropped)
