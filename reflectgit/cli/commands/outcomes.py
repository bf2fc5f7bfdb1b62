"""Find the commits that were reverted, named by a `Fixes:` line, or had their lines fixed within
30 days. These are inferred: `resolve COMMIT --outcome confirmed` overrules one.

It changes no file of the repository. The latest reverts become private drafts.
"""

from argparse import ArgumentParser, Namespace

from reflectgit.base.console import Console
from reflectgit.cli import learning_options, options
from reflectgit.git import revisions
from reflectgit.git.repo import Repo
from reflectgit.learning.display import data, written
from reflectgit.learning.outcomes import SHOWN, guess_lines, outcome_lines, outcomes_json
from reflectgit.learning.writer import draft_reverts


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("range", nargs="?", metavar="RANGE", help="as for git log; all of HEAD by default")
    most = f"most to list ({SHOWN}; all with --json)"
    add("-n", "--limit", type=options.positive, metavar="N", help=most)
    add("--weak", action="store_true", help="list the weak guesses, which count against nobody")
    options.change_flags(parser)


def run(args: Namespace, console: Console) -> None:
    repo = Repo()
    tip = args.range or repo.head
    selection = revisions.selection(repo, tip) if tip else ()
    with learning_options.writing(args, repo, selection) as writer:
        draft_reverts(writer)
        outcomes, changes = writer.evidence.outcomes, writer.evidence.results
        guesses = writer.evidence.weak_guesses
    if args.json:
        report = outcomes_json(outcomes[: args.limit], guesses[: args.limit], changes)
        console.json({**report, "drafts": data(writer.drafts)})
    else:
        most = args.limit or SHOWN
        console.show(
            guess_lines(guesses, most) if args.weak else outcome_lines(outcomes, changes, most)
        )
        console.show(written(writer.drafts, (), args.dry_run))
