"""Validate the whole store: schemas, conflict markers, repeated ids, dangling links and secrets.

Exits 1 on a fault. Stale anchors and safety warnings are listed, and do not fail it.
It is meant for CI. For trouble with the hooks or the set-up, use `doctor`.
"""

from reflectgit.base.console import RED, YELLOW, Styled
from reflectgit.base.errors import UsageError
from reflectgit.base.text import plural
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, flag, json_flag
from reflectgit.reports.check import check_store


@flag("--fix", help="rewrite the anchors whose code moved")
@options.branch_option
@json_flag
def run(args: Args, console: Output) -> int:
    library = options.open_library(args, warn_of_problems=False, private=False)
    if args.fix and args.branch:
        raise UsageError("--fix writes the work tree", "Leave out --branch")
    result = check_store(library, fix=args.fix)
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
