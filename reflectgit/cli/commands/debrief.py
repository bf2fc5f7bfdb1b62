"""Reflect on a piece of work, if it was notable: a mistake, a surprise, a retry, or no test run.

Routine work stores nothing. The same mistake a second time opens a goal.
"""

from reflectgit.cli import learning_options, options
from reflectgit.cli.command import Args, Output, change_flags, flag, option
from reflectgit.clients.conversations import Transcript
from reflectgit.learning.debrief import debrief, helpful_shares, is_untested, suggested_depth
from reflectgit.learning.display import data, written
from reflectgit.learning.model import Execution


@option("summary", nargs="+", metavar="SUMMARY", help="what the work was")
@option("--mistake", default="", metavar="TEXT", help="what was done wrong")
@option("--surprise", default="", metavar="TEXT", help="what was not as expected")
@flag("--untested", help="code was edited, and no test was run")
@option("--transcript", metavar="FILE", help="find that out from the conversation")
@option("--lesson", default="", metavar="TITLE", help="word the draft like this")
@learning_options.work_options
@options.agent_option
@change_flags
def run(args: Args, console: Output) -> None:
    turns = Transcript(args.transcript).turns() if args.transcript else ()
    execution = Execution(
        summary=" ".join(args.summary),
        category=args.category,
        mistake=args.mistake,
        surprise=args.surprise,
        untested=is_untested(turns) or args.untested,
        retried=args.retried,
        high_priority=args.high_priority,
        lesson=args.lesson,
    )
    with learning_options.writing(args) as writer:
        done = debrief(writer, execution, learning_options.speaker(args))
        share = helpful_shares(writer.evidence)["execution"]
    depth = suggested_depth(share, urgent=args.retried or args.high_priority)
    rest = {"depth": depth, "drafts": writer.drafts, "goals": writer.goals}
    console.result(data(done._asdict() | rest))
    if done.triggers:
        console.say(f"Notable: {', '.join(done.triggers)}. Suggested depth: {depth.name}.")
        console.show(written(writer.drafts, writer.goals, args.dry_run))
    else:
        console.say("Routine work: nothing was stored. To keep a lesson, use `git reflect add`.")
