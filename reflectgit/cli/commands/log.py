"""Show each commit with its reflection records, and the records that are not committed yet."""

from collections.abc import Iterator

from reflectgit.base import dates
from reflectgit.base.console import DIM, YELLOW, Line, Styled
from reflectgit.base.json_text import Json
from reflectgit.base.text import clip
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, json_flag, option
from reflectgit.records import self_report
from reflectgit.records.log import Filed, Log, read_log
from reflectgit.risks.gate import verdict_line

_DEFAULT_COMMITS = 20


@option("range", nargs="?", default="", metavar="RANGE", help="as for git log")
@option(
    "-n",
    "--limit",
    type=options.positive,
    metavar="N",
    help=f"most commits ({_DEFAULT_COMMITS}, or all of A..B)",
)
@json_flag
def run(args: Args, console: Output) -> None:
    limit = args.limit or (None if ".." in args.range else _DEFAULT_COMMITS)
    log = read_log(args.repo, args.range, limit)
    if args.json:
        commits = [
            {
                "commit": logged.commit.id,
                "subject": logged.commit.subject,
                "time": dates.timestamp(logged.commit.time),
                "records": list(map(_json, logged.records)),
            }
            for logged in log.commits
        ]
        console.json({"commits": commits, "pending": list(map(_json, log.pending))})
    else:
        console.show(_lines(log) if log.commits or log.pending else ["No commits yet."])


def _json(filed: Filed) -> Json:
    return {**filed.record.to_json(), "path": filed.path, "waiting": filed.waiting}


def _lines(log: Log) -> Iterator[Line]:
    for filed in log.pending:
        touched = clip(", ".join(filed.record.files_changed), 80)
        yield Styled("pending   ", YELLOW), Styled(f" {filed.record.timestamp[:10]} ", DIM), touched
        yield from _record(filed)
    for commit, _, records in log.commits:
        day = Styled(f" {dates.day(commit.time)} ", DIM)
        yield Styled(commit.id[:10], YELLOW), day, commit.subject
        for filed in records:
            yield from _record(filed)


def _record(filed: Filed) -> Iterator[Line]:
    notes = (self_report.author(filed.record), "in the outbox" if filed.waiting else "")
    suffix = "".join(f"  [{note}]" for note in notes if note)
    yield "  ", *verdict_line(filed.record.risk, filed.record.acknowledged), Styled(suffix, DIM)
    yield from self_report.report_lines(filed.record, "  ")
