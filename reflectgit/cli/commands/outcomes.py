"""Find the commits that were reverted, named by a `Fixes:` line, or had their lines fixed within
30 days. These are inferred: `resolve COMMIT --outcome confirmed` overrules one.

It changes no file of the repository. The latest reverts become private drafts.
"""

from reflectgit.cli import learning_options, options
from reflectgit.cli.command import Args, Output, change_flags, flag, option
from reflectgit.git import revisions
from reflectgit.learning.display import data, written
from reflectgit.learning.outcomes import SHOWN, guess_lines, outcome_lines, outcomes_json
from reflectgit.learning.writer import draft_reverts


@option("range", nargs="?", metavar="RANGE", help="as for git log; all of HEAD by default")
@option(
    "-n",
    "--limit",
    type=options.positive,
    metavar="N",
    help=f"most to list ({SHOWN}; all with --json)",
)
@flag("--weak", help="list the weak guesses, which count against nobody")
@change_flags
def run(args: Args, console: Output) -> None:
    tip = args.range or args.repo.head
    selection = revisions.selection(args.repo, tip) if tip else ()
    with learning_options.writing(args, selection) as writer:
        draft_reverts(writer)
        outcomes, changes = writer.evidence.outcomes, writer.evidence.results
        guesses = writer.evidence.weak_guesses
    report = outcomes_json(outcomes[: args.limit], guesses[: args.limit], changes)
    console.result({**report, "drafts": data(writer.drafts)})
    most = args.limit or SHOWN
    console.show(
        guess_lines(guesses, most) if args.weak else outcome_lines(outcomes, changes, most)
    )
    console.show(written(writer.drafts, (), args.dry_run))
