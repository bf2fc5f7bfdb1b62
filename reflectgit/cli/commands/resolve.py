"""Say how a prediction turned out. A corrected one drafts a lesson.

Run it again to add a reflection or to change the outcome: each claim counts once. Given a commit,
it overrules what `outcomes` inferred. With --batch, it reflects on the resolved micro predictions.
"""

from collections.abc import Iterator

from reflectgit.base import values
from reflectgit.base.console import DIM, YELLOW, Line, Styled
from reflectgit.base.errors import UsageError
from reflectgit.cli import learning_options, options
from reflectgit.cli.command import Args, Output, change_flags, flag, option, repeated
from reflectgit.learning import model, predictions
from reflectgit.learning.debrief import Depth, helpful_shares, suggested_depth
from reflectgit.learning.display import data, episode_row, joined, name_of, section, written
from reflectgit.learning.model import CAUSES, OUTCOMES, Resolution
from reflectgit.learning.predictions import Resolved, reflect_on_batch


@option("id", nargs="?", metavar="ID", help="a prediction's id, a unique prefix of it, or a commit")
@option("--outcome", type=str.lower, choices=OUTCOMES)
@option("--actual", default="", metavar="TEXT", help="what happened")
@option("--cause", default="", help=f"of a miss: {', '.join(CAUSES)}")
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
def run(args: Args, console: Output) -> None:
    if args.batch == (args.id is not None):
        raise UsageError(
            "`resolve` needs an id, or --batch", "`git reflect predict` lists the open ones"
        )
    if args.batch:
        _batch(args, console)
    else:
        _one(args, console)


def _one(args: Args, console: Output) -> None:
    cause = args.cause and values.choice("--cause", args.cause, CAUSES)
    by = learning_options.speaker(args)
    stated = Resolution(
        args.outcome or "open", actual=args.actual, cause=cause, consequence=args.consequence
    )
    with learning_options.writing(args) as writer:
        done, *others = predictions.resolve(
            writer, args.id, stated, by=by, lesson=args.lesson, forbid=tuple(args.forbid)
        )
        share = helpful_shares(writer.evidence)["violation"]
    urgent = done.episode.prediction.retried or done.episode.prediction.high_priority
    depth = suggested_depth(share, model.surprise(done.episode), urgent)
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


def _batch(args: Args, console: Output) -> None:
    with learning_options.writing(args) as writer:
        batch = reflect_on_batch(writer)
    console.result(data({**batch._asdict(), "drafts": writer.drafts, "goals": writer.goals}))
    accuracy = (f"{name}: {s.accuracy:.0%} of {s.n}" for name, s in batch.by_category.items())
    report = joined(
        section("Accuracy", accuracy),
        section("Overconfident", map(episode_row, batch.overconfident)),
        section("Underconfident", map(episode_row, batch.underconfident)),
        section("New", written(writer.drafts, writer.goals, args.dry_run)),
    )
    console.show(report or ["No micro prediction has been resolved since the last batch."])
