"""Read the queued conversations and draft their lessons. Each session start does this by itself.

It takes 3 a run and 20 a day, with 10 minutes between runs. To have your own agent word the
lessons: git config --global reflect.distiller auto (or claude, codex, copilot, gemini).
"""

from reflectgit.agent import queue
from reflectgit.agent.drafting import drafted_lines
from reflectgit.agent.drain import drain
from reflectgit.base.text import plural
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, flag, json_flag


@flag("--force", help="don't wait, and retry what was set aside")
@json_flag
def run(args: Args, console: Output) -> None:
    done, left = drain(args.repo, force=args.force), len(queue.waiting(args.repo))
    options.warn(done.failures)
    drafts = [{"id": lesson.id, "title": lesson.title} for lesson in done.drafts]
    console.result({**done._asdict(), "drafts": drafts, "waiting": left})
    why = f" Held back: {done.held_back}." if done.held_back else ""
    console.say(f"Read {plural(done.read, 'conversation')}; {left:,} waiting.{why}")
    console.show(drafted_lines(done.drafts))
