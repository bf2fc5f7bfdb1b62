"""Look for a displaced hook, a dead interpreter, stranded outbox items and a damaged index.

Exits 1 while a fault remains.
"""

from argparse import ArgumentParser, Namespace

from reflectgit.base.console import DIM, GREEN, RED, YELLOW, Console, Styled
from reflectgit.cli import options
from reflectgit.git.repo import Repo
from reflectgit.setup.doctor import Diagnosis, examine


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--fix", action="store_true", help="mend what can be mended")
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> int:
    repo = Repo()
    found = examine(repo)
    mended = []
    if args.fix:
        for finding in found:
            if finding.mend:
                finding.mend()
        before, found = found, examine(repo)
        mended = [each for each in before if each.message not in {f.message for f in found}]
    faulty = any(finding.fault for finding in found)
    if args.json:
        console.json(
            {
                "ok": not faulty,
                "findings": list(map(_json, found)),
                "fixed": list(map(_json, mended)),
            }
        )
        return int(faulty)
    console.show((Styled("mended: ", GREEN), finding.message) for finding in mended)
    for finding in found:
        console.say(Styled(f"{finding.topic}: ", RED if finding.fault else YELLOW), finding.message)
        how = ": `git reflect doctor --fix`" if finding.mend else ""
        console.say("  ", Styled(f"{finding.remedy}{how}", DIM))
    if not faulty:
        console.say("All is well.")
    return int(faulty)


def _json(finding: Diagnosis) -> dict[str, object]:
    return {
        "topic": finding.topic,
        "message": finding.message,
        "remedy": finding.remedy,
        "fault": finding.fault,
        "fixable": finding.mend is not None,
    }
