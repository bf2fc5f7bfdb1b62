"""Go over up to ten results again, violations and surprises first."""

from argparse import ArgumentParser, Namespace

from reflectgit.base.console import DIM, Console, Styled
from reflectgit.cli import learning_options
from reflectgit.learning.predictions import replay
from reflectgit.learning.predictions.pacing import REPLAY_REST_DAYS
from reflectgit.learning.view import NO_RESULTS, data, episode_row


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--category", type=learning_options.category, metavar="K", help="only this category"
    )
    parser.add_argument(
        "--mark", action="store_true", help=f"let these rest for {REPLAY_REST_DAYS} days"
    )
    learning_options.change_flags(parser)


def run(args: Namespace, console: Console) -> None:
    args.dry_run |= not args.mark
    with learning_options.writing(args) as writer:
        items = replay.to_replay(writer.ledger, args.category or "")
        replay.mark_replayed(writer, items)
    if args.json:
        console.json({"items": data(items)})
        return
    for episode in items:
        said = episode.resolution
        notes = {
            "reasoning": episode.hypothesis.reasoning,
            "actual": said.actual,
            "cause": said.cause,
            "consequence": said.consequence,
        }
        console.show([episode_row(episode)])
        console.show(
            [Styled(f"  {label}: ", DIM), " ".join(text.split())]
            for label, text in notes.items()
            if text
        )
    if not items:
        known = any(episode.scored for episode in writer.ledger.episodes)
        console.show(
            [f"Nothing that was not replayed within {REPLAY_REST_DAYS} days."]
            if known
            else NO_RESULTS
        )
