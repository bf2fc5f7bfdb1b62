"""Read an agent's transcript for corrections, successes, decisions, and failures that were fixed.

In an initialised repository, a plain order becomes a draft with its rule, and so does a prompt that
opens with "remember". The rest is for an agent to judge: see `audit`.
"""

from contextlib import suppress

from reflectgit.agent import scan
from reflectgit.agent.drafting import draft_all, source_of
from reflectgit.anchors.trees import WorkTree
from reflectgit.authoring.drafts import Drafter
from reflectgit.base.console import DIM, YELLOW, Styled
from reflectgit.base.errors import NotARepositoryError
from reflectgit.base.json_text import Json
from reflectgit.base.text import clip, plural
from reflectgit.cli.command import Args, Output, change_flags, flag, option
from reflectgit.git.repo import Repo
from reflectgit.lesson import rule_syntax
from reflectgit.store import config

_SHOWN = 30


@option("transcript", metavar="TRANSCRIPT", help="of Claude Code, Codex, Copilot or Gemini")
@flag("--resume", help="start where the last --resume or drain stopped")
@change_flags
def run(args: Args, console: Output) -> None:
    repo = Repo() if args.resume else None
    with suppress(NotARepositoryError):
        repo = repo or Repo()
    found = scan.scan(
        args.transcript,
        scan.read_bookmark(repo, args.transcript) if repo and args.resume else scan.START,
        WorkTree(repo, {}).has if repo else lambda _: False,
    )
    drafts = []
    if repo and config.load(repo).exists:
        drafter = Drafter(repo, dry_run=args.dry_run)
        source = source_of(found.client, found.session)
        drafts = draft_all(repo, drafter, found.lessons, source, dry_run=args.dry_run)
    if repo and args.resume and not args.dry_run:
        scan.save_bookmark(repo, args.transcript, found.bookmark)
    console.result(
        {
            "client": found.client,
            "session_id": found.session,
            "prompts": [prompt._asdict() for prompt in found.prompts],
            "findings": list(map(_finding_json, found.findings)),
            "drafts": [{"id": lesson.id, "title": lesson.title} for lesson in drafts],
        }
    )
    counts = f"{plural(len(found.prompts), 'prompt')}, {plural(len(found.findings), 'finding')}"
    console.say(f"{found.client or 'An empty'} session: {counts}")
    console.show(
        (Styled(f"  {f.kind:<11}", DIM), clip(f.text, 160)) for f in found.findings[-_SHOWN:]
    )
    verb = "Would draft " if args.dry_run else "Drafted "
    for lesson in drafts:
        console.show([(verb, Styled(lesson.id, YELLOW), f"  {lesson.title}")])
        console.show(
            (Styled(f"  Rule: {rule_syntax.in_words(rule, lesson)}", DIM),) for rule in lesson.rules
        )


def _finding_json(finding: scan.Finding) -> Json:
    lesson = finding.lesson
    return {
        "kind": finding.kind,
        "text": finding.text,
        "statement": lesson.title if lesson else "",
        "context": finding.context,
        "rules": [rule._asdict() for rule in lesson.rules] if lesson else [],
    }
