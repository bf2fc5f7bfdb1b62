"""File a self-report or a self-review for the current change. Its commit carries it.

The current change is what is staged, else all that is uncommitted, else the last commit. Run it
again to change a field. Nothing said here lowers the risk floor.

For a self-review, read `--rubric`, then pass or fail each dimension with a specific note. What
fails is asked again after you revise it; what fails in the last round becomes an open risk.
"""

from argparse import ArgumentParser, Namespace

from reflectgit.base.console import Console
from reflectgit.base.errors import MalformedError, ReflectError, UsageError
from reflectgit.base.json_text import Json
from reflectgit.base.text import plural
from reflectgit.cli import lesson_options, options, self_review
from reflectgit.git.repo import Repo
from reflectgit.records import assess, rubric_view
from reflectgit.records.self_report import parse_report_object
from reflectgit.records.submit import submit
from reflectgit.records.view import self_report
from reflectgit.risks.view import verdict
from reflectgit.store import files
from reflectgit.store.settings import WEIGHTS


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--confidence", metavar="C", help="how likely the change is right: 0.7 or 70%%")
    add("--most-likely-wrong", metavar="TEXT", help="the part that you trust least")
    add("--surface", choices=WEIGHTS, metavar="S", help="that part's surface, if not the change's")
    add("--not-in-diff", metavar="TEXT", help="what a reviewer cannot see in the diff")
    add("--input", metavar="FILE", help="any of this as JSON; - reads stdin")
    options.json_flag(parser)
    self_review.configure(parser)


def run(args: Namespace, console: Console) -> None:
    given = _given(args)
    if not (given or args.rubric or args.handoff):
        raise UsageError("there is nothing to file", "Give --confidence, or start with --rubric")
    repo = Repo()
    current = assess.current_change(repo)
    record = submit(repo, current, given, args.scale or given.get("scale")) if given else None
    if args.handoff:
        self_review.hand_off(repo, current, console)
    elif record is None:
        self_review.ask(repo, current, args, console)
    elif args.json:
        console.json(record.to_json())
    elif "dimensions" in given and record.report and record.report.rubric:
        console.show(rubric_view.block(record.report.rubric))
    else:
        what = plural(len(current.changes), "file")
        if current.commit:
            console.say(f"Filed for commit {current.commit.id[:10]}. The next commit carries it.")
        else:
            console.say(f"Filed for {what}. The commit that holds this change carries it.")
        console.show(self_report(record, "  "))
        console.say("  ", *verdict(record.risk))


def _given(args: Namespace) -> Json:
    wrong = args.most_likely_wrong
    if args.surface:
        wrong = {"surface": args.surface, "description": wrong}
    flags = {
        "confidence": args.confidence,
        "most_likely_wrong": wrong,
        "known_not_in_diff": args.not_in_diff,
        **self_review.fields(args),
    }
    from_file = {} if args.input is None else _read_input(args.input)
    return from_file | {key: value for key, value in flags.items() if value is not None}


def _read_input(file: str) -> Json:
    try:
        text = lesson_options.read_stdin() if file == "-" else files.read_text(file)
        if text is None:
            raise ReflectError(f"{file} does not exist", "Check the path")
        return parse_report_object(text)
    except MalformedError as error:
        raise ReflectError(str(error.at(file))) from None
