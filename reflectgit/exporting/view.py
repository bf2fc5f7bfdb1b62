"""What an export wrote, or would write."""

from collections.abc import Iterator

from reflectgit.base.json_text import Json
from reflectgit.base.text import plural
from reflectgit.exporting.plan import Request
from reflectgit.exporting.targets import Export
from reflectgit.git.repo import Repo
from reflectgit.store.steps import shown


def to_json(repo: Repo, export: Export, request: Request) -> Json:
    return {
        "format": request.format,
        "files": [{"path": shown(repo, c.file), "changed": c.differs} for c in export.changes],
        "lessons": export.ids,
        "omitted": export.omitted,
        "text": export.text,
    }


def lines(repo: Repo, export: Export, request: Request) -> Iterator[str]:
    for change in export.changes:
        path = shown(repo, change.file)
        if request.remove:
            verb = "Would take" if request.dry_run or request.check else "Took"
            yield f"{verb} the block out of {path}."
        elif not change.differs:
            yield f"{path} is up to date."
        elif request.check:
            yield f"{path} is out of date. Run the same command without --check."
        else:
            yield f"{'Would write' if request.dry_run else 'Wrote'} {path}."
    if request.remove:
        if not export.changes:
            yield "There is no block."
    elif export.omitted:
        count = plural(len(export.ids), "lesson")
        yield f"{count}; {export.omitted:,} did not fit the budget (see --budget)."
    elif export.ids:
        yield f"{plural(len(export.ids), 'lesson')}."
    else:
        kind = "workflow lessons" if request.format == "skill" else "lessons"
        yield f"No approved {kind} to export. See `git reflect list` and `git reflect drafts`."
