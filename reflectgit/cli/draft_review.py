"""A quick pass over the drafts, one key each."""

import sys
import time

from reflectgit.anchors.locator import Locator
from reflectgit.authoring import drafts, drafts_view, edit
from reflectgit.base.console import BOLD, Console, Styled
from reflectgit.base.errors import ReflectError
from reflectgit.cli import editor, options
from reflectgit.lesson import view
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library


def review(library: Library, waiting: list[Entry], console: Console) -> None:
    for number, entry in enumerate(waiting, 1):
        console.show(["", [Styled(f"Draft {number} of {len(waiting)}", BOLD)]])
        if not _decide(library, entry, console):
            break
    left = len(drafts.listed(Library.of_work_tree(library.repo)))
    console.say(f"{left:,} left to review." if left else "No drafts left.")


def _decide(library: Library, entry: Entry, console: Console) -> bool:
    """Ask what to do with a draft, and do it. Return False to stop the review."""
    repo = library.repo
    while True:
        with Locator(library) as locator:
            console.show(view.whole(entry, "active", locator.of(entry), time.time()))
        console.show(drafts_view.rules(entry.lesson))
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
        except ReflectError as error:
            options.warn([error])
        else:
            if key in ("a", "r", "s", "q"):
                return key != "q"
