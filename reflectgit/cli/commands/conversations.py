"""The commands that read agents' conversations for lessons."""

from contextlib import suppress

from reflectgit.agent import queue, scan
from reflectgit.authoring.drafts import Drafter, drafted_lines
from reflectgit.base import Json, NotARepositoryError, clip, plural
from reflectgit.base.console import DIM, Styled
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, change_flags, flag, json_flag, option
from reflectgit.git import Repo
from reflectgit.store import config

_SHOWN = 30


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
