"""Report on a range for its reviewer: the risk, the lessons that it touches, and self-reports.

With no RANGE, it is this branch since it left the default branch. The config and the guardrails
come from the range's base, so a branch cannot relax its own check.
"""

from argparse import ArgumentParser, Namespace

from reflectgit.base.console import Console
from reflectgit.cli import options
from reflectgit.git.repo import Repo
from reflectgit.reviewing import finding_formats, formats, json_view
from reflectgit.reviewing.findings import findings
from reflectgit.reviewing.report import review


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("range", nargs="?", default="", metavar="RANGE", help="BASE..TIP, or one commit")
    add(
        "--format",
        choices=("text", "markdown", "github", "sarif", "codequality", "json"),
        default="text",
        help="markdown is a comment, or empty with nothing to say; github is annotations; "
        "sarif and codequality put violations and risk signals on their lines",
    )
    add(
        "--check",
        action="store_true",
        help='exit 1 on a secret, an invalid store, a violation, or, with gate = "block", the floor',
    )
    add("--acknowledged", action="store_true", help="someone has reviewed it: pass the floor")
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> int:
    repo = Repo()
    report = review(repo, args.range, args.acknowledged)
    if args.json or args.format == "json":
        console.json(json_view.to_json(report))
    elif args.format == "markdown":
        console.write(formats.markdown(report))
    elif args.format == "github":
        console.show(formats.annotations(report))
    elif args.format == "sarif":
        console.json(finding_formats.sarif(findings(repo, report)))
    elif args.format == "codequality":
        console.json(finding_formats.code_quality(findings(repo, report)))
    else:
        console.show(formats.text(report))
    return int(args.check and bool(report.failures))
