"""Test on this repository's data whether automation has earned its place.

Once all three pass, `predict` caps confidence and `cycle` drafts workflow lessons.
"""

from argparse import ArgumentParser, Namespace

from reflectgit.base.console import Console
from reflectgit.cli import learning_options, options
from reflectgit.learning.predictions import experiments, experiments_view
from reflectgit.learning.predictions.experiments import all_pass
from reflectgit.learning.view import data


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "markdown"), default="text")
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> None:
    with learning_options.reading() as evidence:
        results = experiments.run(evidence)
    if args.json:
        console.json({"experiments": data(results), "automation": all_pass(results)})
    elif args.format == "markdown":
        console.write(experiments_view.markdown(results))
    else:
        console.show(experiments_view.lines(results))
