"""The `status` command."""

from collections.abc import Iterator

from reflectgit.base import plural
from reflectgit.base.console import DIM, YELLOW, Line, Styled
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, flag, json_flag
from reflectgit.lesson.view import problems
from reflectgit.records.self_report import outbox_summary
from reflectgit.setup.status import Status


@flag("-s", "--short", "--oneline", help="one line, for a status bar")
@json_flag
def run_status(args: Args, console: Output) -> None:
    """Show the hooks, the lessons, and what is waiting for you or for the next commit."""
    status = Status(args.repo)
    if not args.short:  # a status bar would swallow them
        options.tell_notices(args.repo)
    outbox = [{"kind": item.kind, "path": item.target or None} for item in status.outbox]
    faults = [problem._asdict() for problem in status.problems]
    dropped = [
        {"kind": item.kind, "path": item.target, "reason": item.reason, "time": item.time}
        for item in status.dropped
    ]
    console.result({**vars(status), "outbox": outbox, "dropped": dropped, "problems": faults})
    if args.short:
        counts = {"draft": status.drafts, "outbox item": len(status.outbox), "error": status.errors}
        parts = [plural(count, noun) for noun, count in counts.items() if count]
        parts += [f"{status.queue:,} queued"] if status.queue else []
        console.say("reflect: ", ", ".join([plural(status.lessons, "lesson"), *parts]))
        return
    console.show(_lines(status))
    console.show(problems(status.problems))


def _lines(status: Status) -> Iterator[Line]:
    def row(label: str, text: object, step: str = "") -> Line:
        return Styled(f"{label:<13}", DIM), str(text), Styled(f"  ({step})" if step else "", YELLOW)

    if not status.initialised:
        yield "This branch is not set up. Run `git reflect init`."
    yield row("branch", status.branch or "detached HEAD")
    hooks = (f"{event} ({way or 'not installed'})" for event, way in status.hooks.items())
    yield row("hooks", ", ".join(hooks), "" if all(status.hooks.values()) else "git reflect init")
    yield row("agents", ", ".join(status.agents) or "none in this project's settings")
    yield row("gate", status.gate)
    yield row("capture", status.mode)
    aside = {"retired": status.retired, "superseded": status.superseded}
    others = "".join(f", {count:,} {name}" for name, count in aside.items() if count)
    yield row("lessons", f"{status.lessons:,} active{others}")
    if status.rules:
        yield row("rules", f"in {plural(status.rules, 'lesson')}", "git reflect guard")
    yield row("entities", f"in {status.with_entities:,} of {plural(status.lessons, 'lesson')}")
    is_ready = status.index_health == "ready"
    yield row("index", status.index_health, "" if is_ready else "the next recall sees to it")
    yield row("drafts", status.drafts, "git reflect drafts review" if status.drafts else "")
    stuck = f", {status.set_aside:,} set aside" if status.set_aside else ""
    waiting = f"{plural(status.queue, 'conversation')}{stuck}"
    yield row("queue", waiting, "git reflect drain --force" if stuck else "")
    carried = "for the next commit, or: git reflect commit" if status.outbox else ""
    yield row("outbox", outbox_summary(status.outbox) or "empty", carried)
    if set(status.uncommitted) - {item.target for item in status.outbox}:
        changed = plural(len(status.uncommitted), "file")
        yield row("uncommitted", f"{changed} under .reflect/", "git reflect commit")
    if status.elsewhere:
        yield row("elsewhere", f"{plural(status.elsewhere, 'outbox item')} of other work")
    if status.dropped:
        count = plural(len(status.dropped), "outbox item")
        yield row("dropped", f"{count}, the last because {status.dropped[0].reason}")
    if status.stranded:
        yield row("stranded", plural(status.stranded, "outbox item"), "git reflect doctor")
    if status.errors:
        yield row("errors", f"{status.errors:,} unacknowledged", "git reflect errors")
