"""Validate the whole store: schemas, conflict markers, repeated ids, dangling links and secrets.

Exits 1 on a fault. Stale anchors and safety warnings are listed, and do not fail it.
"""

from argparse import ArgumentParser, Namespace

from reflectgit.authoring.reanchor import fix_moved
from reflectgit.base.console import RED, YELLOW, Console, Styled
from reflectgit.base.errors import UsageError
from reflectgit.base.text import plural
from reflectgit.cli import options
from reflectgit.lesson.library import Library
from reflectgit.reviewing.check import check


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--fix", action="store_true", help="rewrite the anchors whose code moved")
    options.branch_option(parser)
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> int:
    library = options.open_library(args, warn_of_problems=False, private=False)
    if args.fix and args.branch:
        raise UsageError("--fix writes the work tree", "Leave out --branch")
    fixed = [
        {"id": done.entry.id, "from": str(found.anchor), "to": str(found)}
        for done in (fix_moved(library) if args.fix else ())
        for found in done.rewritten
    ]
    if fixed:
        library = Library.of_work_tree(library.repo, private=False)
    problems = check(library)
    faults = sum(problem.fault for problem in problems)
    if args.json:
        listed = [problem._asdict() for problem in problems]
        console.json({"ok": not faults, "problems": listed, "fixed": fixed})
        return int(bool(faults))
    console.show("Moved {id} from {from} to {to}".format(**each) for each in fixed)
    for path, line, message, fault in problems:
        label = Styled("error", RED) if fault else Styled("warning", YELLOW)
        console.say(f"{path}:{line}: ", label, f": {message}")
    lessons = sum(entry.is_shared for entry in (*library.entries, *library.broken))
    console.say(
        f"Checked {plural(lessons, 'lesson')}: {plural(faults, 'fault')}, "
        f"{plural(len(problems) - faults, 'warning')}."
    )
    return int(bool(faults))
