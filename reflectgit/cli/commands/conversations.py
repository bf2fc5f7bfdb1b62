"""The commands that read past conversations: for what rules do there, and for new lessons."""

import sys
from contextlib import suppress

from reflectgit.agent import hook, queue, scan
from reflectgit.authoring import edit
from reflectgit.authoring.drafts import Drafter, drafted_lines
from reflectgit.base import Json, NotARepositoryError, ReflectError, clip, plural
from reflectgit.base.console import DIM, Console, Styled
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, change_flags, flag, json_flag, option, repeated
from reflectgit.clients.conversations import Transcript, past
from reflectgit.git import Repo, revisions
from reflectgit.reports import audit, impact
from reflectgit.rules import backtest, wording
from reflectgit.rules.repositories import Repositories
from reflectgit.store import config

_NOT_CHECKABLE = "record that no rule can check these orders; FILE:10-40 names several"

_SHOWN = 30


@repeated("--transcript", metavar="FILE", help="read only this conversation; repeat it")
@option("--not-checkable", nargs="+", action="extend", metavar="FILE:LINE", help=_NOT_CHECKABLE)
@flag("--write", help="have your distiller draft lessons for all that it was not asked before")
@json_flag
def run_audit(args: Args, console: Output) -> None:
    """Show which orders of the instruction files are enforced, and what keeps being repeated.

    It reads the instruction files and this repository's conversations with coding agents, on this
    machine. It needs no `init` and no model, and writes nothing to the work tree. Your agent's
    reflect-rules skill drafts the rules, or --write asks the client in `git config reflect.distiller`.
    """
    library = options.open_library(args)
    if args.not_checkable:
        audit.mark_not_checkable(library, edit.typed_passages(args.repo, args.not_checkable))
    result = audit.Audit(library, args.transcript, options.progress)
    options.warn(result.skipped)
    drafted = _write(args, console, result) if args.write else []
    if args.write:
        result = audit.Audit(options.open_library(args), args.transcript, options.progress)
    console.result({**audit.audit_json(result), "drafted": drafted})
    console.show(audit.audit_lines(result, console.width))


def _write(args: Args, console: Output, result: audit.Audit) -> list[str]:
    """Draft through the distiller, and return the ids. Each question may take a minute."""
    client, drafted = audit.choose_distiller(result), []
    batches = audit.batches(result)
    for number, batch in enumerate(batches, 1):
        about = plural(len(batch), "item")
        Console(sys.stderr).say(f"Asking {client} about {about} ({number} of {len(batches)})")
        for saved in audit.draft(args.repo, client, batch):
            if isinstance(saved, str):
                options.warn([saved])
                continue
            drafted.append(saved.lesson.id)
            if not args.json:
                console.show(drafted_lines([saved.lesson]))
    return drafted


@option(
    "ids", nargs="*", metavar="ID", help="the lessons or drafts to try (default: all with rules)"
)
@option(
    "--range", default="", metavar="RANGE", help="the commits, as A..B or as one commit's history"
)
@repeated("--transcript", metavar="FILE", help="a conversation; repeat it")
@json_flag
def run_backtest(args: Args, console: Output) -> None:
    """Show what the rules would have stopped in past commits and conversations.

    Try a rule with it before you approve it: many matches in good work mean that it is too broad. By
    default it reads the last 200 commits and this repository's conversations. With --range or
    --transcript, it reads only those.
    """
    library = options.open_library(args)
    repo, named = library.repo, list(dict.fromkeys(map(library.find, args.ids)))
    if bare := [entry.id for entry in named if not entry.has_rules]:
        raise ReflectError(f"`{bare[0]}` has no rule", "Give it one: see `git reflect edit -h`")
    for file in args.transcript:
        Transcript(file).require_known_format()
    guards = backtest.guards_of(named or library.served)
    if args.range or args.transcript:
        commits = revisions.selection(repo, args.range) if args.range else ()
        held = past(repo, args.transcript, options.progress).on_disk if args.transcript else ()
        result = backtest.run(repo, guards, commits, held, options.progress)
    else:
        result = backtest.of_past(repo, guards, options.progress)
    if args.json:
        console.json(backtest.backtest_json(result))
    elif not guards:
        console.say(wording.NO_RULES)
    else:
        for guard in guards:
            console.show(wording.guard_lines(guard))
            console.show(backtest.proof_lines(guard.lesson, result.proof(guard.lesson.id)))


