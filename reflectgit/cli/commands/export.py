"""Write the lessons for agents with no hooks, or for another tool.

  block    the best lessons that fit a budget, between two markers in AGENTS.md or CLAUDE.md
  memory   the same in sections, with more room, in .agents/MEMORY.md
  skill    each workflow lesson as a SKILL.md under .agents/skills
  jsonl    every lesson whole, on standard output; `git reflect import` reads it back

The format follows from FILE's name, and is `block` with no FILE. Text outside the markers is never
changed. Drafts and personal lessons are left out unless you ask for them.
"""

import os
from argparse import ArgumentParser, Namespace

from reflectgit.base.console import Console
from reflectgit.base.errors import UsageError
from reflectgit.base.text import plural
from reflectgit.cli import options
from reflectgit.exporting import block, jsonl, skills, targets
from reflectgit.exporting.selection import Selection
from reflectgit.exporting.targets import Export
from reflectgit.lesson.library import Library
from reflectgit.store.steps import shown

_BY_ENDING = {
    "skill.md": "skill",
    "memory.md": "memory",
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".md", ".mdc", ".markdown", ".txt", ".cursorrules"), "block"),
}


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", default="", metavar="FILE", help="where to write; - is standard output")
    add("--format", type=str.lower, choices=("block", "memory", "skill", "jsonl"))
    add("--skill", action="append", default=[], metavar="ID", help="this workflow, as a skill")
    budgets = ", ".join(f"{each.budget:,} for {name}" for name, each in block.LAYOUTS.items())
    add("--budget", type=options.positive, metavar="CHARS", help=f"at most this many ({budgets})")
    options.tag_and_type_filters(parser)
    add("--drafts", action="store_true", help="also the drafts")
    add("--user", action="store_true", help="also your personal lessons")
    add("--check", action="store_true", help="write nothing, and exit 1 if a file is out of date")
    add("--remove", action="store_true", help="take the block out again")
    options.dry_run_flag(parser)
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> int:
    format_name = _format(args)
    library = options.open_library(args, private=args.drafts or args.user or bool(args.skill))
    export = _plan(library, format_name, args)
    if not args.dry_run and not args.check:
        targets.apply(library.repo, export.changes)
    options.warn(export.notices)
    files = {shown(library.repo, change.file): change.differs for change in export.changes}
    if args.json:
        console.json(
            {
                "format": format_name,
                "files": [{"path": path, "changed": differs} for path, differs in files.items()],
                "lessons": export.ids,
                "omitted": export.omitted,
                "text": export.text,
            }
        )
    elif _is_printed(format_name, args):
        console.write(export.text)
    else:
        console.show(_summary(export, files, format_name, args))
    return int(args.check and any(files.values()))


def _format(args: Namespace) -> str:
    named = (name for end, name in _BY_ENDING.items() if args.file.lower().endswith(end))
    name: str = args.format or ("skill" if args.skill else next(named, ""))
    if not name and args.file not in ("", "-"):
        raise UsageError(f"the name {args.file} does not say which format to write", "Add --format")
    name = name or "block"
    if args.skill and name != "skill":
        raise UsageError(f"--skill does not go with --format {name}")
    if (args.budget or args.remove) and name not in block.LAYOUTS:
        raise UsageError(f"--budget and --remove are for a block, not for the format {name}")
    if (args.check or args.remove) and _is_printed(name, args):
        raise UsageError("--check and --remove need a file, not standard output", "Give a FILE")
    return name


def _is_printed(format_name: str, args: Namespace) -> bool:
    return bool(args.file == "-" or (format_name == "jsonl" and not args.file))


def _plan(library: Library, format_name: str, args: Namespace) -> Export:
    selection = Selection(options.tags_of(args.tag), args.type, args.drafts, args.user)
    file = "" if args.file == "-" else os.path.expanduser(args.file)
    if format_name == "skill":
        return skills.plan(library, selection, args.skill, file or args.file)
    if format_name == "jsonl":
        return jsonl.plan(library, selection, file)
    files = [file] if file else [] if args.file else block.default_files(library.repo, format_name)
    if args.remove:
        return block.removal(library.repo, files)
    layout = block.LAYOUTS[format_name]
    return block.plan(
        library, selection, files, layout._replace(budget=args.budget or layout.budget)
    )


def _summary(
    export: Export, files: dict[str, bool], format_name: str, args: Namespace
) -> list[str]:
    if args.remove:
        verb = "Would take" if args.dry_run or args.check else "Took"
        return [f"{verb} the block out of {path}." for path in files] or ["There is no block."]
    changed = "Would write {}." if args.dry_run else "Wrote {}."
    if args.check:
        changed = "{} is out of date. Run the same command without --check."
    said = [(changed if differs else "{} is up to date.").format(p) for p, differs in files.items()]
    if not export.ids and not export.omitted:
        kind = "workflow lessons" if format_name == "skill" else "lessons"
        return [
            *said,
            f"No approved {kind} to export. See `git reflect list` and `git reflect drafts`.",
        ]
    omitted = (
        f"; {export.omitted:,} did not fit the budget (see --budget)" if export.omitted else ""
    )
    return [*said, f"{plural(len(export.ids), 'lesson')}{omitted}."]
