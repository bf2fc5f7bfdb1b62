"""Find the commits that were reverted, named by a `Fixes:` line, or had their lines fixed within
30 days. These are inferred: `resolve COMMIT --outcome confirmed` overrules one.

It changes no file of the repository. The latest reverts become private drafts.
"""

from argparse import ArgumentParser, Namespace

from reflectgit.base.console import Console
from reflectgit.cli import learning_options, options
from reflectgit.git import revisions
from reflectgit.git.repo import Repo
from reflectgit.learning.outcomes import view as outcomes
from reflectgit.learning.predictions import replay
from reflectgit.learning.view import data, written


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "range",
        nargs="?",
        default="",
        metavar="RANGE",
        help="as for git log; all of HEAD by default",
    )
    parser.add_argument(
        "-n",
        "--limit",
        type=options.positive,
        metavar="N",
        help=f"most to list ({outcomes.SHOWN}; all with --json)",
    )
    learning_options.change_flags(parser)


def run(args: Namespace, console: Console) -> None:
    repo = Repo()
    tip = args.range or repo.head
    with learning_options.writing(
        args, repo, revisions.selection(repo, tip) if tip else ()
    ) as writer:
        replay.draft_reverts(writer)
        found, changes = writer.ledger.outcomes, writer.ledger.changes
    if args.json:
        console.json(
            {**outcomes.to_json(found[: args.limit], changes), "drafts": data(writer.drafts)}
        )
    else:
        console.show(outcomes.lines(found, changes, args.limit or outcomes.SHOWN))
        console.show(written(writer.drafts, (), args.dry_run))
