"""Show what each lesson has done in this clone. The counts are private, and never committed.

A lesson is shown, or its rule stops a call. The agent then complies, or goes ahead: a `warn` rule
lets the repeat through. "Corrected again" counts the times that you had to say it once more.
"""

from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, json_flag
from reflectgit.rules import impact


@json_flag
def run(args: Args, console: Output) -> None:
    impacts = impact.of_library(options.open_library(args))
    console.result(impact.to_json(impacts))
    console.show(impact.lines(impacts))
