"""Show what the rules would have stopped in past commits and conversations.

Try a rule with it before you approve it: many matches in good work mean that it is too broad. By
default it reads the last 200 commits and this repository's conversations. With --range or
--transcript, it reads only those.
"""

from reflectgit.base.errors import ReflectError
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, json_flag, option, repeated
from reflectgit.clients.conversations import Transcript, past
from reflectgit.git import revisions
from reflectgit.rules import backtest, wording


@option(
    "ids", nargs="*", metavar="ID", help="the lessons or drafts to try (default: all with rules)"
)
@option(
    "--range", default="", metavar="RANGE", help="the commits, as A..B or as one commit's history"
)
@repeated("--transcript", metavar="FILE", help="a conversation; repeat it")
@json_flag
def run(args: Args, console: Output) -> None:
    library = options.open_library(args)
    repo, named = library.repo, list(dict.fromkeys(map(library.find, args.ids)))
    if bare := [entry.id for entry in named if not entry.has_rules]:
        raise ReflectError(f"`{bare[0]}` has no rule", "Give it one: see `git reflect edit -h`")
    for file in args.transcript:
        Transcript(file).require_known_format()
    guards = backtest.guards_of(named or library.served)
    if args.range or args.transcript:
        commits = revisions.selection(repo, args.range) if args.range else ()
        held = past(repo, args.transcript, options.progress).on_disk if args.transcript else ()
        result = backtest.run(repo, guards, commits, held, options.progress)
    else:
        result = backtest.of_past(repo, guards, options.progress)
    if args.json:
        console.json(backtest.backtest_json(result))
    elif not guards:
        console.say(wording.NO_RULES)
    else:
        for guard in guards:
            console.show(wording.guard_lines(guard))
            console.show(backtest.proof_lines(guard.lesson, result.proof(guard.lesson.id)))
