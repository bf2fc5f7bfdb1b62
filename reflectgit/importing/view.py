"""What an import drafted, and what it skipped."""

from collections import Counter
from collections.abc import Iterator

from reflectgit.authoring import drafts_view
from reflectgit.authoring.drafts import FIRST_LOOK
from reflectgit.base.console import BOLD, DIM, Line, Styled
from reflectgit.base.json_text import Json
from reflectgit.base.text import plural
from reflectgit.importing.run import Report

_SHOWN_DRAFTS = 5
_SHOWN_DETAILS = 10


def to_json(report: Report, dry_run: bool) -> Json:
    drafts = [
        {
            "id": lesson.id,
            "title": lesson.title,
            "type": lesson.type,
            "tags": list(lesson.tags),
            "source": lesson.source,
            "anchors": list(map(str, lesson.anchors)),
            "warnings": list(lesson.warnings),
            "rules": [rule._asdict() for rule in lesson.rules],
        }
        for lesson in report.drafts
    ]
    return {
        "dry_run": dry_run,
        "files": report.files,
        "drafts": drafts,
        "redacted": report.redacted,
        "skipped": dict(_counts(report)),
        "skips": [skip._asdict() for skip in report.skips],
    }


def lines(
    report: Report, dry_run: bool, verbose: bool, width: int, is_bare: bool
) -> Iterator[Line]:
    shown = report.drafts if verbose else report.best[:_SHOWN_DRAFTS]
    yield from (drafts_view.row(lesson, width) for lesson in shown)
    if len(shown) < len(report.drafts):
        yield [Styled(f"and {len(report.drafts) - len(shown):,} more (-v lists all)", DIM)]
    summary = f"{'Would draft' if dry_run else 'Drafted'} {plural(len(report.drafts), 'lesson')}"
    summary += f" from {plural(len(report.files), 'file')}" if report.files else ""
    summary += f", {report.redacted:,} with something redacted" if report.redacted else ""
    yield [Styled(f"{summary}.", BOLD)]
    if is_bare and not report.files:
        yield "No instruction file, decision record or other tool's store was found. Give a PATH."
    # An imported draft cannot ask for a command until it is approved.
    ruled = sum(any(r.kind != "require_command" for r in each.rules) for each in report.drafts)
    if ruled and not dry_run:
        yield f"{ruled:,} of them can already stop an agent's call, once: see `git reflect guard`."
    if report.skips:
        yield f"Skipped {len(report.skips):,}:"
    for reason, count in _counts(report):
        yield f"  {count:>5,}  {reason}"
        skips = [s for s in report.skips if s.reason == reason and (verbose or s.detail)]
        for skip in skips if verbose else skips[:_SHOWN_DETAILS]:
            yield [Styled(f"         {skip.where}: {skip.detail}".removesuffix(": "), DIM)]
    if is_bare:
        more = "There may be more with `--from history`, `--from reviews` and `--from memory`."
        yield [Styled(more, DIM)]
    if report.drafts and not dry_run:
        best = f"--best {FIRST_LOOK}"
        yield f"See the best with `git reflect drafts {best}`, and decide with `drafts review {best}`."


def _counts(report: Report) -> list[tuple[str, int]]:
    return Counter(skip.reason for skip in report.skips).most_common()
