"""The commands of the learning loop: state and resolve claims, and learn from the results."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import get_args

from reflectgit.base import UsageError, dates, ids, one_line, plural, values
from reflectgit.base.console import DIM, YELLOW, Styled
from reflectgit.base.layout import REPORTS
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, change_flags, flag, json_flag, option, repeated
from reflectgit.clients.conversations import Transcript
from reflectgit.git import revisions
from reflectgit.learning import (
    calibration,
    curation,
    cycle,
    experiments,
    goals,
    lesson_health,
    model,
    predictions,
    track_record,
)
from reflectgit.learning.debrief import Debrief, is_untested
from reflectgit.learning.display import NO_RESULTS, data, episode_row, joined, section, written
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.outcomes import SHOWN, outcome_lines, outcomes_json
from reflectgit.learning.patterns import Patterns, pattern_lines
from reflectgit.learning.predictions import Resolved, predict, reflect_on_batch
from reflectgit.learning.writer import Writer, draft_reverts

_SHALLOW = "this clone is shallow, so outcomes may be missing. Run `git fetch --unshallow`"
_DECISIONS = get_args(goals.Decision)


@contextmanager
def reading(args: Args, selection: tuple[str, ...] = ()) -> Iterator[Evidence]:
    """Yield the evidence, and afterwards warn of what could not be read."""
    evidence = Evidence(args.repo, options.progress, selection)
    yield evidence
    options.warn(evidence.problems)
    if evidence.has_read_history and revisions.is_shallow(evidence.repo):
        options.warn([_SHALLOW])


@contextmanager
def _writing(args: Args, selection: tuple[str, ...] = ()) -> Iterator[Writer]:
    """Yield a writer that obeys --dry-run, and afterwards print its notices."""
    with reading(args, selection) as evidence:
        writer = Writer(evidence, args.dry_run, unattended=getattr(args, "unattended", False))
        yield writer
    options.warn(writer.notices)


def _category(typed: str) -> str:
    return one_line(typed).lower() or model.GENERAL


_category_option = partial(option, "--category", type=_category, metavar="K")
_work_options = (
    _category_option(default=model.GENERAL, help="what it is about, such as auth")
    + flag("--retried", help="this task was tried before")
    + flag("--high-priority", help="this task matters more than most")
)
_category_filter = _category_option(help="only this category")
_format_option = option("--format", choices=("text", "markdown"), default="text")
_text_option = partial(option, default="", metavar="TEXT")


def _speaker(args: Args) -> str:
    """Return whose word this is: an agent's name, or `person`."""
    return one_line(args.agent or os.environ.get("REFLECTION_AGENT") or "") or "person"


@option("claim", nargs="*", metavar="CLAIM", help="something that will prove true or false")
@option("-c", "--confidence", metavar="C", help="from 0 to 1, or a percentage")
@option(
    "--horizon",
    type=str.lower,
    choices=model.HORIZON_DAYS,
    help="micro and session last a day, short (the default) 7 days, long 90",
)
@_text_option("--due", metavar="DATE", help="an earlier day than the horizon's last")
@_text_option("-m", "--reasoning", help="why you think so")
@repeated("--condition", metavar="TEXT", help="a circumstance that other claims may share")
@repeated("--signal", metavar="TEXT", help="what you observed")
@repeated("--source", metavar="TEXT", help="where you read it; this is not a lesson's source")
@_text_option("--strategy", metavar="ACTION", help="the approach that the claim puts to the test")
@flag("--all", help="list the resolved and expired ones too")
@_work_options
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
    with _writing(args) as writer:
        given = _prediction(args)
        made, score = predict(writer, given, args.horizon, allow_personal=args.allow_personal)
    console.result({**data(model.Episode(made, model.Resolution())), "suggested_cap": score.cap})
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
        agent=_speaker(args),
        conditions=tuple(filter(str.strip, args.condition)),
        signals=tuple(filter(str.strip, args.signal)),
        sources=tuple(filter(str.strip, args.source)),
        strategy=one_line(args.strategy),
        reasoning=args.reasoning,
        retried=args.retried,
        high_priority=args.high_priority,
    )


