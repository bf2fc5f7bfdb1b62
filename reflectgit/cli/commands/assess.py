"""The `assess` command."""

from reflectgit.base import Json, MalformedError, ReflectError, UsageError, plural
from reflectgit.cli import lesson_input
from reflectgit.cli.command import Args, Output, flag, group, json_flag, option, repeated
from reflectgit.git import Repo
from reflectgit.records import capture, rubric, self_report
from reflectgit.records.rubric import submit
from reflectgit.risks.gate import verdict_line
from reflectgit.store import files
from reflectgit.store.settings import WEIGHTS


@option("--confidence", metavar="C", help="how likely the change is right: 0.7 or 70%%")
@option("--most-likely-wrong", metavar="TEXT", help="the part that you trust least")
@option("--surface", choices=WEIGHTS, metavar="S", help="that part's surface, if not the change's")
@option("--not-in-diff", metavar="TEXT", help="what a reviewer cannot see in the diff")
@option("--input", metavar="FILE", help="any of this as JSON; - reads stdin")
@json_flag
@group(
    "self-review",
    flag("--rubric", help="show what is asked, with the evidence"),
    option("--scale", choices=rubric.SCALES, help="if not the one that the diff gives"),
    repeated("--pass", metavar="NAME=NOTE", help="a dimension that holds, and why"),
    repeated("--fail", metavar="NAME=NOTE", help="one that does not, and what is wrong"),
    repeated("--revision", metavar="TEXT", help="what you changed since the last pass"),
    repeated("--answer", metavar="TEXT", help="to each adversarial question, in order"),
    repeated("--caught", metavar="N", help="that question found a real problem"),
    flag("--handoff", help="print the result as state.reflection_result"),
)
def run_assess(args: Args, console: Output) -> None:
    """File a self-report or a self-review for the current change. Its commit carries it.

    The current change is what is staged, else all that is uncommitted, else the last commit. Run it
    again to change a field. Nothing said here lowers the risk floor.

    For a self-review, read `--rubric`, then pass or fail each dimension with a specific note. What
    fails is asked again after you revise it; what fails in the last round becomes an open risk.
    """
    given = _given(args)
    if not (given or args.rubric or args.handoff):
        raise UsageError("there is nothing to file", "Give --confidence, or start with --rubric")
    repo = args.repo
    current = capture.current_change(repo)
    record = submit(repo, current, given, args.scale or given.get("scale")) if given else None
    if args.handoff:
        _hand_off(repo, current, console)
    elif record is None:
        form = rubric.Round(repo, current, args.scale).form()
        console.result(form)
        console.show(rubric.form_lines(form))
    elif args.json:
        console.json(record.to_json())
    elif "dimensions" in given and record.report and record.report.rubric:
        console.show(rubric.result_lines(record.report.rubric))
    else:
        what = plural(len(current.changes), "file")
        if current.commit:
            console.say(f"Filed for commit {current.commit.id[:10]}. The next commit carries it.")
        else:
            console.say(f"Filed for {what}. The commit that holds this change carries it.")
        console.show(self_report.report_lines(record, "  "))
        console.say("  ", *verdict_line(record.risk))


def _given(args: Args) -> Json:
    """Read `--input`, and add the other flags under its keys."""
    wrong = args.most_likely_wrong
    if args.surface:
        wrong = {"surface": args.surface, "description": wrong}
    dimensions = {}
    for verdict in ("pass", "fail"):
        for mark in getattr(args, verdict):
            name, _, note = mark.partition("=")
            dimensions[name] = {"verdict": verdict, "note": note}
    flags = {
        "confidence": args.confidence,
        "most_likely_wrong": wrong,
        "known_not_in_diff": args.not_in_diff,
        "dimensions": dimensions or None,
        "revisions": args.revision or None,
        "answers": args.answer or None,
        "caught": args.caught or None,
    }
    from_file = {} if args.input is None else _read_input(args.input)
    return from_file | {key: value for key, value in flags.items() if value is not None}


def _read_input(file: str) -> Json:
    try:
        text = lesson_input.read_stdin() if file == "-" else files.read_text(file)
        if text is None:
            raise ReflectError(f"{file} does not exist", "Check the path")
        return self_report.parse_report_object(text)
    except MalformedError as error:
        raise ReflectError(str(error.at(file))) from None


def _hand_off(repo: Repo, current: capture.CurrentChange, console: Output) -> None:
    filed = capture.filed_report(repo, current)
    if not (filed and filed.rubric):
        raise ReflectError("this change has no self-review yet", "Start with --rubric")
    console.json({"state": {"reflection_result": filed.rubric.to_json()}})
