"""Say which orders are enforced, and which requests and failures keep coming back."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from reflectgit.agent import repeats
from reflectgit.agent.repeats import RepeatedFailure, Request
from reflectgit.anchors.locator import Locator
from reflectgit.base import dates
from reflectgit.base.console import BOLD, CYAN, DIM, GREEN, YELLOW, Line, Styled
from reflectgit.base.errors import ReflectError
from reflectgit.base.json_text import Json
from reflectgit.base.progress import Progress
from reflectgit.base.text import clip, one_line, plural
from reflectgit.clients import conversations, protocol
from reflectgit.clients.conversations import Conversation
from reflectgit.clients.failures import before_pipe
from reflectgit.exchange import orders
from reflectgit.exchange.orders import Order
from reflectgit.git.repo import Repo
from reflectgit.lesson import draft_files
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Anchor, Located
from reflectgit.rules import backtest
from reflectgit.store import state

Status = Literal[
    "enforced", "changed", "drafted", "approved", "rejected", "not checkable", "not yet looked at"
]

NOT_CHECKABLE: Status = "not checkable"

_SHOWN_ORDERS, _SHOWN_REQUESTS, _SHOWN_FAILURES = 6, 5, 3
_BAN = r"(?i:\b(?:never|do not|don\W?t|avoid|instead of)\b)"
_STRICT = r"(?i:\b(?:always|must|before (?:you )?(?:commit|push|submit|open|finish)\w*)\b)"
_GIT = r"(?i)\b(?:commit|push|amend|rebase|edit)(?:s|ting|ing)?\b"
_PLACE_CHARS = 20
_CODE = r"(?ms)```\w*\n(.*?)```|`([^`\n]+)`"


class Judged(NamedTuple):
    order: Order
    status: Status
    entry: Entry | None = None
    broken: int | None = None  # the mistakes that its rule would have stopped


class Audit(NamedTuple):
    orders: list[Judged]
    repeated: list[Request]
    failures: list[RepeatedFailure]
    conversations: list[Conversation]
    skipped: list[str]
    has_drafts: bool

    def having(self, status: Status) -> list[Judged]:
        return [each for each in self.orders if each.status == status]


def run(library: Library, transcripts: Sequence[str], progress: Progress) -> Audit:
    past = conversations.past(library.repo, transcripts, progress)
    judged = judge_orders(library, past.skipped)
    guards = backtest.guards_of(dict.fromkeys(each.entry for each in judged if each.entry))
    if guards:
        commits = () if transcripts else backtest.recent_commits(library.repo)
        read = backtest.Past(commits, past.on_disk)
        stopped = backtest.run(library.repo, guards, read, progress)
        judged = [e._replace(broken=stopped.mistakes(e.entry.id)) if e.entry else e for e in judged]
    held, lessons = past.conversations, [entry.lesson for entry in library.served]
    repeated = repeats.requests(held, lessons=lessons)
    failures = repeats.failures(held, lessons=lessons)
    has_drafts = any(entry.origin == "draft" for entry in library.served)
    return Audit(judged, repeated, failures, held, past.skipped, has_drafts)


def judge_orders(library: Library, skipped: list[str]) -> list[Judged]:
    with Locator(library) as locator:
        tied = [(entry, at) for entry in library.served for at in locator.passages_of(entry)]
    today = dates.day(time.time())
    tied = [(entry, at) for entry, at in tied if not entry.lesson.has_expired(today)]
    tied.sort(key=lambda pair: (not pair[0].has_rules, pair[1].stale, pair[0].origin == "draft"))
    marks, judged = state.values(library.repo, "audited"), []
    for order in orders.of_repository(library.repo, skipped):
        entry, located = next((pair for pair in tied if _is_at(*pair, order)), (None, None))
        mark = marks.get(draft_files.passage_key(order.passage))
        if entry and located and entry.has_rules:
            status: Status = "drafted" if entry.origin == "draft" else "enforced"
            judged.append(Judged(order, "changed" if located.stale else status, entry))
        elif entry or mark == NOT_CHECKABLE:
            judged.append(Judged(order, NOT_CHECKABLE))
        elif order.is_order:
            judged.append(Judged(order, _without_lesson(library, mark or "")))
    return judged


def _without_lesson(library: Library, draft_id: str) -> Status:
    """Say what became of an order's last draft. One that was approved may be on another branch."""
    decision = draft_files.decision_on(library.repo, draft_id)
    if decision == "approved" and draft_id.lower() not in library.by_id:
        return "approved"
    return "rejected" if decision == "rejected" else "not yet looked at"


