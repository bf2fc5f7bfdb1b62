"""Show which orders of the instruction files are enforced, and what keeps being repeated.

It reads the instruction files and this repository's conversations with coding agents, on this
machine. It needs no `init` and no model, and writes nothing to the work tree. Your agent's
reflect-rules skill drafts the rules, or --write asks the client in `git config reflect.distiller`.
"""

import sys

from reflectgit.agent.drafting import drafted_lines
from reflectgit.authoring import edit
from reflectgit.base.console import Console
from reflectgit.base.text import plural
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, flag, json_flag, option, repeated
from reflectgit.reports import audit

_NOT_CHECKABLE = "record that no rule can check these orders; FILE:10-40 names several"


@repeated("--transcript", metavar="FILE", help="read only this conversation; repeat it")
@option("--not-checkable", nargs="+", action="extend", metavar="FILE:LINE", help=_NOT_CHECKABLE)
@flag("--write", help="have your distiller draft lessons for all that it was not asked before")
@json_flag
def run(args: Args, console: Output) -> None:
    library = options.open_library(args)
    if args.not_checkable:
        audit.mark_not_checkable(library, edit.typed_passages(args.repo, args.not_checkable))
    result = audit.run(library, args.transcript, options.progress)
    options.warn(result.skipped)
    drafted = _write(args, console, result) if args.write else []
    if args.write:
        result = audit.run(options.open_library(args), args.transcript, options.progress)
    console.result({**audit.audit_json(args.repo, result), "drafted": drafted})
    console.show(audit.audit_lines(args.repo, result, console.width))


def _write(args: Args, console: Output, result: audit.Audit) -> list[str]:
    """Draft through the distiller, and return the ids. Each question may take a minute."""
    client, drafted = audit.choose_distiller(args.repo, result), []
    batches = audit.batches(args.repo, result)
    for number, batch in enumerate(batches, 1):
        about = plural(len(batch), "item")
        Console(sys.stderr).say(f"Asking {client} about {about} ({number} of {len(batches)})")
        for saved in audit.draft(args.repo, client, batch):
            if isinstance(saved, str):
                options.warn([saved])
                continue
            drafted.append(saved.lesson.id)
            if not args.json:
                console.show(drafted_lines([saved.lesson]))
    return drafted
