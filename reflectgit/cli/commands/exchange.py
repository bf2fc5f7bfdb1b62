"""The commands that take lessons from elsewhere, and give them to other tools."""

import os
import sys
from importlib.util import find_spec
from typing import get_args

from reflectgit.authoring import sources
from reflectgit.base import ReflectError, UsageError, plural
from reflectgit.base.console import YELLOW, Console, Styled, printable
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, change_flags, flag, json_flag, option, repeated
from reflectgit.exchange import export_block, exporter, importer
from reflectgit.exchange.exporter import ExportFormat, ExportRequest, Selection, format_of, plan
from reflectgit.git import Repo
from reflectgit.store import files, places

_BUDGETS = ", ".join(f"{form.budget:,} for {name}" for name, form in export_block.LAYOUTS.items())
_drafts_flag = flag("--drafts", help="also the drafts")
_user_flag = flag("--user", help="also your personal lessons")


@option("paths", nargs="*", metavar="PATH", help="a file or a folder")
@repeated(
    "--from",
    dest="origins",
    type=str.lower,
    choices=importer.ORIGINS,
    metavar="WHAT",
    help=f"{', '.join(importer.ORIGINS)}; repeat it for more",
)
@option(
    "-n",
    type=options.positive,
    default=importer.HISTORY_LESSONS,
    help="how many of the best commits to draft (default: %(default)s)",
)
@flag("--again", help="also what was approved or rejected here, and is gone")
@flag("-v", "--verbose", help="list every draft and skip")
@options.personal_flag
@change_flags
def run_import(args: Args, console: Output) -> None:
    """Draft lessons from what the team already has. Originals are only read.

    With no PATH it finds, in this repository, the instruction files of Claude Code, Codex, Copilot,
    Gemini and Cursor, decision records, and the stores of mulch, compound-engineering, ainb reflect
    and Kage. A PATH may be any of those, any Markdown, or what `export` wrote as JSON Lines.

      --from history   reverts, and fixes whose messages explain a cause, best first
      --from reviews   advice in GitHub's or GitLab's review comments, through `gh` or `glab`; with a
                       PATH, in a saved JSON list of them. No agent sees these until you approve them
      --from memory    also the agents' memory folders for this project's worktrees, removed ones too
      --from user      your own instruction files, such as ~/.claude/CLAUDE.md, as personal drafts
      --from ainb      also ~/.learnings
      --from FORMAT    only that format; with a PATH, read it as that format

    Everything arrives as a draft, redacted, and importing it again adds nothing. An instruction such as
    "Never run `git push --force`" comes with its rule. Then see `git reflect drafts --best 20`.
    """
    request = importer.ImportRequest(
        args.paths, args.origins, args.n, args.dry_run, args.again, args.allow_personal
    )
    done = importer.Import(args.repo, request, options.progress)
    options.warn(done.notices)
    console.result(done.to_json())
    console.show(done.lines(args.verbose, console.width))


@option("file", nargs="?", default="", metavar="FILE", help="where to write; - is standard output")
@option("--format", type=str.lower, choices=get_args(ExportFormat))
@repeated("--skill", metavar="ID", help="this workflow, as a skill")
@option("--budget", type=options.positive, metavar="CHARS", help=f"at most this many ({_BUDGETS})")
@options.tag_filter
@options.type_filter
@_drafts_flag
@_user_flag
@flag("--check", help="write nothing, and exit 1 if a file is out of date")
@flag("--remove", help="take the block out again")
@change_flags
def run_export(args: Args, console: Output) -> int:
    """Write the lessons for agents with no hooks, or for another tool.

      block    the best lessons that fit a budget, between two markers in AGENTS.md or CLAUDE.md
      memory   the same in sections, with more room, in .agents/MEMORY.md
      skill    each workflow lesson as a SKILL.md under .agents/skills
      jsonl    every lesson whole, on standard output; `git reflect import` reads it back

    The format follows from FILE's name, and is `block` with no FILE. Text outside the markers is never
    changed. Drafts and personal lessons are left out unless you ask for them.
    """
    name: ExportFormat = args.format or ("skill" if args.skill else format_of(args.file))
    request = ExportRequest(
        name, args.file, args.skill, args.budget, args.remove, args.check, args.dry_run
    )
    request.require_consistent()
    library = options.open_library(args, private=args.drafts or args.user or bool(args.skill))
    selection = Selection(options.tags_of(args.tag), args.type, args.drafts, args.user)
    export = plan(library, selection, request)
    if not args.dry_run and not args.check:
        exporter.apply(library.repo, export.changes)
    options.warn(export.notices)
    console.result(exporter.export_json(library.repo, export, request))
    if request.is_printed:
        console.write(export.text)
    else:
        console.show(exporter.export_lines(library.repo, export, request))
    return int(args.check and any(change.differs for change in export.changes))


