"""The commands that CI runs on the store and on a branch."""

from reflectgit.base import UsageError, plural
from reflectgit.base.console import RED, YELLOW, Styled
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, flag, json_flag, option
from reflectgit.reports import check, code_scanning, review_text
from reflectgit.reports.review import Review, review_json


@flag("--fix", help="rewrite the anchors whose code moved")
@options.branch_option
@json_flag
def run_check(args: Args, console: Output) -> int:
    """Validate the whole store: schemas, conflict markers, repeated ids, dangling links and secrets.

    Exits 1 on a fault. Stale anchors and safety warnings are listed, and do not fail it.
    It is meant for CI. For trouble with the hooks or the set-up, use `doctor`.
    """
    library = options.open_library(args, warn_of_problems=False, private=False)
    if args.fix and args.branch:
        raise UsageError("--fix writes the work tree", "Leave out --branch")
    result = check.check_store(library, fix=args.fix)
    faults = sum(problem["fault"] for problem in result["problems"])
    console.result(result)
    console.show(f"Moved {fix['id']} from {fix['from']} to {fix['to']}" for fix in result["fixed"])
    for problem in result["problems"]:
        label = Styled("error", RED) if problem["fault"] else Styled("warning", YELLOW)
        console.say(f"{problem['path']}:{problem['line']}: ", label, f": {problem['message']}")
    lessons = sum(entry.is_shared for entry in (*library.entries, *library.broken))
    console.say(
        f"Checked {plural(lessons, 'lesson')}: {plural(faults, 'fault')}, "
        f"{plural(len(result['problems']) - faults, 'warning')}."
    )
    return int(bool(faults))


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
def run_review(args: Args, console: Output) -> int:
    """Report on a range for its reviewer: the risk, the lessons that it touches, and self-reports.

    With no RANGE, it is this branch since it left the default branch. The config and the guardrails
    come from the range's base, so a branch cannot relax its own check.
    """
    report = Review(args.repo, args.range, args.acknowledged)
    if args.json or args.format == "json":
        console.json(review_json(report))
    elif args.format == "markdown":
        console.write(review_text.comment(report))
    elif args.format == "summary":
        console.write(review_text.summary(report))
    elif args.format == "github":
        console.show(review_text.annotations(report))
    elif args.format == "sarif":
        console.json(code_scanning.sarif(report))
    elif args.format == "codequality":
        console.json(list(code_scanning.code_quality(report)))
    else:
        console.show(review_text.text(report))
    return int(args.check and bool(report.failures))
