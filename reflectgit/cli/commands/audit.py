"""Show which orders of the instruction files are enforced, and what keeps being repeated.

It reads the instruction files and this repository's conversations with coding agents, on this
machine. It needs no `init` and no model, and writes nothing to the work tree. Your agent's
reflect-rules skill drafts the rules, or --write asks the client in `git config reflect.distiller`.
"""

from reflectgit.authoring import edit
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
    console.result(audit.audit_json(args.repo, result))
    console.show(audit.audit_lines(args.repo, result, console.width))