def _list_predictions(args: Args, console: Output) -> None:
    with reading(args) as evidence:
        listed = [e for e in evidence.predictions if args.all or e.resolution.outcome == "open"]
    console.result({"hypotheses": data(listed)})
    empty = 'No open predictions. Make one with `git reflect predict "CLAIM" --confidence 0.7`.'
    console.show(list(map(episode_row, listed)) or [empty])


@option("id", nargs="?", metavar="ID", help="a prediction's id, a unique prefix of it, or a commit")
@option("--outcome", type=str.lower, choices=model.OUTCOMES)
@_text_option("--actual", help="what happened")
@option("--cause", default="", help=f"of a miss: {', '.join(model.CAUSES)}")
@_text_option("-m", "--consequence", "--note", help="what followed, and what it teaches")
@_text_option("--lesson", metavar="TITLE", help="draft this lesson from it")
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
        hint = "`git reflect predict` lists the open ones"
        raise UsageError("`resolve` needs an id, or --batch", hint)
    if args.batch:
        _resolve_batch(args, console)
        return
    cause = args.cause and values.choice("--cause", args.cause, model.CAUSES)
    stated = model.Resolution(args.outcome or "open", actual=args.actual, cause=cause)
    stated = stated._replace(consequence=args.consequence)
    with _writing(args) as writer:
        done = Resolved(writer, args.id, stated, _speaker(args), args.lesson, args.forbid)
    console.result(data(done))
    console.show(done.lines(args.dry_run))


def _resolve_batch(args: Args, console: Output) -> None:
    with _writing(args) as writer:
        batch = reflect_on_batch(writer)
    console.result(data({**vars(batch), "drafts": writer.drafts, "goals": writer.goals}))
    new = section("New", written(writer.drafts, writer.goals, args.dry_run))
    report = joined(batch.lines(), new)
    console.show(report or ["No micro prediction has been resolved since the last batch."])


@option("summary", nargs="+", metavar="SUMMARY", help="what the work was")
@_text_option("--mistake", help="what was done wrong")
@_text_option("--surprise", help="what was not as expected")
@flag("--untested", help="code was edited, and no test was run")
@option("--transcript", metavar="FILE", help="find that out from the conversation")
@_text_option("--lesson", metavar="TITLE", help="word the draft like this")
@_work_options
@options.agent_option
@change_flags
def run_debrief(args: Args, console: Output) -> None:
    """Reflect on a piece of work, if it was notable: a mistake, a surprise, a retry, or no test run.

    Routine work stores nothing. The same mistake a second time opens a goal.
    """
    turns = Transcript(args.transcript).turns() if args.transcript else ()
    untested = is_untested(turns) or args.untested
    typed = {name: value for name, value in vars(args).items() if name in model.Execution._fields}
    execution = model.Execution(**typed)._replace(summary=" ".join(args.summary), untested=untested)
    with _writing(args) as writer:
        done = Debrief(writer, execution, _speaker(args))
    console.result(data(done))
    if done.triggers:
        console.say(f"Notable: {', '.join(done.triggers)}. Suggested depth: {done.depth.name}.")
        console.show(written(writer.drafts, writer.goals, args.dry_run))
    else:
        console.say("Routine work: nothing was stored. To keep a lesson, use `git reflect add`.")


@_category_filter
@flag("--mark", help=f"let these rest for {predictions.REST_DAYS} days")
@change_flags
def run_replay(args: Args, console: Output) -> None:
    """Go over up to ten results again, violations and surprises first."""
    args.dry_run |= not args.mark
    with _writing(args) as writer:
        items = predictions.to_replay(writer.evidence, args.category or "")
        writer.mark("replay", "results", items)
    console.result({"items": data(items)})
    console.show(line for episode in items for line in predictions.replay_lines(episode))
    if not any(episode.scored for episode in writer.evidence.episodes):
        console.show(NO_RESULTS)
    elif not items:
        console.say(f"Nothing that was not replayed within {predictions.REST_DAYS} days.")


