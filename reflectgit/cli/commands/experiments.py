"""Test on this repository's data whether automation has earned its place.

Once all three pass, `predict` caps confidence and `cycle` drafts workflow lessons.
"""

from reflectgit.cli import learning_options
from reflectgit.cli.command import Args, Output, json_flag, option
from reflectgit.learning import experiments
from reflectgit.learning.display import data
from reflectgit.learning.experiments import all_pass


@option("--format", choices=("text", "markdown"), default="text")
@json_flag
def run(args: Args, console: Output) -> None:
    with learning_options.reading(args) as evidence:
        results = experiments.run(evidence)
    console.result({"experiments": data(results), "automation": all_pass(results)})
    if args.format == "markdown":
        console.write(experiments.markdown(results))
    else:
        console.show(experiments.lines(results))
