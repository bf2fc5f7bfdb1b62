"""Show what each lesson has done in this clone. The counts are private, and never committed.

A lesson is shown, or its rule stops a call. The agent then complies, or goes ahead: a `warn` rule
lets the repeat through. A conversation that merely ended did neither. Below each lesson, its mistake
and its correction are counted in the conversations and commits from before it, and in those since.
"""

from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, json_flag
from reflectgit.reports import impact


@json_flag
def run(args: Args, console: Output) -> None:
    impacts = impact.of_library(options.open_library(args), options.progress)
    console.result(impact.to_json(impacts))
    console.show(impact.lines(impacts))
