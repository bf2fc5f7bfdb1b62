"""List the failures that hooks kept away from you, or acknowledge them."""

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
    parser.add_argument("-v", "--verbose", action="store_true", help="show tracebacks")
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> None:
    repo = Repo()
    failures = error_log.unacknowledged(repo)
    chosen = [] if args.ack is None else [_find(failures, id_) for id_ in args.ack] or failures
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
            said = failure.detail if args.verbose and failure.detail else failure.message
            console.show(f"  {line}" for line in said.splitlines())
        console.say("Clear them with `git reflect errors --ack`." if failures else "No errors.")


def _find(failures: list[error_log.Failure], typed: str) -> error_log.Failure:
    return find_by_prefix(
        failures, typed, lambda failure: failure.id, "error", "git reflect errors"
    )
