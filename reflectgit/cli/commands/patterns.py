"""Show what recurs: signatures, strategies, guardrails, the self-model and the weaknesses."""

from reflectgit.cli import learning_options
from reflectgit.cli.command import Args, Output, json_flag, option
from reflectgit.learning.display import data, episode_row, section
from reflectgit.learning.patterns import find_patterns, pattern_lines


@option(
    "--level",
    type=int,
    choices=(0, 1, 2),
    default=2,
    help="0 lists the episodes, 1 stops short of the self-model",
)
@json_flag
def run(args: Args, console: Output) -> None:
    with learning_options.reading(args) as evidence:
        patterns = find_patterns(evidence, args.level)
        results = [episode for episode in evidence.episodes if episode.scored and not args.level]
    console.result(data({**patterns._asdict(), "results": results}))
    console.show([*pattern_lines(patterns), *section("Episodes", map(episode_row, results))])
