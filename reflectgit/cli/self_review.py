"""The self-review half of `assess`: its flags, its questions and its hand-off."""

from argparse import ArgumentParser, Namespace

from reflectgit.base.console import Console
from reflectgit.base.errors import ReflectError
from reflectgit.base.json_text import Json
from reflectgit.git.repo import Repo
from reflectgit.records import record_files, rubric, rubric_evidence, rubric_view
from reflectgit.records.assess import CurrentChange, filed_report


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("self-review").add_argument
    add("--rubric", action="store_true", help="show what is asked, with the evidence")
    add("--scale", choices=rubric.SCALES, help="if not the one that the diff gives")
    add("--pass", action="append", metavar="NAME=NOTE", help="a dimension that holds, and why")
    add("--fail", action="append", metavar="NAME=NOTE", help="one that does not, and what is wrong")
    add("--revision", action="append", metavar="TEXT", help="what you changed since the last pass")
    add("--answer", action="append", metavar="TEXT", help="to each adversarial question, in order")
    add("--caught", action="append", metavar="N", help="that question found a real problem")
    add("--handoff", action="store_true", help="print the result as state.reflection_result")


def fields(args: Namespace) -> Json:
    """Return the flags under the keys of `--input`, with `None` for those not given."""
    dimensions = {}
    for verdict in ("pass", "fail"):
        for mark in getattr(args, verdict) or ():
            name, _, note = mark.partition("=")
            dimensions[name] = {"verdict": verdict, "note": note}
    lists = {"revisions": args.revision, "answers": args.answer, "caught": args.caught}
    return {"dimensions": dimensions or None, **lists}


def ask(repo: Repo, current: CurrentChange, args: Namespace, console: Console) -> None:
    evidence = rubric_evidence.evidence(repo, current, args.scale)
    counts = rubric_evidence.adversarial_counts(record_files.on_disk(repo).values())
    asked = rubric_view.form_json(evidence, counts)
    if args.json:
        console.json(asked)
    else:
        console.show(rubric_view.form(asked))


def hand_off(repo: Repo, current: CurrentChange, console: Console) -> None:
    filed = filed_report(repo, current)
    if not (filed and filed.rubric):
        raise ReflectError("this change has no self-review yet", "Start with --rubric")
    console.json({"state": {"reflection_result": filed.rubric.to_json()}})
