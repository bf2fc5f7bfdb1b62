"""Write the lessons for agents with no hooks, or for another tool.

  block    the best lessons that fit a budget, between two markers in AGENTS.md or CLAUDE.md
  memory   the same in sections, with more room, in .agents/MEMORY.md
  skill    each workflow lesson as a SKILL.md under .agents/skills
  jsonl    every lesson whole, on standard output; `git reflect import` reads it back

The format follows from FILE's name, and is `block` with no FILE. Text outside the markers is never
changed. Drafts and personal lessons are left out unless you ask for them.
"""

from argparse import ArgumentParser, Namespace
from typing import get_args

from reflectgit.base.console import Console
from reflectgit.cli import options
from reflectgit.exchange import export_block, export_files, exporter
from reflectgit.exchange.export_files import Selection
from reflectgit.exchange.exporter import ExportFormat, ExportRequest, format_of, plan


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", default="", metavar="FILE", help="where to write; - is standard output")
    add("--format", type=str.lower, choices=get_args(ExportFormat))
    add("--skill", action="append", default=[], metavar="ID", help="this workflow, as a skill")
    budgets = ", ".join(
        f"{form.budget:,} for {name}" for name, form in export_block.LAYOUTS.items()
    )
    add("--budget", type=options.positive, metavar="CHARS", help=f"at most this many ({budgets})")
    options.tag_and_type_filters(parser)
    add("--drafts", action="store_true", help="also the drafts")
    add("--user", action="store_true", help="also your personal lessons")
    add("--check", action="store_true", help="write nothing, and exit 1 if a file is out of date")
    add("--remove", action="store_true", help="take the block out again")
    options.change_flags(parser)


def run(args: Namespace, console: Console) -> int:
    name: ExportFormat = args.format or ("skill" if args.skill else format_of(args.file))
    request = ExportRequest(
        name, args.file, args.skill, args.budget, args.remove, args.check, args.dry_run
    )
    request.require_consistent()
    library = options.open_library(args, private=args.drafts or args.user or bool(args.skill))
    selection = Selection(options.tags_of(args.tag), args.type, args.drafts, args.user)
    export = plan(library, selection, request)
    if not args.dry_run and not args.check:
        export_files.apply(library.repo, export.changes)
    options.warn(export.notices)
    if args.json:
        console.json(exporter.export_json(library.repo, export, request))
    elif request.is_printed:
        console.write(export.text)
    else:
        console.show(exporter.export_lines(library.repo, export, request))
    return int(args.check and any(change.differs for change in export.changes))