@option("action", nargs="?", choices=("list", "add", "sync", "remove"), default="list")
@option("targets", nargs="*", metavar="SOURCE", help="for add, [NAME] URL; otherwise names")
@option("--name", default="", help="what hits will give as their origin")
@json_flag
def run_source(args: Args, console: Output) -> int:
    """Subscribe to another repository's lessons. They are fetched only by `add` and `sync`.

    A source that .reflect/config.toml names under [sources] waits until you `add` it by that name.
    This has nothing to do with `predict --source`, or with a lesson's `source` key.
    """
    repo, failures = args.repo, []
    if (args.action == "add" and len(args.targets) not in (1, 2)) or (
        args.action == "remove" and not args.targets
    ):
        raise UsageError(f"`source {args.action}` needs a source")
    if args.action == "add":
        *given, address = sorted(args.targets, key=lambda word: "/" in word or ":" in word)
        sources.add(repo, address, args.name or "".join(given), _show_progress)
    elif args.action != "list":
        named = [sources.find(repo, name) for name in args.targets]
        for source in named or [source for source in sources.listed(repo) if source.synced]:
            try:
                if args.action == "sync":
                    sources.sync(repo, source, _show_progress)
                else:
                    sources.remove(repo, source)
            except ReflectError as error:
                failures.append(error)
    _show_progress("")
    options.warn(failures)
    _show_sources(sources.listed(repo), console)
    return int(bool(failures))


def _show_sources(listed: list[sources.Source], console: Output) -> None:
    rows = [{**source._asdict(), "synced": source.synced or None} for source in listed]
    console.result({"sources": rows})
    for name, url, synced, lessons in listed:
        waiting = f"waits for your consent: `git reflect source add {name}`"
        state = f"{plural(lessons, 'lesson')}, synced {synced[:10]}" if synced else waiting
        console.say(Styled(name, YELLOW), f"  {url}  {state}")
    if not listed:
        console.say("No sources. Subscribe with `git reflect source add URL`.")


def _show_progress(line: str) -> None:
    if sys.stderr.isatty():
        Console(sys.stderr).write(f"\r{printable(line)[:70]:<70}\r")


def run_mcp(args: Args, console: Output) -> None:
    """Serve recall, add (as a draft), feedback, assess and risk over MCP, on stdin and stdout.

    It needs the `mcp` extra. A client's entry for it: {"command": "git-reflect", "args": ["mcp"]}
    """
    if find_spec("mcp") is None:
        raise ReflectError(
            "the MCP SDK is not installed", "Reinstall reflectgit with its [mcp] extra"
        )
    from reflectgit.mcp import server

    server.run()


@option("-o", "--output", metavar="FILE", help="write the page there; - is standard output")
@flag("--no-open", help="do not start a browser")
@_drafts_flag
@_user_flag
@flag("--counts", help="also how often each was served or stopped a call here")
@json_flag
def run_browse(args: Args, console: Output) -> None:
    """Write the lessons, their entity graph, risk, calibration and what needs attention as one HTML
    page, and open it.

    The page needs no server and makes no request. It goes in the git folder unless you name a FILE.
    Drafts, personal lessons and this clone's counts are left out unless you ask for them.
    """
    from reflectgit.cli.commands.learning import reading
    from reflectgit.reports import page, page_lessons

    if args.output == "-" and args.json:
        raise UsageError("--json and the page cannot both go to standard output", "Give a FILE")
    repo, selection = args.repo, Selection(drafts=args.drafts, user=args.user)
    file = _destination(repo, args.output)
    with reading(args) as evidence:
        lessons = page_lessons.Lessons(evidence, selection, counts=args.counts)
        risks = page.judge_commits(evidence)
        text = page.render(evidence, lessons, risks)
    if older := sum(risk.reason.endswith(page.UNREAD) for risk in risks.values()):
        unread = f"to save time, the lines of {plural(older, 'older commit')} were not read"
        options.warn([f"{unread}. Each run reads more, and `git reflect risk --each` reads all"])
    if private := sum(not lesson.entry.is_shared for lesson in lessons.details):
        options.warn([f"the page holds {plural(private, 'private lesson')}. Mind who gets it"])
    if args.counts:
        options.warn(["the page holds this clone's private counts. Mind who gets it"])
    if not file:
        console.write(text)
        return
    # Unscanned, as each part has had its credentials taken out already.
    files.write_bytes(file, data := text.encode(), scratch=places.scratch(repo), durable=False)
    opened = not args.no_open and page.open_page(file)
    counts = {"lessons": len(lessons.details), "private": private, "bytes": len(data)}
    console.result({"path": file, **counts, "opened": opened})
    console.say(file)
    if not (opened or args.no_open or args.json):
        options.warn(["no browser could be started here. Open that file in one"])


def _destination(repo: Repo, typed: str | None) -> str:
    if not typed:
        return places.local(repo, "browse.html")
    return "" if typed == "-" else exporter.resolved(repo, os.path.expanduser(typed))
