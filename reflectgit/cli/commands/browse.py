"""Write the lessons, their entity graph, risk, calibration and what needs attention as one HTML
page, and open it.

The page needs no server and makes no request. It goes in the git folder unless you name a FILE.
Drafts, personal lessons and this clone's counts are left out unless you ask for them.
"""

import os

from reflectgit.base.errors import UsageError
from reflectgit.base.text import plural
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, flag, json_flag, option
from reflectgit.cli.commands.learning import reading
from reflectgit.exchange import exporter
from reflectgit.exchange.exporter import Selection
from reflectgit.git.repo import Repo
from reflectgit.reports import page, page_lessons
from reflectgit.store import files, places


@option("-o", "--output", metavar="FILE", help="write the page there; - is standard output")
@flag("--no-open", help="do not start a browser")
@flag("--drafts", help="also the drafts")
@flag("--user", help="also your personal lessons")
@flag("--counts", help="also how often each was served or stopped a call here")
@json_flag
def run(args: Args, console: Output) -> None:
    if args.output == "-" and args.json:
        raise UsageError("--json and the page cannot both go to standard output", "Give a FILE")
    repo, selection = args.repo, Selection(drafts=args.drafts, user=args.user)
    file = _destination(repo, args.output)
    with reading(args) as evidence:
        lessons = page_lessons.read_lessons(evidence, selection, counts=args.counts)
        verdicts = page.judge_commits(evidence)
        text = page.render(evidence, lessons, verdicts)
    if verdicts.unread:
        unread = (
            f"to save time, the lines of {plural(verdicts.unread, 'older commit')} were not read"
        )
        options.warn([f"{unread}. Each run reads more, and `git reflect risk --each` reads all"])
    if private := sum(not lesson.entry.is_shared for lesson in lessons):
        options.warn([f"the page holds {plural(private, 'private lesson')}. Mind who gets it"])
    if args.counts:
        options.warn(["the page holds this clone's private counts. Mind who gets it"])
    if not file:
        console.write(text)
        return
    # Unscanned, as each part has had its credentials taken out already.
    files.write_bytes(file, data := text.encode(), scratch=places.scratch(repo), durable=False)
    opened = not args.no_open and page.open_page(file)
    counts = {"lessons": len(lessons), "private": private, "bytes": len(data)}
    console.result({"path": file, **counts, "opened": opened})
    console.say(file)
    if not (opened or args.no_open or args.json):
        options.warn(["no browser could be started here. Open that file in one"])


def _destination(repo: Repo, typed: str | None) -> str:
    if not typed:
        return places.local(repo, "browse.html")
    return "" if typed == "-" else exporter.resolved(repo, os.path.expanduser(typed))
