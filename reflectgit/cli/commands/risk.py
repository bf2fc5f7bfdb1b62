"""Say whether the staged change, or a range, needs review.

The floor depends only on the diff and the config. Passing it does not mean that a change is safe.
Beside it is the likelihood of a bug, which also uses history and never changes the verdict.
"""

import json
from argparse import ArgumentParser, Namespace

from reflectgit.base.console import DIM, YELLOW, Console, Styled
from reflectgit.base.errors import UsageError
from reflectgit.cli import options
from reflectgit.git import revisions
from reflectgit.git.repo import Repo
from reflectgit.risks import fix_history, gate
from reflectgit.risks import floor as risk
from reflectgit.risks.view import risk_json, verdict
from reflectgit.store import config
from reflectgit.store.settings import RiskSettings

_SHOWN_FILES = 3


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("range", nargs="?", metavar="RANGE", help="A..B since their merge base, or one commit")
    add("--each", action="store_true", help="a line for each commit that `git log RANGE` lists")
    add("--check", action="store_true", help="exit 1 if review is needed and not acknowledged")
    add("--ack", action="store_true", help="acknowledge exactly the staged change, for the gate")
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> int:
    if args.ack and (args.range or args.each):
        raise UsageError("--ack is for the staged change", "Leave out the range and --each")
    repo = Repo()
    settings = gate.settings_of(repo)
    options.warn(config.load(repo).problems)
    if args.each:
        passes = _each(repo, settings, args, console)
        return int(args.check and not passes)
    found = gate.of(repo, args.range)
    if args.ack:
        found = gate.acknowledge(repo, found)
    likely, files = fix_history.of_change(repo, found.changes, found.base)
    if args.json:
        console.json({**risk_json(found.risk, likely, files), "acknowledged": found.acknowledged})
    elif found.changes or args.range:
        console.say(*verdict(found.risk, found.acknowledged))
        console.say(f"likelihood of a bug {likely.value:.2f}: {likely.reason}")
        for path, each in files[:_SHOWN_FILES] if files[1:] else ():
            console.say(Styled(f"  {each.value:.2f}  ", DIM), path)
    else:
        console.say("Nothing is staged. Stage a change, or name a range such as main..HEAD.")
    return int(args.check and not found.passes)


def _each(repo: Repo, settings: RiskSettings, args: Namespace, console: Console) -> bool:
    listed = fix_history.of_each(repo, revisions.selection(repo, args.range or "HEAD"))
    scored = [
        (commit.id, risk.floor(changed, settings), likely)
        for commit, changed, likely in options.progress("Scoring commits", listed)
    ][::-1]
    if args.json:
        rows = ({"commit": id_, **risk_json(floor, likely)} for id_, floor, likely in scored)
        console.write("".join(f"{json.dumps(row)}\n" for row in rows))
    else:
        console.show(
            (Styled(id_[:10], YELLOW), Styled(f" {likely.value:.2f} ", DIM), *verdict(floor))
            for id_, floor, likely in scored
        )
    return not any(floor.needs_review for _, floor, _ in scored)
