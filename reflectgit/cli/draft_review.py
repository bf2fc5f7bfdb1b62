"""A quick pass over the drafts, one key each."""

import sys
import time
from collections.abc import Iterator

from reflectgit.anchors.locator import Locator
from reflectgit.authoring import drafts, edit
from reflectgit.base.console import BOLD, Console, Line, Styled
from reflectgit.base.errors import ReflectError
from reflectgit.cli import editor, options
from reflectgit.git.repo import Repo
from reflectgit.guardrails import backtest
from reflectgit.guardrails.backtest import Backtest
from reflectgit.guardrails.view import backtest_lines, rule_lines
from reflectgit.lesson import view
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.sessions import queue

_EXAMPLES = 3


def review(library: Library, waiting: list[Entry], console: Console) -> None:
    tried = try_rules(library.repo, waiting)
    for number, entry in enumerate(waiting, 1):
        console.show(["", [Styled(f"Draft {number} of {len(waiting)}", BOLD)]])
        if not _decide(library, entry, tried, console):
            break
    left = len(drafts.listed(Library.of_work_tree(library.repo)))
    console.say(f"{left:,} left to review." if left else "No drafts left.")


def try_rules(repo: Repo, entries: list[Entry]) -> Backtest:
    """Backtest some drafts' rules, as they would be once approved."""
    guards = [guard._replace(origin="repo") for guard in backtest.guards_of(entries)]
    if not guards:
        return Backtest([], [], 0, 0)
    past = backtest.chosen_past(repo, "", (), (each.transcript for each in queue.everything(repo)))
    return backtest.run(repo, guards, past, options.progress)


def evidence(tried: Backtest, entry: Entry) -> Iterator[Line]:
    """Say a draft's rules in words, with what they would have stopped."""
    for guard in tried.guards:
        if guard.lesson.id == entry.id:
            yield from (*rule_lines(guard), *backtest_lines(tried, guard, _EXAMPLES))


def _decide(library: Library, entry: Entry, tried: Backtest, console: Console) -> bool:
    """Ask what to do with a draft, and do it. Return False to stop the review."""
    repo = library.repo
    while True:
        with Locator(library) as locator:
            console.show(view.whole(entry, "active", locator.of(entry), time.time()))
        for guard in tried.guards:
            if guard.lesson.id == entry.id:
                console.show(backtest_lines(tried, guard, _EXAMPLES))
        console.write("[a]pprove, [e]dit, [r]eject, [s]kip or [q]uit? ")
        key = (sys.stdin.readline() or "q").strip().lower()[:1]
        try:
            if key == "a":
                console.say(f"Approved: {drafts.approve(repo, entry).path}")
            elif key == "r":
                drafts.reject(repo, entry)
            elif key == "e":
                with editor.edited(repo, edit.source_of(repo, entry)) as text:
                    edit.edit(repo, entry, text)
                entry = Library.of_work_tree(repo).find(entry.id)
                tried = try_rules(repo, [entry])
        except ReflectError as error:
            options.warn([error])
        else:
            if key in ("a", "r", "s", "q"):
                return key != "q"
