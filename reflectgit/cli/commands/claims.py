"""The commands that state a claim or a piece of work, and go over how it turned out."""

from collections.abc import Iterator

from reflectgit.base import dates, values
from reflectgit.base.console import DIM, YELLOW, Line, Styled
from reflectgit.base.errors import UsageError
from reflectgit.base.text import one_line, plural
from reflectgit.cli import learning_options, options
from reflectgit.cli.command import Args, Output, change_flags, flag, option, repeated
from reflectgit.clients.conversations import Transcript
from reflectgit.learning import display, model, predictions
from reflectgit.learning.debrief import Depth, debrief, helpful_shares, is_untested
from reflectgit.learning.display import data, episode_row, joined, name_of, section, written
from reflectgit.learning.predictions import Resolved, predict, reflect_on_batch


@option("claim", nargs="*", metavar="CLAIM", help="something that will prove true or false")
@option("-c", "--confidence", metavar="C", help="from 0 to 1, or a percentage")
@option(
    "--horizon",
    type=str.lower,
    choices=model.HORIZON_DAYS,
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
def run_predict(args: Args, console: Output) -> None:
    """State a claim with a confidence, to be resolved later. With no claim, list the open ones."""
    if not args.claim and args.confidence is None:
        _list_predictions(args, console)
        return
    if not args.claim or args.confidence is None:
        raise UsageError("a prediction needs a claim and a --confidence")
    with learning_options.writing(args) as writer:
        made, score = predict(
            writer, _prediction(args), args.horizon, allow_personal=args.allow_personal
        )
    console.result({**data(model.Episode(made)), "suggested_cap": score.cap})
    verb = "Would predict " if args.dry_run else "Predicted "
    console.say(verb, Styled(made.id, YELLOW), f"  {made.path}")
    if score.cap and score.cap < (made.stated_confidence or made.confidence):
        held = f"{score.accuracy:.0%} of {plural(score.n, 'claim')} in {made.category} held"
        verb = "Capped at" if made.stated_confidence else "Consider a confidence of at most"
        provisional = " (provisional)" if score.provisional else ""
        console.say(f"{verb} {score.cap:g}: {held}{provisional}.")
    command = f"git reflect resolve {made.id} --outcome confirmed|corrected"
    console.say(Styled(f"By {made.due}: `{command}`", DIM))


def _prediction(args: Args) -> model.Prediction:
    return model.Prediction(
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


def _list_predictions(args: Args, console: Output) -> None:
    with learning_options.reading(args) as evidence:
        listed = [e for e in evidence.predictions if args.all or e.resolution.outcome == "open"]
    console.result({"hypotheses": data(listed)})
    empty = 'No open predictions. Make one with `git reflect predict "CLAIM" --confidence 0.7`.'
    console.show(list(map(episode_row, listed)) or [empty])


@option("id", nargs="?", metavar="ID", help="a prediction's id, a unique prefix of it, or a commit")
@option("--outcome", type=str.lower, choices=model.OUTCOMES)
@option("--actual", default="", metavar="TEXT", help="what happened")
@option("--cause", default="", help=f"of a miss: {', '.join(model.CAUSES)}")
@option(
    "-m",
    "--consequence",
    "--note",
    default="",
    metavar="TEXT",
    help="what followed, and what it teaches",
)
@option("--lesson", default="", metavar="TITLE", help="draft this lesson from it")
@repeated("--forbid", metavar="TEXT", help="make that draft a guardrail")
@flag("--batch", help="reflect on the micro predictions")
@options.agent_option
@change_flags
def run_resolve(args: Args, console: Output) -> None:
    """Say how a prediction turned out. A corrected one drafts a lesson.

    Run it again to add a reflection or to change the outcome: each claim counts once. Given a commit,
    it overrules what `outcomes` inferred. With --batch, it reflects on the resolved micro predictions.
    """
    if args.batch == (args.id is not None):
        raise UsageError(
            "`resolve` needs an id, or --batch", "`git reflect predict` lists the open ones"
        )
    if args.batch:
        _resolve_batch(args, console)
    else:
        _resolve_one(args, console)


def _resolve_one(args: Args, console: Output) -> None:
    cause = args.cause and values.choice("--cause", args.cause, model.CAUSES)
    by = learning_options.speaker(args)
    stated = model.Resolution(
        args.outcome or "open", actual=args.actual, cause=cause, consequence=args.consequence
    )
    with learning_options.writing(args) as writer:
        done, *others = predictions.resolve(
            writer, args.id, stated, by=by, lesson=args.lesson, forbid=tuple(args.forbid)
        )
        share = helpful_shares(writer.evidence)["violation"]
    urgent = done.episode.prediction.retried or done.episode.prediction.high_priority
    depth = Depth(share, model.surprise(done.episode), urgent)
    rest = {"event": done.event, "draft": done.draft, "depth": depth}
    console.result({**data(done.episode), **data(rest), "changes": 1 + len(others)})
    console.show(_verdict(done, args.dry_run))
    console.show(written(writer.drafts, (), args.dry_run))
    console.show(_next(done, depth))


def _verdict(done: Resolved, dry_run: bool) -> Iterator[Line]:
    episode, before = done.episode, done.before.outcome
    outcome = episode.resolution.outcome
    result = f" as {outcome}" + (f", not {before}" if before not in ("open", outcome) else "")
    if episode.scored and not episode.commit:
        result += f": surprise {model.surprise(episode)} of 10, {model.process(episode)}"
    yield "Would resolve " if dry_run else "Resolved ", Styled(name_of(episode), YELLOW), result


def _next(done: Resolved, depth: Depth) -> Iterator[Line]:
    again = f"git reflect resolve {name_of(done.episode)}"
    if model.reflection_due(done.episode) == "batch":
        yield [Styled("It waits for the next `git reflect resolve --batch` or `cycle`.", DIM)]
    if model.unreflected([done.episode]):
        yield [Styled(f'Reflect on it ({depth.name}): `{again} -m "WHAT FOLLOWED"`', DIM)]
    if done.draft and not done.draft.rules:
        yield [Styled(f'To make the draft a guardrail: `{again} --forbid "TEXT"`', DIM)]


def _resolve_batch(args: Args, console: Output) -> None:
    with learning_options.writing(args) as writer:
        batch = reflect_on_batch(writer)
    console.result(data({**vars(batch), "drafts": writer.drafts, "goals": writer.goals}))
    accuracy = (f"{name}: {s.accuracy:.0%} of {s.n}" for name, s in batch.by_category.items())
    report = joined(
        section("Accuracy", accuracy),
        section("Overconfident", map(episode_row, batch.overconfident)),
        section("Underconfident", map(episode_row, batch.underconfident)),
        section("New", written(writer.drafts, writer.goals, args.dry_run)),
    )
    console.show(report or ["No micro prediction has been resolved since the last batch."])


@option("summary", nargs="+", metavar="SUMMARY", help="what the work was")
@option("--mistake", default="", metavar="TEXT", help="what was done wrong")
@option("--surprise", default="", metavar="TEXT", help="what was not as expected")
@flag("--untested", help="code was edited, and no test was run")
@option("--transcript", metavar="FILE", help="find that out from the conversation")
@option("--lesson", default="", metavar="TITLE", help="word the draft like this")
@learning_options.work_options
@options.agent_option
@change_flags
def run_debrief(args: Args, console: Output) -> None:
    """Reflect on a piece of work, if it was notable: a mistake, a surprise, a retry, or no test run.

    Routine work stores nothing. The same mistake a second time opens a goal.
    """
    turns = Transcript(args.transcript).turns() if args.transcript else ()
    execution = model.Execution(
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
    depth = Depth(share, urgent=args.retried or args.high_priority)
    rest = {"depth": depth, "drafts": writer.drafts, "goals": writer.goals}
    console.result(data(done._asdict() | rest))
    if done.triggers:
        console.say(f"Notable: {', '.join(done.triggers)}. Suggested depth: {depth.name}.")
        console.show(written(writer.drafts, writer.goals, args.dry_run))
    else:
        console.say("Routine work: nothing was stored. To keep a lesson, use `git reflect add`.")


@learning_options.category_filter
@flag("--mark", help=f"let these rest for {predictions.REST_DAYS} days")
@change_flags
def run_replay(args: Args, console: Output) -> None:
    """Go over up to ten results again, violations and surprises first."""
    args.dry_run |= not args.mark
    with learning_options.writing(args) as writer:
        items = predictions.to_replay(writer.evidence, args.category or "")
        writer.mark("replay", "results", items)
    console.result({"items": data(items)})
    for episode in items:
        resolution = episode.resolution
        notes = {
            "reasoning": episode.prediction.reasoning,
            "actual": resolution.actual,
            "cause": resolution.cause,
            "consequence": resolution.consequence,
        }
        console.show([episode_row(episode)])
        for label, text in notes.items():
            if text:
                console.say(Styled(f"  {label}: ", DIM), one_line(text))
    if not any(episode.scored for episode in writer.evidence.episodes):
        console.show(display.NO_RESULTS)
    elif not items:
        console.say(f"Nothing that was not replayed within {predictions.REST_DAYS} days.")
