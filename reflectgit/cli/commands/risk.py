"""The `risk` command."""

import json

from reflectgit.base import UsageError
from reflectgit.base.console import DIM, YELLOW, Styled
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, flag, json_flag, option
from reflectgit.git import Repo, revisions
from reflectgit.risks import gate, report
from reflectgit.store import config
from reflectgit.store.settings import RiskSettings


@option("range", nargs="?", metavar="RANGE", help="A..B since their merge base, or one commit")
@flag("--each", help="a line for each commit that `git log RANGE` lists")
@flag("--check", help="exit 1 if review is needed and not acknowledged")
@flag("--ack", help="acknowledge exactly the staged change, for the gate")
@json_flag
def run_risk(args: Args, console: Output) -> int:
    """Say whether the staged change, or a range, needs review.

    The floor depends only on the diff (its paths, its size and what its lines do) and the config.
    Passing it does not mean that a change is safe.
    Beside it is the likelihood of a bug, which also uses history and never changes the verdict.
    """
    if args.ack and (args.range or args.each):
        raise UsageError("--ack is for the staged change", "Leave out the range and --each")
    repo = args.repo
    settings = gate.settings_of(repo)
    options.warn(config.load(repo).problems)
    if args.each:
        passes = _each(repo, settings, args, console)
        return int(args.check and not passes)
    verdict = gate.of(repo, args.range)
    if args.ack:
        verdict = gate.acknowledge(repo, verdict)
    if args.json:
        console.json(report.to_json(repo, verdict))
    elif verdict.changes or args.range:
        console.show(report.lines(repo, verdict))
    else:
        console.say("Nothing is staged. Stage a change, or name a range such as main..HEAD.")
    return int(args.check and not verdict.passes)


def _each(repo: Repo, settings: RiskSettings, args: Args, console: Output) -> bool:
    listed = report.likelihood_of_each(repo, revisions.selection(repo, args.range or "HEAD"))
    with gate.commit_judge(repo, settings) as judging:
        commits = options.progress("Scoring commits", listed)
        scored = [(commit.id, judging(changed), likely) for commit, changed, likely in commits]
    for id_, risk, likely in reversed(scored):
        if args.json:
            row = {"commit": id_, **report.change_json(risk, likely)}
            del row["files"]
            console.write(f"{json.dumps(row)}\n")
        else:
            value = Styled(f" {likely.value:.2f} ", DIM)
            console.say(Styled(id_[:10], YELLOW), value, *gate.verdict_line(risk))
    return not any(risk.needs_review for _, risk, _ in scored)
