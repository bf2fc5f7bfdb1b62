"""Options and small helpers that several commands share."""

import sys
import time
from argparse import ArgumentTypeError
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from reflectgit.base.console import YELLOW, Console, Styled
from reflectgit.cli.command import Args, flag, option, repeated
from reflectgit.git import Repo
from reflectgit.lesson import view
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import TYPES
from reflectgit.store.state import take_notices

_Item = TypeVar("_Item")
_QUIET_ITEMS = 300
_QUIET_SECONDS = 1
_REDRAW_SECONDS = 0.1

id_argument = option("id", metavar="ID", help="a lesson's id, a unique prefix of it, or its path")
agent_option = option("--agent", metavar="NAME", help="this is an agent's word, not a person's")
personal_flag = flag(
    "--allow-personal", help="accept e-mail, phone, IP and street addresses (never credentials)"
)
branch_option = option(
    "--branch", metavar="REV", help="read that commit's lessons, with no checkout"
)
tag_filter = repeated("--tag", metavar="T", help="only lessons with every such tag")
type_filter = repeated(
    "--type", type=str.lower, choices=TYPES, metavar="T", help="only lessons of these types"
)
scope_filter = option(
    "--scope", choices=("repo", "user"), help="only the team's lessons, or only your own"
)
filters = tag_filter + type_filter + scope_filter


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


limit = partial(option, "-n", "--limit", type=positive, metavar="N")


def tags_of(typed: Iterable[str]) -> list[str]:
    tags = (tag.strip().removeprefix("#").lower() for text in typed for tag in text.split(","))
    return list(dict.fromkeys(filter(None, tags)))


def open_library(args: Args, *, warn_of_problems: bool = True, private: bool = True) -> Library:
    repo = args.repo
    if isinstance(getattr(args, "branch", None), str):  # in `edit`, it lists a rule's branches
        from reflectgit.git import revisions

        library = Library.of_commit(repo, revisions.resolve(repo, args.branch))
        library.patience = library.patience._replace(progress=progress)
    else:
        library = Library.of_work_tree(repo, private=private, progress=progress)
    if warn_of_problems and library.problems:
        Console(sys.stderr).show(view.problems(library.problems))
    tell_notices(repo)
    return library


def tell_notices(repo: Repo) -> None:
    """Print what happened to this clone's lessons since the user was last told."""
    Console(sys.stderr).show(("reflect: ", notice) for notice in take_notices(repo))


def warn(notices: Iterable[object]) -> None:
    Console(sys.stderr).show((Styled("warning: ", YELLOW), str(notice)) for notice in notices)


def progress(label: str, items: Iterable[_Item]) -> Iterator[_Item]:
    """Count a long job on stderr, if a person is watching."""
    total = len(items) if isinstance(items, Sequence) else 0
    console, shown = Console(sys.stderr), False
    due = time.monotonic() + (0 if total > _QUIET_ITEMS else _QUIET_SECONDS)
    for done, item in enumerate(items):
        if console.is_terminal and (time.monotonic() >= due or done == _QUIET_ITEMS):
            share = f"{100 * done // total}% ({done:,}/{total:,})" if total else f"{done:,}"
            console.write(f"\r{label}: {share}")
            shown, due = True, time.monotonic() + _REDRAW_SECONDS
        yield item
    if shown:
        console.write(f"\r{label}: done{' ' * 24}\n")
