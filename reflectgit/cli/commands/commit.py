"""Commit the outbox and the changes under .reflect/. Whatever else is staged stays staged."""

from argparse import ArgumentParser, Namespace

from reflectgit.base.console import YELLOW, Console, Styled
from reflectgit.base.text import plural
from reflectgit.cli import options
from reflectgit.commit.staging import MESSAGE, commit_store
from reflectgit.git.repo import Repo


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("-m", "--message", default=MESSAGE, help=f'default: "{MESSAGE}"')
    options.change_flags(parser)


def run(args: Namespace, console: Console) -> None:
    repo = Repo()
    done = commit_store(repo, args.message, dry_run=args.dry_run)
    options.tell_notices(repo)
    if args.json:
        console.json({"commit": done.commit or None, "paths": done.paths})
    elif not done.paths:
        console.say("Nothing to commit: the outbox is empty and .reflect/ is unchanged.")
    else:
        verb = "Committed" if done.commit else "Would commit"
        console.say(f"{verb} {plural(len(done.paths), 'file')} ", Styled(done.commit[:10], YELLOW))
        console.show(f"  {path}" for path in done.paths)
