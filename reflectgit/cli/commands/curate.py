"""Propose lessons to retire or merge, with reasons, and lint the tree. It only reports.

`apply` does what you pick. To retire is to set a status: `restore` undoes it. Of two lessons that
contradict each other, name the one to retire. `link` writes the missing cross-references.
"""

from reflectgit.base.errors import UsageError
from reflectgit.cli import learning_options
from reflectgit.cli.command import Args, Output, change_flags, flag, option, repeated
from reflectgit.learning import lesson_health
from reflectgit.learning.curation import (
    KINDS,
    WHOLESALE,
    apply,
    curation_lines,
    pick,
    proposal_row,
    propose,
)
from reflectgit.learning.display import data, joined, section


@option("action", nargs="?", choices=("list", "apply", "link"), default="list")
@option("ids", nargs="*", metavar="ID", help="the lessons whose proposals to apply, or `records`")
@repeated("--kind", choices=KINDS, metavar="KIND", help=", ".join(KINDS))
@flag("--all", help="apply every proposal but contradictions, similar lessons and expired ones")
@change_flags
def run(args: Args, console: Output) -> None:
    if args.action != "apply" and (args.ids or args.all):
        raise UsageError("ids and --all go with `curate apply`")
    if args.action == "apply" and not (args.ids or args.kind or args.all):
        raise UsageError(
            "`curate apply` needs ids, --kind or --all", "`git reflect curate` lists them"
        )
    applied, linked = [], []
    args.dry_run |= args.action == "list"
    with learning_options.writing(args) as writer:
        curation = propose(writer.evidence)
        remarks = lesson_health.lint(writer.evidence, curation.stats)
        if args.action == "apply":
            kinds = {*args.kind, *(WHOLESALE if args.all else ())}
            applied = pick(writer.evidence.library, curation, args.ids, kinds)
            apply(writer, applied)
        elif args.action == "link":
            linked = lesson_health.add_links(writer, remarks)
    wanted = [p for p in curation.proposals if not args.kind or p.reasons.keys() & args.kind]
    listed = {"proposals": wanted, "attention": curation.attention, "lint": remarks}
    changed = {"applied": applied, "linked": linked}
    console.result(data({**listed, "retention": curation.stages, **changed}))
    if args.action == "list":
        console.show(curation_lines(curation._replace(proposals=wanted), remarks, bool(args.kind)))
    else:
        done = [*map(proposal_row, applied), *(f"link {r.id} to {r.other}" for r in linked)]
        title = "Would do" if args.dry_run else "Done"
        console.show(joined(section(title, done)) or ["Nothing to do."])
