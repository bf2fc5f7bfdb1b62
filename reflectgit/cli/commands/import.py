# ruff: noqa: N999
"""Draft lessons from what the team already has. Originals are only read.

With no PATH it finds, in this repository, the instruction files of Claude Code, Codex, Copilot,
Gemini and Cursor, decision records, and the stores of mulch, compound-engineering, ainb reflect
and Kage. A PATH may be any of those, any Markdown, or what `export` wrote as JSON Lines.

  --from history   reverts, and fixes whose messages explain a cause, best first
  --from reviews   advice in GitHub's or GitLab's review comments, through `gh` or `glab`; with a
                   PATH, in a saved JSON list of them. No agent sees these until you approve them
  --from memory    also the agents' memory folders for this project's worktrees, removed ones too
  --from user      your own instruction files, such as ~/.claude/CLAUDE.md, as personal drafts
  --from ainb      also ~/.learnings
  --from FORMAT    only that format; with a PATH, read it as that format

Everything arrives as a draft, redacted, and importing it again adds nothing. An instruction such as
"Never run `git push --force`" comes with its rule. Then see `git reflect drafts --best 20`.
"""

from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, change_flags, flag, option, repeated
from reflectgit.exchange import importer
from reflectgit.exchange.importer import ORIGINS, draft_all
from reflectgit.exchange.model import HISTORY_LESSONS, ImportRequest


@option("paths", nargs="*", metavar="PATH", help="a file or a folder")
@repeated(
    "--from",
    dest="origins",
    type=str.lower,
    choices=ORIGINS,
    metavar="WHAT",
    help=f"{', '.join(ORIGINS)}; repeat it for more",
)
@option(
    "-n",
    type=options.positive,
    default=HISTORY_LESSONS,
    help="how many of the best commits to draft (default: %(default)s)",
)
@flag("--again", help="also what was approved or rejected here, and is gone")
@flag("-v", "--verbose", help="list every draft and skip")
@options.personal_flag
@change_flags
def run(args: Args, console: Output) -> None:
    request = ImportRequest(
        args.paths, args.origins, args.n, args.dry_run, args.again, args.allow_personal
    )
    report = draft_all(args.repo, request, options.progress)
    options.warn(report.notices)
    console.result(importer.report_json(report, args.dry_run))
    is_bare = not args.paths and not args.origins
    console.show(importer.report_lines(report, args.dry_run, args.verbose, console.width, is_bare))
