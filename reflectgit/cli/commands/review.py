"""Report on a range for its reviewer: the risk, the lessons that it touches, and self-reports.

With no RANGE, it is this branch since it left the default branch. The config and the guardrails
come from the range's base, so a branch cannot relax its own check.
"""

from reflectgit.cli.command import Args, Output, flag, json_flag, option
from reflectgit.reports import code_scanning, review_text
from reflectgit.reports.code_scanning import line_findings
from reflectgit.reports.review import review_json, review_range


@option("range", nargs="?", default="", metavar="RANGE", help="BASE..TIP, or one commit")
@option(
    "--format",
    choices=("text", "markdown", "summary", "github", "sarif", "codequality", "json"),
    default="text",
    help="markdown is a comment, or empty if it would add nothing; summary is never empty; "
    "github is annotations; sarif and codequality put violations and risk signals on their lines",
)
@flag(
    "--check",
    help='exit 1 on a secret, an invalid store, a violation, or, with gate = "block", the floor',
)
@flag("--acknowledged", help="someone has reviewed it: pass the floor")
@json_flag
def run(args: Args, console: Output) -> int:
    repo = args.repo
    report = review_range(repo, args.range, args.acknowledged)
    if args.json or args.format == "json":
        console.json(review_json(report))
    elif args.format == "markdown":
        console.write(review_text.comment(report))
    elif args.format == "summary":
        console.write(review_text.summary(report))
    elif args.format == "github":
        console.show(review_text.annotations(report))
    elif args.format == "sarif":
        console.json(code_scanning.sarif(line_findings(repo, report)))
    elif args.format == "codequality":
        console.json(code_scanning.code_quality(line_findings(repo, report)))
    else:
        console.show(review_text.text(report))
    return int(args.check and bool(report.failures))