@json_flag
def run_impact(args: Args, console: Output) -> None:
    """Show what each lesson has done in this clone. The counts are private, and never committed.

    A lesson is shown, or its rule stops a call. The agent then complies, or goes ahead: a `warn` rule
    lets the repeat through. A conversation that merely ended did neither. Below each lesson, its mistake
    and its correction are counted in the conversations and commits from before it, and in those since.
    """
    hook.catch_up(Repositories(args.repo.root), args.repo)
    impacts = impact.of_library(options.open_library(args), options.progress)
    console.result({"lessons": [each.to_json() for each in impacts]})
    console.show(impact.lines(impacts))


@option("transcript", metavar="TRANSCRIPT", help="of Claude Code, Codex, Copilot or Gemini")
@flag("--resume", help="start where the last --resume or drain stopped")
@change_flags
def run_scan(args: Args, console: Output) -> None:
    """Read an agent's transcript for corrections, successes, decisions, and failures that were fixed.

    In an initialised repository, a plain order becomes a draft with its rule, and so does a prompt that
    opens with "remember". The rest is for an agent to judge: see `audit`.
    """
    repo = Repo() if args.resume else None
    with suppress(NotARepositoryError):
        repo = repo or Repo()
    found = scan.Scan(repo, args.transcript, resume=args.resume)
    drafts = []
    if repo and config.load(repo).exists:
        drafts = Drafter(repo, dry_run=args.dry_run).offer_stated(found.lessons, found.source)
    if repo and args.resume and not args.dry_run:
        found.save_bookmark(repo)
    console.result(
        {
            "client": found.transcript.client,
            "session_id": found.transcript.session,
            "prompts": found.prompts,
            "findings": list(map(_finding_json, found.findings)),
            "drafts": [{"id": lesson.id, "title": lesson.title} for lesson in drafts],
        }
    )
    counts = f"{plural(len(found.prompts), 'prompt')}, {plural(len(found.findings), 'finding')}"
    console.say(f"{found.transcript.client or 'An empty'} session: {counts}")
    latest = list(found.findings)[-_SHOWN:]
    console.show((Styled(f"  {each.kind:<11}", DIM), clip(each.text, 160)) for each in latest)
    console.show(drafted_lines(drafts, dry_run=args.dry_run))


def _finding_json(finding: scan.Finding) -> Json:
    lesson = finding.lesson
    return {
        "kind": finding.kind,
        "text": finding.text,
        "statement": lesson.title if lesson else "",
        "context": finding.context,
        "rules": [rule._asdict() for rule in lesson.rules] if lesson else [],
    }


@flag("--force", help="don't wait, and retry what was set aside")
@json_flag
def run_drain(args: Args, console: Output) -> None:
    """Read the queued conversations and draft their lessons. Each session start does this by itself.

    It takes 3 a run and 20 a day, with 10 minutes between runs. To have your own agent word the
    lessons: git config --global reflect.distiller auto (or claude, codex, copilot, gemini).
    """
    done, left = scan.drain(args.repo, force=args.force), len(queue.waiting(args.repo))
    options.warn(done.failures)
    drafts = [{"id": lesson.id, "title": lesson.title} for lesson in done.drafts]
    console.result({**done._asdict(), "drafts": drafts, "waiting": left})
    why = f" Held back: {done.held_back}." if done.held_back else ""
    console.say(f"Read {plural(done.read, 'conversation')}; {left:,} waiting.{why}")
    console.show(drafted_lines(done.drafts))
