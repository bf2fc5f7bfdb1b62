"""File a self-report or a self-review for the current change. Its commit carries it.

The current change is what is staged, else all that is uncommitted, else the last commit. Run it
again to change a field. Nothing said here lowers the risk floor.

For a self-review, read `--rubric`, then pass or fail each dimension with a specific note. What
fails is asked again after you revise it; what fails in the last round becomes an open risk.
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from reflectgit.base import values
from reflectgit.base.console import Console
from reflectgit.base.errors import MalformedError, ReflectError, UsageError
from reflectgit.base.text import plural
from reflectgit.cli import lesson_options, options
from reflectgit.git.repo import Repo
from reflectgit.records import assess, record_files, rubric, rubric_evidence, rubric_view
from reflectgit.records import view as changes
from reflectgit.records.model import Reflection, SelfReport
from reflectgit.records.self_report import parse_report_object, read_report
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
    add = parser.add_argument_group("self-review").add_argument
    add("--rubric", action="store_true", help="show what is asked, with the evidence")
    add("--scale", choices=rubric.SCALES, help="if not the one that the diff gives")
    add("--pass", action="append", default=[], dest="passed", metavar="NAME=NOTE")
    add("--fail", action="append", default=[], dest="failed", metavar="NAME=NOTE")
    add("--revision", action="append", metavar="TEXT", help="what you changed since the last pass")
    add("--answer", action="append", metavar="TEXT", help="to each adversarial question, in order")
    add("--caught", action="append", metavar="N", help="that question found a real problem")
    add("--handoff", action="store_true", help="print the result as state.reflection_result")


def run(args: Namespace, console: Console) -> None:
    given = _given(args)
    if not (given or args.rubric or args.handoff):
        raise UsageError("there is nothing to file", "Give --confidence, or start with --rubric")
    repo = Repo()
    current = assess.current_change(repo)
    record = _file(repo, current, given, args.scale or given.get("scale")) if given else None
    if args.handoff:
        filed = assess.filed_report(repo, current)
        if not (filed and filed.rubric):
            raise ReflectError("this change has no self-review yet", "Start with --rubric")
        console.json({"state": {"reflection_result": filed.rubric.to_json()}})
    elif record is None:
        found = rubric_evidence.evidence(repo, current, args.scale)
        counts = rubric_evidence.adversarial_counts(record_files.on_disk(repo).values())
        asked = rubric_view.form_json(found, counts)
        console.json(asked) if args.json else console.show(rubric_view.form(asked))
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
        console.show(changes.self_report(record, "  "))
        console.say("  ", *verdict(record.risk))


def _file(
    repo: Repo, current: assess.CurrentChange, given: dict[str, Any], scale: object
) -> Reflection:
    reviewed = "dimensions" in given
    reported = given.keys() & {
        "confidence",
        "most_likely_wrong",
        "known_not_in_diff",
        "not_in_diff",
    }
    report = read_report(given) if reported or not reviewed else SelfReport()
    if reviewed:
        chosen = values.choice("scale", scale, tuple(rubric.SCALES)) if scale else ""
        found = rubric_evidence.evidence(repo, current, chosen)
        submission = rubric.read_submission(given)
        result = rubric.advance(found.earlier, found.scale, bool(found.triggers), submission)
        report = report._replace(rubric=result)
    return assess.assess(repo, current, report)


def _given(args: Namespace) -> dict[str, Any]:
    wrong = args.most_likely_wrong
    marks = [("pass", each) for each in args.passed] + [("fail", each) for each in args.failed]
    split = ((verdict, *each.partition("=")[::2]) for verdict, each in marks)
    flags = {
        "confidence": args.confidence,
        "most_likely_wrong": {"surface": args.surface, "description": wrong}
        if args.surface
        else wrong,
        "known_not_in_diff": args.not_in_diff,
        "dimensions": {name: {"verdict": said, "note": note} for said, name, note in split} or None,
        "revisions": args.revision,
        "answers": args.answer,
        "caught": args.caught,
    }
    return _read_input(args.input) | {
        key: value for key, value in flags.items() if value is not None
    }


def _read_input(file: str | None) -> dict[str, Any]:
    try:
        text = (
            "{}"
            if file is None
            else lesson_options.read_stdin()
            if file == "-"
            else files.read_text(file)
        )
        if text is None:
            raise ReflectError(f"{file} does not exist", "Check the path")
        return parse_report_object(text)
    except MalformedError as error:
        raise ReflectError(str(error.at(file or ""))) from None
