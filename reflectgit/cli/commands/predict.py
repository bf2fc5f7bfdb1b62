"""State a claim with a confidence, to be resolved later. With no claim, list the open ones."""

from argparse import ArgumentParser, Namespace
from functools import partial

from reflectgit.base import dates, values
from reflectgit.base.console import DIM, YELLOW, Console, Styled
from reflectgit.base.errors import UsageError
from reflectgit.base.text import one_line, plural
from reflectgit.cli import learning_options, options
from reflectgit.learning.display import data, episode_row
from reflectgit.learning.model import HORIZON_DAYS, Episode, Prediction
from reflectgit.learning.predictions import predict


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    many = partial(add, action="append", default=[], metavar="TEXT")
    add("claim", nargs="*", metavar="CLAIM", help="something that will prove true or false")
    add("-c", "--confidence", metavar="C", help="from 0 to 1, or a percentage")
    add(
        "--horizon",
        type=str.lower,
        choices=HORIZON_DAYS,
        help="micro and session last a day, short (the default) 7 days, long 90",
    )
    add("--due", default="", metavar="DATE", help="an earlier day than the horizon's last")
    add("-m", "--reasoning", default="", metavar="TEXT", help="why you think so")
    many("--condition", help="a circumstance that other claims may share")
    many("--signal", help="what you observed")
    many("--source", help="where you read it; this is not a lesson's source")
    add(
        "--strategy",
        default="",
        metavar="ACTION",
        help="the approach that the claim puts to the test",
    )
    add("--all", action="store_true", help="list the resolved and expired ones too")
    learning_options.work_options(parser)
    options.agent_option(parser)
    options.personal_flag(parser)
    options.change_flags(parser)


def run(args: Namespace, console: Console) -> None:
    if not args.claim and args.confidence is None:
        _list(args, console)
        return
    if not args.claim or args.confidence is None:
        raise UsageError("a prediction needs a claim and a --confidence")
    with learning_options.writing(args) as writer:
        made, score = predict(
            writer, _given(args), args.horizon, allow_personal=args.allow_personal
        )
    if args.json:
        console.json({**data(Episode(made)), "suggested_cap": score.cap})
        return
    verb = "Would predict " if args.dry_run else "Predicted "
    console.say(verb, Styled(made.id, YELLOW), f"  {made.path}")
    if score.cap and score.cap < (made.stated_confidence or made.confidence):
        held = f"{score.accuracy:.0%} of {plural(score.n, 'claim')} in {made.category} held"
        verb = "Capped at" if made.stated_confidence else "Consider a confidence of at most"
        provisional = " (provisional)" if score.provisional else ""
        console.say(f"{verb} {score.cap:g}: {held}{provisional}.")
    command = f"git reflect resolve {made.id} --outcome confirmed|corrected"
    console.say(Styled(f"By {made.due}: `{command}`", DIM))


def _given(args: Namespace) -> Prediction:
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


def _list(args: Namespace, console: Console) -> None:
    with learning_options.reading() as evidence:
        listed = [e for e in evidence.predictions if args.all or e.resolution.outcome == "open"]
    if args.json:
        console.json({"hypotheses": data(listed)})
    else:
        empty = 'No open predictions. Make one with `git reflect predict "CLAIM" --confidence 0.7`.'
        console.show(list(map(episode_row, listed)) or [empty])
