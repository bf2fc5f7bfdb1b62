"""The `guard` command."""

import os
import sys
import time

from reflectgit.base import MalformedError, UsageError, ids, limits, stdin
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, json_flag, one_of, option
from reflectgit.clients.protocol import ToolCall, Write
from reflectgit.git import Repo
from reflectgit.lesson.catalog import Catalog
from reflectgit.rules import calls, wording
from reflectgit.rules.effects import Activity
from reflectgit.rules.model import Guard, Violation, distinct
from reflectgit.rules.repositories import Repositories
from reflectgit.rules.rule_book import RuleBook, current_pauses, pause_until, unpaused
from reflectgit.store import files

_LONGEST_MINUTES = 365 * 24 * 60


@one_of(
    option("--command", metavar="TEXT", help="a shell line that is about to be run"),
    option(
        "--file",
        metavar="PATH",
        help="a file that is about to be written, with its new text on stdin",
    ),
    option("--pause", metavar="ID", help="lift a lesson's rules for a while, in this clone"),
    option("--resume", metavar="ID", help="end a pause"),
)
@option("--minutes", type=options.positive, metavar="N", help="how long a pause is (default: 60)")
@json_flag
def run_guard(args: Args, console: Output) -> int:
    """Check one command or edit against the rules, or list the rules in force.

    This is the check that an agent's hook makes, for scripts and for other clients. It never runs the
    command, and exits 1 on a violation. It knows of no conversation, so a required command is owed only
    for what the line itself writes.
    """
    if args.minutes and args.pause is None:
        raise UsageError("--minutes is for --pause", "Add --pause ID")
    repo = args.repo
    if args.command is not None or args.file is not None:
        return _check(repo, args, console)
    options.open_library(args)  # which names the lessons that cannot be read
    book = RuleBook.in_force(Catalog(repo))
    # A committed lesson that is being edited is in force twice.
    by_words = {(g.lesson.id, g.enforce, *wording.rule_lines(g)): g for g in book.guards()}
    guards = list(by_words.values())
    if args.pause is not None or args.resume is not None:
        guards = [_find(guards, args.pause or args.resume or "")]
        end = time.time() + 60 * min(args.minutes or 60, _LONGEST_MINUTES) if args.pause else 0.0
        pause_until(repo, guards[0].lesson.id, end)
    paused = current_pauses(repo)
    console.result({"rules": wording.rules_json(guards, paused), "violations": []})
    if not guards:
        console.say(wording.NO_RULES)
    for guard in guards:
        note = wording.pause_note(paused.get(guard.lesson.id.lower()))
        console.show(wording.guard_lines(guard, note))
    return 0


def _check(repo: Repo, args: Args, console: Output) -> int:
    call = ToolCall(command=args.command or "")
    if args.file is not None:
        file = os.path.join(repo.root, repo.relative(args.file))
        call = ToolCall(writes=(Write(file, _new_text(), is_whole_file=True),))
    violations: list[Violation] = []
    for each, book, effects in Repositories(repo.cwd, opened=repo).acted_on(call, Catalog):
        violations += unpaused(each, calls.violations(each, book, effects, Activity()))
    violations = distinct(violations)
    console.result({"violations": list(map(wording.violation_json, violations))})
    console.show(line for violation in violations for line in wording.violation_lines(violation))
    return int(bool(violations))


def _new_text() -> str:
    data = sys.stdin.buffer.read(limits.PAYLOAD_BYTES + 1) if stdin.has_input(5) else b""
    try:
        return files.decode(data, limits.PAYLOAD_BYTES)
    except MalformedError as error:
        raise error.about("the new text") from None


def _find(guards: list[Guard], typed: str) -> Guard:
    by_id = {guard.lesson.id: guard for guard in guards}
    noun = "lesson with a rule in force"
    return by_id[ids.find_by_prefix(list(by_id), typed, str, noun, "git reflect guard")]
