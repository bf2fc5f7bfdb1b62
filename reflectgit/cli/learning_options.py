"""The options, the evidence and the writer that the learning commands share."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from reflectgit.base.text import one_line
from reflectgit.cli import options
from reflectgit.git import revisions
from reflectgit.git.repo import Repo
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.model import GENERAL
from reflectgit.learning.writer import Writer

_SHALLOW = "this clone is shallow, so outcomes may be missing. Run `git fetch --unshallow`"


@contextmanager
def reading(repo: Repo | None = None, selection: tuple[str, ...] = ()) -> Iterator[Evidence]:
    """Yield the evidence, and afterwards warn of what could not be read."""
    evidence = Evidence(repo or Repo(), options.progress, selection)
    yield evidence
    options.warn(evidence.problems)
    if evidence.has_read_history and revisions.is_shallow(evidence.repo):
        options.warn([_SHALLOW])


@contextmanager
def writing(
    args: Namespace, repo: Repo | None = None, selection: tuple[str, ...] = ()
) -> Iterator[Writer]:
    """Yield a writer that obeys --dry-run, and afterwards print its notices."""
    with reading(repo, selection) as evidence:
        writer = Writer(
            evidence, dry_run=args.dry_run, unattended=getattr(args, "unattended", False)
        )
        yield writer
    options.warn(writer.notices)


def work_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    about = "what it is about, such as auth"
    add("--category", type=_category, default=GENERAL, metavar="K", help=about)
    add("--retried", action="store_true", help="this task was tried before")
    add("--high-priority", action="store_true", help="this task matters more than most")


def category_filter(parser: ArgumentParser) -> None:
    parser.add_argument("--category", type=_category, metavar="K", help="only this category")


def speaker(args: Namespace) -> str:
    """Return whose word this is: an agent's name, or `person`."""
    return one_line(args.agent or os.environ.get("REFLECTION_AGENT") or "") or "person"


def _category(typed: str) -> str:
    return one_line(typed).lower() or GENERAL
