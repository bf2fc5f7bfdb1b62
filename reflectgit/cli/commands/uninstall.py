"""Take our hooks out and put back what was there. Lessons, records and drafts stay."""

from argparse import ArgumentParser, Namespace

from reflectgit.base.console import Console
from reflectgit.cli import options
from reflectgit.cli.options import carry_out
from reflectgit.git.repo import Repo
from reflectgit.records.self_report import outbox_summary
from reflectgit.setup.init import uninstall_steps
from reflectgit.store import outbox


def configure(parser: ArgumentParser) -> None:
    options.change_flags(parser)


def run(args: Namespace, console: Console) -> None:
    repo = Repo()
    told = carry_out(uninstall_steps(repo), args, console)
    if args.json or (told and args.dry_run):
        return
    console.say("Uninstalled. The lessons in .reflect/ stay." if told else "No hooks to take out.")
    if waiting := outbox.waiting(repo):
        console.say(f"The outbox still holds {outbox_summary(waiting)}: `git reflect commit`.")
