"""Look for a displaced hook, a dead interpreter, damage, and files of ours that block git.

Exits 1 while a fault remains.
"""

from reflectgit.base.console import DIM, GREEN, RED, YELLOW, Styled
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, flag, json_flag
from reflectgit.setup.doctor import Diagnosis, examine


@flag("--fix", help="mend what can be mended")
@json_flag
def run(args: Args, console: Output) -> int:
    findings = examine(args.repo)
    mended = []
    if args.fix:
        for finding in findings:
            if finding.mend:
                finding.mend()
        before, findings = findings, examine(args.repo)
        mended = [old for old in before if old.message not in {f.message for f in findings}]
    options.tell_notices(args.repo)
    faulty = any(finding.fault for finding in findings)
    left, fixed = list(map(_json, findings)), list(map(_json, mended))
    console.result({"ok": not faulty, "findings": left, "fixed": fixed})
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
