"""List the investigations, with the stalled ones that the results already answer.

`open` opens one for each high weakness, once; `cycle` does that too.
"""

from typing import get_args

from reflectgit.base.console import YELLOW, Styled
from reflectgit.base.errors import UsageError
from reflectgit.cli import learning_options
from reflectgit.cli.command import Args, Output, change_flags, flag, option
from reflectgit.learning import goals, patterns
from reflectgit.learning.display import data, written

_DECISIONS = get_args(goals.Decision)


@option("action", nargs="?", choices=("list", "open", *_DECISIONS), default="list")
@option("id", nargs="?", metavar="ID")
@option("-m", "--note", "--reason", default="", help="what was found; for narrow, the new title")
@flag("--all", help="list the closed ones too")
@change_flags
def run(args: Args, console: Output) -> None:
    if (args.action in _DECISIONS) != (args.id is not None):
        raise UsageError(f"`goals {args.action}` {'takes no' if args.id else 'needs an'} id")
    if args.action in _DECISIONS:
        _decide(args, console)
        return
    args.dry_run |= args.action == "list"
    with learning_options.writing(args) as writer:
        advised = goals.goals_with_advice(writer.evidence)
        goals.open_for(writer, patterns.find_patterns(writer.evidence).weaknesses)
    listed = [item for item in advised if args.all or item.goal.status == "open"]
    opened, proposed = ([], writer.goals) if args.dry_run else (writer.goals, [])
    console.result(data({"goals": listed, "opened": opened, "proposed": proposed}))
    console.show(line for item in listed for line in goals.goal_lines(item))
    console.show(written((), writer.goals, args.dry_run))
    if writer.goals and args.action == "list":
        console.say("Open them with `git reflect goals open`.")
    elif not listed and not writer.goals:
        console.say(
            "No open goals. One opens for a high weakness, or for a mistake that is made twice."
        )


def _decide(args: Args, console: Output) -> None:
    with learning_options.writing(args) as writer:
        goal = goals.decide(writer, args.id, args.action, args.note)
    console.result(data(goal))
    verb = "would be" if args.dry_run else "is"
    console.say(Styled(goal.id, YELLOW), f" {verb} {goal.status}: {goal.title}")
