"""Commit the outbox and the changes under .reflect/. Whatever else is staged stays staged."""

from reflectgit.base.console import YELLOW, Styled
from reflectgit.base.text import plural
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, change_flags, option
from reflectgit.commit.staging import MESSAGE, commit_store, words_in


@option("-m", "--message", default=MESSAGE, help=f'default: "{MESSAGE}"')
@change_flags
def run(args: Args, console: Output) -> None:
    commit, paths = commit_store(args.repo, args.message, dry_run=args.dry_run)
    options.tell_notices(args.repo)
    console.result({"commit": commit or None, "paths": paths})
    if not paths:
        console.say("Nothing to commit: the outbox is empty and .reflect/ is unchanged.")
    else:
        verb = "Committed" if commit else "Would commit"
        console.say(f"{verb} {plural(len(paths), 'file')} ", Styled(commit[:10], YELLOW))
        for path in paths:
            console.show([f"  {path}", *(f"    {text}" for text in words_in(args.repo, path))])
