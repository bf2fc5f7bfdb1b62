"""Show what recurs: signatures, strategies, guardrails, the self-model and the weaknesses."""

from argparse import ArgumentParser, Namespace

from reflectgit.base.console import Console
from reflectgit.cli import learning_options, options
from reflectgit.learning.display import data, episode_row, section
from reflectgit.learning.patterns import find_patterns, pattern_lines


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--level",
        type=int,
        choices=(0, 1, 2),
        default=2,
        help="0 lists the episodes, 1 stops short of the self-model",
    )
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> None:
    with learning_options.reading() as evidence:
        patterns = find_patterns(evidence, args.level)
        results = [episode for episode in evidence.episodes if episode.scored and not args.level]
    if args.json:
        console.json(data({**patterns._asdict(), "results": results}))
    else:
        console.show([*pattern_lines(patterns), *section("Episodes", map(episode_row, results))])
