"""The commands that learn from all results together."""

from typing import get_args

from reflectgit.base import dates, ids
from reflectgit.base.console import YELLOW, Styled
from reflectgit.base.errors import UsageError
from reflectgit.base.layout import REPORTS
from reflectgit.cli import learning_options, options
from reflectgit.cli.command import Args, Output, change_flags, flag, json_flag, option, repeated
from reflectgit.git import revisions
from reflectgit.learning import calibration, cycle, experiments, goals, lesson_health, track_record
from reflectgit.learning.curation import (
    KINDS,
    WHOLESALE,
    apply,
    curation_lines,
    pick,
    proposal_row,
    propose,
)
from reflectgit.learning.display import NO_RESULTS, data, episode_row, joined, section, written
from reflectgit.learning.experiments import all_pass
from reflectgit.learning.outcomes import SHOWN, outcome_lines, outcomes_json
from reflectgit.learning.patterns import Patterns, pattern_lines
from reflectgit.learning.writer import draft_reverts

_DECISIONS = get_args(goals.Decision)


@option("range", nargs="?", metavar="RANGE", help="as for git log; all of HEAD by default")
@option(
    "-n",
    "--limit",
    type=options.positive,
    metavar="N",
    help=f"most to list ({SHOWN}; all with --json)",
)
@flag("--weak", help="list the weak guesses, which count against nobody")
@change_flags
def run_outcomes(args: Args, console: Output) -> None:
    """Find the commits that were reverted, named by a `Fixes:` line, or had their lines fixed within
    30 days. These are inferred: `resolve COMMIT --outcome confirmed` overrules one.

    It changes no file of the repository. The latest reverts become private drafts.
    """
    tip = args.range or args.repo.head
    selection = revisions.selection(args.repo, tip) if tip else ()
    with learning_options.writing(args, selection) as writer:
        draft_reverts(writer)
        outcomes, changes = writer.evidence.outcomes, writer.evidence.results
        guesses = writer.evidence.weak_guesses
    report = outcomes_json(outcomes[: args.limit], guesses[: args.limit], changes)
    console.result({**report, "drafts": data(writer.drafts)})
    listed = guesses if args.weak else outcomes
    console.show(outcome_lines(listed, changes, args.limit or SHOWN, weak=args.weak))
    console.show(written(writer.drafts, (), args.dry_run))


@learning_options.category_filter
@option("--agent", type=str.lower, metavar="NAME", help="only this agent, or `person`")
@json_flag
def run_calibration(args: Args, console: Output) -> None:
    """Compare stated confidence with what happened, for predictions and self-reported commits.

    It also shows where changes get reverted or fixed, and which corrections came again. Those take
    no stated confidence.
    """
    with learning_options.reading(args) as evidence:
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
    with learning_options.reading(args) as evidence:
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
    with learning_options.writing(args) as writer:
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
    with learning_options.writing(args) as writer:
        goal = goals.decide(writer, args.id, args.action, args.note)
    console.result(data(goal))
    verb = "would be" if args.dry_run else "is"
    console.say(Styled(goal.id, YELLOW), f" {verb} {goal.status}: {goal.title}")


@option("action", nargs="?", choices=("list", "apply", "link"), default="list")
@option("ids", nargs="*", metavar="ID", help="the lessons whose proposals to apply, or `records`")
@repeated("--kind", choices=KINDS, metavar="KIND", help=", ".join(KINDS))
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
    with learning_options.writing(args) as writer:
        curation = propose(writer.evidence)
        remarks = lesson_health.lint(writer.evidence, curation.stats)
        if args.action == "apply":
            kinds = {*args.kind, *(WHOLESALE if args.all else ())}
            applied = pick(writer.evidence.library, curation, args.ids, kinds)
            apply(writer, applied)
        elif args.action == "link":
            linked = lesson_health.add_links(writer, remarks)
    wanted = [p for p in curation.proposals if not args.kind or p.reasons.keys() & args.kind]
    listed = {"proposals": wanted, "attention": curation.attention, "lint": remarks}
    changed = {"applied": applied, "linked": linked}
    console.result(data({**listed, "retention": curation.stages, **changed}))
    if args.action == "list":
        console.show(curation_lines(curation._replace(proposals=wanted), remarks, bool(args.kind)))
    else:
        done = [*map(proposal_row, applied), *(f"link {r.id} to {r.other}" for r in linked)]
        title = "Would do" if args.dry_run else "Done"
        console.show(joined(section(title, done)) or ["Nothing to do."])


@flag(
    "--unattended",
    help="for CI: write the drafts, the mechanical proposals and the report as files for a "
    "pull request, and skip the rules that need local use",
)
@option("--format", choices=("text", "markdown"), default="text")
@change_flags
def run_cycle(args: Args, console: Output) -> None:
    """Run the whole learning loop, and report what was learned and what awaits judgment.

    It drafts lessons, opens goals and stamps its time. It retires nothing, unless --unattended.
    """
    with learning_options.writing(args) as writer:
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


@option("--format", choices=("text", "markdown"), default="text")
@json_flag
def run_experiments(args: Args, console: Output) -> None:
    """Test on this repository's data whether automation has earned its place.

    Once all three pass, `predict` caps confidence and `cycle` drafts workflow lessons.
    """
    with learning_options.reading(args) as evidence:
        results = experiments.run(evidence)
    console.result({"experiments": data(results), "automation": all_pass(results)})
    if args.format == "markdown":
        console.write(experiments.markdown(results))
    else:
        console.show(experiments.lines(results))
