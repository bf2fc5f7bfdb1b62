"""Read the queued conversations and draft their lessons. Each session start does this by itself.

It takes 3 a run and 20 a day, with 10 minutes between runs. To have your own agent word the
lessons: git config --global reflect.distiller auto (or claude, codex, copilot, gemini).
"""

from argparse import ArgumentParser, Namespace

from reflectgit.agent import queue
from reflectgit.agent.drain import drain
from reflectgit.base.console import YELLOW, Console, Styled
from reflectgit.base.text import plural
from reflectgit.cli import options
from reflectgit.git.repo import Repo


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--force", action="store_true", help="don't wait, and retry what was set aside"
    )
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> None:
    repo = Repo()
    done, left = drain(repo, force=args.force), len(queue.waiting(repo))
    options.warn(done.failures)
    if args.json:
        drafts = [{"id": lesson.id, "title": lesson.title} for lesson in done.drafts]
        console.json({**done._asdict(), "drafts": drafts, "waiting": left})
        return
    why = f" Held back: {done.held_back}." if done.held_back else ""
    console.say(f"Read {plural(done.read, 'conversation')}; {left:,} waiting.{why}")
    console.show(("Drafted ", Styled(each.id, YELLOW), f"  {each.title}") for each in done.drafts)
