"""Compare stated confidence with what happened, for predictions and self-reported commits.

It also shows where changes get reverted or fixed, and which corrections came again. Those take
no stated confidence.
"""

from argparse import ArgumentParser, Namespace

from reflectgit.base.console import Console
from reflectgit.cli import learning_options, options
from reflectgit.learning import calibration, track_record
from reflectgit.learning.display import data, joined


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
            and args.agent in (None, episode.prediction.agent.lower())
        ]
        beside = track_record.read_track_record(evidence)
    stated = calibration.lines(episodes)
    rest = [
        *track_record.failure_lines(beside.history),
        *track_record.correction_lines(beside.corrections),
    ]
    if args.json:
        console.json({**calibration.calibration_json(episodes), **data(beside)})
    elif evidence.episodes and not episodes:
        console.say("No claim has that category or agent. Leave the filter out to see which do.")
    elif episodes and (args.category or args.agent):
        console.show(stated)
    elif any(episode.scored for episode in episodes):
        console.show([*stated, *rest])
    else:
        console.show(joined(rest, [""], stated))
