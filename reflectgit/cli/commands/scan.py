"""Read an agent's transcript for corrections, successes, decisions, and failures that were fixed.

In an initialised repository, a plain order becomes a draft with its rule, and so does a prompt that
opens with "remember". The rest is for an agent to judge: see `audit`.
"""

from contextlib import suppress

from reflectgit.agent import scan
from reflectgit.agent.drafting import draft_all, drafted_lines
from reflectgit.authoring.drafts import Drafter
from reflectgit.base.console import DIM, Styled
from reflectgit.base.errors import NotARepositoryError
from reflectgit.base.json_text import Json
from reflectgit.base.text import clip, plural
from reflectgit.cli.command import Args, Output, change_flags, flag, option
from reflectgit.git.repo import Repo
from reflectgit.store import config

_SHOWN = 30


@option("transcript", metavar="TRANSCRIPT", help="of Claude Code, Codex, Copilot or Gemini")
@flag("--resume", help="start where the last --resume or drain stopped")
@change_flags
def run(args: Args, console: Output) -> None:
    repo = Repo() if args.resume else None
    with suppress(NotARepositoryError):
        repo = repo or Repo()
    found = scan.Scan(repo, args.transcript, resume=args.resume)
    drafts = []
    if repo and config.load(repo).exists:
        drafter = Drafter(repo, dry_run=args.dry_run)
        drafts = draft_all(repo, drafter, found.lessons, found.source, dry_run=args.dry_run)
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
