"""Carry out, or only list, the steps of `init` and `uninstall`."""

from argparse import Namespace

from reflectgit.base.console import Console
from reflectgit.store.steps import Step


def carry_out(steps: list[Step], args: Namespace, console: Console) -> list[str]:
    """Apply the steps, and return their descriptions. Each is shown at once: the next may fail."""
    told = []
    for step in steps:
        if not args.dry_run:
            step.apply()
        if step.description:
            told.append(step.description)
            if not args.json:
                console.say("would " if args.dry_run else "  ", step.description)
    if args.json:
        console.json({"changes": told, "dry_run": args.dry_run})
    return told
