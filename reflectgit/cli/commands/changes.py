"""The commands that show, commit and capture records."""

from collections.abc import Iterator

from reflectgit.base import Json, clip, dates, plural
from reflectgit.base.console import DIM, YELLOW, Line, Styled
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, change_flags, json_flag, option
from reflectgit.commit.staging import MESSAGE, commit_store, words_in
from reflectgit.records import capture, self_report
from reflectgit.records.log import Filed, Log, read_log
from reflectgit.risks.gate import verdict_line

_DEFAULT_COMMITS = 20


@option("range", nargs="?", default="", metavar="RANGE", help="as for git log")
@options.limit(help=f"most commits ({_DEFAULT_COMMITS}, or all of A..B)")
@json_flag
def run_log(args: Args, console: Output) -> None:
    """Show each commit with its reflection records, and the records that are not committed yet."""
    limit = args.limit or (None if ".." in args.range else _DEFAULT_COMMITS)
    log = read_log(args.repo, args.range, limit)
    if args.json:
        commits = [
            {
                "commit": logged.commit.id,
                "subject": logged.commit.subject,
                "time": dates.timestamp(logged.commit.time),
                "records": list(map(_filed_json, logged.records)),
            }
            for logged in log.commits
        ]
        console.json({"commits": commits, "pending": list(map(_filed_json, log.pending))})
    else:
        console.show(_log_lines(log) if log.commits or log.pending else ["No commits yet."])


def _filed_json(filed: Filed) -> Json:
    return {**filed.record.to_json(), "path": filed.path, "waiting": filed.waiting}


def _log_lines(log: Log) -> Iterator[Line]:
    for filed in log.pending:
        touched = clip(", ".join(filed.record.files_changed), 80)
        yield Styled("pending   ", YELLOW), Styled(f" {filed.record.timestamp[:10]} ", DIM), touched
        yield from _record_lines(filed)
    for commit, _, records in log.commits:
        day = Styled(f" {dates.day(commit.time)} ", DIM)
        yield Styled(commit.id[:10], YELLOW), day, commit.subject
        for filed in records:
            yield from _record_lines(filed)


def _record_lines(filed: Filed) -> Iterator[Line]:
    notes = (self_report.author(filed.record), "in the outbox" if filed.waiting else "")
    suffix = "".join(f"  [{note}]" for note in notes if note)
    yield "  ", *verdict_line(filed.record.risk, filed.record.acknowledged), Styled(suffix, DIM)
    yield from self_report.report_lines(filed.record, "  ")


@option("-m", "--message", default=MESSAGE, help=f'default: "{MESSAGE}"')
@change_flags
def run_commit(args: Args, console: Output) -> None:
    """Commit the outbox and the changes under .reflect/. Whatever else is staged stays staged."""
    commit, paths = commit_store(args.repo, args.message, dry_run=args.dry_run)
    options.tell_notices(args.repo)
    console.result({"commit": commit or None, "paths": paths})
    if not paths:
        console.say("Nothing to commit: the outbox is empty and .reflect/ is unchanged.")
    else:
        verb = "Committed" if commit else "Would commit"
        console.say(f"{verb} {plural(len(paths), 'file')} ", Styled(commit[:10], YELLOW))
        for path in paths:
            console.show([f"  {path}", *(f"    {text}" for text in words_in(args.repo, path))])


def run_capture(args: Args, console: Output) -> None:
    """Record an agent's uncommitted work as a reflection.v1. It prints nothing and always exits 0.

    It is the same as `hook stop`. It reads an optional JSON payload on stdin (session_id, cwd), and
    these variables:
      REFLECTION_MODE             solo or orchestrated; anything else does nothing
      REFLECTION_INPUT            the path of a JSON self-report
      REFLECTION_DIR              write there, not to the outbox
      REFLECTION_TASK_REF, REFLECTION_AGENT, REFLECTION_RISK_THRESHOLD
    """
    capture.run_stop_script()
