"""Go over up to ten results again, violations and surprises first."""

from argparse import ArgumentParser, Namespace

from reflectgit.base.console import DIM, Console, Styled
from reflectgit.base.text import one_line
from reflectgit.cli import learning_options, options
from reflectgit.learning import predictions
from reflectgit.learning.display import NO_RESULTS, data, episode_row


def configure(parser: ArgumentParser) -> None:
    learning_options.category_filter(parser)
    parser.add_argument(
        "--mark", action="store_true", help=f"let these rest for {predictions.REST_DAYS} days"
    )
    options.change_flags(parser)


def run(args: Namespace, console: Console) -> None:
    args.dry_run |= not args.mark
    with learning_options.writing(args) as writer:
        items = predictions.to_replay(writer.evidence, args.category or "")
        writer.mark("replay", "results", items)
    if args.json:
        console.json({"items": data(items)})
        return
    for episode in items:
        resolution = episode.resolution
        notes = {
            "reasoning": episode.prediction.reasoning,
            "actual": resolution.actual,
            "cause": resolution.cause,
            "consequence": resolution.consequence,
        }
        console.show([episode_row(episode)])
        for label, text in notes.items():
            if text:
                console.say(Styled(f"  {label}: ", DIM), one_line(text))
    if not any(episode.scored for episode in writer.evidence.episodes):
        console.show(NO_RESULTS)
    elif not items:
        console.say(f"Nothing that was not replayed within {predictions.REST_DAYS} days.")
