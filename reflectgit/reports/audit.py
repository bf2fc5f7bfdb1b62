"""Say which orders are enforced, and which requests and failures keep coming back.

The person's distiller can then draft lessons for them. It is asked about each only once.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reflectgit.agent import drain, repeats
from reflectgit.agent.repeats import RepeatedFailure, Request
from reflectgit.authoring import edit, rule_fields
from reflectgit.base.console import BOLD, CYAN, DIM, GREEN, YELLOW, Line, Styled
from reflectgit.base.errors import MalformedError, ReflectError
from reflectgit.base.json_text import Json, first_text
from reflectgit.base.programs import find_program
from reflectgit.base.progress import Progress
from reflectgit.base.text import clip, one_line, plural
from reflectgit.base.values import key_name
from reflectgit.clients import conversations, protocol
from reflectgit.clients.conversations import Conversation, client_titles
from reflectgit.clients.failures import before_pipe
from reflectgit.git.repo import Repo
from reflectgit.lesson import lesson_file
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import RULE_KINDS, Anchor
from reflectgit.reports import orders
from reflectgit.reports.orders import NOT_CHECKABLE, UNSEEN, Order, Status
from reflectgit.rules import backtest
from reflectgit.safety.credentials import scrubbed
from reflectgit.safety.policy import redact
from reflectgit.store import markdown, places, state

_SHOWN_ORDERS, _SHOWN_REQUESTS, _SHOWN_FAILURES = 6, 5, 3
_BAN = r"(?i:\b(?:never|do not|don\W?t|avoid|instead of)\b)"
_STRICT = r"(?i:\b(?:always|must|before (?:you )?(?:commit|push|submit|open|finish)\w*)\b)"
_GIT = r"(?i)\b(?:commit|push|amend|rebase|edit)(?:s|ting|ing)?\b"
_PLACE_CHARS = 20
_CODE = r"(?ms)```\w*\n(.*?)```|`([^`\n]+)`"
_AT_ONCE = 30
_TOP_PATHS = 100
_ALLOWED = ("title", "tags", "anchors")
_ASKED = "asked"


class Audit(NamedTuple):
    orders: list[Order]
    repeated: list[Request]
    failures: list[RepeatedFailure]
    conversations: list[Conversation]
    skipped: list[str]
    has_drafts: bool

    def having(self, status: Status) -> list[Order]:
        return [each for each in self.orders if each.status == status]


def run(library: Library, transcripts: Sequence[str], progress: Progress) -> Audit:
    repo, past = library.repo, conversations.past(library.repo, transcripts, progress)
    listed = list(orders.judged(library, past.skipped))
    if guards := backtest.guards_of(dict.fromkeys(each.entry for each in listed if each.entry)):
        commits = () if transcripts else backtest.recent_commits(repo)
        tried = backtest.run(repo, guards, commits, past.on_disk, progress)
        listed = [e._replace(broken=tried.mistakes(e.entry.id)) if e.entry else e for e in listed]
    held, lessons = past.conversations, [entry.lesson for entry in library.served]
    repeated = repeats.requests(held, lessons=lessons)
    failures = repeats.failures(held, lessons=lessons)
    has_drafts = any(entry.origin == "draft" for entry in library.served)
    return Audit(listed, repeated, failures, held, past.skipped, has_drafts)


def _cause(audit: Audit, failure: RepeatedFailure) -> Order | None:
    """Find the order that says to run the very command that fails."""
    ran = {before_pipe(each).strip() for each in (failure.command, *failure.command.split("&&"))}
    for order in audit.orders:
        blocks = map("".join, re.findall(_CODE, order.text))
        code = (line for block in blocks for line in block.split("\n"))
        told = {line.partition(" #")[0].strip().removeprefix("$ ") for line in code}
        parts = [said for said in told if " " in said and f"{said} " in failure.command]
        is_told = told & ran or (failure.fix and any(said not in failure.fix for said in parts))
        if is_told and failure.fix not in told and not _is_ban(order):
            return order
    return None


def _is_ban(order: Order) -> bool:
    return bool(re.search(_BAN, " ".join((*order.context[-1:], order.text))))


def audit_json(repo: Repo, audit: Audit) -> Json:
    first, last = conversations.dates_of(audit.conversations)
    return {
        "orders": list(map(_order_json, audit.orders)),
        "repeated": [
            {"text": each.text, "conversations": len(each.sessions), "examples": each.examples}
            for each in audit.repeated
        ],
        "failures": [
            {
                "command": each.command,
                "error": each.error,
                "fix": each.fix or None,
                "conversations": len(each.sessions),
                "source": str(order) if (order := _cause(audit, each)) else None,
            }
            for each in audit.failures
        ],
        "conversations": len(audit.conversations),
        "first": first or None,
        "last": last or None,
        "skipped": audit.skipped,
        "next": _next_step(repo, audit),
    }


def _order_json(order: Order) -> Json:
    entry = order.entry
    is_draft = entry and entry.origin == "draft"
    return {
        "path": order.passage.path,
        "line": order.line,
        "text": order.text,
        "context": order.context,
        "status": order.status,
        "lesson": entry.id if entry and not is_draft else None,
        "draft": entry.id if entry and is_draft else None,
        "broken": order.broken,
    }


def audit_lines(repo: Repo, audit: Audit, width: int) -> Iterator[Line]:
    yield from _order_lines(audit, width)
    yield ""
    if not audit.conversations:
        yield "No conversation about this repository or its worktrees was found."
        yield [Styled(f"  Looked for those of {', '.join(client_titles())}.", DIM)]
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
    paths = list(dict.fromkeys(each.passage.path for each in audit.orders))
    where = " and ".join(paths) if len(paths) < 3 else f"{paths[0]} and {len(paths) - 1} more files"
    counts = Counter({"enforced": 0, NOT_CHECKABLE: 0, UNSEEN: 0})
    counts.update(each.status for each in audit.orders)
    yield [Styled(f"{plural(len(audit.orders), 'order')} in {where}", BOLD)]
    yield "  " + ", ".join(f"{count:,} {status}" for status, count in counts.items())
    unseen = sorted(audit.having(UNSEEN), key=_promise, reverse=True)
    ruled = [each for each in audit.orders if each.entry]
    ruled.sort(key=lambda each: (each.status == "changed", each.broken), reverse=True)
    shown = [*ruled[: _SHOWN_ORDERS - len(unseen[:2])], *unseen][:_SHOWN_ORDERS]
    room = min(max((len(str(each)) for each in shown), default=0), _PLACE_CHARS)
    for order in shown:
        note = (
            f"  {order.status}, broken {plural(order.broken or 0, 'time')}" if order.entry else ""
        )
        said = re.sub(r"^(?:[-*+]|\d+[.)]) |\*\*|```\w*", "", order.text)
        if not re.search(_BAN, said) and _is_ban(order):
            said = f"{order.context[-1].strip('-*: ')}: {said}"
        said = clip(one_line(said), max(width - max(room, len(str(order))) - len(note) - 4, 30))
        style = GREEN if order.status == "enforced" else YELLOW
        yield Styled(f"  {order!s:<{room}}  ", CYAN), said, Styled(note, style)
    if len(audit.orders) > len(shown):
        yield [Styled("  --json lists them all", DIM)]


def _promise(order: Order) -> int:
    """Score an order for being short and strict, and for naming a command or a path."""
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
        yield row(plural(len(request.sessions), "conversation"), request.text, YELLOW)
    if audit.failures:
        yield "  Commands that keep failing"
    for failure in audit.failures[:_SHOWN_FAILURES]:
        yield row(plural(len(failure.sessions), "conversation"), failure.command, YELLOW)
        told = {
            "error": failure.error,
            "then worked": failure.fix,
            "as told by": _cause(audit, failure),
        }
        yield from (row(label, str(text)) for label, text in told.items() if text)
    if more := len(audit.repeated[_SHOWN_REQUESTS:]) + len(audit.failures[_SHOWN_FAILURES:]):
        yield [Styled(f"  --json lists {more} more", DIM)]


def _next_step(repo: Repo, audit: Audit) -> str:
    if order := next(iter(audit.having("changed")), None):
        confirm = f"git reflect confirm {order.entry and order.entry.id}"
        return f"{order} changed. If its rule still holds, `{confirm}`."
    has_more = audit.having(UNSEEN) or audit.repeated or audit.failures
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


class Item(NamedTuple):
    key: str  # of its mark in `state.db`
    source: str  # by which the answer names it
    shown: Json
    passage: Anchor | None = None


def choose_distiller(repo: Repo, audit: Audit) -> str:
    """Name the client to ask. `auto` means the latest that was used here, or any that is installed."""
    names = (*(each.client for each in audit.conversations), *protocol.names())
    able = (name for name in names if protocol.load(name).ABOUT.ask_arguments)
    if client := drain.chosen_client(repo, next(filter(find_program, able), "claude")):
        return client
    hint = "Run `git config --global reflect.distiller auto`, or use the reflect-rules skill"
    raise ReflectError("--write needs a distiller: your own agent, which it would ask", hint)


def batches(repo: Repo, audit: Audit) -> list[list[Item]]:
    """Divide what the distiller has not been asked yet into questions."""
    items = []
    for order in audit.having(UNSEEN):
        shown: Json = {"context": order.context, "text": order.text}
        items.append(Item(order.key, str(order), shown, order.passage))
    for number, request in enumerate(audit.repeated, 1):
        shown = {"typed": request.examples, "conversations": len(request.sessions)}
        items.append(Item(" ".join(request.key), f"request {number}", shown))
    for number, failure in enumerate(audit.failures, 1):
        shown = {"command": failure.command, "error": failure.error, "then worked": failure.fix}
        items.append(Item(failure.key, f"failure {number}", shown))
    marks = state.values(repo, "audited")
    new = [item for item in items if item.key not in marks]
    return [new[start : start + _AT_ONCE] for start in range(0, len(new), _AT_ONCE)]


def draft(repo: Repo, client: str, batch: list[Item]) -> Iterator[edit.Saved | str]:
    """Ask about a batch, and yield each draft or why it was refused."""
    marks = {item.key: NOT_CHECKABLE if item.passage else _ASKED for item in batch}
    by_source = {item.source: item for item in batch}
    for answer in drain.ask_for_lessons(client, _question(repo, batch)):
        source = re.sub(r"(?<=\d)-\d+$", "", first_text(answer, "source"))
        try:
            if not (item := by_source.get(source)):
                marks = dict.fromkeys(marks, _ASKED)  # it may have meant any of them
                raise MalformedError("it names nothing that was asked about")
            fields = {key_name(key.lstrip("-")): value for key, value in answer.items()}
            if not item.passage or any(map(fields.get, RULE_KINDS)):
                marks[item.key] = _ASKED
                yield _saved(repo, client, item, fields)
        except ReflectError as error:
            yield redact(f"the draft for {source or 'no source'} was refused: {error.message}")
    with state.transaction(repo):
        for key, mark in marks.items():
            if not state.get(repo, "audited", key):  # where a draft has not left its id
                state.put(repo, "audited", key, mark)


def _question(repo: Repo, batch: list[Item]) -> str:
    skill = places.shipped_text("templates", "skills", "reflect-rules", "SKILL.md")
    top = repo.ask("ls-tree", "--name-only", "HEAD").split("\n")[:_TOP_PATHS]
    parts = (
        places.shipped_text("templates", "audit.md"),
        skill[skill.index("## Writing a rule") :],
        f"At the repository's root: {redact(' '.join(top))}\n",
        *(json.dumps({"source": item.source, **item.shown}, ensure_ascii=False) for item in batch),
    )
    return "\n".join(parts)


def _saved(repo: Repo, client: str, item: Item, answer: Json) -> edit.Saved:
    fields = {key: answer[key] for key in _ALLOWED if key in answer}
    fields |= rule_fields.read(repo, answer)
    fields["source"] = f"audit, worded by {client}"
    text = markdown.write(scrubbed(fields, redact), redact(first_text(answer, "body")))
    passages = [lesson_file.anchor_fields(item.passage._replace(digest=""))] if item.passage else []
    return edit.add(repo, text, {"passages": passages}, draft=True)
