"""Run the whole learning loop, and report what was learned and what awaits judgment.

It drafts lessons, opens goals and stamps its time. It retires nothing, unless --unattended.
"""

from argparse import ArgumentParser, Namespace

from reflectgit.base import dates, ids
from reflectgit.base.console import Console
from reflectgit.base.layout import REPORTS
from reflectgit.cli import learning_options, options
from reflectgit.learning import cycle
from reflectgit.learning.display import NO_RESULTS


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--unattended",
        action="store_true",
        help="for CI: write the drafts, the mechanical proposals and the report as files for a "
        "pull request, and skip the rules that need local use",
    )
    parser.add_argument("--format", choices=("text", "markdown"), default="text")
    options.change_flags(parser)


def run(args: Namespace, console: Console) -> None:
    with learning_options.writing(args) as writer:
        done, path = cycle.run(writer), None
        text = cycle.markdown(done, args.dry_run)
        if args.unattended and done.has_news:
            title = f"cycle {dates.day(writer.evidence.now)}"
            path = writer.file(REPORTS, title, ids.id_of_text(f"{writer.evidence.now}"), text)
    if args.json:
        console.json({**cycle.to_json(done), "report": path})
    elif done.is_idle:
        console.show(["Nothing to learn from yet, so nothing was written.", *NO_RESULTS])
    elif args.format == "markdown":
        console.write(text)
    else:
        console.show(cycle.lines(done, args.dry_run))