def mark_not_checkable(library: Library, places: Sequence[Anchor]) -> None:
    """Remember that no rule can check the orders at these lines, for as long as their words stay."""
    listed, chosen = [each.order for each in judge_orders(library, [])], []
    for place in places:
        if not (there := [order for order in listed if _overlap(place, order.passage)]):
            raise ReflectError(f"there is no order at {place}", "`audit --json` lists their lines")
        chosen += there
    with state.transaction(library.repo):
        for order in chosen:
            key = draft_files.passage_key(order.passage)
            state.put(library.repo, "audited", key, NOT_CHECKABLE)


def _is_at(entry: Entry, located: Located, order: Order) -> bool:
    if not entry.is_about_this_repo:  # its lines may be another project's
        return draft_files.passage_key(located.anchor) == draft_files.passage_key(order.passage)
    return located.state != "gone" and _overlap(located.now, order.passage)


def _overlap(one: Anchor, other: Anchor) -> bool:
    if one.path != other.path or not one.lines or not other.lines:
        return False
    return one.lines[0] <= other.lines[1] and other.lines[0] <= one.lines[1]


def _cause(audit: Audit, failure: RepeatedFailure) -> Order | None:
    """Find the order that says to run the very command that fails."""
    ran = {before_pipe(each).strip() for each in (failure.command, *failure.command.split("&&"))}
    for order, *_ in audit.orders:
        code = (
            line for match in re.findall(_CODE, order.text) for line in "".join(match).split("\n")
        )
        told = {line.partition(" #")[0].strip().removeprefix("$ ") for line in code}
        is_told = any(said in ran or (" " in said and _only_fails(said, failure)) for said in told)
        if is_told and failure.fix not in told and not _is_ban(order):
            return order
    return None


def _only_fails(said: str, failure: RepeatedFailure) -> bool:
    return bool(failure.fix) and f"{said} " in failure.command and said not in failure.fix


def _is_ban(order: Order) -> bool:
    return bool(re.search(_BAN, " ".join((*order.context[-1:], order.text))))


def audit_json(repo: Repo, audit: Audit) -> Json:
    first, last = (
        conversations.dates_of(audit.conversations) if audit.conversations else (None,) * 2
    )
    return {
        "orders": list(map(_order_json, audit.orders)),
        "repeated": [
            {"text": each.text, "conversations": each.conversations, "examples": each.examples}
            for each in audit.repeated
        ],
        "failures": [
            {
                "command": each.command,
                "error": each.error,
                "fix": each.fix or None,
                "conversations": each.conversations,
                "source": str(order) if (order := _cause(audit, each)) else None,
            }
            for each in audit.failures
        ],
        "conversations": len(audit.conversations),
        "first": first,
        "last": last,
        "skipped": audit.skipped,
        "next": _next_step(repo, audit),
    }


def _order_json(judged: Judged) -> Json:
    order, status, entry, broken = judged
    is_draft = entry and entry.origin == "draft"
    return {
        "path": order.passage.path,
        "line": order.line,
        "text": order.text,
        "context": order.context,
        "status": status,
        "lesson": entry.id if entry and not is_draft else None,
        "draft": entry.id if entry and is_draft else None,
        "broken": broken,
    }


def audit_lines(repo: Repo, audit: Audit, width: int) -> Iterator[Line]:
    yield from _order_lines(audit, width)
    yield ""
    if not audit.conversations:
        abouts = (client.ABOUT for client in protocol.all_clients().values())
        titles = ", ".join(about.title for about in abouts if about.has_transcripts)
        yield "No conversation about this repository or its worktrees was found."
        yield [Styled(f"  Looked for those of {titles}.", DIM)]
    else:
        first, last = conversations.dates_of(audit.conversations)
        read = f"Read {plural(len(audit.conversations), 'conversation')}, from {first} to {last}"
        yield Styled(read, BOLD), "" if audit.repeated or audit.failures else ". Nothing recurs."
    yield from _repeat_lines(audit, width)
    yield from ("", (Styled("Next: ", BOLD), _next_step(repo, audit)))


