"""Compare stated confidence with what happened, for predictions and self-reported commits.

It also shows where changes get reverted or fixed, and which corrections came again. Those take
no stated confidence.
"""

from reflectgit.cli import learning_options
from reflectgit.cli.command import Args, Output, json_flag, option
from reflectgit.learning import calibration, track_record
from reflectgit.learning.display import data, joined


@learning_options.category_filter
@option("--agent", type=str.lower, metavar="NAME", help="only this agent, or `person`")
@json_flag
def run(args: Args, console: Output) -> None:
    with learning_options.reading(args) as evidence:
        episodes = [
            episode
            for episode in evidence.episodes
            if args.category in (None, episode.category)
            and args.agent in (None, episode.prediction.agent.lower())
        ]
        beside = track_record.read_track_record(evidence)
    stated, rest = calibration.lines(episodes), track_record.lines(beside)
    console.result({**calibration.calibration_json(episodes), **data(beside)})
    if evidence.episodes and not episodes:
        console.say("No claim has that category or agent. Leave the filter out to see which do.")
    elif episodes and (args.category or args.agent):
        console.show(stated)
    elif any(episode.scored for episode in episodes):
        console.show([*stated, *rest])
    else:
        console.show(joined(rest, [""], stated))
