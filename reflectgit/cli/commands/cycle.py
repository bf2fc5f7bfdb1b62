"""Run the whole learning loop, and report what was learned and what awaits judgment.

It drafts lessons, opens goals and stamps its time. It retires nothing, unless --unattended.
"""

from reflectgit.base import dates, ids
from reflectgit.base.layout import REPORTS
from reflectgit.cli import learning_options
from reflectgit.cli.command import Args, Output, change_flags, flag, option
from reflectgit.learning import cycle
from reflectgit.learning.display import NO_RESULTS


@flag(
    "--unattended",
    help="for CI: write the drafts, the mechanical proposals and the report as files for a "
    "pull request, and skip the rules that need local use",
)
@option("--format", choices=("text", "markdown"), default="text")
@change_flags
def run(args: Args, console: Output) -> None:
    with learning_options.writing(args) as writer:
        done, path = cycle.run(writer), None
        text = cycle.markdown(done, args.dry_run)
        if args.unattended and done.has_news:
            title = f"cycle {dates.day(writer.evidence.now)}"
            path = writer.file(REPORTS, title, ids.id_of_text(f"{writer.evidence.now}"), text)
    console.result({**cycle.to_json(done), "report": path})
    if done.is_idle:
        console.show(["Nothing to learn from yet, so nothing was written.", *NO_RESULTS])
    elif args.format == "markdown":
        console.write(text)
    else:
        console.show(cycle.lines(done, args.dry_run))
