"""Write the lessons for agents with no hooks, or for another tool.

  block    the best lessons that fit a budget, between two markers in AGENTS.md or CLAUDE.md
  memory   the same in sections, with more room, in .agents/MEMORY.md
  skill    each workflow lesson as a SKILL.md under .agents/skills
  jsonl    every lesson whole, on standard output; `git reflect import` reads it back

The format follows from FILE's name, and is `block` with no FILE. Text outside the markers is never
changed. Drafts and personal lessons are left out unless you ask for them.
"""

from typing import get_args

from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, change_flags, flag, option, repeated
from reflectgit.exchange import export_block, export_files, exporter
from reflectgit.exchange.export_files import Selection
from reflectgit.exchange.exporter import ExportFormat, ExportRequest, format_of, plan

_BUDGETS = ", ".join(f"{form.budget:,} for {name}" for name, form in export_block.LAYOUTS.items())


@option("file", nargs="?", default="", metavar="FILE", help="where to write; - is standard output")
@option("--format", type=str.lower, choices=get_args(ExportFormat))
@repeated("--skill", metavar="ID", help="this workflow, as a skill")
@option("--budget", type=options.positive, metavar="CHARS", help=f"at most this many ({_BUDGETS})")
@options.tag_filter
@options.type_filter
@flag("--drafts", help="also the drafts")
@flag("--user", help="also your personal lessons")
@flag("--check", help="write nothing, and exit 1 if a file is out of date")
@flag("--remove", help="take the block out again")
@change_flags
def run(args: Args, console: Output) -> int:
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
    console.result(exporter.export_json(library.repo, export, request))
    if request.is_printed:
        console.write(export.text)
    else:
        console.show(exporter.export_lines(library.repo, export, request))
    return int(args.check and any(change.differs for change in export.changes))
