"""Show what each lesson has done in this clone. The counts are private, and never committed.

A lesson is shown, or its rule stops a call. The agent then complies, or goes ahead: a `warn` rule
lets the repeat through. "Corrected again" counts the times that you had to say it once more.
"""

from argparse import ArgumentParser, Namespace

from reflectgit.base.console import Console
from reflectgit.cli import options
from reflectgit.rules import impact


def configure(parser: ArgumentParser) -> None:
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> None:
    impacts = impact.of_library(options.open_library(args))
    if args.json:
        console.json(impact.to_json(impacts))
    else:
        console.show(impact.lines(impacts))
