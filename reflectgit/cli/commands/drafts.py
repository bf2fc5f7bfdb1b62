"""The `drafts` command."""

import os
import sys
from collections.abc import Iterator

from reflectgit.anchors.locator import Locator
from reflectgit.authoring import drafts, edit
from reflectgit.base import ReflectError, UsageError, plural
from reflectgit.base.console import BOLD, YELLOW, Console, Line, Styled, is_terminal
from reflectgit.cli import lesson_input, options
from reflectgit.cli.command import Args, Output, flag, json_flag, option
from reflectgit.git import Repo
from reflectgit.lesson import view
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.rules import backtest, wording


@option("action", nargs="?", choices=("list", "review", "approve", "reject"), default="list")
@option("ids", nargs="*", metavar="ID")
@flag("--all", help="approve or reject every draft")
@option("--best", type=options.positive, metavar="N", help="only the best N, best first")
@json_flag
def run_drafts(args: Args, console: Output) -> None:
    """List the lessons that await approval, or approve or reject some.

    A draft is recalled for you alone, and is committed only once you approve it. `approve` first shows
    each one whole, with its backtest, and on a terminal asks once. --all and --best skip a routine rule,
    which would have stopped everyday work. `review` goes through them one by one. A rejected draft
    comes back only if you type its correction again.

    With many drafts, start with `--best 20`. Those with a rule come first, and those with a warning or
    whose files are gone come last.
    """
    _require_consistent(args)
    library = options.open_library(args)
    if args.ids:
        chosen = list(dict.fromkeys(drafts.find(library, id_) for id_ in args.ids))
    else:
        chosen = drafts.best(library, args.best) if args.best else drafts.listed(library)
    if args.action == "list":
        _list(chosen, len(drafts.listed(library)), args, console)
    elif args.action == "review":
        _review(library, chosen, console)
    else:
        decide = _approve if args.action == "approve" else _reject
        decide(library, chosen, args, console)
        if not chosen:
            console.say("No drafts.")


def _require_consistent(args: Args) -> None:
    if args.best and args.action == "reject":
        raise UsageError("`drafts reject` does not take --best", "Give it ids, or --all")
    if args.best and (args.ids or args.all):
        raise UsageError("--best does not go with ids or --all")
    if args.action in ("approve", "reject") and not args.best and bool(args.ids) == args.all:
        best = ", or --best N" if args.action == "approve" else ""
        raise UsageError(f"`drafts {args.action}` needs ids, or --all{best}")


def _list(entries: list[Entry], total: int, args: Args, console: Output) -> None:
    if args.json:
        console.json({"lessons": list(map(drafts.to_json, entries))})
        return
    width = console.width if console.is_terminal else 0
    console.show(drafts.row(entry.lesson, width) for entry in entries)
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


def _review(library: Library, waiting: list[Entry], console: Output) -> None:
    tried = _try_rules(library.repo, waiting)
    for number, entry in enumerate(waiting, 1):
        console.show(["", [Styled(f"Draft {number} of {len(waiting)}", BOLD)]])
        if not _ask_about(library, entry, tried, console):
            break
    left = len(drafts.listed(Library.of_work_tree(library.repo)))
    console.say(f"{left:,} left to review." if left else "No drafts left.")


def _try_rules(repo: Repo, entries: list[Entry]) -> backtest.Backtest:
    """Backtest some drafts' rules, as they would be once approved."""
    guards = [guard._replace(origin="repo") for guard in backtest.guards_of(entries)]
    return backtest.of_recent(repo, guards, options.progress)


def _ask_about(library: Library, entry: Entry, tried: backtest.Backtest, console: Output) -> bool:
    """Ask what to do with a draft, and do it. Return False to stop the review."""
    repo = library.repo
    while True:
        console.show(_preview(library, entry, tried))
        with Locator(library) as locator:
            console.show(
                f"  anchor {each} ({each.label})" for each in locator.of(entry) if each.stale
            )
        console.write("[a]pprove, [e]dit, [r]eject, [s]kip or [q]uit? ")
        key = (sys.stdin.readline() or "q").strip().lower()[:1]
        try:
            if key == "a":
                console.say(f"Approved: {drafts.approve(repo, entry).path}")
            elif key == "r":
                drafts.reject(repo, entry)
            elif key == "e":
                with lesson_input.edited(repo, edit.source_of(repo, entry)) as text:
                    edit.edit(repo, entry, text)
                entry = Library.of_work_tree(repo).find(entry.id)
                tried = _try_rules(repo, [entry])
        except ReflectError as error:
            options.warn([error])
        else:
            if key in ("a", "r", "s", "q"):
                return key != "q"


def _approve(library: Library, entries: list[Entry], args: Args, console: Output) -> None:
    """Show all that approval would write, ask once if a person is there, and approve."""
    repo, tried = library.repo, _try_rules(library.repo, entries)
    shown = Console(sys.stderr) if args.json else console
    proofs = {entry: tried.proof(entry.id) for entry in entries}
    routine = [e for e, proof in proofs.items() if proof and proof["routine"] and not args.ids]
    for entry in entries:
        shown.show([*_preview(library, entry, tried), ""])
    for entry in routine:
        how = f"To approve it: git reflect drafts approve {entry.id}"
        shown.say("Skipped ", Styled(entry.id, YELLOW), f"  Its rule is routine. {how}")
    chosen = [entry for entry in entries if entry not in routine]
    if chosen and is_terminal(sys.stdin):
        Console(sys.stderr).write(f"Approve {plural(len(chosen), 'draft')}? [y/N] ")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise ReflectError("nothing was approved")
    described = {entry: {**drafts.to_json(entry), "backtest": proofs[entry]} for entry in entries}
    done = []
    for entry, saved in drafts.approve_all(repo, chosen):
        options.warn(saved.notices)
        shown.say("Approved ", Styled(entry.id, YELLOW), f"  {saved.path}")
        origin = "user" if os.path.isabs(saved.path) else "repo"
        done.append(described[entry] | {"path": saved.path, "status": "active", "origin": origin})
    console.result({"lessons": done, "skipped": [described[entry] for entry in routine]})


def _preview(library: Library, entry: Entry, tried: backtest.Backtest) -> Iterator[Line]:
    """Show a draft whole, with its rules in words and what they would have stopped."""
    yield from drafts.preview(library.repo, entry)
    for guard in (guard for guard in tried.guards if guard.lesson.id == entry.id):
        yield from wording.rule_lines(guard)
    yield from (("  ", Styled(each, YELLOW)) for each in edit.rule_changes(library, entry.lesson))
    yield from backtest.proof_lines(entry.lesson, tried.proof(entry.id))


def _reject(library: Library, entries: list[Entry], args: Args, console: Output) -> None:
    gone = {"path": None, "status": "rejected", "origin": "draft"}
    done = [{**view.to_json(entry), **gone} for entry in entries]
    for entry in entries:
        drafts.reject(library.repo, entry)
    console.result({"lessons": done})
    console.show(("Rejected ", Styled(e.id, YELLOW), f"  {e.lesson.title}") for e in entries)
