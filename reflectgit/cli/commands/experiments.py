"""Test on this repository's data whether automation has earned its place.

Once all three pass, `predict` caps confidence and `cycle` drafts workflow lessons.
"""

from argparse import ArgumentParser, Namespace

from reflectgit.base.console import Console
from reflectgit.cli import learning_options, options
from reflectgit.learning import experiments
from reflectgit.learning.display import data
from reflectgit.learning.experiments import all_pass


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "markdown"), default="text")
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> None:
    with learning_options.reading() as evidence:
        results = experiments.run(evidence)
    if args.json:
        console.json({"experiments": data(results), "automation": all_pass(results)})
    elif args.format == "markdown":
        console.write(experiments.markdown(results))
    else:
        console.show(experiments.lines(results))
