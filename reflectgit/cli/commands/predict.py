"""State a claim with a confidence, to be resolved later. With no claim, list the open ones."""

from reflectgit.base import dates, values
from reflectgit.base.console import DIM, YELLOW, Styled
from reflectgit.base.errors import UsageError
from reflectgit.base.text import one_line, plural
from reflectgit.cli import learning_options, options
from reflectgit.cli.command import Args, Output, change_flags, flag, option, repeated
from reflectgit.learning.display import data, episode_row
from reflectgit.learning.model import HORIZON_DAYS, Episode, Prediction
from reflectgit.learning.predictions import predict


@option("claim", nargs="*", metavar="CLAIM", help="something that will prove true or false")
@option("-c", "--confidence", metavar="C", help="from 0 to 1, or a percentage")
@option(
    "--horizon",
    type=str.lower,
    choices=HORIZON_DAYS,
    help="micro and session last a day, short (the default) 7 days, long 90",
)
@option("--due", default="", metavar="DATE", help="an earlier day than the horizon's last")
@option("-m", "--reasoning", default="", metavar="TEXT", help="why you think so")
@repeated("--condition", metavar="TEXT", help="a circumstance that other claims may share")
@repeated("--signal", metavar="TEXT", help="what you observed")
@repeated("--source", metavar="TEXT", help="where you read it; this is not a lesson's source")
@option(
    "--strategy", default="", metavar="ACTION", help="the approach that the claim puts to the test"
)
@flag("--all", help="list the resolved and expired ones too")
@learning_options.work_options
@options.agent_option
@options.personal_flag
@change_flags
def run(args: Args, console: Output) -> None:
    if not args.claim and args.confidence is None:
        _list(args, console)
        return
    if not args.claim or args.confidence is None:
        raise UsageError("a prediction needs a claim and a --confidence")
    with learning_options.writing(args) as writer:
        made, score = predict(
            writer, _given(args), args.horizon, allow_personal=args.allow_personal
        )
    console.result({**data(Episode(made)), "suggested_cap": score.cap})
    verb = "Would predict " if args.dry_run else "Predicted "
    console.say(verb, Styled(made.id, YELLOW), f"  {made.path}")
    if score.cap and score.cap < (made.stated_confidence or made.confidence):
        held = f"{score.accuracy:.0%} of {plural(score.n, 'claim')} in {made.category} held"
        verb = "Capped at" if made.stated_confidence else "Consider a confidence of at most"
        provisional = " (provisional)" if score.provisional else ""
        console.say(f"{verb} {score.cap:g}: {held}{provisional}.")
    command = f"git reflect resolve {made.id} --outcome confirmed|corrected"
    console.say(Styled(f"By {made.due}: `{command}`", DIM))


def _given(args: Args) -> Prediction:
    return Prediction(
        id="",
        claim=" ".join(args.claim),
        confidence=values.share("the confidence", args.confidence),
        category=args.category,
        due=args.due and dates.read_date("--due", args.due),
        agent=learning_options.speaker(args),
        conditions=tuple(filter(str.strip, args.condition)),
        signals=tuple(filter(str.strip, args.signal)),
        sources=tuple(filter(str.strip, args.source)),
        strategy=one_line(args.strategy),
        reasoning=args.reasoning,
        retried=args.retried,
        high_priority=args.high_priority,
    )


def _list(args: Args, console: Output) -> None:
    with learning_options.reading(args) as evidence:
        listed = [e for e in evidence.predictions if args.all or e.resolution.outcome == "open"]
    console.result({"hypotheses": data(listed)})
    empty = 'No open predictions. Make one with `git reflect predict "CLAIM" --confidence 0.7`.'
    console.show(list(map(episode_row, listed)) or [empty])
