"""The options, the evidence and the writer that the learning commands share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from reflectgit.base.text import one_line
from reflectgit.cli import options
from reflectgit.cli.command import Args, flag, option
from reflectgit.git import revisions
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.model import GENERAL
from reflectgit.learning.writer import Writer

_SHALLOW = "this clone is shallow, so outcomes may be missing. Run `git fetch --unshallow`"


@contextmanager
def reading(args: Args, selection: tuple[str, ...] = ()) -> Iterator[Evidence]:
    """Yield the evidence, and afterwards warn of what could not be read."""
    evidence = Evidence(args.repo, options.progress, selection)
    yield evidence
    options.warn(evidence.problems)
    if evidence.has_read_history and revisions.is_shallow(evidence.repo):
        options.warn([_SHALLOW])


@contextmanager
def writing(args: Args, selection: tuple[str, ...] = ()) -> Iterator[Writer]:
    """Yield a writer that obeys --dry-run, and afterwards print its notices."""
    with reading(args, selection) as evidence:
        writer = Writer(
            evidence, dry_run=args.dry_run, unattended=getattr(args, "unattended", False)
        )
        yield writer
    options.warn(writer.notices)


def _category(typed: str) -> str:
    return one_line(typed).lower() or GENERAL


work_options = (
    option(
        "--category",
        type=_category,
        default=GENERAL,
        metavar="K",
        help="what it is about, such as auth",
    )
    + flag("--retried", help="this task was tried before")
    + flag("--high-priority", help="this task matters more than most")
)
category_filter = option("--category", type=_category, metavar="K", help="only this category")


def speaker(args: Args) -> str:
    """Return whose word this is: an agent's name, or `person`."""
    return one_line(args.agent or os.environ.get("REFLECTION_AGENT") or "") or "person"
