"""List the lessons that await approval, or approve or reject some.

A draft is recalled for you alone, and is committed only once you approve it. `review` goes
through them one by one. A rejected draft is never offered again.
"""

import time
from argparse import ArgumentParser, Namespace

from reflectgit.authoring import drafts
from reflectgit.base.console import YELLOW, Console, Styled
from reflectgit.base.errors import UsageError
from reflectgit.cli import draft_review, options
from reflectgit.lesson import view
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", choices=("list", "review", "approve", "reject"), default="list"
    )
    parser.add_argument("ids", nargs="*", metavar="ID")
    parser.add_argument("--all", action="store_true", help="approve or reject every draft")
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> None:
    library = options.open_library(args)
    if args.action == "list":
        _list(drafts.listed(library), args, console)
    elif args.action == "review":
        draft_review.review(library, console)
    elif bool(args.ids) == args.all:
        raise UsageError(f"`drafts {args.action}` needs ids, or --all")
    else:
        chosen = [drafts.find(library, id_) for id_ in args.ids] or drafts.listed(library)
        done = [_decide(library, entry, args, console) for entry in dict.fromkeys(chosen)]
        if args.json:
            console.json({"lessons": done})


def _list(entries: list[Entry], args: Namespace, console: Console) -> None:
    if args.json:
        listed = [{**view.to_json(entry), "body": entry.lesson.body} for entry in entries]
        console.json({"lessons": listed})
        return
    for entry in entries:
        console.show([*view.hit(entry, (), time.time(), width=console.width), ""])
    console.say(
        "Decide with `git reflect drafts review`, or `approve|reject ID`."
        if entries
        else "No drafts."
    )


def _decide(library: Library, entry: Entry, args: Namespace, console: Console) -> dict[str, object]:
    path = None
    if args.action == "approve":
        saved = drafts.approve(library.repo, entry)
        options.warn(saved.notices)
        path = saved.path
    else:
        drafts.reject(library.repo, entry)
    if not args.json:
        verb = "Approved " if path else "Rejected "
        console.say(verb, Styled(entry.id, YELLOW), f"  {path or entry.lesson.title}")
    status = "active" if path else "rejected"
    return {
        **view.to_json(entry),
        "path": path,
        "status": status,
        "origin": "repo" if path else "draft",
    }
