"""Take our hooks out and put back what was there. Lessons, records and drafts stay."""

from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, change_flags
from reflectgit.records.self_report import outbox_summary
from reflectgit.setup.init import uninstall_steps
from reflectgit.store import outbox


@change_flags
def run(args: Args, console: Output) -> None:
    told = options.carry_out(uninstall_steps(args.repo), args, console)
    if told and args.dry_run:
        return
    console.say("Uninstalled. The lessons in .reflect/ stay." if told else "No hooks to take out.")
    if waiting := outbox.waiting(args.repo):
        console.say(f"The outbox still holds {outbox_summary(waiting)}: `git reflect commit`.")