def _order_lines(audit: Audit, width: int) -> Iterator[Line]:
    if not audit.orders:
        yield "No instruction file with an order in it was found."
        looked_for = "AGENTS.md, CLAUDE.md, GEMINI.md, and Claude's, Cursor's and Copilot's rules"
        yield [Styled(f"  Looked for {looked_for}.", DIM)]
        return
    paths = list(dict.fromkeys(each.order.passage.path for each in audit.orders))
    where = " and ".join(paths) if len(paths) < 3 else f"{paths[0]} and {len(paths) - 1} more files"
    counts = Counter({"enforced": 0, "not checkable": 0, "not yet looked at": 0})
    counts.update(each.status for each in audit.orders)
    yield [Styled(f"{plural(len(audit.orders), 'order')} in {where}", BOLD)]
    yield "  " + ", ".join(f"{count:,} {status}" for status, count in counts.items())
    unseen = sorted(audit.having("not yet looked at"), key=_promise, reverse=True)
    ruled = [each for each in audit.orders if each.entry]
    ruled.sort(key=lambda each: (each.status == "changed", each.broken), reverse=True)
    shown = [*ruled[: _SHOWN_ORDERS - len(unseen[:2])], *unseen][:_SHOWN_ORDERS]
    room = min(max((len(str(each.order)) for each in shown), default=0), _PLACE_CHARS)
    for order, status, entry, broken in shown:
        note = f"  {status}, broken {plural(broken or 0, 'time')}" if entry else ""
        said = re.sub(r"^(?:[-*+]|\d+[.)]) |\*\*|```\w*", "", order.text)
        if not re.search(_BAN, said) and _is_ban(order):
            said = f"{order.context[-1].strip('-*: ')}: {said}"
        said = clip(one_line(said), max(width - max(room, len(str(order))) - len(note) - 4, 30))
        style = GREEN if status == "enforced" else YELLOW
        yield Styled(f"  {order!s:<{room}}  ", CYAN), said, Styled(note, style)
    if len(audit.orders) > len(shown):
        yield [Styled("  --json lists them all", DIM)]


def _promise(judged: Judged) -> int:
    """Score an order for being short and strict, and for naming a command or a path."""
    order = judged.order
    start = order.text[:80]
    signs = (
        2 * bool(_is_ban(order._replace(text=start)) or re.search(_STRICT, start)),
        2 * bool(re.search(rf"(?:{_BAN}|{_STRICT}|\brun)\W+(?:\w+ ){{0,3}}\W*`", start, re.I)),
        2 * bool(re.search(_GIT, start)),
        "`" in start,
        len(order.text) < 160,
        2 * ("/" not in order.passage.path),
    )
    return sum(signs)


def _repeat_lines(audit: Audit, width: int) -> Iterator[Line]:
    def row(label: str, text: str, style: str = DIM) -> Line:
        return Styled(f"{label:>20}  ", style), clip(one_line(text), width - 22)

    if audit.repeated:
        yield "  Requests that keep being typed"
    for request in audit.repeated[:_SHOWN_REQUESTS]:
        yield row(plural(request.conversations, "conversation"), request.text, YELLOW)
    if audit.failures:
        yield "  Commands that keep failing"
    for failure in audit.failures[:_SHOWN_FAILURES]:
        yield row(plural(failure.conversations, "conversation"), failure.command, YELLOW)
        told = {
            "error": failure.error,
            "then worked": failure.fix,
            "as told by": _cause(audit, failure),
        }
        yield from (row(label, str(text)) for label, text in told.items() if text)
    if more := len(audit.repeated[_SHOWN_REQUESTS:]) + len(audit.failures[_SHOWN_FAILURES:]):
        yield [Styled(f"  --json lists {more} more", DIM)]


def _next_step(repo: Repo, audit: Audit) -> str:
    if changed := audit.having("changed"):
        order, _, entry, _ = changed[0]
        return (
            f"{order} changed. If its rule still holds, `git reflect confirm {entry and entry.id}`."
        )
    has_more = audit.having("not yet looked at") or audit.repeated or audit.failures
    if audit.having("drafted") or (audit.has_drafts and not has_more):
        return "approve or reject the drafts, with `git reflect drafts review`."
    if not has_more:
        return "nothing for now. Audit again after some more work with an agent."
    clients = protocol.all_clients()
    if any(os.path.isdir(repo.path(f"{c.ABOUT.skills}/reflect-rules")) for c in clients.values()):
        return 'tell your agent to "use the reflect-rules skill", which drafts rules from this.'
    used = Counter(each.client for each in audit.conversations).most_common(1)
    agent = used[0][0] if used else "NAME"
    named = "" if used else f", with one of {', '.join(clients)}"
    return f"`git reflect init --agent {agent}`{named}."
