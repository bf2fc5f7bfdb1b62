"""Compare stated confidence with what happened, for predictions and self-reported commits."""

from argparse import ArgumentParser, Namespace

from reflectgit.base.console import Console
from reflectgit.cli import learning_options, options
from reflectgit.learning.predictions import calibration_view


def configure(parser: ArgumentParser) -> None:
    learning_options.category_filter(parser)
    parser.add_argument(
        "--agent", type=str.lower, metavar="NAME", help="only this agent, or `person`"
    )
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> None:
    with learning_options.reading() as evidence:
        episodes = [
            episode
            for episode in evidence.episodes
            if args.category in (None, episode.category)
            and args.agent in (None, episode.hypothesis.agent.lower())
        ]
    if args.json:
        console.json(calibration_view.to_json(episodes))
    elif evidence.episodes and not episodes:
        console.say("No claim has that category or agent. Leave the filter out to see which do.")
    else:
        console.show(calibration_view.lines(episodes))
