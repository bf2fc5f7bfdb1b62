"""Look for a displaced hook, a dead interpreter, damage, and files of ours that block git.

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
    findings = examine(repo)
    mended = []
    if args.fix:
        for finding in findings:
            if finding.mend:
                finding.mend()
        before, findings = findings, examine(repo)
        mended = [old for old in before if old.message not in {f.message for f in findings}]
    options.tell_notices(repo)
    faulty = any(finding.fault for finding in findings)
    if args.json:
        left, fixed = list(map(_json, findings)), list(map(_json, mended))
        console.json({"ok": not faulty, "findings": left, "fixed": fixed})
        return int(faulty)
    console.show((Styled("mended: ", GREEN), finding.message) for finding in mended)
    for finding in findings:
        console.say(Styled(f"{finding.topic}: ", RED if finding.fault else YELLOW), finding.message)
        console.say("  ", Styled(finding.remedy, DIM))
    if mendable := sum(finding.mend is not None for finding in findings):
        console.say(f"`git reflect doctor --fix` does that for {mendable} of {len(findings)}.")
    if not faulty:
        console.say("Nothing else is wrong." if findings else "All is well.")
    return int(faulty)


def _json(finding: Diagnosis) -> dict[str, object]:
    fields = finding._asdict()
    fields["fixable"] = fields.pop("mend") is not None
    return fields
