"""List the lessons that await approval, or approve or reject some.

A draft is recalled for you alone, and is committed only once you approve it. `review` goes
through them one by one. A rejected draft is never offered again.

With many drafts, start with `--best 20`. The best are rules and pitfalls that give a reason and are
about code that still exists.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from reflectgit.authoring import drafts, drafts_view
from reflectgit.base.console import YELLOW, Console, Styled
from reflectgit.base.errors import UsageError
from reflectgit.base.json_text import Json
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
    parser.add_argument(
        "--best", type=options.positive, metavar="N", help="only the best N, best first"
    )
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> None:
    _require_consistent(args)
    library = options.open_library(args)
    if args.ids:
        chosen = list(dict.fromkeys(drafts.find(library, id_) for id_ in args.ids))
    else:
        chosen = drafts.best(library, args.best) if args.best else drafts.listed(library)
    if args.action == "list":
        _list(chosen, len(drafts.listed(library)), args, console)
    elif args.action == "review":
        draft_review.review(library, chosen, console)
    else:
        decide = _approve if args.action == "approve" else _reject
        done = list(decide(library, chosen, None if args.json else console))
        if args.json:
            console.json({"lessons": done})
        elif not done:
            console.say("No drafts.")


def _require_consistent(args: Namespace) -> None:
    if args.best and args.action == "reject":
        raise UsageError("`drafts reject` does not take --best", "Give it ids, or --all")
    if args.best and (args.ids or args.all):
        raise UsageError("--best does not go with ids or --all")
    if args.action in ("approve", "reject") and not args.best and bool(args.ids) == args.all:
        best = ", or --best N" if args.action == "approve" else ""
        raise UsageError(f"`drafts {args.action}` needs ids, or --all{best}")


def _list(entries: list[Entry], total: int, args: Namespace, console: Console) -> None:
    if args.json:
        console.json({"lessons": list(map(drafts_view.to_json, entries))})
        return
    width = console.width if console.is_terminal else 0
    console.show(drafts_view.row(entry.lesson, width) for entry in entries)
    if not entries:
        console.say("No drafts.")
    elif args.best:
        console.say(
            f"The best {len(entries):,} of {total:,}. Decide with "
            f"`git reflect drafts review --best {args.best}`, or `approve --best {args.best}`."
        )
    elif len(entries) > drafts.FIRST_LOOK:
        console.say(
            f"{total:,} drafts. Start with `git reflect drafts --best {drafts.FIRST_LOOK}`."
        )
    else:
        console.say("Decide with `git reflect drafts review`, or `approve|reject ID`.")


def _approve(library: Library, entries: list[Entry], console: Console | None) -> Iterator[Json]:
    tried = draft_review.try_rules(library.repo, entries if console else [])
    for entry, saved in drafts.approve_all(library.repo, entries):
        options.warn(saved.notices)
        if console:
            console.say("Approved ", Styled(entry.id, YELLOW), f"  {saved.path}")
            console.show(draft_review.evidence(tried, entry))
            console.show(view.warnings(entry.lesson.warnings, "  "))
        yield {**view.to_json(entry), "path": saved.path, "status": "active", "origin": "repo"}


def _reject(library: Library, entries: list[Entry], console: Console | None) -> Iterator[Json]:
    for entry in entries:
        drafts.reject(library.repo, entry)
        if console:
            console.say("Rejected ", Styled(entry.id, YELLOW), f"  {entry.lesson.title}")
        yield {**view.to_json(entry), "path": None, "status": "rejected", "origin": "draft"}
