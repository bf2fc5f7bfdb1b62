"""List the failures that hooks kept away from you, or acknowledge them.

To find and mend their cause, start with `doctor`.
"""

from argparse import ArgumentParser, Namespace

from reflectgit.base.console import DIM, YELLOW, Console, Styled
from reflectgit.base.ids import find_by_prefix
from reflectgit.base.text import plural
from reflectgit.cli import options
from reflectgit.git.repo import Repo
from reflectgit.store import error_log


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--ack", nargs="*", metavar="ID", help="acknowledge these entries, or all of them"
    )
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="show a bug's traceback and versions"
    )
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> None:
    repo = Repo()
    failures = error_log.unacknowledged(repo)
    chosen = []
    if args.ack is not None:
        named = (
            find_by_prefix(failures, id_, lambda f: f.id, "error", "git reflect errors")
            for id_ in args.ack
        )
        chosen = list(named) or failures
    for failure in chosen:
        error_log.acknowledge(repo, failure)
    failures = [failure for failure in failures if failure not in chosen]
    if args.json:
        console.json({"errors": [f._asdict() for f in failures], "acknowledged": len(chosen)})
    elif args.ack is not None:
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