@option("range", nargs="?", metavar="RANGE", help="as for git log; all of HEAD by default")
@options.limit(help=f"most to list ({SHOWN}; all with --json)")
@flag("--weak", help="list the weak guesses, which count against nobody")
@change_flags
def run_outcomes(args: Args, console: Output) -> None:
    """Find the commits that were reverted, named by a `Fixes:` line, or had their lines fixed within
    30 days. These are inferred: `resolve COMMIT --outcome confirmed` overrules one.

    It changes no file of the repository. The latest reverts become private drafts.
    """
    tip = args.range or args.repo.head
    selection = revisions.selection(args.repo, tip) if tip else ()
    with _writing(args, selection) as writer:
        draft_reverts(writer)
        outcomes, changes = writer.evidence.outcomes, writer.evidence.results
        guesses = writer.evidence.weak_guesses
    report = outcomes_json(outcomes[: args.limit], guesses[: args.limit], changes)
    console.result({**report, "drafts": data(writer.drafts)})
    listed = guesses if args.weak else outcomes
    console.show(outcome_lines(listed, changes, args.limit or SHOWN, weak=args.weak))
    console.show(written(writer.drafts, (), args.dry_run))


@_category_filter
@option("--agent", type=str.lower, metavar="NAME", help="only this agent, or `person`")
@json_flag
def run_calibration(args: Args, console: Output) -> None:
    """Compare stated confidence with what happened, for predictions and self-reported commits.

    It also shows where changes get reverted or fixed, and which corrections came again. Those take
    no stated confidence.
    """
    with reading(args) as evidence:
        episodes = [
            episode
            for episode in evidence.episodes
            if args.category in (None, episode.category)
            and args.agent in (None, episode.prediction.agent.lower())
        ]
        beside = track_record.read_track_record(evidence)
    stated, rest = calibration.lines(episodes), track_record.lines(**beside)
    console.result({**calibration.calibration_json(episodes), **data(beside)})
    if evidence.episodes and not episodes:
        console.say("No claim has that category or agent. Leave the filter out to see which do.")
    elif episodes and (args.category or args.agent):
        console.show(stated)
    elif any(episode.scored for episode in episodes):
        console.show([*stated, *rest])
    else:
        console.show(joined(rest, [""], stated))


@option(
    "--level",
    type=int,
    choices=(0, 1, 2),
    default=2,
    help="0 lists the episodes, 1 stops short of the self-model",
)
@json_flag
def run_patterns(args: Args, console: Output) -> None:
    """Show what recurs: signatures, strategies, guardrails, the self-model and the weaknesses."""
    with reading(args) as evidence:
        patterns = Patterns(evidence, args.level)
        results = [episode for episode in evidence.episodes if episode.scored and not args.level]
    console.result(data({**vars(patterns), "results": results}))
    console.show([*pattern_lines(patterns), *section("Episodes", map(episode_row, results))])


@option("action", nargs="?", choices=("list", "open", *_DECISIONS), default="list")
@option("id", nargs="?", metavar="ID")
@option("-m", "--note", "--reason", default="", help="what was found; for narrow, the new title")
@flag("--all", help="list the closed ones too")
@change_flags
def run_goals(args: Args, console: Output) -> None:
    """List the investigations, with the stalled ones that the results already answer.

    `open` opens one for each high weakness, once; `cycle` does that too.
    """
    if (args.action in _DECISIONS) != (args.id is not None):
        raise UsageError(f"`goals {args.action}` {'takes no' if args.id else 'needs an'} id")
    if args.action in _DECISIONS:
        _decide_goal(args, console)
        return
    args.dry_run |= args.action == "list"
    with _writing(args) as writer:
        advised = goals.goals_with_advice(writer.evidence)
        goals.open_for(writer, Patterns(writer.evidence).weaknesses)
    listed = [item for item in advised if args.all or item.goal.status == "open"]
    opened, proposed = ([], writer.goals) if args.dry_run else (writer.goals, [])
    console.result(data({"goals": listed, "opened": opened, "proposed": proposed}))
    console.show(line for item in listed for line in item.lines())
    console.show(written((), writer.goals, args.dry_run))
    if writer.goals and args.action == "list":
        console.say("Open them with `git reflect goals open`.")
    elif not listed and not writer.goals:
        console.say(
            "No open goals. One opens for a high weakness, or for a mistake that is made twice."
        )


