"""List the failures that hooks kept away from you, or acknowledge them.

To find and mend their cause, start with `doctor`.
"""

from reflectgit.base.console import DIM, YELLOW, Styled
from reflectgit.base.ids import find_by_prefix
from reflectgit.base.text import plural
from reflectgit.cli.command import Args, Output, flag, json_flag, option
from reflectgit.store import error_log


@option("--ack", nargs="*", metavar="ID", help="acknowledge these entries, or all of them")
@flag("-v", "--verbose", help="show a bug's traceback and versions")
@json_flag
def run(args: Args, console: Output) -> None:
    failures = error_log.unacknowledged(args.repo)
    chosen = []
    if args.ack is not None:
        named = (
            find_by_prefix(failures, id_, lambda f: f.id, "error", "git reflect errors")
            for id_ in args.ack
        )
        chosen = list(named) or failures
    for failure in chosen:
        error_log.acknowledge(args.repo, failure)
    failures = [failure for failure in failures if failure not in chosen]
    console.result({"errors": [f._asdict() for f in failures], "acknowledged": len(chosen)})
    if args.ack is not None:
        console.say(f"Acknowledged {plural(len(chosen), 'error')}.")
    else:
        for failure in failures:
            about = f"  {failure.time}  {failure.where}  {plural(failure.times, 'time')}"
            console.say(Styled(failure.id, YELLOW), Styled(about, DIM))
            text = failure.message
            if args.verbose:
                text += f"\n{failure.versions}\n{failure.detail}"
            console.show(f"  {line}" for line in text.splitlines() if line)
        console.say("Clear them with `git reflect errors --ack`." if failures else "No errors.")