def _decide_goal(args: Args, console: Output) -> None:
    with _writing(args) as writer:
        goal = goals.decide(writer, args.id, args.action, args.note)
    console.result(data(goal))
    verb = "would be" if args.dry_run else "is"
    console.say(Styled(goal.id, YELLOW), f" {verb} {goal.status}: {goal.title}")


@option("action", nargs="?", choices=("list", "apply", "link"), default="list")
@option("ids", nargs="*", metavar="ID", help="the lessons whose proposals to apply, or `records`")
@repeated("--kind", choices=curation.KINDS, metavar="KIND", help=", ".join(curation.KINDS))
@flag("--all", help="apply every proposal but contradictions, similar lessons and expired ones")
@change_flags
def run_curate(args: Args, console: Output) -> None:
    """Propose lessons to retire or merge, with reasons, and lint the tree. It only reports.

    `apply` does what you pick. To retire is to set a status: `restore` undoes it. Of two lessons that
    contradict each other, name the one to retire. `link` writes the missing cross-references.
    """
    if args.action != "apply" and (args.ids or args.all):
        raise UsageError("ids and --all go with `curate apply`")
    if args.action == "apply" and not (args.ids or args.kind or args.all):
        raise UsageError(
            "`curate apply` needs ids, --kind or --all", "`git reflect curate` lists them"
        )
    applied, linked = [], []
    args.dry_run |= args.action == "list"
    with _writing(args) as writer:
        found = curation.propose(writer.evidence)
        remarks = lesson_health.lint(writer.evidence, found.stats)
        if args.action == "apply":
            kinds = {*args.kind, *(curation.WHOLESALE if args.all else ())}
            applied = curation.pick(writer.evidence.library, found, args.ids, kinds)
            curation.apply(writer, applied)
        elif args.action == "link":
            linked = lesson_health.add_links(writer, remarks)
    wanted = [p for p in found.proposals if not args.kind or p.reasons.keys() & args.kind]
    listed = {"proposals": wanted, "attention": found.attention, "lint": remarks}
    changed = {"applied": applied, "linked": linked}
    console.result(data({**listed, "retention": found.stages, **changed}))
    if args.action == "list":
        shown = found._replace(proposals=wanted)
        console.show(curation.curation_lines(shown, remarks, bool(args.kind)))
    else:
        links = (f"link {remark.id} to {remark.other}" for remark in linked)
        done = [*map(curation.proposal_row, applied), *links]
        title = "Would do" if args.dry_run else "Done"
        console.show(joined(section(title, done)) or ["Nothing to do."])


@flag(
    "--unattended",
    help="for CI: write the drafts, the mechanical proposals and the report as files for a "
    "pull request, and skip the rules that need local use",
)
@_format_option
@change_flags
def run_cycle(args: Args, console: Output) -> None:
    """Run the whole learning loop, and report what was learned and what awaits judgment.

    It drafts lessons, opens goals and stamps its time. It retires nothing, unless --unattended.
    """
    with _writing(args) as writer:
        done, path = cycle.Cycle(writer), None
        text = cycle.markdown(done, args.dry_run)
        if args.unattended and done.has_news:
            title = f"cycle {dates.day(writer.evidence.now)}"
            path = writer.file(REPORTS, title, ids.id_of_text(f"{writer.evidence.now}"), text)
    console.result({**data(done), "report": path})
    if done.is_idle:
        console.show(["Nothing to learn from yet, so nothing was written.", *NO_RESULTS])
    elif args.format == "markdown":
        console.write(text)
    else:
        console.show(cycle.lines(done, args.dry_run))


@_format_option
@json_flag
def run_experiments(args: Args, console: Output) -> None:
    """Test on this repository's data whether automation has earned its place.

    Once all three pass, `predict` caps confidence and `cycle` drafts workflow lessons.
    """
    with reading(args) as evidence:
        results = experiments.run(evidence)
    console.result({"experiments": data(results), "automation": experiments.all_pass(results)})
    if args.format == "markdown":
        console.write(experiments.markdown(results))
    else:
        console.show(experiments.lines(results))
